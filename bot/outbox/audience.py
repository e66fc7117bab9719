"""Who is in a course, and whom a weekly message can reach.

The gate says the same of one enrolment at a time, and gives its reason. A test holds the two together.
"""

from typing import Any

from sqlalchemy import ColumnElement, Exists, ScalarSelect, and_, exists, or_
from sqlmodel import Session, col, select

from bot.store.drafts import Draft, Entry
from bot.store.people import FEEDBACK, STUDENT, Address, CourseRun, Enrolment, Link, Person
from bot.store.work import Work


def has_left(student: Enrolment, week: int) -> bool:
    return not student.listed or (student.left_week is not None and student.left_week <= week)


def stays_through(week: int) -> ColumnElement[bool]:
    """True of an Enrolment for which `has_left` is not."""
    left = col(Enrolment.left_week)
    return col(Enrolment.listed) & (left.is_(None) | (left > week))


def is_current_student(work: Work, course: CourseRun) -> ColumnElement[bool]:
    """True of the Enrolment of a student who has not left."""
    return and_(
        col(Enrolment.course_id) == course.id,
        col(Enrolment.role) == STUDENT,
        stays_through(course.calendar.week_at(work.now)),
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


def not_needed() -> ColumnElement[bool]:
    """True of an Entry and its Enrolment, if the student has chosen not to get a message like this one.

    A study's neutral message never needs attention: that it came would tell the student their risk.
    """
    needs_attention = or_(
        col(Entry.verdict) == "warning",
        (col(Entry.verdict) == "unsure") & (col(Entry.advice) != ""),
        col(Entry.attention) != "",
        col(Entry.text) != Entry.wording,  # Staff have added a personal line.
    )
    return col(Enrolment.only_attention) & ~((col(Entry.treatment) == FEEDBACK) & needs_attention)


def spared(work: Work, course: CourseRun, week: int, student: Enrolment) -> bool:
    """Whether the student's own choice keeps this week's message from them."""
    if not student.only_attention:
        return False
    theirs = select(Entry.id).join(Draft).join(Enrolment).where(Enrolment.id == student.id, not_needed())
    ours = (Draft.course_id == course.id, Draft.week == week, Draft.rehearsal == work.runtime.preview)
    return work.session.exec(theirs.where(*ours)).first() is not None


def never_joined() -> ColumnElement[bool]:
    """True of an Enrolment, in any course and week, only if the gate's reason would be NOT_JOINED."""
    return and_(
        col(Enrolment.listed),
        col(Enrolment.left_week).is_(None),
        col(Enrolment.stopped_at).is_(None),
        ~col(Enrolment.unidentified),
        ~exists().where(col(Link.enrolment_id) == Enrolment.id),
    )


def chosen_language(enrolment_id: Any) -> ScalarSelect[str | None]:
    """NULL if they have chosen none. Of two addresses, the later's holds."""
    chosen = select(Person.language).join(Address).join(Link).where(Link.enrolment_id == enrolment_id)
    chosen = chosen.correlate_except(Person, Address, Link)
    return (
        chosen.where(col(Person.language).is_not(None))
        .order_by(col(Link.id).desc())
        .limit(1)
        .scalar_subquery()
    )


def chosen_languages(session: Session, course: CourseRun) -> dict[str, str]:
    """By student id, for those who have chosen one."""
    chosen = select(Enrolment.student_id, chosen_language(Enrolment.id)).where(
        Enrolment.course_id == course.id, Enrolment.role == STUDENT, ~col(Enrolment.unidentified)
    )
    return {str(student): language for student, language in session.exec(chosen) if language}
