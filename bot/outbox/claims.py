"""The record of a send: claimed before it starts, settled when it ends, unknown if it never is."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import timedelta

from sqlmodel import col, delete, func, select, update

from bot.channels.channel import (
    BlockedError,
    Channel,
    DeclinedError,
    DoubtfulBlockError,
    NotSentError,
    RejectedError,
    SendError,
    UnknownOutcomeError,
)
from bot.letter import Attachment, Letter, load_buttons
from bot.outbox.gate import BLOCKED, Veto
from bot.outbox.routing import RETRYING, WIPED, address_for, close
from bot.store.messages import PASSING, WEEKLY, Attempt, Message, Purpose, State
from bot.store.people import Address
from bot.store.work import Work
from bot.waiting import back_off

LEASE = timedelta(minutes=2)
FIRST_RETRY, LAST_RETRY = 15.0, 3600.0
INTERRUPTED = "interrupted"
KEPT = {Purpose.REPLY: timedelta(days=7), Purpose.NOTICE: timedelta(days=400)}
"""A notice's key is what stops it from being sent again, so it outlasts the longest course."""


@dataclass(frozen=True)
class Claim:
    attempt_id: int
    message: Message
    address: Address
    letter: Letter
    last_part: bool


@dataclass(frozen=True)
class SendResult:
    claim: Claim
    remote_id: str | None = None
    error: SendError | None = None
    at_fault: tuple["SendResult", ...] = ()
    """Refusals that this result shows to have been about their own messages."""
    pardoned: tuple["SendResult", ...] = ()
    """Refusals that it shows to have been the channel's fault."""


def claim(work: Work, message: Message, address: Address, channel: Channel) -> Claim:
    """Mark a routed message as being sent. Once this is committed, nobody else will send it."""
    attachment = None
    if message.attachment is not None:
        attachment = Attachment(message.attachment_name or "attachment", message.attachment)
    parts = channel.split(Letter(message.text, load_buttons(message.buttons), attachment))
    if message.address_id != address.id or message.parts_sent >= len(parts):
        message.parts_sent = 0
    message.state, message.claimed_until = State.SENDING, work.now + LEASE
    message.address_id, message.channel = address.id, address.channel
    attempt = Attempt(message_id=message.id, channel=address.channel, started_at=work.now)
    work.session.add(attempt)
    work.session.flush()
    part = message.parts_sent
    return Claim(attempt.id, message, address, parts[part], last_part=part == len(parts) - 1)


def settle(work: Work, result: SendResult, channels: Collection[str]) -> bool:
    """Record how a send ended, and say whether the message is due again at the same address."""
    due_again = _record(work, result, channels)
    fail_refused(work, result.at_fault)
    for refusal in result.pardoned:
        _pardon(work, refusal)
    return due_again


def fail_refused(work: Work, refusals: Iterable[SendResult]) -> None:
    """The channel works, so these messages were refused on their own account."""
    for refusal in refusals:
        if isinstance(refusal.error, DeclinedError) and refusal.error.final:
            message = work.session.get(Message, refusal.claim.message.id, with_for_update=True)
            if message and (message.state, message.reason) == (State.QUEUED, RETRYING):
                close(message, State.FAILED, str(refusal.error))


def _pardon(work: Work, refusal: SendResult) -> None:
    """Undo what a refusal cost its recipient. Only a message that certainly never left is queued again."""
    message = work.session.get(Message, refusal.claim.message.id, with_for_update=True)
    if message is None:
        return
    if isinstance(refusal.error, DoubtfulBlockError):
        if address := work.session.get(Address, refusal.claim.address.id):
            address.blocked_at = None
        # Only a weekly message: a notice's text has been wiped, and it is queued afresh anyway.
        if message.purpose in WEEKLY and (message.state, message.reason) == (State.FAILED, BLOCKED):
            message.state, message.reason, message.reported = State.QUEUED, "", False
    elif (message.state, message.reason) == (State.QUEUED, RETRYING):
        message.not_before, message.reason = work.now, ""


def _record(work: Work, result: SendResult, channels: Collection[str]) -> bool:
    held, error = result.claim, result.error
    message = work.session.get(Message, held.message.id, with_for_update=True)
    attempt = work.session.get(Attempt, held.attempt_id)
    if message is None or attempt is None:
        return False  # The student was erased meanwhile.
    attempt.ended_at, attempt.outcome, attempt.reason = work.now, _outcome_name(error), str(error or "")
    if error is None:
        message.remote_id, message.parts_sent = result.remote_id, held.message.parts_sent + 1
        # A press on one of its buttons may have marked it as sent already.
        if held.last_part or message.state == State.SENT:
            message.sent_at = message.sent_at or work.now
            close(message, State.SENT)
            return False
    if message.state != State.SENDING:
        return False
    if isinstance(error, UnknownOutcomeError):
        close(message, State.UNKNOWN, str(error))
    elif isinstance(error, RejectedError):
        close(message, State.FAILED, str(error))
    else:
        message.state, message.reason, message.claimed_until = State.QUEUED, "", None
        if isinstance(error, BlockedError):
            _note_block(work, message, held.address.id, channels)
        elif isinstance(error, NotSentError):
            _retry_later(work, message)
        else:
            return True
    return False


def expire_claims(work: Work, *, all_of_them: bool = False) -> None:
    """Mark unsettled sends as unknown. A sender that has just taken over need not wait for their leases."""
    query = select(Message).where(Message.state == State.SENDING)
    for message in work.session.exec(query.with_for_update()).all():
        if all_of_them or message.claimed_until is None or message.claimed_until <= work.now:
            close(message, State.UNKNOWN, INTERRUPTED)
            work.session.exec(
                update(Attempt)
                .where(col(Attempt.message_id) == message.id, col(Attempt.outcome).is_(None))
                .values(outcome=State.UNKNOWN, reason=INTERRUPTED)
            )


def tidy(work: Work) -> None:
    """Expire claims and messages, and drop old replies and notices."""
    expire_claims(work)
    run = work.session.connection().execute
    late = update(Message).where(col(Message.state) == State.QUEUED, col(Message.expires_at) <= work.now)
    run(late.where(col(Message.priority) == 0, col(Message.purpose).in_(PASSING)).values(WIPED))
    run(late.values(state=State.EXPIRED))
    for purpose, kept in KEPT.items():
        run(
            delete(Message).where(
                col(Message.state).in_(set(State) - {State.QUEUED, State.SENDING}),
                col(Message.priority) == 0,
                col(Message.not_before) < work.now - kept,
                col(Message.purpose) == purpose,
            )
        )


def _outcome_name(error: SendError | None) -> str:
    names = {UnknownOutcomeError: "unknown", RejectedError: "failed", BlockedError: BLOCKED}
    if error is None:
        return "sent"
    return next((name for kind, name in names.items() if isinstance(error, kind)), "not_sent")


def _note_block(work: Work, message: Message, address_id: int, channels: Collection[str]) -> None:
    if address := work.session.get(Address, address_id):
        address.blocked_at = work.now
    other = address_for(work, message, channels)
    if other is address or (isinstance(other, Veto) and other.until is None):
        close(message, State.FAILED, BLOCKED)


def _retry_later(work: Work, message: Message) -> None:
    tries = work.session.exec(select(func.count()).where(Attempt.message_id == message.id)).one()
    message.not_before = work.now + timedelta(seconds=back_off(FIRST_RETRY, tries - 1, LAST_RETRY))
    message.reason = RETRYING
