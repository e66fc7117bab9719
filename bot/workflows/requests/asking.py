"""A student's side of a conversation: asking for help, saying that a message is wrong, and writing."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from sqlmodel import col, func, select
from sqlmodel.sql.expression import SelectOfScalar

from bot.store.messages import Contact
from bot.store.people import STUDENT
from bot.workflows.access import Permit, allowed
from bot.workflows.refusal import RefusedError
from bot.workflows.requests.passing_on import pass_on
from bot.workflows.week.acknowledging import acknowledge

MOST_A_DAY = 20


@dataclass(frozen=True)
class Asked:
    heard: bool
    """Staff have the request, or look like getting it. If not, the student must be told so."""
    repeated: bool = False


@allowed(STUDENT)
def ask_about_week(permit: Permit, kind: Literal["help", "wrong"], week: int) -> Asked:
    """In answer to a weekly message. Asking again adds nothing while the first request is open."""
    known_week = acknowledge(permit, week)
    same = _open(permit).where(Contact.kind == kind, Contact.week == known_week)
    contact = permit.session.exec(same).first() or _store(permit, kind, week=known_week)
    return Asked(pass_on(permit.work, permit.course, permit.student, contact))


@allowed(STUDENT)
def write_to_staff(permit: Permit, text: str, *, once: bool = False) -> Asked:
    """With `once`, words that already wait for an answer are not stored again."""
    if not (text := text.strip()):
        raise RefusedError("student.only_text")
    earlier = permit.session.exec(_open(permit).where(Contact.text == text)).first() if once else None
    today = select(func.count()).where(
        Contact.enrolment_id == permit.student.id,
        Contact.kind == "text",
        Contact.at > permit.work.now - timedelta(days=1),
    )
    if earlier is None and permit.session.exec(today).one() >= MOST_A_DAY:
        raise RefusedError("student.enough_for_today")
    contact = earlier or _store(permit, "text", text=text)
    return Asked(pass_on(permit.work, permit.course, permit.student, contact), repeated=earlier is not None)


def _open(permit: Permit) -> SelectOfScalar[Contact]:
    return select(Contact).where(Contact.enrolment_id == permit.student.id, col(Contact.open))


def _store(permit: Permit, kind: str, *, week: int | None = None, text: str = "") -> Contact:
    contact = Contact(
        enrolment_id=permit.student.id, at=permit.work.now, kind=kind, week=week, text=text, open=True
    )
    permit.session.add(contact)
    permit.session.flush()
    return contact
