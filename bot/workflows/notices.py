"""Telling people what they did not ask to hear: above all, a course's staff.

The content of a notice is data. `bot/replies/unasked.py` words it for each recipient.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlmodel import col, delete, select

from bot.console_links import notice_path
from bot.outbox.gate import BLOCKED
from bot.outbox.queue import enqueue
from bot.outbox.routing import NOT_KEPT
from bot.store.console import LOCAL
from bot.store.messages import Message, Purpose, State
from bot.store.people import STAFF, Address, CourseRun, Enrolment, Link, Person, Recipient
from bot.store.work import Work
from bot.workflows.access import Permit

PATIENCE = timedelta(minutes=15)
"""A notice that has not arrived by then is late, even if it is still being tried."""
RETRY_BLOCKED = timedelta(hours=6)
"""A mailbox that bounced may work again, and nothing would tell us."""
KEPT_FOR = timedelta(days=14)
"""How long a notice that is said only once waits for a block to be lifted."""
UNSETTLED = (State.QUEUED, State.SENDING)


@dataclass(frozen=True)
class Notice:
    """Content that is one block of the templates, with nothing to press."""

    phrase: str
    facts: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class WithPage:
    """A notice's content, and its page in the console. The link grants nothing, as notices get forwarded."""

    content: object
    url: str


class Arrival(NamedTuple):
    """Of one notice, to all of a course's staff."""

    arrived_at: datetime | None
    """When the first of them got it."""
    under_way: bool


def recipient_at(work: Work, enrolment: Enrolment, address: Address) -> Recipient:
    course = work.session.get_one(CourseRun, enrolment.course_id)
    language = work.session.get_one(Person, address.person_id).language or course.settings.language
    return Recipient(course, language, enrolment.id, address.channel)


def write_to(
    work: Work, recipient: Recipient, key: str, purpose: Purpose, content: object, **delivery: Any
) -> None:
    """Word some content for a member of a course, and queue it. `delivery` is passed on to `enqueue`."""
    enrolment = work.session.get_one(Enrolment, recipient.enrolment_id)
    worded = work.runtime.compose(recipient, content)
    enqueue(work, key, purpose, worded, enrolment=enrolment, language=recipient.language, **delivery)


def staff_addresses(work: Work, course: CourseRun) -> Sequence[tuple[Enrolment, Address]]:
    return work.session.exec(
        select(Enrolment, Address)
        .join(Link, col(Link.enrolment_id) == Enrolment.id)
        .join(Address, col(Address.id) == Link.address_id)
        .where(Enrolment.course_id == course.id, col(Enrolment.student_id).is_(None), Enrolment.role == STAFF)
        .where(Address.channel != LOCAL)
    ).all()


def can_reach_staff(work: Work, course: CourseRun) -> bool:
    """As far as is known before trying."""
    return any(address.blocked_at is None for _, address in staff_addresses(work, course))


def notify_staff(
    work: Work,
    course: CourseRun,
    key: str,
    content: object,
    *,
    but: Enrolment | None = None,
    owed_since: datetime | None = None,
) -> int:
    """Each member gets the notice of this key once, in their own language. Returns how many can be reached.

    The key's first word, as in "digest:4", is the notice's topic.
    Content that takes long to work out can be given as a function, which is called only if it is needed.
    A notice waits for a member who is blocked. For the topics in NOT_KEPT, a later call makes up for a block.
    `owed_since` is for a notice that somebody must get: call until one has. It is then also tried again after
    any other failure, and at blocked addresses.
    """
    reachable, topic = 0, key.partition(":")[0]
    kept_until = None if topic in NOT_KEPT else work.now + KEPT_FOR
    for member, address in staff_addresses(work, course):
        if owed_since and address.blocked_at and work.now >= address.blocked_at + RETRY_BLOCKED:
            address.blocked_at = None
        if not address.blocked_at:
            reachable += 1
        elif not kept_until:
            continue
        own_key = _own_key(work, key, member)
        earlier = work.session.exec(select(Message).where(Message.key == own_key)).first()
        if member is but or (earlier and not _due_again(work, earlier, owed_since)):
            continue
        if earlier:
            work.session.delete(earlier)
        content = content() if callable(content) else content
        origin = work.runtime.config.public_url
        notice = WithPage(content, origin + notice_path(course.code, key)) if origin else content
        recipient = recipient_at(work, member, address)
        write_to(work, recipient, own_key, Purpose.NOTICE, notice, topic=topic, expires_at=kept_until)
    return reachable


def withdraw_notices(work: Work, course: CourseRun, *topics: str) -> None:
    """Those that still wait, and may no longer be true."""
    waiting = delete(Message).where(
        col(Message.course_id) == course.id,
        col(Message.purpose) == Purpose.NOTICE,
        col(Message.state) == State.QUEUED,
    )
    work.session.exec(waiting.where(col(Message.topic).in_(topics)))


def tell_staff(work: Work, course: CourseRun, key: str, phrase: str, /, **facts: object) -> int:
    return notify_staff(work, course, key, Notice(phrase, facts))


def tell_colleagues(permit: Permit, did: str, **facts: object) -> None:
    """So that staff never undo or repeat each other's decisions unawares."""
    assert permit.audit is not None
    permit.session.flush()
    notice = Notice("staff.colleague", {"author": permit.name, "did": did, **facts})
    notify_staff(permit.work, permit.course, f"colleague:{permit.audit.id}", notice, but=permit.enrolment)


def arrival_of(work: Work, course: CourseRun, key: str) -> Arrival:
    keys = [_own_key(work, key, member) for member, _ in staff_addresses(work, course)]
    copies = work.session.exec(select(Message.state, Message.sent_at).where(col(Message.key).in_(keys))).all()
    return Arrival(
        min((sent_at for _, sent_at in copies if sent_at), default=None),
        any(state in UNSETTLED for state, _ in copies),
    )


def _own_key(work: Work, key: str, member: Enrolment) -> str:
    return f"notice:{'rehearsal:' * work.runtime.preview}{key}:{member.id}"


def _due_again(work: Work, earlier: Message, owed_since: datetime | None) -> bool:
    if earlier.state in (State.SENT, *UNSETTLED):
        return False
    if earlier.reason == BLOCKED:
        return True
    # The wait doubles each time, as a notice whose outcome is unknown may be arriving each time.
    tried_at = earlier.created_at
    return owed_since is not None and work.now >= tried_at + max(PATIENCE, tried_at - owed_since)
