"""A made-up class on a clock that the test moves, with the real workflows, outbox and Telegram library.

async with running_term(tmp_path) as term:
    course = term.course("bio", students=12)
    tutor = await term.staff(course)
    students = await term.students(course)      # by student_id, invited and agreed
    await term.end_week(course, 3)              # Monday 09:00: the files arrive and are drafted
    await term.press(tutor, "Approve")
    await term.go_to(course, 3, days=1, hour=10)
"""

import asyncio
import itertools
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property, partial
from pathlib import Path

from bot.channels.registry import FullConfig, chat_link, open_channels
from bot.channels.telegram.bot_name import remember_username
from bot.channels.telegram.inbox import Inbox
from bot.channels.telegram.receiving import Receiver
from bot.channels.telegram.updates import parse_update
from bot.chat.incoming import handle
from bot.outbox.delivery import deliver_due
from bot.replies.reader import Reader
from bot.replies.students import WITH_REMINDERS, consent_question
from bot.runtime.bootstrap import new_runtime
from bot.store.people import STAFF, CourseRun
from bot.store.work import SetClock
from bot.workflows.access import operator
from bot.workflows.courses.open import open_course
from bot.workflows.courses.roster import sync_roster
from bot.workflows.joining.invitations import address_of, staff_code
from bot.workflows.joining.redeeming import redeem
from bot.workflows.joining.student_links import invitees
from bot.workflows.joining.subscription import agree
from bot.workflows.platforms import schedule
from bot.workflows.views.deliveries import deliveries
from bot.workflows.week import cycle
from engine.course.calendar import Calendar
from engine.course.settings import read_settings
from engine.course.table import WeeklyTable
from engine.folder.made_up import made_up_class, write_table
from tests.support.databases import skip_migrations
from tests.support.inline_worker import InlineWorker
from tests.support.telegram import FakeTelegram

START = date(2027, 1, 25)


@dataclass(eq=False)
class MadeUpCourse:
    id: int
    folder: Path
    table: WeeklyTable

    @cached_property
    def calendar(self):
        return Calendar.of(read_settings(self.folder))

    def publish(self, week):
        write_table(self.table.up_to(week), self.folder)

    def configure(self, line):
        path = self.folder / "course.toml"
        path.write_text(f"{line}\n{path.read_text()}")


