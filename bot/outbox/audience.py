"""Who is in a course, and whom a weekly message can reach."""

from sqlalchemy import ColumnElement, and_, or_
from sqlmodel import col, select

from bot.store.people import STUDENT, Address, CourseRun, Enrolment, Link
from bot.store.work import Work


def is_current_student(work: Work, course: CourseRun) -> ColumnElement[bool]:
    """True of the Enrolment of a student who has not left."""
    return and_(
        col(Enrolment.course_id) == course.id,
        col(Enrolment.role) == STUDENT,
        col(Enrolment.listed),
        or_(col(Enrolment.left_week).is_(None), col(Enrolment.left_week) > course.calendar.week_at(work.now)),
    )


def reachable(course: CourseRun) -> ColumnElement[bool]:
    """True of an Enrolment that a weekly message could reach now."""
    usable = (
        select(Link.id)
        .join(Address, col(Address.id) == Link.address_id)
        .where(Link.enrolment_id == Enrolment.id, col(Link.agreed_at).is_not(None))
        .where(col(Address.blocked_at).is_(None), col(Link.channel).in_(course.settings.channels))
    )
    return usable.exists() & col(Enrolment.stopped_at).is_(None) & ~col(Enrolment.unidentified)


def can_reach(work: Work, course: CourseRun, student: Enrolment) -> bool:
    found = select(Enrolment.id).where(Enrolment.id == student.id, reachable(course))
    return work.session.exec(found).first() is not None
