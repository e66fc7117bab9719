"""Who is in a course, and whom a weekly message can reach.

The gate says the same of one enrolment at a time, and gives its reason. A test holds the two together.
"""

from sqlalchemy import ColumnElement, Exists, and_, exists, or_
from sqlmodel import Session, col, select

from bot.store.people import STUDENT, Address, CourseRun, Enrolment, Link, Person
from bot.store.work import Work


def has_left(student: Enrolment, week: int) -> bool:
    return not student.listed or (student.left_week is not None and student.left_week <= week)


def is_current_student(work: Work, course: CourseRun) -> ColumnElement[bool]:
    """True of the Enrolment of a student who has not left."""
    return and_(
        col(Enrolment.course_id) == course.id,
        col(Enrolment.role) == STUDENT,
        col(Enrolment.listed),
        or_(col(Enrolment.left_week).is_(None), col(Enrolment.left_week) > course.calendar.week_at(work.now)),
    )


def has_agreed(course: CourseRun) -> Exists:
    """True of an Enrolment that has agreed to messages on one of the course's channels."""
    theirs = exists().where(col(Link.enrolment_id) == Enrolment.id, col(Link.agreed_at).is_not(None))
    return theirs.where(col(Link.channel).in_(course.settings.channels))


def reachable(course: CourseRun) -> ColumnElement[bool]:
    """True of an Enrolment that takes messages at an address that works, whether or not it has left."""
    usable = has_agreed(course).where(col(Address.id) == Link.address_id, col(Address.blocked_at).is_(None))
    return usable & col(Enrolment.stopped_at).is_(None) & ~col(Enrolment.unidentified)


def in_audience(work: Work, course: CourseRun) -> ColumnElement[bool]:
    """True of an Enrolment that a weekly message would reach now."""
    return is_current_student(work, course) & reachable(course)


def can_reach(work: Work, course: CourseRun, student: Enrolment) -> bool:
    found = select(Enrolment.id).where(Enrolment.id == student.id, in_audience(work, course))
    return work.session.exec(found).first() is not None


def never_joined() -> ColumnElement[bool]:
    """True of an Enrolment, in any course and week, only if the gate's reason would be NOT_JOINED."""
    return and_(
        col(Enrolment.listed),
        col(Enrolment.left_week).is_(None),
        col(Enrolment.stopped_at).is_(None),
        ~col(Enrolment.unidentified),
        ~exists().where(col(Link.enrolment_id) == Enrolment.id),
    )


def chosen_languages(session: Session, course: CourseRun) -> dict[str, str]:
    """By student id, for those who have chosen one. Of two addresses, the later's holds."""
    chosen = (
        select(col(Enrolment.student_id), Person.language)
        .join(Link, col(Link.enrolment_id) == Enrolment.id)
        .join(Address, col(Address.id) == Link.address_id)
        .join(Person, col(Person.id) == Address.person_id)
        .where(Enrolment.course_id == course.id, Enrolment.role == STUDENT, ~col(Enrolment.unidentified))
        .where(col(Person.language).is_not(None))
        .order_by(col(Link.id))
    )
    return {str(student): str(language) for student, language in session.exec(chosen)}
