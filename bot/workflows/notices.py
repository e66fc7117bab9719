"""Telling a course's staff."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlmodel import col, select

from bot.letter import Letter
from bot.outbox.gate import BLOCKED
from bot.outbox.queue import enqueue
from bot.store.messages import Message, Purpose, State
from bot.store.people import STAFF, Address, CourseRun, Enrolment, Link
from bot.store.work import Work
from bot.workflows.access import Asker, asker_for

PATIENCE = timedelta(minutes=15)
"""A notice that has not arrived by then is late, even if it is still being tried."""
RETRY_BLOCKED = timedelta(hours=6)
"""A mailbox that bounced may work again, and nothing would tell us."""
UNSETTLED = (State.QUEUED, State.SENDING)


class Progress(NamedTuple):
    """Of one notice, to all of a course's staff."""

    arrived_at: datetime | None
    """When the first of them got it."""
    under_way: bool


def staff_addresses(work: Work, course: CourseRun) -> Sequence[tuple[Enrolment, Address]]:
    return work.session.exec(
        select(Enrolment, Address)
        .join(Link, col(Link.enrolment_id) == Enrolment.id)
        .join(Address, col(Address.id) == Link.address_id)
        .where(Enrolment.course_id == course.id, col(Enrolment.student_id).is_(None), Enrolment.role == STAFF)
    ).all()


def can_reach_staff(work: Work, course: CourseRun) -> bool:
    """As far as is known before trying."""
    return any(address.blocked_at is None for _, address in staff_addresses(work, course))


def notify_staff(
    work: Work,
    course: CourseRun,
    key: str,
    write: Callable[[Asker], Letter],
    *,
    but: Enrolment | None = None,
    owed_since: datetime | None = None,
) -> int:
    """Each member gets the notice of this key once, in their own language. Returns how many can be reached.

    A later call makes up for a block that has been lifted. `owed_since` is for a notice that somebody must
    get: call until one has. It is then also tried again after any other failure, and at blocked addresses.
    """
    reachable = 0
    for member, address in staff_addresses(work, course):
        if owed_since and address.blocked_at and work.now >= address.blocked_at + RETRY_BLOCKED:
            address.blocked_at = None
        if address.blocked_at:
            continue
        reachable += 1
        own_key = _own_key(work, key, member)
        earlier = work.session.exec(select(Message).where(Message.key == own_key)).first()
        if member is but or (earlier and not _due_again(work, earlier, owed_since)):
            continue
        if earlier:
            work.session.delete(earlier)
        asker = asker_for(work, address, member)
        enqueue(work, own_key, Purpose.NOTICE, write(asker), enrolment=member, language=asker.language)
    return reachable


def notice_progress(work: Work, course: CourseRun, key: str) -> Progress:
    keys = [_own_key(work, key, member) for member, _ in staff_addresses(work, course)]
    copies = work.session.exec(select(Message.state, Message.sent_at).where(col(Message.key).in_(keys))).all()
    return Progress(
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


def tell_staff(work: Work, course: CourseRun, key: str, phrase: str, /, **values: object) -> int:
    """A notice with no buttons."""
    return notify_staff(work, course, key, lambda asker: Letter(asker.say(phrase, **values)))


def tell_colleagues(asker: Asker, did: str, **values: object) -> None:
    """So that staff never undo or repeat each other's decisions unawares."""
    assert asker.audit is not None
    asker.session.flush()
    author = asker.enrolment.label if asker.enrolment else ""

    def write(colleague: Asker) -> Letter:
        return Letter(colleague.say("staff.colleague", author=author, did=did, **values))

    notify_staff(asker.work, asker.course, f"colleague:{asker.audit.id}", write, but=asker.enrolment)
