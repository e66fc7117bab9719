"""Getting a student's request to staff: it is sent again until one of them has it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlmodel import col, select

from bot.outbox.gate import Veto, may_receive
from bot.outbox.queue import enqueue_reply
from bot.store.messages import Contact, Purpose
from bot.store.people import CourseRun, Enrolment, Link
from bot.store.work import Runtime, Work
from bot.workflows.courses.open import lock_course
from bot.workflows.notices import PATIENCE, Notice, arrival_of, can_reach_staff, notify_staff, recipient_at
from bot.workflows.views.namesakes import naming
from engine.course.timetable import is_quiet

STILL_AWAKE = timedelta(hours=1)
"""For this long after writing, a student may be told of a delay even in the quiet hours."""


@dataclass(frozen=True)
class Request:
    """The content of the notice that brings a request to staff."""

    student: Enrolment
    name: str
    """With their id, if a classmate has that name too."""
    contact: Contact
    late: bool


def pass_on(work: Work, course: CourseRun, student: Enrolment, contact: Contact) -> bool:
    """False if staff neither have the request nor look like getting it. The caller tells the student so."""
    if contact.seen_at or arrival_of(work, course, _key(contact)).arrived_at:
        return True
    hopeful = contact.delay_told_at is None and can_reach_staff(work, course)
    _notify(work, course, student, contact)
    if not hopeful:
        contact.delay_told_at = work.now
    return hopeful


def unseen_requests(work: Work, course: CourseRun) -> Sequence[tuple[Enrolment, Contact]]:
    """The open requests that no member of staff is known to have, oldest first."""
    unseen = (
        select(Enrolment, Contact)
        .join(Contact)
        .where(Enrolment.course_id == course.id, col(Contact.open), col(Contact.seen_at).is_(None))
    )
    return work.session.exec(unseen.order_by(col(Contact.id))).all()


def mark_requests_seen(work: Work, contacts: Iterable[Contact]) -> None:
    """For whatever shows requests to staff, other than by a notice."""
    for contact in contacts:
        contact.seen_at = contact.seen_at or work.now


def follow_up_requests(runtime: Runtime, course_id: int) -> bool:
    """Record which requests have arrived, send the others again, and tell their writers of the delay.

    False if there were none to follow up.
    """
    with runtime.reading() as work:
        if not unseen_requests(work, work.session.get_one(CourseRun, course_id)):
            return False
    with runtime.work() as work:
        _follow_up(work, lock_course(work, course_id))
    return True


def _follow_up(work: Work, course: CourseRun) -> None:
    delayed: dict[int, Enrolment] = {}
    for student, contact in unseen_requests(work, course):
        arrival = arrival_of(work, course, _key(contact))
        if arrival.arrived_at:
            contact.seen_at = arrival.arrived_at
            continue
        _notify(work, course, student, contact)
        waited = work.now - contact.at
        awake = waited < STILL_AWAKE or not is_quiet(course.settings, work.now)
        if contact.delay_told_at is None and awake and (waited >= PATIENCE or not arrival.under_way):
            contact.delay_told_at = work.now
            delayed[student.id] = student
    for student in delayed.values():
        _tell_of_delay(work, student)


def _key(contact: Contact) -> str:
    return f"contact:{contact.enrolment_id}:{contact.id}"


def _notify(work: Work, course: CourseRun, student: Enrolment, contact: Contact) -> None:
    def request() -> Request:
        name = naming(work, course.id)(student.name, student.student_id)
        return Request(student, name, contact, late=work.now - contact.at >= PATIENCE)

    notify_staff(work, course, _key(contact), request, owed_since=contact.at)


def _tell_of_delay(work: Work, student: Enrolment) -> None:
    addresses = may_receive(work, student, Purpose.ANSWER)
    if isinstance(addresses, Veto):
        return
    theirs = select(Link).where(Link.enrolment_id == student.id, Link.address_id == addresses[0].id)
    recipient = recipient_at(work, student, addresses[0])
    worded = work.runtime.compose(recipient, Notice("student.not_passed_on"))
    enqueue_reply(work, work.session.exec(theirs).one(), "delay", [worded], recipient.language)
