"""Someone opening an invitation."""

from dataclasses import dataclass
from typing import Literal

from sqlmodel import select

from bot.store.people import STAFF, STUDENT, Address, CourseRun, Enrolment, Invitation, Link, Person
from bot.store.work import Work
from bot.workflows.access import Actor, actor_behind
from bot.workflows.joining.invitations import link
from bot.workflows.notices import notify_staff, tell_staff
from bot.workflows.views.digest import Status, show_status


@dataclass(frozen=True)
class Joined:
    actor: Actor
    status: Status | None
    """For staff."""


@dataclass(frozen=True)
class NotJoined:
    reason: Literal["bad_link", "used_link", "second_link", "expired_link"]
    course: CourseRun | None = None


@dataclass(frozen=True)
class LinkMisused:
    """For staff: a used link was opened again, or a student opened a second one."""

    owner: Enrolment | None
    opener: str
    second_link: bool


def redeem(work: Work, address: Address, code: str, name: str) -> Joined | NotJoined:
    """`name` is what the channel calls the person."""
    session = work.session
    invitation = session.exec(select(Invitation).where(Invitation.code == code).with_for_update()).first()
    if invitation is None:
        return NotJoined("bad_link")
    course = session.get_one(CourseRun, invitation.course_id)
    theirs = (
        select(Enrolment).join(Link).where(Link.address_id == address.id, Enrolment.course_id == course.id)
    )
    own = session.exec(theirs.where(Enrolment.role == invitation.role)).first()
    if own and (own.id == invitation.enrolment_id or own.role != STUDENT):
        if invitation.used_at is None:
            invitation.used_at, invitation.enrolment_id = work.now, own.id
        return _join(work, address, own)
    if invitation.used_at or own:
        misuse = LinkMisused(session.get(Enrolment, invitation.enrolment_id), name, not invitation.used_at)
        # One alert a day for each link, however many try it.
        notify_staff(
            work, course, f"misused:{invitation.id}:{invitation.enrolment_id}:{work.now.date()}", misuse
        )
        return NotJoined("used_link" if invitation.used_at else "second_link", course)
    if invitation.expires_at <= work.now:
        return NotJoined("expired_link", course)
    if invitation.enrolment_id is None:
        session.add(enrolment := Enrolment(course_id=course.id, role=invitation.role, name=name))
        session.flush()
        tell_staff(work, course, f"joined:{enrolment.id}", "staff.joined", member=enrolment)
    else:
        enrolment = session.get_one(Enrolment, invitation.enrolment_id)
    invitation.used_at, invitation.enrolment_id = work.now, enrolment.id
    return _join(work, address, enrolment)


def _join(work: Work, address: Address, enrolment: Enrolment) -> Joined:
    actor = actor_behind(work, link(work, enrolment, address))
    work.session.get_one(Person, address.person_id).current_enrolment_id = enrolment.id
    return Joined(actor, show_status(work, actor.course, with_changes=True) if actor.role == STAFF else None)
