"""Reading a course's folder for what it leaves open. That is slow, so workflows hand it back as a job."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from bot.store.database import SIGNING_KEY, fact, signing_key
from bot.store.people import CourseRun
from bot.store.work import Runtime
from bot.workflows.access import Permit
from bot.workflows.courses.open import lock_course
from bot.workflows.privacy.erasure import Mentions, erased_mentions, forgotten_among
from bot.workflows.week.drafts import last_released, present_draft
from engine.course.confirmation import Confirmation
from engine.course.findings import Question
from engine.errors import InputError, NotCoveredError
from engine.folder.summary import FolderSummary, kept_summary, summarise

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

    def summary(self) -> FolderSummary:
        adopt_sent_marks(self.runtime, self.course_id, self.folder)
        with self.runtime.work() as work:
            secret = signing_key(work.session)
        latest = summarise(self.folder, secret)
        return latest if self.week in (None, latest.week) else FolderSummary.of(self.survey())

    def kept_summary(self) -> FolderSummary | None:
        """The same, if it can be had without reading the files."""
        with self.runtime.reading() as work:
            secret, run = fact(work.session, SIGNING_KEY), work.session.get_one(CourseRun, self.course_id)
        latest = kept_summary(self.folder, secret) if secret and not run.sent_unconfirmed else None
        return latest if latest and self.week in (None, latest.week) else None

    def erased_in(self, read: "Course | FolderSummary") -> Mentions:
        """Finds the erased students whom the files still name."""
        people = read.people
        with self.runtime.reading() as work:
            run = work.session.get_one(CourseRun, self.course_id)
            return erased_mentions(run, people, forgotten_among(work.session, run, people))

    def open_in(self, read: "Course | FolderSummary") -> Open:
        """Without any question that names a student who has been erased."""
        erased = self.erased_in(read)
        questions = (each for each in read.findings.questions if not erased.found_in(each.text))
        return Open(self.without_erased(read.findings.confirmation), tuple(questions))

    def without_erased(self, confirmation: Confirmation) -> Confirmation:
        """For showing to staff. It has the same key."""
        with self.runtime.reading() as work:
            run = work.session.get_one(CourseRun, self.course_id)
            erased = forgotten_among(work.session, run, confirmation.names)
        return replace(confirmation, names={**confirmation.names, **dict.fromkeys(erased, "…")})


@dataclass(frozen=True)
class FromSummary(Generic[T]):
    """A job that only shows something of the folder. While the summary is kept, it needs no worker."""

    reader: FolderReader
    show: Callable[[FolderReader, FolderSummary], T]

    def __call__(self) -> T:
        return self.show(self.reader, self.reader.summary())

    def shortcut(self) -> Job[T] | None:
        summary = self.reader.kept_summary()
        return partial(self.show, self.reader, summary) if summary else None


def prepare_summary(runtime: Runtime, course_id: int) -> None:
    """While a worker is at hand, so that staff won't wait for one. The weekly cycle reports any fault."""
    with runtime.reading() as work:
        folder = Path(work.session.get_one(CourseRun, course_id).folder)
    with suppress(InputError, OSError):
        FolderReader(runtime, course_id, folder, None, 0).summary()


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
