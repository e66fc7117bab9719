"""Signing in to the staff console: single-use links, and the sessions that they start."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlmodel import col, delete, func, select, update

from bot.console_links import DEFAULT_LISTEN, SIGN_IN, course_path
from bot.store.console import LOCAL, ConsoleSession, PostedForm, SignInLink, Teacher
from bot.store.database import fact, set_fact
from bot.store.people import RESEARCHER, STAFF, Address, Enrolment, Link
from bot.store.work import Runtime, Work
from bot.workflows.access import OPERATOR, Permit, allowed, is_teacher, staff_actors_at
from bot.workflows.joining.invitations import address_of, link
from bot.workflows.refusal import RefusedError

LINK_LIFE = timedelta(minutes=15)
SESSION_LIFE, REMEMBERED_LIFE = timedelta(hours=12), timedelta(days=30)
OUTCOME_KEPT = timedelta(minutes=10)
MOST_OPEN_LINKS = 3
"""Anyone can ask for a link to be mailed, and must not be able to flood a mailbox."""
LOCAL_ADDRESS = "local_address"
LOCAL_NAME = "headway console"


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def hash_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def console_origin(work: Work) -> str:
    return work.runtime.config.public_url or fact(work.session, LOCAL_ADDRESS) or f"http://{DEFAULT_LISTEN}"


def remember_local_address(runtime: Runtime, host: str, port: int) -> None:
    """So that `headway console` can link to a service that was started with --listen."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    with runtime.work() as work:
        set_fact(work.session, LOCAL_ADDRESS, f"http://{f'[{host}]' if ':' in host else host}:{port}")


def may_sign_in(work: Work, address: Address) -> bool:
    return bool(staff_actors_at(work, address)) or is_teacher(work, address)


def make_teacher(work: Work, address: Address) -> None:
    if not is_teacher(work, address):
        work.session.add(Teacher(address_id=address.id, invited_at=work.now))


def new_link(work: Work, address: Address, destination: str = "", life: timedelta = LINK_LIFE) -> str:
    """Whoever holds the URL can sign in as this address, once. So send it to that address alone."""
    secret = new_secret()
    work.session.add(
        SignInLink(
            secret_hash=hash_of(secret),
            address_id=address.id,
            destination=destination,
            created_at=work.now,
            expires_at=work.now + life,
        )
    )
    return f"{console_origin(work)}{SIGN_IN}/{secret}"


@allowed(STAFF, RESEARCHER, audit="console")
def own_link(permit: Permit) -> str:
    """Asked for in the chat."""
    assert permit.address is not None
    return new_link(permit.work, permit.address)


@allowed(OPERATOR, audit="console")
def local_link(permit: Permit, role: str = STAFF) -> str:
    """Signs in as a member of this one course, who is made on first use and can be removed like any other."""
    work, course = permit.work, permit.course
    address = address_of(work, LOCAL, f"{course.code}:{role}")
    if not staff_actors_at(work, address):
        work.session.add(member := Enrolment(course_id=course.id, role=role, name=LOCAL_NAME))
        work.session.flush()
        link(work, member, address)
    return new_link(work, address, course_path(course.code))


@allowed(OPERATOR, audit="console")
def link_for_member(permit: Permit, name: str) -> str:
    """For a member whom no channel reaches. `name` is their name or address."""
    members = (
        select(Address)
        .join(Link)
        .join(Enrolment)
        .where(Enrolment.course_id == permit.course.id, col(Enrolment.role).in_([STAFF, RESEARCHER]))
        .where((col(Enrolment.name) == name) | (col(Address.handle) == name.lower()))
    )
    found = permit.session.exec(members.distinct()).all()
    if len(found) != 1:
        raise RefusedError("console.no_one_member", name=name)
    return new_link(permit.work, found[0], course_path(permit.course.code))


def address_asking(work: Work, channel: str, handle: str) -> Address | None:
    """The address to send a link to. None if it may not sign in, or has asked too often."""
    known = select(Address).where(Address.channel == channel, Address.handle == handle)
    address = work.session.exec(known.with_for_update()).first()
    if address is None or not may_sign_in(work, address):
        return None
    recent = select(func.count()).where(
        SignInLink.address_id == address.id, SignInLink.created_at > work.now - LINK_LIFE
    )
    return address if work.session.exec(recent).one() < MOST_OPEN_LINKS else None


def open_link(work: Work, secret: str) -> SignInLink | None:
    """Changes nothing: a mail scanner opens every link before its reader does."""
    unused = select(SignInLink).where(
        SignInLink.secret_hash == hash_of(secret), SignInLink.expires_at > work.now
    )
    found = work.session.exec(unused).first()
    return found if found and may_sign_in(work, work.session.get_one(Address, found.address_id)) else None


def sign_in(work: Work, opened: SignInLink, life: timedelta) -> str | None:
    """Use up a link, and return the new session's secret. None if another request has just used it."""
    if not work.session.exec(delete(SignInLink).where(col(SignInLink.id) == opened.id)).rowcount:
        return None
    secret = new_secret()
    work.session.add(
        ConsoleSession(
            secret_hash=hash_of(secret),
            address_id=opened.address_id,
            started_at=work.now,
            expires_at=work.now + life,
        )
    )
    return secret


def session_of(work: Work, secret: str) -> ConsoleSession | None:
    live = select(ConsoleSession).where(
        ConsoleSession.secret_hash == hash_of(secret), ConsoleSession.expires_at > work.now
    )
    return work.session.exec(live).first()


def sessions_at(work: Work, address: Address) -> Sequence[ConsoleSession]:
    live = select(ConsoleSession).where(
        ConsoleSession.address_id == address.id, ConsoleSession.expires_at > work.now
    )
    return work.session.exec(live.order_by(col(ConsoleSession.started_at).desc())).all()


def sign_out(work: Work, address_ids: Sequence[int] | None = None) -> None:
    """End these addresses' sessions, and cancel their links. With no addresses named, everyone's."""
    for table in (ConsoleSession, SignInLink):
        among = [] if address_ids is None else [col(table.address_id).in_(address_ids)]
        work.session.exec(delete(table).where(*among))


def drop_expired(runtime: Runtime) -> None:
    with runtime.work() as work:
        for table in (ConsoleSession, SignInLink):
            work.session.exec(delete(table).where(col(table.expires_at) <= work.now))
        read = (col(PostedForm.at) <= work.now - OUTCOME_KEPT) & (col(PostedForm.outcome) != "")
        work.session.exec(update(PostedForm).where(read).values(outcome=""))


def form_posted_since(work: Work, course_id: int, since: datetime) -> bool:
    """Whether any of a course's staff has been at work in the console."""
    posted = (
        select(PostedForm.id)
        .join(ConsoleSession)
        .join(Link, col(Link.address_id) == ConsoleSession.address_id)
        .join(Enrolment)
        .where(Enrolment.course_id == course_id, Enrolment.role == STAFF, PostedForm.at > since)
    )
    return work.session.exec(posted.limit(1)).first() is not None
