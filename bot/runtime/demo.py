"""A made-up class through a whole term, on the real engine, store and outbox. It contacts nobody."""

import asyncio
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import SecretStr

from bot.channels.memory import Delivered, MemoryChannel
from bot.channels.registry import CHAT
from bot.chat import conversation
from bot.chat.actions import press
from bot.config import Config
from bot.letter import Letter
from bot.outbox.delivery import deliver_due
from bot.runtime import service
from bot.runtime.bootstrap import new_runtime
from bot.runtime.worker import Worker
from bot.store.database import fact
from bot.store.messages import Purpose
from bot.store.people import STAFF, Address, CourseRun
from bot.store.work import SetClock
from bot.waiting import meanwhile
from bot.workflows.courses.open import open_course
from bot.workflows.courses.roster import sync_roster
from bot.workflows.joining.invitations import address_of, staff_code, student_codes
from bot.workflows.joining.signing_in import LOCAL_ADDRESS, new_link
from bot.workflows.study.consent import record_consent
from bot.workflows.study.imports import import_answers
from bot.workflows.study.results import write_report
from bot.workflows.week import cycle
from engine.course.calendar import Calendar
from engine.course.settings import SETTINGS_FILE, read_settings
from engine.feedback.levels import IS_MARK
from engine.folder.made_up import made_up_class, write_table
from engine.folder.made_up_marks import MadeUpMarks
from engine.study.record import MADE_UP
from engine.wording import Wording

STUDENTS, WEEKS, SEED = 62, 10, 7
SHOWN_WEEK = MIDTERM_WEEK = 7
FIRST_GRADEBOOK = 5
"""The week of the first messages. Every gradebook is read each week, so fewer make a quicker demo."""
DATABASE, REPORT = "headway.db", "study-report.html"


