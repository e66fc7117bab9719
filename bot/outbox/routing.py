"""Where a queued message goes, or why it goes nowhere."""

import logging
from collections.abc import Collection, Iterator, Sequence

from sqlalchemy.exc import SQLAlchemyError
from sqlmodel import col, select, update

from bot.outbox.audience import never_joined
from bot.outbox.gate import BLOCKED, LOOK_AGAIN, NOT_JOINED, Veto, may_receive
from bot.store.messages import PASSING, WEEKLY, Message, Purpose, State
from bot.store.people import Address, CourseRun, Enrolment
from bot.store.work import Work

log = logging.getLogger(__name__)

NO_CHANNEL, RETRYING = "no_channel", "retrying"
WIPED = {"text": "", "buttons": "[]", "attachment_name": None, "attachment": None}
NOT_KEPT = {
    *("digest", "question", "overdue", "sample", "files", "missed"),
    *("contact", "fault", "pull", "forgotten", "colleague"),
}
"""A notice waits for a member of staff who is blocked, unless it has one of these topics.

These are soon out of date, and those that matter are written afresh for as long as they hold.
"""


def due_ids(work: Work, priority: int, course_id: int | None = None) -> Sequence[int]:
    """With a course, only its messages and the bot's replies, which belong to none."""
    query = select(Message.id).where(
        Message.state == State.QUEUED, Message.priority == priority, Message.not_before <= work.now
    )
    if course_id is not None:
        query = query.where((col(Message.course_id) == course_id) | col(Message.course_id).is_(None))
    return sorted(work.session.connection().scalars(query))


def route(work: Work, ids: Sequence[int], channels: Collection[str]) -> Iterator[tuple[Message, Address]]:
    """Those of the messages that may go now, each with its address. The rest are postponed or settled."""
    # SQLite ignores FOR UPDATE, but there the transaction already holds the one write lock.
    query = select(Message).where(col(Message.id).in_(ids)).order_by(col(Message.id))
    messages = work.session.exec(query.with_for_update(skip_locked=True)).all()
    for message in messages:
        if message.state != State.QUEUED or message.not_before > work.now:
            continue
        if message.expires_at <= work.now:
            close(message, State.EXPIRED, message.reason)
            continue
        try:
            found = address_for(work, message, channels)
        except SQLAlchemyError:
            raise
        except Exception:
            log.exception("Message %d could not be routed.", message.id)
            close(message, State.FAILED, "error")
            continue
        if isinstance(found, Veto):
            _hold_back(work, message, found)
        else:
            yield message, found


def address_for(work: Work, message: Message, channels: Collection[str]) -> Address | Veto:
    addresses = _allowed(work, message)
    if isinstance(addresses, Veto):
        return addresses
    address = next((address for address in addresses if address.channel in channels), None)
    if address is None:
        return Veto(NO_CHANNEL, work.now + 10 * LOOK_AGAIN)
    retry = work.session.exec(
        select(Message.not_before).where(
            Message.address_id == address.id,
            Message.reason == RETRYING,
            Message.not_before > work.now,
            Message.id < message.id,
        )
    ).first()
    # Overtaking a message that waits for another try would put the two out of order.
    return Veto(RETRYING, retry) if retry else address


def close(message: Message, state: State, reason: str = "") -> None:
    message.state, message.reason, message.claimed_until = state, reason, None
    if message.purpose in PASSING:
        message.sqlmodel_update(WIPED)


def withhold_unjoined(work: Work, ids: Sequence[int]) -> set[int]:
    """Withhold in one statement what the gate would refuse one by one. Most of a class may never join."""
    unjoined = select(Enrolment.id).where(Enrolment.id == Message.enrolment_id, never_joined())
    rows = work.session.exec(
        select(Message.id, Message.state)
        .where(
            col(Message.id).in_(ids),
            col(Message.purpose).in_(WEEKLY),
            Message.expires_at > work.now,
            unjoined.exists(),
        )
        .with_for_update(skip_locked=True)
    )
    # Asked about the state, SQLite would walk the whole queue's index instead of looking up the ids.
    withheld = {message_id for message_id, state in rows if state == State.QUEUED}
    if withheld:
        change = update(Message).where(col(Message.id).in_(withheld))
        work.session.connection().execute(change.values(state=State.WITHHELD, reason=NOT_JOINED))
    return withheld


def _allowed(work: Work, message: Message) -> list[Address] | Veto:
    preset = work.session.get(Address, message.address_id) if message.address_id else None
    if message.enrolment_id is None:
        return [preset] if preset else Veto(NOT_JOINED)
    enrolment = work.session.get_one(Enrolment, message.enrolment_id)
    answer = may_receive(work, enrolment, message.purpose, message.week, any_hour=message.any_hour)
    if preset and message.purpose == Purpose.INVITATION and answer == Veto(NOT_JOINED):
        paused = work.runtime.preview or work.session.get_one(CourseRun, enrolment.course_id).paused
        answer = Veto("paused", work.now + LOOK_AGAIN) if paused else [preset]
    if answer == Veto(BLOCKED) and message.purpose == Purpose.NOTICE and message.topic not in NOT_KEPT:
        answer = Veto(BLOCKED, work.now + LOOK_AGAIN)
    if isinstance(answer, Veto) or preset is None:
        return answer
    if message.purpose in (Purpose.INVITATION, Purpose.REPLY):
        return Veto(BLOCKED) if preset.blocked_at else [preset]
    return sorted(answer, key=lambda address: address.id != preset.id)


def _hold_back(work: Work, message: Message, veto: Veto) -> None:
    if veto.until is None:
        close(message, State.WITHHELD, veto.reason)
    elif veto.reason in (NO_CHANNEL, RETRYING, BLOCKED):
        message.not_before, message.reason = veto.until, veto.reason
    else:
        # A pause or the quiet hours hold for the whole course, so postpone all such messages at once.
        work.session.exec(
            update(Message)
            .where(
                col(Message.state) == State.QUEUED,
                col(Message.not_before) <= work.now,
                col(Message.course_id) == message.course_id,
                col(Message.purpose) == message.purpose,
                col(Message.any_hour) == message.any_hour,
            )
            .values(not_before=veto.until, reason=veto.reason)
        )
