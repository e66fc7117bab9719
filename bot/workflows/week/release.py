"""Releasing a draft into the outbox."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import case, select
from sqlmodel import col, delete, update

from bot.outbox.gate import CURABLE
from bot.outbox.queue import enqueue_selected, weekly_key_sql
from bot.store.drafts import Adjustment, Draft, Entry
from bot.store.messages import WEEKLY, Message, Purpose, State
from bot.store.people import FEEDBACK, NOTHING, CourseRun
from bot.store.work import Work
from bot.workflows.backup.stand_ins import RESTORED, is_stand_in
from engine.course.timetable import waking

SENT_BY_HAND_KEEPS = timedelta(days=1)


@dataclass(frozen=True)
class WeeklyMessage:
    week: int
    text: str
    offers_reminders: bool = False


def release(
    work: Work, course: CourseRun, draft: Draft, *, by_hand: bool = False, any_hour: bool = False
) -> None:
    """Queue the draft's messages, as they stand. The gate decides on each when its turn comes."""
    draft.released_at = work.now
    if draft.rehearsal:
        return
    skipped = select(col(Adjustment.enrolment_id)).where(
        col(Adjustment.draft_id) == draft.id, col(Adjustment.skipped)
    )
    ends = course.calendar.end(draft.week + 1)
    if by_hand:
        ends = max(ends, waking(course.settings, work.now) + SENT_BY_HAND_KEEPS)
    is_feedback = col(Entry.treatment) == FEEDBACK
    wanted = [
        col(Entry.draft_id) == draft.id,
        col(Entry.treatment) != NOTHING,
        col(Entry.enrolment_id).not_in(skipped),
    ]
    key = weekly_key_sql(Entry.enrolment_id, str(draft.week))
    doubt = {}
    if draft.week in course.lost_weeks:
        # It may have gone out before a restore, so nothing is queued. Its stand-ins have no text, and are
        # replaced by whole messages in the same state, which staff can then resend one by one.
        doubt = {"state": State.UNKNOWN.value, "reason": RESTORED, "in_doubt": True, "reported": True}
        draft.reminded_at = draft.reported_at = work.now
        unsettled = is_stand_in(course) & (col(Message.state) == State.UNKNOWN)
        work.session.exec(delete(Message).where(unsettled, col(Message.key).in_(select(key).where(*wanted))))
    enqueue_selected(
        work,
        wanted,
        **doubt,
        key=key,
        purpose=case((is_feedback, Purpose.FEEDBACK.value), else_=Purpose.NEUTRAL.value),
        verdict=case((is_feedback, col(Entry.verdict))),
        course_id=course.id,
        week=draft.week,
        any_hour=any_hour,
        expires_at=ends,
        **{name: getattr(Entry, name) for name in ("enrolment_id", "advice", "language", "buttons", "text")},
    )


def catch_up(work: Work, enrolment_id: int) -> None:
    """Give someone who has just agreed, or come back, the current message that was withheld from them."""
    # They may have done just this, and had the message, before a restore.
    state = case((col(Message.in_doubt), State.UNKNOWN.value), else_=State.QUEUED.value)
    work.session.exec(
        update(Message)
        .where(col(Message.enrolment_id) == enrolment_id, col(Message.purpose).in_(WEEKLY))
        .where(col(Message.state).in_([State.WITHHELD, State.FAILED]), col(Message.reason).in_(CURABLE))
        .where(col(Message.expires_at) > work.now)
        .values(state=state, reason="", not_before=work.now, any_hour=False, address_id=None)
    )
