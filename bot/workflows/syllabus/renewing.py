"""Storing what the folder shows of the syllabus and each student's work. This runs in the worker."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from sqlmodel import col, delete, select

from bot.store.coursework import MISSED, Coursework, Reading
from bot.store.database import insert_new
from bot.store.messages import Message, Purpose, State
from bot.store.people import CourseRun, Enrolment
from bot.store.work import Runtime, Work
from bot.workflows.courses.open import lock_course
from bot.workflows.courses.roster import roster_mark, sync_roster
from bot.workflows.syllabus.known import reading_mark, reading_of, reminder_day
from engine.course.gradebook import Progress
from engine.files.fingerprint import fingerprint
from engine.folder.load import Course, load_present
from engine.standing.checks import exact, ledger_of
from engine.standing.ledger import Ledger
from engine.standing.scheme import Floats
from engine.standing.student import records

WITHOUT_PEOPLE = {"assessments": {"__all__": {"extensions"}}}


def renew_coursework(runtime: Runtime, course_id: int) -> None:
    """Read the folder, if it has changed since the last reading. A draft does this too."""
    sync_roster(runtime, course_id)
    with runtime.reading() as work:
        run = work.session.get_one(CourseRun, course_id)
        folder, reading = Path(run.folder), reading_of(work, run)
        mark = reading_mark(run, seen := fingerprint(folder))
        if reading and reading.mark == mark:
            return
    course = load_present(folder)
    if fingerprint(folder) != seen or run.roster_hash != roster_mark(runtime, seen):
        # The files changed after the roster was read, so their ids may name other people.
        renew_coursework(runtime, course_id)
    else:
        store_coursework(runtime, course_id, course, mark)


def store_coursework(runtime: Runtime, course_id: int, course: Course, mark: str) -> None:
    """`course` holds all that the files know, but no unconfirmed mark. `mark` is from before it was read."""
    ledger = ledger_of(course.table, course.settings)
    stored = records(ledger, exact(ledger, course.table)) if course.syllabus.assessments else []
    uncertain = np.asarray(ledger.book.uncertain.any(axis=1)).tolist()
    titles, scores = _to_sort_by(course, ledger)
    written = [json.dumps(record, ensure_ascii=False) for record in stored] or [""] * len(scores)
    columns = zip(written, uncertain, scores, _without_nan(ledger.standings.mean), strict=True)
    own = {
        student_id: dict(zip(("record", "uncertain", "scores", "mean"), row, strict=True))
        for student_id, row in zip(course.table.students.index, columns if titles else (), strict=False)
    }
    deadlines = np.unique(ledger.due[~np.isnat(ledger.due)]).tolist()
    facts = {
        "mark": mark,
        "titles": titles,
        "syllabus": course.syllabus.model_dump_json(exclude_defaults=True, exclude=WITHOUT_PEOPLE),
        "submissions_as_of": {
            work.title: seen.isoformat() for work in ledger.book.works if (seen := work.submissions_as_of)
        },
        "reminder_days": sorted({reminder_day(deadline).isoformat() for deadline in deadlines}),
    }
    with runtime.work() as work:
        run = lock_course(work, course_id)
        members = select(Enrolment.id).where(Enrolment.course_id == run.id)
        work.session.exec(delete(Coursework).where(col(Coursework.enrolment_id).in_(members)))
        work.session.exec(delete(Reading).where(col(Reading.course_id) == run.id))
        insert_new(work.session, Reading, [facts | {"course_id": run.id}])
        identified = select(Enrolment.id, col(Enrolment.student_id)).where(
            Enrolment.course_id == run.id, ~col(Enrolment.unidentified)
        )
        rows = [
            own[student_id] | {"enrolment_id": number}
            for number, student_id in work.session.exec(identified)
            if student_id in own
        ]
        insert_new(work.session, Coursework, rows)
        _unqueue_reminders(work, run)


def _to_sort_by(course: Course, ledger: Ledger) -> tuple[list[str], list[list[float | None]]]:
    """The titles, and each student's scores. With no syllabus, they are those of the gradebook."""
    book, missed = ledger.book, ledger.missed
    if not course.syllabus.assessments:
        book = course.table.gradebook
        missed = (book.progress == Progress.NO_MARK) & ~book.uncertain
    return [work.title for work in book.works], _without_nan(np.where(missed, MISSED, book.score))


def _without_nan(values: Floats) -> list[Any]:
    return list(np.where(np.isnan(values), np.array(None), values.round(2)).tolist())


def _unqueue_reminders(work: Work, course: CourseRun) -> None:
    """Those that wait may be about work that has come in since. The next look queues what still holds."""
    waiting = (col(Message.purpose) == Purpose.DEADLINE) & (col(Message.state) == State.QUEUED)
    ours = (col(Message.course_id) == course.id) & (col(Message.parts_sent) == 0)
    work.session.exec(delete(Message).where(waiting, ours))
