"""The made-up exam course in the running bot, with its tutor and students on the Telegram stand-in."""

from datetime import datetime

from sqlmodel import select

from bot.store.messages import Message, Purpose
from bot.workflows.courses.open import open_course
from bot.workflows.courses.roster import sync_roster
from engine.folder.made_up import write_table
from tests.support.exam_course import ExamCourse, accept_everything
from tests.support.term import MadeUpCourse


class ExamTerm:
    def __init__(self, term, students=6, settings=""):
        self.term, self.made_up = term, ExamCourse(term.root / "statistics", students)
        self.folder, self.truth, self.weeks_added = self.made_up.folder, self.made_up.truth, 0
        self.edit('contact = "Dr Lee"\n', f'contact = "Dr Lee"\n{settings}\n')
        write_table(self.made_up.table.up_to(1), self.folder)
        (self.folder / "weeks.csv").unlink()

    async def open(self, only=None):
        term = self.term
        self.course = MadeUpCourse(open_course(term.runtime, self.folder), self.folder, self.made_up.table)
        sync_roster(term.runtime, self.course.id)
        term.courses.append(self.course)
        self.tutor, self.students = await term.staff(self.course), term.signed_up(self.course, only)
        await term.tick()
        return self

    def edit(self, old, new):
        path = self.folder / "course.toml"
        text = path.read_text()
        assert old in text
        path.write_text(text.replace(old, new, 1))

    async def at(self, local):
        """A time on the course's clock, as in "2027-02-03 17:00"."""
        local = datetime.fromisoformat(local) if isinstance(local, str) else local
        self.term.runtime.clock.now = self.course.calendar.moment(local.date(), local.time())
        await self.term.tick()

    async def draft(self, week):
        """Monday 09:00 after the week: its files arrive, their marks are confirmed, and it is drafted."""
        for earlier in range(self.weeks_added + 1, week + 1):
            self.made_up.add_week(earlier)
        self.weeks_added = week
        accept_everything(self.folder)
        await self.term.go_to(self.course, week)
        await self.term.settle()

    async def send(self, week):
        """Up to Tuesday 10:00 after the week."""
        await self.draft(week)
        await self.approve(week)

    async def approve(self, week):
        await self.term.say(self.tutor, "/approve")
        if any(button.label == "Approve anyway" for button in self.tutor.last.buttons):
            await self.term.press(self.tutor, "Approve anyway")
        await self.term.go_to(self.course, week, days=1, hour=10)

    async def ask(self, student_id, text):
        return (await self.term.say(self.students[student_id], text)).text

    async def tell(self, text):
        return (await self.term.say(self.tutor, text)).text

    def reminders(self, student_id):
        """The texts of those that reached the student's phone."""
        return [
            message.text
            for message in self.students[student_id].messages
            if message.buttons and message.buttons[0].data.startswith("due:")
        ]

    def stored_reminders(self):
        with self.term.runtime.reading() as work:
            return work.session.exec(select(Message).where(Message.purpose == Purpose.DEADLINE)).all()
