"""Keeping a course's enrolments in step with its roster."""

import logging
import math
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlmodel import col, select

from bot.store.database import insert_new
from bot.store.people import STUDENT, CourseRun, Enrolment
from bot.store.work import Runtime, Work
from bot.workflows.addresses import follow_roster
from bot.workflows.courses import lock_course
from bot.workflows.erasure import follow_new_ids, forgotten_among
from bot.workflows.notices import tell_staff
from bot.workflows.study import hooks as study
from engine.errors import NotCoveredError
from engine.folder.fingerprint import fingerprint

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
        follow_new_ids(work.session, course, dict(zip(students.index, students["email"], strict=True)))
        forgotten = forgotten_among(work.session, course, students.index)
        unreported = [student_id for student_id, row in forgotten.items() if row.unreported]
    naming = {student_id: files_naming(folder, student_id) for student_id in unreported}
    with runtime.work() as work:
        course = lock_course(work, course_id)
        forgotten = forgotten_among(work.session, course, students.index)
        for student_id, paths in naming.items():
            row, named = forgotten[student_id], [str(path.relative_to(folder)) for path in paths]
            row.unreported = False
            log.warning("%s: a student was erased, but is still named in %s", course.code, ", ".join(named))
            tell_staff(
                work, course, f"forgotten:{row.id}", "staff.forgotten", student_id=student_id, files=named
            )
        students = students.drop(index=list(forgotten))
        _store(work, course, students)
        follow_roster(work, course)
        if not runtime.preview:
            study.roster_changed(work, course, students)
        course.roster_hash = seen


def _store(work: Work, course: CourseRun, students: "pd.DataFrame") -> None:
    text = students.reindex(columns=COPIED, fill_value="")
    rows: dict[str, dict[str, Any]] = {
        student_id: dict(zip(COPIED, cells, strict=True))
        | {"student_id": student_id, "left_week": None if math.isnan(left) else int(left), "listed": not held}
        for student_id, cells, left, held in zip(
            students.index, text.to_numpy().tolist(), students["left_week"], students["held"], strict=True
        )
    }
    in_course = (col(Enrolment.course_id) == course.id) & (col(Enrolment.role) == STUDENT)
    stored = work.session.exec(select(Enrolment).where(in_course)).all()
    known = {enrolment.student_id for enrolment in stored}
    new = {student_id: row for student_id, row in rows.items() if student_id not in known}

    # A roster that arrives after the gradebook may give everyone another id. They keep their link and record.
    holders = Counter(row["email"].lower() for row in rows.values())
    by_email = {row["email"].lower(): row for row in new.values() if row["email"]}
    for enrolment in stored:
        row = rows.get(enrolment.student_id or "")
        if row is None and holders[email := enrolment.email.lower()] == 1 and email in by_email:
            row = new.pop(by_email.pop(email)["student_id"])
        for key, value in (row or {"listed": False}).items():
            if getattr(enrolment, key) != value:
                setattr(enrolment, key, value)
    insert_new(work.session, Enrolment, [row | {"course_id": course.id} for row in new.values()])
