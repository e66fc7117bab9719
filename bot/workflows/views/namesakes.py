"""Naming students to staff so that two of one name can be told apart."""

from collections.abc import Callable

from sqlmodel import func, select

from bot.store.people import STUDENT, Enrolment
from bot.store.work import Work

Naming = Callable[[str, str | None], str]


def naming(work: Work, course_id: int) -> Naming:
    """Turns a name and a student_id into the name, with the id if a classmate has that name too."""
    names = select(Enrolment.name).where(Enrolment.course_id == course_id, Enrolment.role == STUDENT)
    shared = set(work.session.exec(names.group_by(Enrolment.name).having(func.count() > 1)))

    def named(name: str, student_id: str | None) -> str:
        return f"{name} ({student_id})" if name and name in shared else name or student_id or ""

    return named
