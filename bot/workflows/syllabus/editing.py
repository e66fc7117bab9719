"""Staff looking at the syllabus and completing it. Each reads the folder, so is handed back as a job."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from sqlmodel import col, select

from bot.store.people import STUDENT, Enrolment
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.courses.find_student import Who, student_meant
from bot.workflows.courses.open import lock_course, reread_settings
from bot.workflows.courses.reading import FolderReader, FromSummary, Job
from bot.workflows.refusal import RefusedError
from engine.course.settings import Topic
from engine.course.syllabus import Syllabus
from engine.errors import NotCoveredError
from engine.folder.answers import Amendment, answer
from engine.folder.summary import FolderSummary
from engine.folder.syllabus.changes import CHECKED, SyllabusChange, amendments, extension

if TYPE_CHECKING:
    from engine.folder.load import Course


@dataclass(frozen=True)
class Extension:
    name: str
    title: str
    until: date | None
    """A datetime if it has a time. None when it has just been taken back."""


@dataclass(frozen=True)
class SyllabusView:
    syllabus: Syllabus
    """What staff have set, over what the platform states."""
    proposed: Syllabus
    """The same, with a guess for the gradebook's work that it lacks."""
    topics: Mapping[int, Topic]
    extensions: Sequence[Extension]
    """Those that staff have given here, and not the platform's."""
    mistakes: Sequence[str]
    table: Sequence[Sequence[object]]
    """The proposal as staff can complete it and hand it back, with its header first."""
    removed: Sequence[str] = ()
    """The titles that a change has just taken out."""


@allowed(*TEACHING, audit="syllabus")
def view_syllabus(permit: Permit) -> Job[SyllabusView]:
    return FromSummary(replace(FolderReader.of(permit), week=None), _view)


@allowed(*TEACHING, audit="edit_syllabus")
def change_syllabus(permit: Permit, changes: Sequence[SyllabusChange]) -> Job[SyllabusView]:
    """All of the changes are made, or none."""
    return partial(_change, FolderReader.of(permit), tuple(changes))


@allowed(*TEACHING, audit="edit_syllabus")
def confirm_dates(permit: Permit) -> Job[SyllabusView]:
    """Say that the dates and links that a rollover carried over are right."""
    return partial(_change, FolderReader.of(permit), (), CHECKED)


@allowed(*TEACHING, audit="extend")
def extend_deadline(permit: Permit, who: Who, title: str, until: str) -> Job[Extension]:
    """`until` is a day and perhaps a time, as typed. Empty, it takes the extension back."""
    student = student_meant(permit, who)
    if student.unidentified:
        raise RefusedError("identity.waiting", names=[student.label])
    return partial(_extend, FolderReader.of(permit), student.student_id or "", student.label, title, until)


def take_table(reader: FolderReader, name: str, content: bytes) -> SyllabusView:
    from engine.folder.syllabus.table import read_syllabus_table, save_syllabus
    from engine.folder.uploads import safe_name

    before = _present(reader)
    table, topics = read_syllabus_table(Path(safe_name(name)), before.settings, content)
    save_syllabus(reader.folder, table, topics, before.stated_syllabus)
    _adopt(reader)
    return _changed(reader, before, _present(reader))


def _change(reader: FolderReader, changes: Sequence[SyllabusChange], *more: Amendment) -> SyllabusView:
    before = _present(reader)
    after = answer(reader.folder, *amendments(before, changes), *more, then=partial(_present, reader))
    _adopt(reader)
    return _changed(reader, before, after)


def _extend(reader: FolderReader, student_id: str, name: str, title: str, until: str) -> Extension:
    title, deadline, edit = extension(_present(reader), student_id, title, until)
    answer(reader.folder, edit)
    _adopt(reader)
    return Extension(name, title, deadline)


def _present(reader: FolderReader) -> "Course":
    from engine.folder.contents import read_contents
    from engine.folder.load import survey

    return survey(read_contents(reader.folder))


def _adopt(reader: FolderReader) -> None:
    """Make a change hold at once, so that no reminder goes by the old dates."""
    from bot.workflows.syllabus.renewing import renew_coursework

    with reader.runtime.work() as work:
        reread_settings(work, lock_course(work, reader.course_id))
    with suppress(NotCoveredError):  # There are no students yet.
        renew_coursework(reader.runtime, reader.course_id)


def _changed(reader: FolderReader, before: "Course", after: "Course") -> SyllabusView:
    removed = [title for title in before.syllabus.assessments if title not in after.syllabus.assessments]
    return replace(_view(reader, FolderSummary.of(after)), removed=removed)


def _view(reader: FolderReader, summary: FolderSummary) -> SyllabusView:
    syllabus, erased = summary.syllabus, reader.erased_in(summary)
    with reader.runtime.reading() as work:
        enrolled = select(Enrolment).where(Enrolment.course_id == reader.course_id, Enrolment.role == STUDENT)
        extended = {who for assessment in syllabus.assessments.values() for who in assessment.extensions}
        named = work.session.exec(enrolled.where(col(Enrolment.student_id).in_(extended)))
        names = {student.student_id: student.label for student in named}
    return SyllabusView(
        syllabus,
        summary.proposed,
        summary.topics,
        [
            Extension(names[student_id], title, until)
            for title, assessment in syllabus.assessments.items()
            for student_id, until in assessment.extensions.items()
            if student_id in names
        ],
        list(map(erased.hidden, summary.mistakes)),
        summary.table,
    )
