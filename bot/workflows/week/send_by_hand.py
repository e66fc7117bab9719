"""Approving and queueing a week at once, whenever it was due."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from sqlalchemy import ColumnElement, exists, select
from sqlmodel import col, update

from bot.store.drafts import Draft
from bot.store.messages import WEEKLY, Message, State
from bot.store.people import CourseRun
from bot.store.work import Runtime, Work
from bot.workflows.access import OPERATOR, Permit, allowed
from bot.workflows.courses.open import lock_course
from bot.workflows.courses.roster import sync_roster
from bot.workflows.courses.who_is_who import nobody_identified, unidentified_names
from bot.workflows.refusal import RefusedError
from bot.workflows.week.drafts import draft_of, drafts, has_messages
from bot.workflows.week.release import release
from bot.workflows.week.review import record_approval
from engine.course.timetable import waking
from engine.errors import InputError

Objection = Literal["on_hold", "break", "not_ended", "files_behind", "later_week_sent"]


class HeldError(InputError):
    """There are reasons not to send the week, which `force` overrides."""

    def __init__(self, draft: Draft, objections: list[Objection], last_ended: int) -> None:
        super().__init__(" ".join([f"Week {draft.week} is held.", *draft.doubts]))
        self.objections, self.last_ended = objections, last_ended
        self.doubts, self.questions = draft.doubts, [question["text"] for question in draft.questions]


@dataclass(frozen=True)
class Released:
    lost: bool = False
    """It may have gone out before a restore, so nothing was queued."""
    before: bool = False
    """It had been released already."""
    has_messages: bool = True
    left_out: list[str] = field(default_factory=list)
    """The names of those whose ids are in question."""
    unconfirmed: list[str] = field(default_factory=list)
    """The items whose marks it went without."""


def draft_unless_released(runtime: Runtime, course_id: int, week: int | None) -> int:
    """Make sure that a week has a draft, and return its number. By default, the last that the files cover."""
    sync_roster(runtime, course_id)
    with runtime.reading() as work:
        draft = draft_of(work, work.session.get_one(CourseRun, course_id), week) if week else None
        if draft and draft.released_at:
            return draft.week
    from bot.workflows.week.drafting import draft_week  # It loads pandas.

    return draft_week(runtime, course_id, week)


@allowed(OPERATOR, audit="send")
def send_now(
    permit: Permit, week: int, *, named: bool = True, force: bool = False, any_hour: bool = False
) -> Released:
    """Queue a drafted week, and never twice. `named` is False if the files, not staff, chose the week.

    `any_hour` lets its messages go in the quiet hours, even those that already wait for the morning.
    """
    work, course = permit.work, lock_course(permit.work, permit.course.id)
    if (draft := draft_of(work, course, week)) is None:
        raise RefusedError("staff.no_draft")
    permit.record(draft)
    if course.paused:
        raise InputError(f"{course.settings.name} is paused. Resume it with: headway resume {course.folder}")
    if week in course.lost_weeks:
        permit.record_nothing()
        return Released(lost=True)
    if draft.released_at:
        if any_hour:
            hurry = update(Message).where(_queued(course, week)).values(any_hour=True, not_before=work.now)
            work.session.exec(hurry)
        else:
            permit.record_nothing()
        return Released(before=True)
    if nobody_identified(work, course, draft):
        raise RefusedError("identity.waiting", names=unidentified_names(course))
    if not force:
        _raise_objections(work, course, draft, named)
    record_approval(permit, draft, tell=draft.held)
    release(work, course, draft, by_hand=True, any_hour=any_hour)
    return Released(
        has_messages=has_messages(work, draft),
        left_out=unidentified_names(course),
        unconfirmed=draft.newly_marked,
    )


def waiting_for_morning(work: Work, course: CourseRun, week: int) -> datetime | None:
    """The local time at which the quiet hours end, if they are holding back any of the week's messages."""
    morning = waking(course.settings, work.now)
    held_back = exists().where(_queued(course, week), ~col(Message.any_hour))
    if morning > work.now and work.session.scalar(select(held_back)):
        return morning.astimezone(course.calendar.zone)
    return None


def _queued(course: CourseRun, week: int) -> ColumnElement[bool]:
    weekly = col(Message.purpose).in_(WEEKLY) & (col(Message.week) == week)
    return weekly & (col(Message.course_id) == course.id) & (col(Message.state) == State.QUEUED)


def _raise_objections(work: Work, course: CourseRun, draft: Draft, named: bool) -> None:
    ended = course.calendar.week_at(work.now) - 1
    later = drafts(work, course.id).where(Draft.week > draft.week, col(Draft.released_at).is_not(None))
    checks: dict[Objection, bool] = {
        "on_hold": draft.held,
        "break": draft.week in course.settings.breaks,
        "not_ended": draft.week > ended,
        "files_behind": not named and draft.week < min(ended, course.settings.weeks),
        "later_week_sent": work.session.exec(later).first() is not None,
    }
    objections = [objection for objection, holds in checks.items() if holds]
    if objections or draft.doubts or draft.questions:
        raise HeldError(draft, objections, ended)
