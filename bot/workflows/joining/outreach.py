"""Inviting students by a channel that can write first, such as e-mail.

A student agrees to a channel only from a message that came by it, which proves that the address is theirs.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement
from sqlmodel import col, delete, select, update

from bot.channels.registry import CHANNELS, CHAT, ROSTER_COLUMNS, chat_link, require_channels
from bot.outbox.audience import has_agreed, is_current_student
from bot.outbox.queue import enqueue_reply
from bot.store.messages import Message, Purpose, State
from bot.store.people import STUDENT, Address, CourseRun, Enrolment, Invitation, Link, Person, Recipient
from bot.store.work import Work
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.joining.addresses import AddressBook, address_book, follow_roster, link_all
from bot.workflows.joining.invitations import address_of, link, student_codes
from bot.workflows.joining.subscription import subscription
from bot.workflows.notices import recipient_at, write_to
from bot.workflows.refusal import RefusedError
from engine.errors import InputError

JOIN_PATH = "/join/"
NEVER_ARRIVED = (State.FAILED, State.WITHHELD, State.EXPIRED)


class Offer(NamedTuple):
    """Another channel that a student could use."""

    channel: str
    url: str | None = None
    """Where they go to join it, if it can't write to them first."""


@dataclass(frozen=True)
class Invited:
    """The content of an invitation."""

    name: str
    offers: Sequence[Offer] = ()


@dataclass(frozen=True)
class InvitationsQueued:
    queued: int
    column: str
    """The roster's column with the channel's addresses. The rest were left out for what stands in it."""
    blank: list[Enrolment]
    malformed: list[Enrolment]
    shared: list[Enrolment]


@dataclass(frozen=True)
class OtherChannels:
    agreed_on: list[str]
    offers: list[Offer]


@allowed(*TEACHING)
def invite_directly(permit: Permit, channel: str, only: Collection[str] | None = None) -> InvitationsQueued:
    """Queue an invitation for each student who has neither joined nor had one. `only` holds student ids."""
    work, course, column = permit.work, permit.course, ROSTER_COLUMNS[channel].name
    require_channels(work.runtime.config, [channel])
    follow_roster(work, course)
    book = address_book(work, course, channel)
    if not (book.usable or book.shared):
        raise InputError(
            f"{course.folder}/students.csv: no student has a usable value in the column {column}. "
            "Fill it in, then invite again."
        )
    _try_again(work, course, channel)
    had_one = set(work.session.exec(select(Message.key).where(_invitations(course, channel))))
    waiting = _not_joined(work, course)
    students = [
        student
        for student in waiting
        if student.id in book.usable and _key(student, channel) not in had_one
        if only is None or student.student_id in only
    ]
    codes = {student.id: code for student, code in student_codes(work, course, students)}
    books = _books(work, course)
    linked = link_all(work, channel, {student.id: book.usable[student.id] for student in students})
    for student in students:
        address, language = linked[student.id]
        others = [name for name, other in books.items() if name != channel and student.id in other.usable]
        write_to(
            work,
            Recipient(course, language or course.settings.language, student.id, channel),
            _key(student, channel),
            Purpose.INVITATION,
            Invited(student.label, _offers(work, course, others, codes.get(student.id))),
            topic=channel,
            address_id=address.id,
            any_hour=True,
        )
    unusable = [each for each in waiting if each.id not in book.usable and each.id not in book.shared]
    return InvitationsQueued(
        len(students),
        column,
        blank=[student for student in unusable if not getattr(student, column).strip()],
        malformed=[student for student in unusable if getattr(student, column).strip()],
        shared=[student for student in waiting if student.id in book.shared],
    )


@allowed(*TEACHING)
def invitation_outcomes(permit: Permit, channel: str) -> dict[tuple[str, str], list[Enrolment]]:
    """Students by the state of their invitation, and its reason. Trouble counts only until they join."""
    ours = select(Message.state, Message.reason, Enrolment).join(Enrolment)
    waiting = {student.id for student in _not_joined(permit.work, permit.course)}
    groups = defaultdict(list)
    for state, reason, student in permit.session.exec(ours.where(_invitations(permit.course, channel))):
        if state == State.SENT or student.id in waiting:
            groups[state, reason].append(student)
    return dict(groups)


