"""A course's staff and researchers: listing, adding and removing them."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import col, delete, func, select

from bot.channels.email import EMAIL, clean_mailbox
from bot.channels.registry import chat_link, require_channels
from bot.store.people import RESEARCHER, STAFF, STUDENT, Address, Audit, Enrolment, Invitation, Link
from bot.workflows.access import OPERATOR, TEACHING, Permit, allowed, signature_of
from bot.workflows.joining.addresses import address_book
from bot.workflows.joining.invitations import address_of, link, staff_code
from bot.workflows.joining.signing_in import sign_out
from bot.workflows.joining.student_links import HANDING_OUT
from bot.workflows.notices import tell_staff
from bot.workflows.refusal import DeniedError, RefusedError

LONGEST_NAME = 80

DISMISS = "dismiss"


@dataclass(frozen=True)
class Team:
    members: Sequence[Enrolment]
    removable: list[Enrolment]
    """By whoever asked."""


@dataclass(frozen=True)
class Removal:
    name: str
    staff_links: int
    """Unused ones, which no longer work."""
    student_links: int
    """Unused ones that the member may have a copy of. They still work, since students hold them too."""


@allowed(*TEACHING, audit="staff")
def team(permit: Permit) -> Team:
    return _team(permit)


@allowed(*TEACHING, audit="add_staff")
def member_link(permit: Permit, role: str = STAFF) -> str:
    """A single-use link that makes whoever opens it staff, or a researcher."""
    if not _manages(permit, role):
        raise DeniedError
    return chat_link(permit.work.runtime, staff_code(permit.work, permit.course, role))


def member_name(typed: str, address: str) -> str:
    return " ".join(typed.split())[:LONGEST_NAME] or address


def one_mailbox(typed: str) -> str:
    if (handle := clean_mailbox(typed)) is None:
        raise RefusedError("setup.bad_address", typed=typed[:80])
    return handle


@allowed(*TEACHING, audit="add_staff")
def add_staff_mail(permit: Permit, email: str, role: str = STAFF, name: str = "") -> Address:
    """Let this address sign in to the console. If it is staff's, the course's notices are mailed to it."""
    work, course = permit.work, permit.course
    if not _manages(permit, role):
        raise DeniedError
    require_channels(work.runtime.config, [EMAIL.name])
    handle = one_mailbox(email)
    # A colleague sees the whole class's marks, and a student's address is an easy slip to make.
    book = address_book(work, course, EMAIL.name)
    if permit.role != OPERATOR and handle in {*book.usable.values(), *book.shared.values()}:
        raise RefusedError("setup.address_of_a_student", address=handle)
    address = address_of(work, EMAIL.name, handle)
    address.blocked_at = None
    members = select(Enrolment.id).where(Enrolment.course_id == course.id, Enrolment.role == role)
    if work.session.exec(members.where(Enrolment.email == handle)).first() is None:
        member = Enrolment(course_id=course.id, role=role, name=member_name(name, handle), email=handle)
        work.session.add(member)
        work.session.flush()
        link(work, member, address)
        if role == STAFF:
            tell_staff(work, course, f"joined:{member.id}", "channels.staff_added", address=handle)
    return address


@allowed(*TEACHING)
def removable_member(permit: Permit, enrolment_id: int) -> Enrolment:
    if (member := next((each for each in _team(permit).removable if each.id == enrolment_id), None)) is None:
        raise RefusedError("staff.no_such_member")
    return member


@allowed(*TEACHING, audit=DISMISS)
def remove_member(permit: Permit, enrolment_id: int) -> Removal:
    """End a member's access. They may hold any unused staff or researcher link, so all are cancelled."""
    session, member = permit.session, removable_member(permit, enrolment_id)
    unused = (
        (col(Invitation.course_id) == member.course_id)
        & col(Invitation.used_at).is_(None)
        & (col(Invitation.expires_at) > permit.work.now)
    )
    addresses = session.exec(select(Address).join(Link).where(Link.enrolment_id == member.id)).all()
    sign_out(permit.work, [address.id for address in addresses])
    fetched = select(Audit.id).where(
        Audit.course_id == member.course_id,
        col(Audit.actor).in_([signature_of(address) for address in addresses]),
        col(Audit.action).in_(HANDING_OUT),
    )
    copied = session.exec(
        select(func.count()).where(unused, Invitation.role == STUDENT, fetched.exists())
    ).one()
    cancelled = session.exec(delete(Invitation).where(unused, col(Invitation.role) != STUDENT))
    session.delete(member)
    return Removal(member.label, cancelled.rowcount, copied)


def _team(permit: Permit) -> Team:
    ours = select(Enrolment).where(
        Enrolment.course_id == permit.course.id, col(Enrolment.student_id).is_(None)
    )
    members = permit.session.exec(
        ours.where(col(Enrolment.role).in_([STAFF, RESEARCHER])).order_by(col(Enrolment.id))
    ).all()
    return Team(
        members, [each for each in members if _manages(permit, each.role) and each is not permit.enrolment]
    )


def _manages(permit: Permit, role: str) -> bool:
    """Staff add and remove staff. Only the operator adds or removes a researcher, who sees every arm."""
    return role == STAFF or (role == RESEARCHER and permit.role == OPERATOR)
