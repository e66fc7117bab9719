"""The syllabus and each student's work, as the last reading of the folder left them."""

import json
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import ColumnElement
from sqlmodel import col, select

from bot.outbox.gate import treatment_of
from bot.outbox.queue import weekly_key_sql
from bot.store.coursework import Coursework, Reading
from bot.store.drafts import Draft, Entry
from bot.store.messages import Message, Purpose
from bot.store.people import FEEDBACK, CourseRun, Enrolment
from bot.store.work import Work
from engine.course.syllabus import Syllabus
from engine.files.fingerprint import PULLS_FOLDER, QUIET_PULL

if TYPE_CHECKING:
    from engine.standing.student import Record, Student

SMALL_HOURS = timedelta(hours=6)


@dataclass(frozen=True)
class Known:
    """One student's work."""

    student: Enrolment
    record: "Record"
    """With every confirmed mark. For staff."""
    let_out: str | None
    """The stored record of the last draft that was released to them."""
    uncertain: bool
    """The files can't show that they have not handed something in."""

    @cached_property
    def own_record(self) -> "Record":
        """With only the marks that a released draft has let out to them."""
        told = self.record.from_json(json.loads(self.let_out) if self.let_out else ((), True))
        return self.record.within(told)


def reading_of(work: Work, course: CourseRun) -> Reading | None:
    return work.session.exec(select(Reading).where(Reading.course_id == course.id)).first()


def reading_mark(course: CourseRun, folder_hash: str) -> str:
    """A pull that leaves a waiting draft alone is news here. So is an answer about who is who."""
    pulls = (Path(course.folder) / PULLS_FOLDER).glob(f"*{QUIET_PULL}")
    return f"{folder_hash}:{max((path.name for path in pulls), default='')}:{len(course.id_questions)}"


def fresh_reading(work: Work, course: CourseRun) -> Reading | None:
    """None if the folder has changed since it was read."""
    reading = reading_of(work, course)
    return reading if reading and reading.mark == reading_mark(course, course.seen_hash) else None


def syllabus_of(reading: Reading | None) -> Syllabus:
    return _parsed(reading.syllabus if reading else "{}")


@lru_cache(maxsize=256)
def _parsed(text: str) -> Syllabus:
    return Syllabus.model_validate_json(text)


def submissions_as_of(reading: Reading) -> dict[str, datetime]:
    return {title: datetime.fromisoformat(seen) for title, seen in reading.submissions_as_of.items()}


def reminder_day(deadline: datetime) -> date:
    """The day before. A deadline in the small hours belongs to the evening before it."""
    return (deadline - SMALL_HOURS).date() - timedelta(days=1)


def present_week(work: Work, course: CourseRun) -> int:
    """The week that this week's message is about. A study's arms get what they get for that week."""
    return course.calendar.week_at(work.now) - 1


def gets_feedback(work: Work, course: CourseRun, student: Enrolment) -> bool:
    return treatment_of(course, student, present_week(work, course)) == FEEDBACK


def with_feedback(work: Work, course: CourseRun, students: list[Known]) -> list[Known]:
    """Those of them for whom `gets_feedback` holds. It depends only on what their arm gets."""
    examples = {known.student.treatment: known.student for known in students}
    gets = {treatment: gets_feedback(work, course, student) for treatment, student in examples.items()}
    return [known for known in students if gets[known.student.treatment]]


def known_of(work: Work, *whose: ColumnElement[bool]) -> list[Known]:
    """Of the enrolments that meet these conditions, those whose work is known."""
    queued = select(Message.id).where(
        Message.key == weekly_key_sql(Enrolment.id, Draft.week), Message.purpose == Purpose.FEEDBACK
    )
    let_out = (
        select(Entry.record)
        .join(Draft)
        .where(Draft.course_id == Enrolment.course_id, ~col(Draft.rehearsal))
        .where(Entry.enrolment_id == Enrolment.id, queued.correlate(Enrolment, Draft).exists())
        .order_by(col(Draft.week).desc())
        .limit(1)
        .correlate(Enrolment)
    )
    rows = select(Enrolment, Coursework.record, Coursework.uncertain, let_out.scalar_subquery())
    rows = (
        rows.join(Coursework)
        .where(Coursework.record != "", ~col(Enrolment.unidentified), *whose)
        .order_by(col(Enrolment.id))
    )
    if not (found := work.session.exec(rows).all()):
        return []
    from engine.standing.student import Record  # It loads numpy, which a course with no syllabus can spare.

    return [
        Known(student, Record.from_json(json.loads(stored)), released, uncertain)
        for student, stored, uncertain, released in found
    ]


def under_syllabus(work: Work, course: CourseRun, known: Known, record: "Record") -> "Student":
    """One of a student's two records, as of now."""
    from engine.standing.student import Student

    reading = reading_of(work, course)
    seen = submissions_as_of(reading) if reading and not known.uncertain else {}
    syllabus = syllabus_of(reading)
    # Dates that are carried over from last term are not yet dates.
    now = None if syllabus.unchecked else course.calendar.local(work.now)
    return Student(known.student.student_id or "", record, syllabus, now, seen)
