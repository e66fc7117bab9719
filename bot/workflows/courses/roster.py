"""Keeping a course's enrolments in step with its roster."""

import logging
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import ColumnElement
from sqlmodel import col, select

from bot.store.database import insert_new
from bot.store.drafts import Entry
from bot.store.messages import Contact
from bot.store.people import STUDENT, CourseRun, Enrolment, Invitation, Link
from bot.store.study import Consent
from bot.store.work import Runtime, Work
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.courses.identity import Identity, Matching, match
from bot.workflows.courses.open import lock_course
from bot.workflows.courses.questions import id_questions
from bot.workflows.courses.reading import adopt_sent_marks
from bot.workflows.courses.who_is_who import IdQuestion, mark_identified, questions_from
from bot.workflows.joining.addresses import follow_roster
from bot.workflows.notices import notify_staff, tell_staff
from bot.workflows.platforms.erasure import erase_from_pulls
from bot.workflows.privacy.erasure import follow_new_ids, forgotten_among
from bot.workflows.study.arms import give_arms_to_newcomers
from engine.errors import NotCoveredError
from engine.files.fingerprint import fingerprint

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)
COPIED = ("name", "email", "wecom_id", "section")


def roster_mark(runtime: Runtime, folder_hash: str) -> str:
    """A rehearsal gives nobody an arm, so the real run after it must read the roster again."""
    return folder_hash + ":rehearsal" * runtime.preview


def sync_roster(runtime: Runtime, course_id: int) -> None:
    """Enrol newcomers and mark leavers. It reads the folder only if that has changed."""
    with runtime.reading() as work:
        course = work.session.get_one(CourseRun, course_id)
        folder, stored_hash = Path(course.folder), course.roster_hash
    adopt_sent_marks(runtime, course_id, folder)
    if (seen := roster_mark(runtime, fingerprint(folder))) == stored_hash:
        return

    from engine.folder.load import files_naming
    from engine.folder.uploads import keep_ids

    try:
        students = keep_ids(folder)
    except NotCoveredError:
        # There are no students yet, and reading the same files again would find none.
        with runtime.work() as work:
            lock_course(work, course_id).roster_hash = seen
        raise
    with runtime.work() as work:
        course = lock_course(work, course_id)
        follow_new_ids(work.session, course, _identities(students), _listed(_enrolments(work, course)))
        forgotten = forgotten_among(work.session, course, students.index)
        unreported = [student_id for student_id, row in forgotten.items() if row.unreported]
    erase_from_pulls(runtime, course, list(forgotten))
    naming = {student_id: files_naming(folder, student_id) for student_id in unreported}
    with runtime.work() as work:
        course = lock_course(work, course_id)
        forgotten = forgotten_among(work.session, course, students.index)
        for student_id, paths in naming.items():
            row, named = forgotten[student_id], [str(path.relative_to(folder)) for path in paths]
            if not named:
                row.unreported = False
                continue
            log.warning("%s: a student was erased, but is still named in %s", course.code, ", ".join(named))
            row.unreported = not tell_staff(
                work, course, f"forgotten:{row.id}", "staff.forgotten", student_id=student_id, files=named
            )
        students = students.drop(index=list(forgotten))
        _store(work, course, students)
        follow_roster(work, course)
        if questions := id_questions(course):
            notify_staff(work, course, questions.unanswered[0].key, questions)
        elif not runtime.preview:
            give_arms_to_newcomers(work, course, students)
        course.roster_hash = seen


@allowed(*TEACHING)
def id_questions_about(permit: Permit, students: "pd.DataFrame") -> list[IdQuestion]:
    """What a roster would have staff asked. It stores nothing."""
    work = permit.work
    with work.session.begin_nested() as trial:
        course = lock_course(work, permit.course.id)
        roster, enrolments = _identities(students), _enrolments(work, course)
        follow_new_ids(work.session, course, roster, _listed(enrolments))
        for student_id in forgotten_among(work.session, course, roster):
            del roster[student_id]
        _, questions = _compare(work, course, enrolments, roster)
        trial.rollback()
    return questions