@allowed(STUDENT)
def other_channels(permit: Permit) -> OtherChannels:
    """The course's channels that the student has not agreed to."""
    work, course, student = permit.work, permit.course, permit.student
    agreed = subscription(permit).agreed_on
    others = [name for name in roster_handles(work, course, student) if name not in agreed]
    codes = [] if CHAT.name in agreed else student_codes(work, course, [student])
    return OtherChannels(agreed, _offers(work, course, others, codes[0][1] if codes else None))


@allowed(STUDENT)
def ask_for_invitation(permit: Permit, channel: str) -> None:
    handle = roster_handles(permit.work, permit.course, permit.student).get(channel)
    if handle is None:
        raise RefusedError("channels.no_address")
    chosen = None if permit.language == permit.course.settings.language else permit.language
    if send_invitation(permit.work, permit.student, channel, handle, chosen) is None:
        raise RefusedError("channels.asked_too_often", channel=channel)


def invitation_url(work: Work, code: str) -> str:
    """A page at which the student has their invitation sent to the roster's address."""
    if (origin := work.runtime.config.public_url) is None:
        raise InputError(
            f"A course without {CHAT.title} needs HEADWAY_PUBLIC_URL. Set it in the environment or in .env."
        )
    return f"{origin}{JOIN_PATH}{code}"


def student_invited(work: Work, code: str) -> Enrolment | None:
    """Whose unused invitation this is. A slip can be found by anyone, so it makes nobody an Actor."""
    valid = select(Enrolment).join(Invitation).where(Invitation.code == code, Invitation.role == STUDENT)
    return work.session.exec(
        valid.where(col(Invitation.used_at).is_(None), Invitation.expires_at > work.now)
    ).first()


def roster_handles(work: Work, course: CourseRun, student: Enrolment) -> dict[str, str]:
    """Where the course can write to this student first, by channel."""
    books = _books(work, course)
    return {name: book.usable[student.id] for name, book in books.items() if student.id in book.usable}


def send_invitation(
    work: Work, student: Enrolment, channel: str, handle: str, language: str | None = None
) -> str | None:
    """At the student's own request. `language` is one that they chose on another channel.

    Returns the message's key, or None if they have asked too often.
    """
    address = address_of(work, channel, handle)
    person = work.session.get_one(Person, address.person_id)
    person.language = person.language or language
    address.blocked_at = None
    made, recipient = link(work, student, address), recipient_at(work, student, address)
    worded = work.runtime.compose(recipient, Invited(student.label))
    return enqueue_reply(work, made, "invitation", [worded], recipient.language)


def _offers(work: Work, course: CourseRun, by_roster: Sequence[str], code: str | None) -> list[Offer]:
    offers = []
    for channel in course.settings.channels:
        if channel in by_roster:
            offers.append(Offer(channel))
        elif channel == CHAT.name and code and not CHAT.missing(work.runtime.config):
            offers.append(Offer(channel, chat_link(work.runtime, code)))
    return offers


def _books(work: Work, course: CourseRun) -> dict[str, AddressBook]:
    working = (name for name in course.settings.channels if not CHANNELS[name].missing(work.runtime.config))
    return {name: address_book(work, course, name) for name in working if name in ROSTER_COLUMNS}


def _not_joined(work: Work, course: CourseRun) -> list[Enrolment]:
    """Those who have agreed on none of the course's channels, and have not asked to be left alone."""
    waiting = is_current_student(work, course) & ~has_agreed(course) & col(Enrolment.stopped_at).is_(None)
    return list(work.session.exec(select(Enrolment).where(waiting).order_by(col(Enrolment.id))))


def _try_again(work: Work, course: CourseRun, channel: str) -> None:
    """Staff may have put right a mailbox or a licence since the last time."""
    ours = (
        select(Link.address_id)
        .join(Enrolment)
        .where(Enrolment.course_id == course.id, Link.channel == channel)
    )
    blocked = col(Address.id).in_(ours) & col(Address.blocked_at).is_not(None)
    work.session.exec(update(Address).where(blocked).values(blocked_at=None))
    work.session.exec(
        delete(Message).where(_invitations(course, channel), col(Message.state).in_(NEVER_ARRIVED))
    )


def _invitations(course: CourseRun, channel: str) -> ColumnElement[bool]:
    ours = (col(Message.course_id) == course.id) & (col(Message.purpose) == Purpose.INVITATION)
    return ours & (col(Message.topic) == channel)


def _key(student: Enrolment, channel: str) -> str:
    return f"invitation:{student.id}:{channel}"
