"""A made-up class with a syllabus, in the middle of its term, for the console's tests and benchmark."""

from datetime import time, timedelta

from sqlmodel import select, update

from bot.channels.memory import MemoryChannel
from bot.outbox.delivery import deliver_due
from bot.store.messages import Contact, Message, State
from bot.store.people import CourseRun, Enrolment, Link
from bot.workflows.access import operator
from bot.workflows.courses.open import open_course
from bot.workflows.courses.roster import sync_roster
from bot.workflows.joining.addresses import link_all
from bot.workflows.week import cycle, review
from tests.support.exam_course import ExamCourse, accept_everything


class TaughtClass:
    """Its runtime needs a SetClock. Nine students in ten have joined."""

    def __init__(self, runtime, folder, students=40):
        self.runtime, self.folder, self.files = runtime, folder, ExamCourse(folder, students)
        self.channel = MemoryChannel()
        self.files.add_week(1)
        self.id = open_course(runtime, folder)
        sync_roster(runtime, self.id)
        with runtime.work() as work:
            self.calendar = work.session.get(CourseRun, self.id).calendar
            rows = select(Enrolment.student_id, Enrolment.id).where(Enrolment.course_id == self.id)
            self.ids = dict(work.session.exec(rows).all())
            link_all(work, "telegram", {number: str(number) for number in self.ids.values() if number % 10})
            work.session.exec(update(Link).values(agreed_at=work.now))

    def look(self):
        while job := cycle.look(self.runtime, self.id):
            job()

    def draft(self, week, confirm=True):
        self.runtime.clock.now = self.calendar.moment(self.calendar.first_day(week + 1), time(9))
        self.files.add_week(week)
        if confirm:
            accept_everything(self.folder)
        self.look()
        self.runtime.clock.now += cycle.SETTLE
        self.look()

    def release(self):
        with self.runtime.work() as work:
            review.approve(operator(work, work.session.get(CourseRun, self.id)), anyway=True)
        self.runtime.clock.now += timedelta(days=1, hours=1)
        self.look()

    async def deliver(self):
        await deliver_due(self.runtime, {"telegram": self.channel}, paced=False)

    def pretend_delivered(self):
        """Quicker than `deliver` for a large class. Two in three acknowledge."""
        with self.runtime.work() as work:
            queued = update(Message).where(Message.state == State.QUEUED, Message.enrolment_id.is_not(None))
            joined = Message.enrolment_id % 10 != 0
            work.session.exec(queued.where(joined, Message.id % 3 != 0).values(acknowledged_at=work.now))
            work.session.exec(queued.where(joined).values(state=State.SENT, sent_at=work.now))
            work.session.exec(queued.values(state=State.WITHHELD, reason="not_joined"))

    def writes(self, student_id, text="", kind="text"):
        with self.runtime.work() as work:
            work.session.add(
                Contact(enrolment_id=self.ids[student_id], at=work.now, kind=kind, text=text, open=True)
            )
