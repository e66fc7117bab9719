"""A made-up class with all three channels, whose students answer from their own inboxes."""

import html
import re
from contextlib import asynccontextmanager
from dataclasses import dataclass
from urllib.parse import urljoin

import httpx
from sqlalchemy import text
from sqlmodel import SQLModel, select
from starlette.applications import Starlette

from bot.letter import Button, Letter
from bot.outbox.queue import enqueue, weekly_key
from bot.phrases import say
from bot.replies.reader import action_data
from bot.store.messages import Message, Purpose
from bot.store.people import Address, CourseRun, Enrolment
from bot.web.links import routes as pages
from bot.workflows.access import operator
from bot.workflows.courses.roster import sync_roster
from bot.workflows.joining import outreach
from tests.support.smtp import MailServer
from tests.support.telegram import User
from tests.support.term import running_term
from tests.support.wecom import FakeWeCom

CHANNELS = ("telegram", "email", "wecom")
ORIGIN = "https://headway.example.edu"
YES = {"telegram": say(None, "buttons.agree", "en"), "email": "Yes, by e-mail", "wecom": "Yes, here in WeCom"}


@dataclass
class Student:
    id: int
    student_id: str
    handles: dict
    phone: User


class Page:
    def __init__(self, response):
        self.status, self.html, self.headers = response.status_code, response.text, response.headers
        self.url = str(response.url)
        self.text = html.unescape(re.sub(r"<style>.*?</style>|<[^>]+>", " ", self.html, flags=re.DOTALL))
        forms = re.findall(r'<form[^>]* action="([^"]+)".*?<button[^>]*>(.*?)</button>', self.html, re.DOTALL)
        self.forms = {html.unescape(label): urljoin(str(response.url), url) for url, label in forms}
        links = re.findall(r'<a href="([^"]+)"[^>]*>(.*?)</a>', self.html)
        self.links = {html.unescape(label): urljoin(str(response.url), url) for url, label in links}


class Campus:
    def __init__(self, term, mail, wecom, browser):
        self.term, self.mail, self.wecom, self.browser = term, mail, wecom, browser
        self.runtime = term.runtime
        self.servers = {"telegram": term.server, "email": mail, "wecom": wecom}

    def enrol(self, size=2, channels=CHANNELS, settings="", **course):
        self.course = self.term.course(
            "bio", size, settings=f"channels = {list(channels)}\n{settings}", **course
        )
        roster = self.course.table.students
        roster["email"] = [f"{student_id}@example.edu" for student_id in roster.index]
        roster["wecom_id"] = roster.index
        self.edit_roster({})
        with self.runtime.reading() as work:
            self.students = [
                Student(
                    row.id,
                    row.student_id,
                    {"email": row.email.lower(), "wecom": row.wecom_id.lower(), "telegram": phone.id},
                    phone,
                )
                for row in work.session.exec(select(Enrolment).order_by(Enrolment.id))
                if (phone := self.term.person(row.name))
            ]
        return self.students

    def edit_roster(self, cells):
        """`cells` maps (student_id, column) to a value."""
        for place, value in cells.items():
            self.course.table.students.loc[place] = value
        self.course.publish(1)
        sync_roster(self.runtime, self.course.id)

    async def run(self, workflow, *arguments):
        """Calls a workflow on the course as its operator, and delivers what it queued."""
        with self.runtime.work() as work:
            result = workflow(operator(work, work.session.get(CourseRun, self.course.id)), *arguments)
        await self.term.exchange()
        return result

    async def invite(self, channel, only=None):
        """Returns how many invitations went."""
        return (await self.run(outreach.invite_directly, channel, only)).queued

    async def join(self, channel, *students):
        """Each gets their invitation, and agrees."""
        if channel == "telegram":
            links = self.term.links(self.course)
            for student in students:
                student.phone.open(links[student.student_id])
            await self.term.exchange()
        for student in students:
            if channel != "telegram":
                await self.run(self._invite, student, channel)
            await self.press(student, channel, YES[channel])

    @staticmethod
    def _invite(actor, student, channel):
        work = actor.work
        outreach.send_invitation(
            work, work.session.get(Enrolment, student.id), channel, student.handles[channel]
        )

    def inbox(self, student, channel, containing=""):
        messages = (
            student.phone.messages
            if channel == "telegram"
            else self.servers[channel].received(student.handles[channel])
        )
        return [message for message in messages if containing in message.text]

    def link(self, student, channel, label):
        return next(
            each.links[label] for each in reversed(self.inbox(student, channel)) if label in each.links
        )

    async def press(self, student, channel, label):
        """On the newest message with such a button. For a link: open it, then press the page's button."""
        if channel == "telegram":
            return await self.term.press(student.phone, label)
        page = await self.open(self.link(student, channel, label))
        return await self.post(page.forms[label])

    async def options(self, student, channel):
        return await self.open(self.link(student, channel, "Write to the course team, or change settings"))

    async def open(self, url):
        return Page(await self.browser.get(url))

    async def post(self, url, **fields):
        """Gives the page that it leads to, as that is once all that was queued has gone."""
        response = await self.browser.post(url, data=fields)
        await self.term.exchange()
        return await self.open(response.next_request.url) if response.is_redirect else Page(response)

    def queue(self, student, words="Made-up feedback", week=1):
        labels = {"ack": "Got it", "help": "I need help", "wrong": "This looks wrong"}
        buttons = [[Button(label, action_data(name, student.id, week))] for name, label in labels.items()]
        with self.runtime.work() as work:
            enrolment = work.session.get(Enrolment, student.id)
            key = weekly_key(student.id, week)
            enqueue(work, key, Purpose.FEEDBACK, Letter(words, buttons), enrolment=enrolment, week=week)

    async def send(self, student, words="Made-up feedback", week=1):
        self.queue(student, words, week)
        await self.term.exchange()
        return self.stored(student, week)

    async def send_again(self, channel, message, handle=None):
        """Straight to the channel, past the outbox."""
        with self.runtime.reading() as work:
            address = work.session.get(Address, message.address_id)
        address.handle = handle or address.handle
        await self.term.channels[channel].send(address, message, Letter(message.text))

    def stored(self, student, week=1):
        with self.runtime.reading() as work:
            return work.session.exec(select(Message).where(Message.key == weekly_key(student.id, week))).one()

    def block(self, student, channel):
        if channel == "telegram":
            self.term.server.fail(403, chat=student.phone.id, times=1000)
        else:
            self.servers[channel].block(student.handles[channel])

    def everything_stored(self):
        with self.runtime.reading() as work:
            run = work.session.connection().execute
            return {name: run(text(f'SELECT * FROM "{name}"')).all() for name in SQLModel.metadata.tables}


@asynccontextmanager
async def running_campus(root, monkeypatch, origin=ORIGIN):
    with MailServer() as mail, FakeWeCom() as wecom:
        for name, value in (mail.environment | wecom.environment).items():
            monkeypatch.setenv(name, value)
        async with running_term(root, public_url=origin) as term:
            site = httpx.ASGITransport(Starlette(routes=pages.routes(term.runtime)))
            async with httpx.AsyncClient(transport=site) as browser:
                yield Campus(term, mail, wecom, browser)
