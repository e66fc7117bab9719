"""When a course is pulled by itself: after each midnight, before a draft, and before reminders.

As in the weekly cycle, what is due is worked out at each look, so a restart loses nothing.
"""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

from bot.platforms.connections import Connection
from bot.platforms.errors import PASSING, PlatformError, Trouble
from bot.store.people import CourseRun
from bot.store.work import Runtime, Work
from bot.waiting import back_off
from bot.workflows.notices import notify_staff, tell_staff
from bot.workflows.platforms.status import PullFailing, connection_of
from bot.workflows.refusal import RefusedError
from bot.workflows.syllabus.reminders import next_reminder_time
from bot.workflows.week.drafts import draft_of
from engine.course.timetable import waking, week_due

log = logging.getLogger(__name__)
WEEKS_AFTER_TERM = 4
"""The last marks come after the last week."""
BEFORE_REMINDERS = timedelta(minutes=45)
FIRST_RETRY, LONGEST_RETRY = timedelta(minutes=5), timedelta(hours=3)
TRIES_BEFORE_TELLING = 4
"""For a fault that may pass by itself: about half an hour's worth."""


def look(runtime: Runtime, course_id: int) -> Callable[[], None] | None:
    """Tell staff of a lasting failure. If a pull is due, return it as a job for a worker."""
    with runtime.reading() as work:
        course = work.session.get_one(CourseRun, course_id)
        if not _is_pulled(course, work.now):
            return None
        connection = connection_of(course.settings)
        due = connection is not None and _is_due(work, course, connection)
    if connection is None or connection.failure:
        _tell_of_trouble(runtime, course, connection)
    return partial(_pull, runtime, course_id) if due else None


def awaits_pull(work: Work, course: CourseRun) -> bool:
    """Whether a pull is about to bring newer data. One that fails is not waited for."""
    connection = connection_of(course.settings) if _is_pulled(course, work.now) else None
    return connection is not None and connection.failure is None and _is_due(work, course, connection)


def report_crash(runtime: Runtime, course_id: int, error: BaseException) -> None:
    """The worker died, or met a fault of ours."""
    from bot.workflows.platforms.pulling import course_by_id, note_failure

    note_failure(
        runtime, course_by_id(runtime, course_id), PlatformError(Trouble.CRASHED, type(error).__name__)
    )


def _is_pulled(course: CourseRun, now: datetime) -> bool:
    return (
        bool(course.settings.platform)
        and course.calendar.week_at(now) <= course.settings.weeks + WEEKS_AFTER_TERM
    )


def _is_due(work: Work, course: CourseRun, connection: Connection) -> bool:
    now, calendar = work.now, course.calendar
    if failure := connection.failure:
        wait = back_off(FIRST_RETRY.total_seconds(), failure.tries - 1, LONGEST_RETRY.total_seconds())
        return not failure.at <= now < failure.at + timedelta(seconds=wait)
    # Just after midnight, each student's last visit is nearly always the day before's.
    midnight = calendar.moment(now.astimezone(calendar.zone).date())
    moments: list[datetime | None] = [midnight]
    if (week := week_due(course.settings, now)) and not course.paused:
        draft = draft_of(work, course, week)
        moments.append(None if draft and draft.released_at else waking(course.settings, midnight))
    if reminders := next_reminder_time(work, course):
        moments.append(reminders - BEFORE_REMINDERS)
    last = connection.pulled_at
    return last is None or any(moment and last < moment <= now for moment in moments)


def _tell_of_trouble(runtime: Runtime, course: CourseRun, connection: Connection | None) -> None:
    """Once a week for each kind of trouble, and not at night."""
    now = runtime.clock()
    week, failure = course.calendar.week_at(now), connection and connection.failure
    passing = failure and failure.trouble in PASSING and failure.tries < TRIES_BEFORE_TELLING
    if passing or week > course.settings.weeks or waking(course.settings, now) != now:
        return
    with runtime.work() as work:
        if connection and failure:
            content = PullFailing(connection.address, failure, connection.pulled_at)
            notify_staff(work, course, f"pull:{week}:{failure.trouble}", content)
        else:
            tell_staff(work, course, f"pull:{week}", "platforms.token_missing", url=course.settings.platform)


def _pull(runtime: Runtime, course_id: int) -> None:
    from bot.workflows.platforms.pulling import pull_course

    try:
        pull_course(runtime, course_id, asked=False)
    except RefusedError as refused:
        log.warning("Course %d could not be pulled (%s). See: headway doctor", course_id, refused.reason)
