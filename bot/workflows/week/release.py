"""Releasing a draft into the outbox, and reminding those who have not answered."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, case, exists, literal, select
from sqlmodel import col, delete, update

from bot.outbox.gate import CURABLE
from bot.outbox.queue import weekly_key_sql
from bot.phrases import say
from bot.store.database import inserting
from bot.store.drafts import Adjustment, Draft, Entry
from bot.store.messages import WEEKLY, Message, Purpose, State
from bot.store.people import FEEDBACK, NOTHING, CourseRun, Link
from bot.store.work import Runtime, Work
from bot.workflows.access import Asker, audited
from bot.workflows.backup.stand_ins import RESTORED, is_stand_in
from bot.workflows.courses.find_student import draft_of, drafts
from bot.workflows.courses.open import lock_course, open_course
from bot.workflows.courses.roster import sync_roster
from bot.workflows.courses.who_is_who import nobody_identified, unidentified_names
from bot.workflows.notices import tell_colleagues
from bot.workflows.views.digest import has_messages
from engine.course.settings import LANGUAGES
from engine.course.timetable import waking
from engine.errors import InputError

SENT_BY_HAND_KEEPS = timedelta(days=1)


@dataclass(frozen=True)
class Released:
    course_id: int
    week: int
    remarks: tuple[str, ...] = ()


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
        # Nothing is queued. The stand-ins give way to messages with a text, which staff can resend.
        doubt = {"state": State.UNKNOWN.value, "reason": RESTORED, "in_doubt": True, "reported": True}
        draft.reminded_at = draft.reported_at = work.now
        unsettled = is_stand_in(course) & (col(Message.state) == State.UNKNOWN)
        work.session.exec(delete(Message).where(unsettled, col(Message.key).in_(select(key).where(*wanted))))
    _queue_from(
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


def remind(work: Work, course: CourseRun, draft: Draft) -> None:
    """Once for each week, and only to those who have had the message for a while."""
    wait = timedelta(hours=course.settings.remind_after_hours)
    if not wait or draft.reminded_at or not draft.released_at or work.now < draft.released_at + wait:
        return
    draft.reminded_at = work.now
    texts = {language: say(course, "student.reminder", language, week=draft.week) for language in LANGUAGES}
    unanswered = [
        col(Message.course_id) == course.id,
        col(Message.purpose).in_(WEEKLY),
        col(Message.week) == draft.week,
        col(Message.state) == State.SENT,
        col(Message.acknowledged_at).is_(None),
        col(Message.sent_at) <= work.now - wait / 2,
        col(Message.expires_at) > work.now,
        # Whoever holds a reissued link never had the message.
        exists().where(
            col(Link.enrolment_id) == Message.enrolment_id, col(Link.linked_at) <= Message.sent_at
        ),
    ]
    kept = ("course_id", "enrolment_id", "week", "language", "buttons", "expires_at")
    _queue_from(
        work,
        unanswered,
        key=literal("reminder:") + col(Message.key),
        purpose=Purpose.REMINDER.value,
        text=case(texts, value=col(Message.language)),
        **{name: getattr(Message, name) for name in kept},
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


def waiting_for_morning(work: Work, course: CourseRun, week: int) -> datetime | None:
    """The local time at which the quiet hours end, if they are holding back any of the week's messages."""
    morning = waking(course.settings, work.now)
    held_back = exists().where(_queued(course, week), ~col(Message.any_hour))
    if morning > work.now and work.session.scalar(select(held_back)):
        return morning.astimezone(course.calendar.zone)
    return None


def release_now(
    runtime: Runtime, folder: Path, week: int | None, force: bool, *, any_hour: bool = False
) -> Released:
    """Draft, approve and queue one week, in this process. A week is never queued twice.

    `any_hour` lets its messages go in the quiet hours, even those that already wait for the morning.
    """
    course_id = open_course(runtime, folder)
    sync_roster(runtime, course_id)
    named = week is not None
    with runtime.reading() as work:
        course = work.session.get_one(CourseRun, course_id)
        draft = draft_of(work, course, week) if week else None
        done = draft is not None and draft.released_at is not None
    if week is None or not done:
        from bot.workflows.week.drafting import draft_week

        week = draft_week(runtime, course_id, week)
    with runtime.work() as work:
        course = lock_course(work, course_id)
        draft = draft_of(work, course, week)
        assert draft is not None
        if course.paused:
            raise InputError(f"{course.settings.name} is paused. Resume it with: headway resume {folder}")
        if week in course.lost_weeks:
            return Released(course_id, week, (f"Week {week} may have gone out before the restore.",))
        if draft.released_at:
            if any_hour:
                work.session.exec(
                    update(Message).where(_queued(course, week)).values(any_hour=True, not_before=work.now)
                )
            return Released(course_id, week, (f"Week {week} was released before. Nobody gets it twice.",))
        asker, names = Asker(work, course, "en"), unidentified_names(course)
        left_out = (asker.say("identity.waiting", names=names),) if names else ()
        if nobody_identified(work, course, draft):
            raise InputError(*left_out)
        if (objections := _objections(work, course, draft, named)) and not force:
            reasons = "".join(f"\n- {objection}" for objection in objections)
            raise InputError(
                f"Week {week} is held, and nothing was sent:{reasons}\nTo send it anyway, add --force."
            )
        asker = audited(asker, "send", draft)
        if draft.held:
            tell_colleagues(asker, "approve", week=week)
        draft.approved_at, draft.held = work.now, False
        release(work, course, draft, by_hand=True, any_hour=any_hour)
        quiet = () if has_messages(work, draft) else ("The study gives nobody a message about this week.",)
        return Released(course_id, week, (*quiet, *left_out))


def _queued(course: CourseRun, week: int) -> ColumnElement[bool]:
    weekly = col(Message.purpose).in_(WEEKLY) & (col(Message.week) == week)
    return weekly & (col(Message.course_id) == course.id) & (col(Message.state) == State.QUEUED)


def _objections(work: Work, course: CourseRun, draft: Draft, named: bool) -> list[str]:
    ended = course.calendar.week_at(work.now) - 1
    later = drafts(work, course.id).where(Draft.week > draft.week, col(Draft.released_at).is_not(None))
    checks = {
        "Staff put it on hold.": draft.held,
        "It is a break.": draft.week in course.settings.breaks,
        "It has not ended yet. Check start in course.toml.": draft.week > ended,
        f"The files end there, but week {ended} has ended. Add newer files, or name the week with --week.": (
            not named and draft.week < min(ended, course.settings.weeks)
        ),
        "A later week has been sent already.": work.session.exec(later).first() is not None,
    }
    questions = [f"Open question: {question['text']}" for question in draft.questions]
    return [*(text for text, holds in checks.items() if holds), *draft.doubts, *questions]


def _queue_from(work: Work, where: list[ColumnElement[bool]], **columns: Any) -> None:
    """Queue a whole class in one statement, so that its texts never pass through this process."""
    columns |= {"created_at": work.now, "not_before": work.now}
    values = [
        literal(value, getattr(Message, name).type) if isinstance(value, str | int | datetime) else value
        for name, value in columns.items()
    ]
    work.session.flush()
    work.session.connection().execute(
        inserting(work.session, Message).from_select(list(columns), select(*values).where(*where))
    )
