"""The stage that a draft has reached, and when it goes."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from sqlmodel import col

from bot.store.drafts import Draft
from bot.store.people import CourseRun
from bot.store.work import Work
from bot.workflows.notices import arrival_of
from bot.workflows.week.drafts import drafts
from engine.course.calendar import Calendar
from engine.course.settings import CourseSettings
from engine.course.timetable import send_time, waking, week_due


@dataclass(frozen=True)
class Stage:
    name: Literal[
        "released", "outdated", "stale", "paused", "held", "doubtful", "waiting", "approved", "automatic"
    ]
    """"stale": the folder has changed since, or a deadline that it names has passed.

    "waiting": for a yes. "automatic": it goes unless held.
    """
    goes_at: datetime | None = None
    unseen: bool = False
    """No member of staff has had the draft, so it does not go. `goes_at` supposes that one gets it now."""

    @property
    def can_approve(self) -> bool:
        return self.name in ("held", "doubtful", "waiting", "automatic")

    @property
    def can_hold(self) -> bool:
        return self.name in ("waiting", "automatic", "approved")


def stage_of(work: Work, course: CourseRun, draft: Draft) -> Stage:
    settings = course.settings
    if draft.released_at:
        return Stage("released")
    # Nothing more can go out once the quiet hours of its week's last night have begun.
    if {week_due(settings, moment) for moment in (work.now, waking(settings, work.now))} != {draft.week}:
        return Stage("outdated")
    if course.paused:
        return Stage("paused")
    if draft.input_hash != course.seen_hash or has_expired(work, draft):
        return Stage("stale")
    if draft.held:
        return Stage("held")
    due = send_time(settings, draft.week)
    if draft.approved_at:
        return Stage("approved", waking(settings, max(due, work.now)))
    reviewed_from = review_start(work, course, draft)
    unseen = reviewed_from is None
    if draft.doubts or draft.questions:
        return Stage("doubtful", unseen=unseen)
    reviewed = (reviewed_from or work.now) + timedelta(hours=settings.review_hours)
    goes_at = waking(settings, max(due, reviewed, work.now))
    if (
        settings.approval == "required"
        or not ever_approved(work, draft.course_id)
        or week_due(settings, goes_at) != draft.week
    ):
        return Stage("waiting", unseen=unseen)
    return Stage("automatic", goes_at, unseen)


def has_expired(work: Work, draft: Draft) -> bool:
    """Its messages would suggest work that has closed."""
    return draft.good_until is not None and draft.good_until <= work.now


def digest_key(draft: Draft) -> str:
    return f"digest:{draft.id}:{draft.drafted_revision}"


def review_start(work: Work, course: CourseRun, draft: Draft) -> datetime | None:
    """When staff first had the draft, but no earlier than its digest. None while none of them has."""
    seen_at = draft.seen_at or arrival_of(work, course, digest_key(draft)).arrived_at
    return max(seen_at, draft.announced_at) if seen_at and draft.announced_at else None


def mark_draft_seen(work: Work, course: CourseRun, draft: Draft) -> None:
    """For whatever shows staff a draft, other than by a notice. A look ahead of its week is no review."""
    if draft.seen_at is None and week_due(course.settings, work.now) == draft.week:
        draft.seen_at = review_start(work, course, draft) or work.now


def coming_week(settings: CourseSettings, now: datetime, after: int = 0) -> tuple[int, datetime] | None:
    """The next week that can still be sent, later than `after`, and when it is due."""
    first = max(Calendar.of(settings).week_at(now) - 1, after + 1)
    times = ((week, send_time(settings, week)) for week in range(first, settings.weeks))
    return next(((week, due) for week, due in times if week_due(settings, due) == week), None)


def ever_approved(work: Work, course_id: int) -> bool:
    """Whether staff have approved any week, and so have seen what the messages are like."""
    approved = drafts(work, course_id).where(col(Draft.approved_at).is_not(None))
    return work.session.exec(approved.limit(1)).first() is not None
