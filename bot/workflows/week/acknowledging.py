"""A student's answer to a weekly message."""

from sqlmodel import select

from bot.outbox.queue import weekly_key
from bot.store.messages import Attempt, Message, State
from bot.store.people import STUDENT
from bot.workflows.access import Permit, allowed
from bot.workflows.backup.stand_ins import add_stand_ins, ended_before_restore


@allowed(STUDENT)
def acknowledge(permit: Permit, week: int) -> int | None:
    """Any answer shows that the message arrived. The first keeps its time. None if there was no message."""
    if ended_before_restore(permit.course, week):
        add_stand_ins(permit.work, permit.course, week, [permit.student])
    theirs = select(Message).where(Message.key == weekly_key(permit.student.id, week))
    message = permit.session.exec(theirs.with_for_update()).first()
    if message is None:
        return None
    if message.state not in (State.SENT, State.UNKNOWN) and not message.in_doubt:
        tried = select(Attempt.id).where(Attempt.message_id == message.id)
        if permit.session.exec(tried).first() is None:
            return None
    message.state, message.reason = State.SENT, ""
    message.sent_at = message.sent_at or permit.work.now
    message.acknowledged_at = message.acknowledged_at or permit.work.now
    return week
