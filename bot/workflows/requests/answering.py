"""Staff's side of a conversation: the requests that wait, replies, and notes that only staff see."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlmodel import col, select, update

from bot.outbox.gate import BLOCKED, Veto, may_receive
from bot.store.messages import Contact, Purpose
from bot.store.people import Address, Enrolment, Link
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.courses.find_student import Who, student_meant
from bot.workflows.notices import Notice, recipient_at, tell_colleagues, write_to
from bot.workflows.paging import EVERYTHING, Page, PageWanted
from bot.workflows.refusal import RefusedError, refuse_if_longer
from bot.workflows.requests.passing_on import mark_requests_seen
from bot.workflows.views.namesakes import naming

FROM_STUDENT = ("help", "wrong", "text")
ANSWER_BYTES = 1700
"""With its heading, this fits the tightest channel."""
ANSWER_WITHIN = timedelta(days=28)
SHOWN_EACH = 3


@dataclass(frozen=True)
class Waiting:
    student: Enrolment
    name: str
    """With their id, if a classmate has that name too."""
    since: datetime
    latest: list[Contact]


@dataclass(frozen=True)
class OpenRequests:
    waiting: list[Waiting]
    page: Page


@allowed(*TEACHING, audit="requests")
def open_requests(permit: Permit, wanted: PageWanted = EVERYTHING) -> OpenRequests:
    """Who is waiting for an answer, longest first."""
    rows = select(Enrolment, Contact).join(Contact).where(Enrolment.course_id == permit.course.id)
    by_student: dict[int, tuple[Enrolment, list[Contact]]] = {}
    for student, contact in permit.session.exec(rows.where(col(Contact.open)).order_by(col(Contact.id))):
        by_student.setdefault(student.id, (student, []))[1].append(contact)
    page = wanted.among(len(by_student))
    shown = list(by_student.values())[page.offset : page.offset + page.size]
    named = naming(permit.work, permit.course.id)
    waiting = [
        Waiting(student, named(student.name, student.student_id), contacts[0].at, contacts[-SHOWN_EACH:])
        for student, contacts in shown
    ]
    mark_requests_seen(permit.work, (contact for each in waiting for contact in each.latest))
    return OpenRequests(waiting, page)


@allowed(*TEACHING, audit="reply")
def check_reply(permit: Permit, who: Who, text: str = "") -> Enrolment:
    """Refuse as `reply` would, before staff type a reply or confirm it. Nothing is sent."""
    return _answerable(permit, who, text)[0]


@allowed(*TEACHING, audit="reply")
def reply(permit: Permit, who: Who, text: str) -> Enrolment:
    work, (student, address) = permit.work, _answerable(permit, who, text)
    contact = Contact(enrolment_id=student.id, at=work.now, kind="answer", text=text, author=permit.name)
    work.session.add(contact)
    _close(permit, student)
    answer = Notice("student.answer", {"author": permit.name_for_students, "text": text})
    key = contact.message_key = f"answer:{student.id}:{contact.id}"
    write_to(work, recipient_at(work, student, address), key, Purpose.ANSWER, answer)
    tell_colleagues(permit, "reply", name=student.label, text=text)
    return student


@allowed(*TEACHING, audit="handled")
def mark_handled(permit: Permit, who: Who) -> Enrolment:
    _close(permit, student := student_meant(permit, who))
    return student


@allowed(*TEACHING, audit="contact")
def add_contact_note(permit: Permit, who: Who, text: str) -> Enrolment:
    student = student_meant(permit, who)
    note = Contact(enrolment_id=student.id, at=permit.work.now, kind="note", text=text, author=permit.name)
    permit.session.add(note)
    return student


def _answerable(permit: Permit, who: Who, text: str) -> tuple[Enrolment, Address]:
    """Only someone who wrote first: otherwise a reply would be a way round consent and a study's arms."""
    session, student = permit.session, student_meant(permit, who)
    asked = select(Contact.id).where(
        Contact.enrolment_id == student.id,
        col(Contact.kind).in_(FROM_STUDENT),
        col(Contact.open) | (col(Contact.at) > permit.work.now - ANSWER_WITHIN),
    )
    if session.exec(asked).first() is None:
        raise RefusedError("staff.has_not_written", name=student.label)
    address = session.exec(select(Address).join(Link).where(Link.enrolment_id == student.id)).first()
    if address is None:
        raise RefusedError("staff.not_linked", name=student.label)
    if may_receive(permit.work, student, Purpose.ANSWER) == Veto(BLOCKED):
        raise RefusedError("channels.student_blocked", name=student.label)
    if student.unidentified:
        raise RefusedError("identity.not_yet", name=student.label)
    refuse_if_longer(text, ANSWER_BYTES)
    return student, address


def _close(permit: Permit, student: Enrolment) -> None:
    permit.session.flush()
    waiting = update(Contact).where(col(Contact.enrolment_id) == student.id, col(Contact.open))
    permit.session.exec(waiting.values(open=False, handled_by=permit.name))
