"""Single-use invitations: making and revoking them."""

import secrets
from collections.abc import Sequence
from datetime import timedelta

from sqlmodel import col, delete, select, update

from bot.outbox.audience import is_current_student
from bot.store.database import insert_new
from bot.store.messages import Message, Purpose, State
from bot.store.people import STUDENT, Address, CourseRun, Enrolment, Invitation, Link, Person
from bot.store.work import Work
from bot.workflows.study.consent import clear_holder

STUDENT_VALID, STAFF_VALID = timedelta(days=30), timedelta(hours=1)


def student_codes(
    work: Work, course: CourseRun, enrolments: Sequence[Enrolment] | None = None
) -> list[tuple[Enrolment, str]]:
    """A code for each enrolled student whose own is not used. Asking again gives the same ones more time."""
    enrolments = current_students(work, course) if enrolments is None else enrolments
    codes = unused_codes(work, course, [student.id for student in enrolments])
    return [(student, codes[student.id]) for student in enrolments if student.id in codes]


def unused_codes(work: Work, course: CourseRun, enrolment_ids: Sequence[int]) -> dict[int, str]:
    """The same by enrolment id, since loading a large class's enrolments takes longer than all the rest."""
    session = work.session
    ours = (col(Invitation.course_id) == course.id) & (col(Invitation.role) == STUDENT)
    if len(enrolment_ids) == 1:
        ours &= col(Invitation.enrolment_id) == enrolment_ids[0]
    unused = col(Invitation.used_at).is_(None)
    session.exec(delete(Invitation).where(ours, unused, col(Invitation.expires_at) <= work.now))
    session.exec(update(Invitation).where(ours, unused).values(expires_at=work.now + STUDENT_VALID))
    stored = session.exec(select(Invitation.enrolment_id, Invitation.code, unused).where(ours))
    codes = {enrolment_id: code if is_unused else "" for enrolment_id, code, is_unused in stored}
    new = {number: _code() for number in enrolment_ids if number not in codes}
    row = {"course_id": course.id, "role": STUDENT, "expires_at": work.now + STUDENT_VALID}
    insert_new(
        session, Invitation, [row | {"enrolment_id": number, "code": code} for number, code in new.items()]
    )
    return {number: code for number in enrolment_ids if (code := codes.get(number) or new.get(number))}


def current_students(work: Work, course: CourseRun) -> Sequence[Enrolment]:
    enrolled = select(Enrolment).where(is_current_student(work, course))
    return work.session.exec(enrolled.order_by(col(Enrolment.id))).all()


def staff_code(work: Work, course: CourseRun, role: str) -> str:
    invitation = Invitation(code=_code(), course_id=course.id, role=role, expires_at=work.now + STAFF_VALID)
    work.session.add(invitation)
    return invitation.code


def revoke(work: Work, enrolment: Enrolment) -> None:
    """Cut off whoever holds a student's link. Their consent goes with it."""
    session = work.session
    clear_holder(work, enrolment)
    session.exec(delete(Link).where(col(Link.enrolment_id) == enrolment.id))
    session.exec(delete(Invitation).where(col(Invitation.enrolment_id) == enrolment.id))
    theirs = col(Message.enrolment_id) == enrolment.id
    session.exec(delete(Message).where(theirs, col(Message.purpose) == Purpose.INVITATION))
    waiting = (col(Message.purpose) == Purpose.ANSWER) & (col(Message.state) == State.QUEUED)
    session.exec(update(Message).where(theirs, waiting).values(state=State.WITHHELD, reason="revoked"))
    enrolment.stopped_at = None


def address_of(work: Work, channel: str, handle: str) -> Address:
    session = work.session
    known = select(Address).where(Address.channel == channel, Address.handle == handle)
    if (address := session.exec(known).first()) is None:
        session.add(person := Person())
        session.flush()
        insert_new(session, Address, [{"person_id": person.id, "channel": channel, "handle": handle}])
        address = session.exec(known).one()
    return address


def link(work: Work, enrolment: Enrolment, address: Address) -> Link:
    """Let an address speak for an enrolment, in place of any other on that channel."""
    session = work.session
    found = session.exec(
        select(Link).where(Link.enrolment_id == enrolment.id, Link.channel == address.channel)
    ).first()
    if found and found.address_id == address.id:
        return found
    if found:
        session.delete(found)
        session.flush()
    made = Link(enrolment_id=enrolment.id, address_id=address.id, channel=address.channel, linked_at=work.now)
    made.agreed_at = None if enrolment.role == STUDENT else work.now
    session.add(made)
    session.flush()
    return made


def _code() -> str:
    return secrets.token_urlsafe(18)