def _store(work: Work, course: CourseRun, students: "pd.DataFrame") -> None:
    text = students.reindex(columns=COPIED, fill_value="")
    rows: dict[str, dict[str, Any]] = {
        student_id: dict(zip(COPIED, cells, strict=True))
        | {"student_id": student_id, "left_week": None if math.isnan(left) else int(left), "listed": not held}
        for student_id, cells, left, held in zip(
            students.index, text.to_numpy().tolist(), students["left_week"], students["held"], strict=True
        )
    }
    enrolments = _enrolments(work, course)
    ids, questions = _compare(work, course, enrolments, _identities(students))
    course.id_questions = [question.stored() for question in questions]
    waiting = {change.enrolment_id: change for question in questions for change in question.changes}
    taken = set(ids.values())
    for change in waiting.values():
        taken |= {row.student_id for row in (change.holder, change.found) if row}
    for enrolment in enrolments:
        if enrolment.id in waiting:
            enrolment.unidentified = True
            continue
        row = rows.get(ids.get(enrolment.id, ""), {"listed": False})
        for key, value in row.items():
            # A name that has gone blank is kept, to tell whether the next one is someone else's.
            if getattr(enrolment, key) != value and (value or key != "name"):
                setattr(enrolment, key, value)
    mark_identified(work, [each for each in enrolments if each.unidentified and each.id not in waiting])
    new = [row | {"course_id": course.id} for student_id, row in rows.items() if student_id not in taken]
    insert_new(work.session, Enrolment, new)


def _compare(
    work: Work, course: CourseRun, enrolments: Sequence[Enrolment], roster: Mapping[str, Identity]
) -> tuple[dict[int, str], list[IdQuestion]]:
    """The id of each enrolment that is beyond doubt, and the questions about the others."""
    stored = {enrolment.id: _identity(enrolment) for enrolment in enrolments}
    matching = match(stored, roster, {enrolment.id for enrolment in enrolments if not enrolment.listed})
    if not (matching.moved or matching.renamed):
        return matching.certain, []
    # An enrolment that has nothing yet can simply take the row under its id.
    at_stake = _with_a_record(work, course)
    moved = matching.moved if at_stake & matching.moved.keys() else {}
    renamed = {number: respelt for number, respelt in matching.renamed.items() if number in at_stake}
    free = (matching.moved.keys() | matching.renamed.keys()) - moved.keys() - renamed.keys()
    ids = matching.certain | {number: stored[number].student_id for number in free}
    return ids, questions_from(Matching(ids, moved, renamed), stored, roster)


def _with_a_record(work: Work, course: CourseRun) -> set[int]:
    has: ColumnElement[bool] = col(Enrolment.arm).is_not(None) | col(Enrolment.unidentified)
    for owner in (Link, Invitation, Entry, Contact, Consent):
        has |= select(owner.id).where(col(owner.enrolment_id) == Enrolment.id).exists()
    return set(work.session.exec(select(Enrolment.id).where(Enrolment.course_id == course.id, has)))


def _enrolments(work: Work, course: CourseRun) -> Sequence[Enrolment]:
    students = select(Enrolment).where(Enrolment.course_id == course.id, Enrolment.role == STUDENT)
    return work.session.exec(students.order_by(col(Enrolment.id))).all()


def _listed(enrolments: Sequence[Enrolment]) -> list[Identity]:
    return [_identity(enrolment) for enrolment in enrolments if enrolment.listed]


def _identity(enrolment: Enrolment) -> Identity:
    return Identity(enrolment.student_id or "", enrolment.name, enrolment.email, enrolment.wecom_id)


def _identities(students: "pd.DataFrame") -> dict[str, Identity]:
    cells = students.reindex(columns=Identity._fields[1:], fill_value="").to_numpy().tolist()
    return {who: Identity(who, *row) for who, row in zip(students.index, cells, strict=True)}
