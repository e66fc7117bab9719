"""Conversations between students and staff, whole."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import case
from sqlmodel import col, func, select

from bot.store.messages import Contact, Message
from bot.store.people import Enrolment
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.courses.find_student import Who, student_meant
from bot.workflows.paging import Page, PageWanted
from bot.workflows.refusal import RefusedError
from bot.workflows.requests.answering import ANSWER_WITHIN, FROM_STUDENT
from bot.workflows.requests.passing_on import mark_requests_seen
from bot.workflows.writing.outcomes import OUTCOME

CONTEXT = 3
"""How much of a conversation the inbox shows, besides what is waiting for an answer."""


@dataclass(frozen=True)
class Said:
    contact: Contact
    state: str | None
    """Of the message that carries staff's words, or why it was withheld."""


@dataclass(frozen=True)
class Conversation:
    student: Enrolment
    said: list[Said]
    """Oldest first."""
    earlier: int = 0
    """How many more come before these."""

    @property
    def waiting(self) -> bool:
        return any(each.contact.open for each in self.said)

    def can_reply(self, now: datetime) -> bool:
        """Whether the student has written lately."""
        theirs = (each.contact for each in self.said if each.contact.kind in FROM_STUDENT)
        return any(contact.open or contact.at > now - ANSWER_WITHIN for contact in theirs)

    @property
    def last_id(self) -> int:
        return self.said[-1].contact.id if self.said else 0


@dataclass(frozen=True)
class Inbox:
    conversations: list[Conversation]
    page: Page
    waiting: int
    settled: int
    """Like `waiting`, the number of students."""


@allowed(*TEACHING, audit="requests")
def inbox(permit: Permit, wanted: PageWanted, *, settled: bool = False) -> Inbox:
    """Those who have waited longest come first. Of those who wait no more, the latest to write."""
    first_open = func.min(case((col(Contact.open), Contact.id)))
    wrote = (
        select(Contact.enrolment_id)
        .join(Enrolment)
        .where(Enrolment.course_id == permit.course.id, col(Contact.kind).in_(FROM_STUDENT))
        .group_by(col(Contact.enrolment_id))
    )
    lists = (
        wrote.having(first_open.is_not(None)).order_by(first_open),
        wrote.having(first_open.is_(None)).order_by(func.max(Contact.id).desc()),
    )
    counts = [permit.session.exec(select(func.count()).select_from(each.subquery())).one() for each in lists]
    page = wanted.among(counts[settled])
    ids = permit.session.exec(lists[settled].offset(page.offset).limit(page.size)).all()
    return Inbox([_latest(each) for each in _conversations(permit, ids)], page, *counts)


@allowed(*TEACHING)
def conversation_with(permit: Permit, who: Who) -> Conversation:
    return _conversations(permit, [student_meant(permit, who).id])[0]


@allowed(*TEACHING)
def refuse_if_overtaken(permit: Permit, who: Who, last_id: int) -> None:
    """So that nobody closes a request that they have not read, or repeats a colleague's answer."""
    student = student_meant(permit, who)
    since = select(Contact.id).where(
        Contact.enrolment_id == student.id, col(Contact.id) > last_id, Contact.kind != "note"
    )
    if permit.session.exec(since).first():
        raise RefusedError("console.overtaken", name=student.label)


def _conversations(permit: Permit, ids: Sequence[int]) -> list[Conversation]:
    rows = select(Contact, OUTCOME).outerjoin(Message, col(Message.key) == Contact.message_key)
    said = defaultdict(list)
    for contact, state in permit.session.exec(
        rows.where(col(Contact.enrolment_id).in_(ids)).order_by(col(Contact.id))
    ):
        said[contact.enrolment_id].append(Said(contact, state))
    mark_requests_seen(
        permit.work, (each.contact for own in said.values() for each in own if each.contact.open)
    )
    students = {
        each.id: each for each in permit.session.exec(select(Enrolment).where(col(Enrolment.id).in_(ids)))
    }
    return [Conversation(students[number], said[number]) for number in ids]


def _latest(whole: Conversation) -> Conversation:
    first_open = next((at for at, each in enumerate(whole.said) if each.contact.open), len(whole.said))
    earlier = max(0, first_open - CONTEXT)
    return Conversation(whole.student, whole.said[earlier:], earlier)
