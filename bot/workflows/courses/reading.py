"""Reading a course's folder for what it leaves open. That is slow, so workflows hand it back as a job."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from bot.store.people import CourseRun
from bot.store.work import Runtime
from bot.workflows.access import Permit
from bot.workflows.courses.open import lock_course
from bot.workflows.privacy.erasure import erased_mentions, forgotten_among
from bot.workflows.week.drafts import last_released, present_draft
from engine.course.confirmation import Confirmation
from engine.course.findings import Question
from engine.errors import NotCoveredError

if TYPE_CHECKING:
    from engine.folder.load import Course

T = TypeVar("T")
Job = Callable[[], T]
"""To be run in a worker, after the workflow's transaction has ended. It may raise InputError."""


@dataclass(frozen=True)
class Open:
    """What a course's files leave open, whether or not there is a draft."""

    confirmation: Confirmation
    questions: tuple[Question, ...]


@dataclass(frozen=True)
class FolderReader:
    """All that a job needs of the course, in a form that can cross to a worker."""

    runtime: Runtime
    course_id: int
    folder: Path
    week: int | None
    """That of the draft that is waiting. Else the last that the files cover."""
    sent_week: int

    @classmethod
    def of(cls, permit: Permit) -> "FolderReader":
        work, course = permit.work, permit.course
        draft, sent = present_draft(work, course), last_released(work, course)
        due = draft and not draft.released_at and draft.week >= course.calendar.week_at(work.now) - 1
        week = draft.week if draft and due else None
        return cls(work.runtime, course.id, Path(course.folder), week, sent.week if sent else 0)

    def survey(self) -> "Course":
        from engine.folder.contents import read_contents
        from engine.folder.load import survey

        adopt_sent_marks(self.runtime, self.course_id, self.folder)
        contents = read_contents(self.folder)
        with suppress(NotCoveredError):
            return survey(contents, self.week)
        return survey(contents)

    def open_in(self, course: "Course") -> Open:
        """Without any question that names a student who has been erased."""
        with self.runtime.reading() as work:
            run, students = work.session.get_one(CourseRun, self.course_id), course.table.students
            erased = erased_mentions(run, students, forgotten_among(work.session, run, students.index))
        questions = (each for each in course.findings.questions if not erased.found_in(each.text))
        return Open(course.findings.confirmation, tuple(questions))

    def find_open(self) -> Open:
        return self.open_in(self.survey())


def adopt_sent_marks(runtime: Runtime, course_id: int, folder: Path) -> None:
    """Once, after an upgrade from 0.1.0: write the marks that it had sent to course.toml as confirmed."""
    with runtime.reading() as work:
        sent = work.session.get_one(CourseRun, course_id).sent_unconfirmed
    if not sent:
        return
    from engine.folder.sent_marks import confirm_sent_marks

    # In a folder that can't be written to, they wait for a yes like any others.
    with suppress(OSError):
        confirm_sent_marks(folder, sent["week"], sent["announced"])
        with runtime.work() as work:
            lock_course(work, course_id).sent_unconfirmed = {}