class Term:
    def __init__(self, root, server, runtime, channels):
        self.root, self.server, self.runtime, self.channels = root, server, runtime, channels
        self.courses = []
        self._ids = itertools.count(2**40)
        self._inbox = Inbox(
            runtime,
            lambda number: handle(self.runtime, InlineWorker().run, partial(parse_update, self._bot), number),
        )
        self._bot = channels["telegram"].bot
        self._receiver = Receiver(runtime, self._bot, lambda: None)

    @property
    def now(self):
        return self.runtime.clock.now

    def course(
        self, code, students=12, weeks=10, seed=1, settings="", zone="Europe/Dublin", start=START, table=None
    ):
        folder = self.root / code
        table = table or made_up_class(students, weeks, seed, fail_rate=0.3)
        write_table(table.up_to(1), folder)
        (folder / "weeks.csv").unlink()
        (folder / "course.toml").write_text(
            f'name = "Made-up {code}"\nid = "{code}"\nweeks = {weeks}\nstart = {start}\ntimezone = "{zone}"\n'
            f'contact = "the made-up tutor"\n{settings}\n'
        )
        course = MadeUpCourse(open_course(self.runtime, folder), folder, table)
        sync_roster(self.runtime, course.id)
        self.courses.append(course)
        return course

    def person(self, name="Visitor", **details):
        return self.server.user(next(self._ids), first_name=name, **details)

    def links(self, course):
        with self.runtime.work() as work:
            return {
                each.student_id: each.link for each in invitees(work, work.session.get(CourseRun, course.id))
            }

    def staff_link(self, course, role=STAFF):
        with self.runtime.work() as work:
            return chat_link(self.runtime, staff_code(work, work.session.get(CourseRun, course.id), role))

    async def staff(self, course, user=None, role=STAFF):
        user = user or self.person("Tutor")
        user.open(self.staff_link(course, role))
        await self.exchange()
        return user

    async def students(self, course, only=None):
        links = {key: link for key, link in self.links(course).items() if only is None or key in only}
        users = {student_id: self.person(student_id) for student_id in links}
        for student_id, user in users.items():
            user.open(links[student_id])
        await self.exchange()
        for user in users.values():
            user.press(user.last, 0)
        await self.exchange()
        return users

    def signed_up(self, course, only=None):
        """Like `students`, without the conversation. It is for fixtures, as it takes a fifth of the time."""
        links = {key: link for key, link in self.links(course).items() if only is None or key in only}
        users = {student_id: self.person(student_id, started=True) for student_id in links}
        with self.runtime.work() as work:
            for student_id, user in users.items():
                address, code = address_of(work, "telegram", str(user.id)), links[student_id].split("=")[1]
                student = redeem(work, address, code, student_id).actor
                yes = consent_question(Reader.of(student), student.name).buttons[0][0]
                agree(student, to_reminders=yes.action.endswith(WITH_REMINDERS))
        return users

    async def exchange(self):
        """Handle what people have sent, and deliver all that is due."""
        while self.server.pending and await self._receiver.fetch():
            pass
        await self._inbox.drain()
        await deliver_due(self.runtime, self.channels, paced=False)

    async def tick(self):
        await self.exchange()
        for course in self.courses:
            while job := schedule.look(self.runtime, course.id) or cycle.look(self.runtime, course.id):
                await asyncio.to_thread(job)
        await self.exchange()

    async def wait(self, **span):
        self.runtime.clock.now += timedelta(**span)
        await self.tick()

    async def go_to(self, course, week, days=0, hour=9, minute=0):
        """A local time in the week after `week`."""
        day = course.calendar.first_day(week + 1) + timedelta(days=days)
        self.runtime.clock.now = course.calendar.moment(day, time(hour, minute))
        await self.tick()

    async def settle(self):
        """Let changed files lie still for long enough to be drafted."""
        await self.tick()
        await self.wait(seconds=cycle.SETTLE.total_seconds())

    async def end_week(self, course, week):
        course.publish(week)
        await self.go_to(course, week)
        await self.settle()

    async def send_week(self, course, week, tutor):
        await self.end_week(course, week)
        await self.say(tutor, "/approve")
        if any(button.label == "Approve anyway" for button in tutor.last.buttons):
            await self.press(tutor, "Approve anyway")
        await self.go_to(course, week, days=1, hour=10)
        await self.tick()

    async def say(self, user, text, **how):
        user.say(text, **how)
        await self.exchange()
        return user.last

    async def press(self, user, label, message=None):
        """By default on the newest message that has such a button."""
        having = (m for m in reversed(user.messages) if any(button.label == label for button in m.buttons))
        user.press(message or next(having), label)
        await self.exchange()
        return user.last

    def operate(self, course, workflow, *arguments, **options):
        with self.runtime.work() as work:
            return workflow(operator(work, work.session.get(CourseRun, course.id)), *arguments, **options)

    def record(self, course, week=None):
        with self.runtime.reading() as work:
            return deliveries(work.session, work.session.get(CourseRun, course.id), week)


def weekly(user):
    """The weekly messages that someone has had, without reminders."""
    return [m for m in user.messages if m.buttons and m.buttons[0].data.startswith("ack:") and "\n" in m.text]


@asynccontextmanager
async def running_term(root, *, preview=False, **config):
    with FakeTelegram() as server:
        settings = FullConfig(telegram_token=server.token, telegram_api_url=server.url, **config)
        skip_migrations()
        runtime = new_runtime(settings, SetClock(datetime(2027, 1, 20, 12, tzinfo=UTC)), preview)
        remember_username(runtime, server.username)
        async with open_channels(runtime) as channels:
            yield Term(root, server, runtime, channels)
