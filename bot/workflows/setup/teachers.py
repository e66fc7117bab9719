"""The people whom the operator lets make courses."""

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlmodel import col, select

from bot.channels.email import EMAIL
from bot.store.console import Teacher
from bot.store.people import Address
from bot.store.work import Work
from bot.workflows.access import staff_actors_at
from bot.workflows.joining.invitations import address_of
from bot.workflows.joining.signing_in import make_teacher
from bot.workflows.joining.staff import one_mailbox
from bot.workflows.refusal import RefusedError

INVITATION_LIFE = timedelta(days=7)
"""Of the link in an invitation to a teacher, a colleague or a researcher."""


class Listed(NamedTuple):
    address: str
    invited_at: datetime
    courses: str


def invite_teacher(work: Work, email: str) -> Address:
    make_teacher(work, address := address_of(work, EMAIL.name, one_mailbox(email)))
    return address


def teachers(work: Work) -> list[Listed]:
    found = work.session.exec(select(Teacher, Address).join(Address).order_by(col(Teacher.id))).all()
    return [
        Listed(address.handle, teacher.invited_at, " ".join(_course_codes(work, address)))
        for teacher, address in found
    ]


def remove_teacher(work: Work, email: str) -> list[str]:
    """They can make no more courses. Returns the ids of those that they still belong to."""
    theirs = select(Teacher, Address).join(Address).where(Address.handle == one_mailbox(email))
    if (found := work.session.exec(theirs).first()) is None:
        raise RefusedError("setup.no_such_teacher", address=email)
    work.session.delete(found[0])
    return _course_codes(work, found[1])


def _course_codes(work: Work, address: Address) -> list[str]:
    return [actor.course.code for actor in staff_actors_at(work, address)]
