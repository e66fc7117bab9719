"""A made-up class that has joined already, written straight into the store, for work on the outbox."""

import itertools
from datetime import timedelta

from sqlmodel import select

from bot.letter import Button, Letter, dump_buttons
from bot.outbox.queue import enqueue, weekly_key
from bot.store.database import insert_new
from bot.store.messages import Message, Purpose
from bot.store.people import Address, CourseRun, Enrolment, Link, Person

SETTINGS = """\
name = "Made-up course"
weeks = {weeks}
id = "{code}"
start = {start}
timezone = "UTC"
channels = {channels}
{more}
"""
NO_QUIET_HOURS = 'quiet_hours = ["00:00", "00:00"]'


def chat_of(enrolment_id):
    """Past 32 bits, as Telegram's ids are."""
    return 2**40 + enrolment_id


def join(runtime, students, channel="telegram", handle=chat_of):
    with runtime.work() as work:
        people = [Person() for _ in students]
        work.session.add_all(people)
        work.session.flush()
        addresses = [
            Address(person_id=person.id, channel=channel, handle=str(handle(student)))
            for person, student in zip(people, students, strict=True)
        ]
        work.session.add_all(addresses)
        work.session.flush()
        agreed = {"channel": channel, "linked_at": work.now, "agreed_at": work.now}
        links = [
            {"enrolment_id": student, "address_id": address.id, **agreed}
            for student, address in zip(students, addresses, strict=True)
        ]
        insert_new(work.session, Link, links)


class Cohort:
    """`students` holds enrolment ids. The course has just begun, so the scheduler has no week to draft."""

    def __init__(
        self, runtime, size, *, joined=True, channels=("telegram",), handle=chat_of, code="made-up", more=""
    ):
        self.runtime = runtime
        self._keys = itertools.count()
        with runtime.work() as work:
            start = (work.now - timedelta(days=1)).date()
            self.settings = SETTINGS.format(
                code=code, weeks=10, start=start, channels=list(channels), more=more
            )
            work.session.add(course := CourseRun(code=code, folder=code, settings_text=self.settings))
            work.session.flush()
            self.course_id = course.id
            rows = [{"course_id": course.id, "student_id": f"s{number}"} for number in range(size)]
            insert_new(work.session, Enrolment, rows)
            enrolled = select(Enrolment.id).where(Enrolment.course_id == course.id)
            self.students = sorted(work.session.exec(enrolled))
        if joined:
            join(runtime, self.students, channels[0], handle)

    def queue_week(self, week=2, action=lambda student, week: "made-up"):
        with self.runtime.work() as work:
            common = {"purpose": Purpose.FEEDBACK, "course_id": self.course_id, "week": week}
            common |= {"created_at": work.now, "not_before": work.now}
            rows = [
                {
                    **common,
                    "key": weekly_key(student, week),
                    "enrolment_id": student,
                    "expires_at": work.now + timedelta(days=5),
                    "text": f"Made-up feedback on week {week} for {student}.",
                    "buttons": dump_buttons([[Button("Got it", action(student, week))]]),
                }
                for student in self.students
            ]
            insert_new(work.session, Message, rows)

    def reply(self, student, letter, channel="telegram", **options):
        letter = Letter(letter) if isinstance(letter, str) else letter
        address_id = self.address(student, channel).id
        with self.runtime.work() as work:
            key = f"reply:{self.course_id}:{next(self._keys)}"
            enqueue(work, key, Purpose.REPLY, letter, address_id=address_id, **options)

    def address(self, student, channel="telegram"):
        with self.runtime.reading() as work:
            linked = select(Address).join(Link).where(Link.enrolment_id == student, Link.channel == channel)
            return work.session.exec(linked).one()

    def rows(self, table=Message):
        with self.runtime.reading() as work:
            return work.session.exec(select(table).order_by(table.id)).all()

    def states(self):
        return [message.state for message in self.rows()]

    def change(self, table, row_id, **values):
        with self.runtime.work() as work:
            work.session.get_one(table, row_id).sqlmodel_update(values)