class MadeUpTerm:
    def __init__(self, folder: Path, today: date) -> None:
        self.folder = folder
        self.table = made_up_class(STUDENTS, WEEKS, SEED)
        self.random = np.random.default_rng(SEED)
        self.wording = Wording()
        start = today - timedelta(days=today.weekday(), weeks=WEEKS)
        self.marks = MadeUpMarks.of(self.table, start, MIDTERM_WEEK, SEED)
        # The marks come from the gradebooks, and the rest from weeks.csv.
        self.table.values[:, :, IS_MARK] = np.nan
        self.clock = SetClock(datetime.combine(start, time(9), UTC))
        database = SecretStr(f"sqlite:///{folder.resolve() / DATABASE}")
        # Built without reading the environment, so that no real token or database can take part.
        self.runtime = new_runtime(Config.model_construct(database_url=database), self.clock)
        self.channel = MemoryChannel()
        write_table(self.table.up_to(1), folder)
        settings = self.wording.say("demo.settings", start=start, weeks=WEEKS)
        (folder / SETTINGS_FILE).write_text(
            f"{settings}\n\n{self.marks.syllabus()}\n{self.marks.confirmed(start)}", encoding="utf-8"
        )
        self.calendar = Calendar.of(read_settings(folder))
        self.course_id = open_course(self.runtime, folder)

    def play(self) -> Iterator[str]:
        """Runs the term, telling of it as it goes."""
        tell = self.wording.say
        yield tell("demo.opening", students=STUDENTS, weeks=WEEKS, joined=self._enrol())
        for week in range(1, WEEKS):
            digests, messages = self._run_week(week)
            yield tell("demo.week", week=week, sent=len(messages))
            if week == SHOWN_WEEK:
                shown = digests, list({each.message.verdict: each for each in messages}.values())
                warned = next(each for each in shown[1] if each.message.verdict == "warning")
                asked = list(self._student_week(warned.address.handle))
        (digests, examples), names = shown, self.table.students["name"]
        yield tell("demo.shown", title=tell("demo.digest", week=SHOWN_WEEK), letter=digests[0].letter)
        for each in sorted(examples, key=lambda each: str(each.message.verdict), reverse=True):
            yield tell(
                "demo.shown",
                title=tell("demo.message", verdict=each.message.verdict, name=names[each.address.handle]),
                letter=each.letter,
            )
        yield from asked
        for name in ("atrisk", "report"):
            yield tell("demo.shown", title=tell("demo.command", name=name), letter=self._tutor_says(name))
        self._finish_study()
        yield tell("demo.closing", folder=self.folder, database=DATABASE, report=REPORT)

    def play_until_a_draft_waits(self) -> None:
        """For the console: some weeks have gone out, and a student is waiting for an answer."""
        self._enrol()
        for week in range(1, SHOWN_WEEK):
            _, messages = self._run_week(week)
        asking = next((each for each in messages if each.message.verdict == "warning"), messages[0])
        with self.runtime.work() as work:
            address = work.session.get_one(Address, asking.address.id)
            conversation.line(work, address, self.wording.say("demo.request"), [])
        self._draft(SHOWN_WEEK)

    async def serve_console(self, stop: asyncio.Event, tell: Callable[[str], None]) -> None:
        """The real service, with the clock stopped and no channel."""

        async def announce() -> None:
            while not (url := await asyncio.to_thread(self._link_to_console)):
                await asyncio.sleep(0.1)
            tell(self.wording.say("demo.console", url=url, week=SHOWN_WEEK))

        async with meanwhile(announce()):
            await service.serve(self.runtime, [self.folder], Worker(), stop, service.Options("127.0.0.1:0"))

    def _link_to_console(self) -> str | None:
        """None until the service has its port."""
        with self.runtime.work() as work:
            if fact(work.session, LOCAL_ADDRESS) is None:
                return None
            return new_link(work, address_of(work, CHAT.name, "tutor"))

    def _enrol(self) -> int:
        """Nearly all open their link and agree, and nearly all of those take part in the research."""
        sync_roster(self.runtime, self.course_id)
        with self.runtime.work() as work:
            course = work.session.get_one(CourseRun, self.course_id)
            tutor = address_of(work, CHAT.name, "tutor")
            conversation.start(work, tutor, staff_code(work, course, STAFF), "Made-up tutor", "en")
            joining = [pair for pair in student_codes(work, course) if self.random.random() < 0.95]
            for student, code in joining:
                address = address_of(work, CHAT.name, str(student.student_id))
                (question,) = conversation.start(work, address, code, student.name, "en")
                press(work, address, question.buttons[0][0].action)
                record_consent(work, student, self.random.random() < 0.96, MADE_UP)
        return len(joining)

    def _run_week(self, week: int) -> tuple[list[Delivered], list[Delivered]]:
        """Monday's files and digest, the tutor's yes, Tuesday's messages, and Wednesday's reminders."""
        monday, digests = self.calendar.first_day(week + 1), self._draft(week)
        if digests:
            self._tutor_says("approve", " anyway")
        sent = self._at(self.calendar.moment(monday + timedelta(days=1), time(10)))
        messages = [each for each in sent if each.message.purpose == Purpose.FEEDBACK]
        self._at(self.clock.now + timedelta(hours=2))
        with self.runtime.work() as work:
            for each in messages:
                if self.random.random() < (0.6 if each.message.verdict == "warning" else 0.85):
                    press(
                        work, work.session.get_one(Address, each.address.id), each.letter.buttons[0][0].action
                    )
        self._at(self.calendar.moment(monday + timedelta(days=2), time(17)))
        return digests, messages

    def _draft(self, week: int) -> list[Delivered]:
        self._add_files(week)
        self._at(self.calendar.moment(self.calendar.first_day(week + 1), time(9)))
        return self._at(self.clock.now + cycle.SETTLE)

    def _student_week(self, student_id: str) -> Iterator[str]:
        """One student's newest reminder, and the answer to a question of theirs."""
        tell, name = self.wording.say, self.table.students["name"][student_id]
        theirs = [each for each in self.channel.delivered if each.address.handle == student_id]
        reminder = next(each for each in reversed(theirs) if each.message.purpose == Purpose.DEADLINE)
        yield tell("demo.shown", title=tell("demo.reminder", name=name), letter=reminder.letter)
        question = tell("demo.question")
        with self.runtime.work() as work:
            (reply,) = conversation.line(work, address_of(work, CHAT.name, student_id), question, [])
        yield tell("demo.shown", title=tell("demo.asks", name=name, question=question), letter=reply)

    def _add_files(self, week: int) -> None:
        write_table(self.table.up_to(week), self.folder)
        if week >= FIRST_GRADEBOOK:
            self.marks.write_gradebook(self.folder, week, self.calendar.end(week).replace(tzinfo=None))

    def _at(self, moment: datetime) -> list[Delivered]:
        self.clock.now, before = moment, len(self.channel.delivered)
        while job := cycle.look(self.runtime, self.course_id):
            job()
        asyncio.run(deliver_due(self.runtime, {CHAT.name: self.channel}, paced=False))
        return self.channel.delivered[before:]

    def _tutor_says(self, name: str, argument: str = "") -> Letter:
        with self.runtime.work() as work:
            return conversation.command(work, address_of(work, CHAT.name, "tutor"), name, argument)[0]

    def _finish_study(self) -> None:
        """The messages changed nobody's made-up marks, so the study has no true effect to find."""
        self._add_files(WEEKS)
        self.clock.now = self.calendar.end(WEEKS)
        grade = self.table.students["grade"]
        marks = {name: grade + self.random.normal(0, 6, STUDENTS) for name in ("pre", "coursework", "exam")}
        pd.DataFrame(marks).clip(0, 100).round().to_csv(self.folder / "tests.csv", float_format="%g")
        strain = 5 - (grade - grade.mean()) / grade.std() + self.random.normal(0, 0.8, STUDENTS)
        rounds = [
            pd.DataFrame({item: strain + self.random.normal(0, 1, STUDENTS) for item in ("effort", "load")})
            .clip(1, 9)
            .round()
            .assign(week=week)
            for week in (WEEKS // 2, WEEKS)
        ]
        answers = self.folder / "cognitive-load.csv"
        pd.concat(rounds).to_csv(answers, float_format="%g")
        import_answers(self.runtime, self.course_id, "cognitive_load", answers)
        write_report(self.runtime, self.course_id, self.folder / REPORT)
