"""Erasing students from a terminal. It needs only the database, so a broken folder can't stop it."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sqlmodel import select

from bot.store.people import STUDENT, CourseRun, Enrolment
from bot.store.work import Runtime
from bot.workflows.access import Asker, audited
from bot.workflows.courses.find_student import find_student
from bot.workflows.courses.open import course_on_record, lock_course, open_course
from bot.workflows.courses.roster import sync_roster
from bot.workflows.privacy.erasure import erase, sweep
from engine.course.settings import read_settings
from engine.errors import InputError
from engine.folder.load import files_naming


@dataclass(frozen=True)
class Erased:
    students: int
    files: list[Path] | None
    """Those that still name them. None if the folder could not be searched."""


def course_to_erase_from(runtime: Runtime, folder: Path) -> CourseRun:
    """With its enrolments brought up to date, if the folder allows."""
    course_id = course_on_record(runtime, folder)
    with runtime.reading() as work:
        course = work.session.get_one(CourseRun, course_id)
    with suppress(InputError, OSError):
        if read_settings(folder).id == course.code:
            sync_roster(runtime, open_course(runtime, folder))
    return course


def student_called(runtime: Runtime, course_id: int, name: str) -> Enrolment:
    with runtime.reading() as work:
        return find_student(Asker(work, work.session.get_one(CourseRun, course_id), "en"), name)[0]


def students_in(runtime: Runtime, course_id: int) -> list[int]:
    with runtime.reading() as work:
        students = select(Enrolment.id).where(Enrolment.course_id == course_id, Enrolment.role == STUDENT)
        return list(work.session.exec(students))


def erase_students(runtime: Runtime, course_id: int, enrolment_ids: Collection[int], folder: Path) -> Erased:
    wanted = set(enrolment_ids)
    with runtime.work() as work:
        course = lock_course(work, course_id)
        everyone = work.session.exec(select(Enrolment).where(Enrolment.course_id == course_id))
        students = [student for student in everyone if student.id in wanted]
        student_ids = [student.student_id or "" for student in students]
        erase(work, course, students)
        audited(Asker(work, course, "en"), "forget")
    sweep(runtime)
    folder = folder if folder.is_dir() else Path(course.folder)
    with suppress(InputError, OSError):
        if folder.is_dir():
            return Erased(len(students), files_naming(folder, *student_ids))
    return Erased(len(students), None)
