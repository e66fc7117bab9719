"""Erasing students from a terminal. It needs only the database, so a broken folder can't stop it."""

from contextlib import suppress
from pathlib import Path

from sqlmodel import select

from bot.store.people import STUDENT, CourseRun, Enrolment
from bot.store.work import Runtime
from bot.workflows.access import OPERATOR, Permit, allowed
from bot.workflows.courses.open import course_on_record, lock_course, open_course
from bot.workflows.courses.roster import sync_roster
from bot.workflows.platforms.erasure import erase_from_pulls
from bot.workflows.privacy.erasure import erase, sweep
from engine.course.settings import read_settings
from engine.errors import InputError
from engine.files import entries
from engine.folder.load import files_naming


def course_to_erase_from(runtime: Runtime, folder: Path) -> CourseRun:
    """With its enrolments brought up to date, if the folder allows."""
    course_id = course_on_record(runtime, folder)
    with runtime.reading() as work:
        course = work.session.get_one(CourseRun, course_id)
    with suppress(InputError, OSError):
        if read_settings(folder).id == course.code:
            sync_roster(runtime, open_course(runtime, folder))
    return course


@allowed(OPERATOR)
def all_students(permit: Permit) -> list[int]:
    """Their enrolments' numbers, leavers included."""
    students = select(Enrolment.id).where(Enrolment.course_id == permit.course.id, Enrolment.role == STUDENT)
    return list(permit.session.exec(students))


@allowed(OPERATOR, audit="forget")
def erase_students(permit: Permit, enrolment_ids: set[int]) -> list[str]:
    """Returns the ids that they had. Once this is committed, call `finish_erasure`."""
    course = lock_course(permit.work, permit.course.id)
    everyone = permit.session.exec(select(Enrolment).where(Enrolment.course_id == course.id))
    students = [student for student in everyone if student.id in enrolment_ids]
    student_ids = [student.student_id or "" for student in students]
    erase(permit.work, course, students)
    return student_ids


def finish_erasure(
    runtime: Runtime, course: CourseRun, folder: Path, student_ids: list[str]
) -> list[Path] | None:
    """Clear the database's log, the pulls and the cache. Returns the files that still name them, or None."""
    sweep(runtime)
    files = None
    with suppress(InputError, OSError):
        if folder.is_dir():
            erase_from_pulls(runtime, course, student_ids)
            files = files_naming(folder, *student_ids)
    # Once those files are deleted, Headway may never be run on the folder again to notice.
    entries.clear(folder)
    return files
