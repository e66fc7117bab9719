"""The weekly cycle. Each look finds what is due from the tables and the clock, so a restart loses nothing."""

import hashlib
import logging
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path

from sqlmodel import col

from bot.store.drafts import Draft
from bot.store.people import CourseRun
from bot.store.work import Runtime, Work
from bot.workflows.courses.open import lock_course, reread_settings
from bot.workflows.courses.questions import file_questions
from bot.workflows.courses.roster import roster_mark, sync_roster
from bot.workflows.joining.signing_in import form_posted_since
from bot.workflows.notices import notify_staff, tell_staff, withdraw_notices
from bot.workflows.platforms.schedule import awaits_pull
from bot.workflows.requests.passing_on import follow_up_requests
from bot.workflows.study.calls import make_calls
from bot.workflows.syllabus.known import fresh_reading
from bot.workflows.syllabus.reminders import remind_of_deadlines
from bot.workflows.views.channel_faults import report_faults
from bot.workflows.views.digest import digest
from bot.workflows.views.messages import rehearsed
from bot.workflows.week.clock_leaps import correct_times, redate_uploads
from bot.workflows.week.drafts import draft_of, drafts, has_messages, last_released
from bot.workflows.week.follow_up import report_delivery
from bot.workflows.week.release import release
from bot.workflows.week.reminders import remind
from bot.workflows.week.stage import digest_key, has_expired, review_start, stage_of
from bot.workflows.writing.outcomes import report_writings
from engine.course.timetable import is_quiet, send_time, waking, week_due
from engine.errors import InputError, NotCoveredError
from engine.files.fingerprint import fingerprint

log = logging.getLogger(__name__)
SETTLE = timedelta(minutes=3)
"""How long the folder must lie still, so that uploads close together make one draft."""
EDITING = timedelta(minutes=10)
"""How long after their last form staff are taken to be still in the console."""
RETRY = timedelta(minutes=30)
ASK_FOR_FILES_AHEAD = timedelta(hours=24)


def look(runtime: Runtime, course_id: int) -> Callable[[], None] | None:
    """Do what is due in a course. If the folder needs reading, return that job for the worker."""
    # Before all else: neither a pause nor a broken folder may hold up a student's request.
    follow_up_requests(runtime, course_id)
    with runtime.reading() as work:
        course = work.session.get_one(CourseRun, course_id)
    folder = Path(course.folder)
    redate_uploads(folder, course.settings, work.now)
    seen = fingerprint(folder)
    with runtime.work() as work:
        course = lock_course(work, course_id)
        correct_times(work, course)
        report_faults(work, course)
        if seen != course.seen_hash:
            course.seen_hash, course.changed_at, course.problem = seen, work.now, ""
        if course.changed_at and work.now < course.changed_at + SETTLE:
            return None
        week = _week_to_draft(work, course)
        attempt = f"{runtime.preview}:{week}:{seen}"
        if week and (draft := draft_of(work, course, week)) and has_expired(work, draft):
            # Drafting it again moves `good_until` on. If that fails, it is tried only once.
            attempt += f":{draft.good_until}"
        if week and course.tried != attempt:
            return partial(_read_folder, runtime, course_id, week, attempt)
        unread = course.roster_hash != roster_mark(runtime, seen) or not fresh_reading(work, course)
        if unread and not course.problem:
            return partial(_read_folder, runtime, course_id, None)
        if not course.paused:
            _advance(work, course)
    return None


def report_failure(runtime: Runtime, course_id: int, error: BaseException) -> None:
    """The worker died, or met a fault of ours. Tell staff once, and try again later."""
    with runtime.work() as work:
        course = lock_course(work, course_id)
        course.changed_at = work.now + RETRY
        key = f"crash:{course.calendar.week_at(work.now)}:{course.seen_hash}"
        tell_staff(work, course, key, "staff.crashed", kind=type(error).__name__)


def _week_to_draft(work: Work, course: CourseRun) -> int | None:
    week = week_due(course.settings, work.now)
    if week is None or course.paused:
        return None
    draft = draft_of(work, course, week)
    if draft and draft.released_at:
        return None
    return week if draft or (_staff_awake(work, course) and not awaits_pull(work, course)) else None


def _staff_awake(work: Work, course: CourseRun) -> bool:
    """A digest comes at night only to someone who is up and sending files."""
    just_changed = course.changed_at is not None and work.now - course.changed_at < timedelta(hours=1)
    return just_changed or not is_quiet(course.settings, work.now)


def _read_folder(runtime: Runtime, course_id: int, week: int | None, attempt: str = "") -> None:
    problem = lacking = ""
    begun = f"begun:{attempt}"
    if week:
        with runtime.work() as work:
            lock_course(work, course_id).tried = begun
    try:
        with runtime.work() as work:
            reread_settings(work, lock_course(work, course_id))
        sync_roster(runtime, course_id)
        if week:
            from bot.workflows.week.drafting import draft_week

            draft_week(runtime, course_id, week)
        from bot.workflows.syllabus.renewing import renew_coursework

        renew_coursework(runtime, course_id)
    except NotCoveredError as error:
        lacking = str(error)
    except InputError as error:
        problem = str(error)
    with runtime.work() as work:
        course = lock_course(work, course_id)
        if course.tried == begun:  # Otherwise a new draft was called for meanwhile, as by a change of arms.
            course.tried = attempt
        course.problem = problem
        withdraw_notices(work, course, "crash", "problem", *(["lacking"] if week else []))
        if problem:
            log.warning("%s could not be read. Run headway check on it.", course.code)
            key = f"problem:{week}:{hashlib.sha256(problem.encode()).hexdigest()[:16]}"
            tell_staff(work, course, key, "staff.problem", problem=problem)
        elif lacking and week and course.changed_at and course.changed_at >= course.calendar.end(week):
            # Staff have just added files, and are waiting for a draft.
            key = f"lacking:{week}:{course.seen_hash}"
            tell_staff(work, course, key, "staff.lacking", week=week, problem=lacking)


def _advance(work: Work, course: CourseRun) -> None:
    week = week_due(course.settings, work.now)
    if week and (draft := draft_of(work, course, week)):
        _move(work, course, draft)
    elif week and not course.problem and week not in course.lost_weeks and not awaits_pull(work, course):
        _ask_for_files(work, course, week)
    _own_up_to_missed_week(work, course)
    if not work.runtime.preview:
        if sent := last_released(work, course):
            remind(work, course, sent)
        if not awaits_pull(work, course):
            remind_of_deadlines(work, course)
        report_delivery(work, course)
        report_writings(work, course)
        make_calls(work, course)


def _move(work: Work, course: CourseRun, draft: Draft) -> None:
    stage = stage_of(work, course, draft)
    if stage.name in ("released", "stale"):
        return
    draft.seen_at = draft.seen_at or review_start(work, course, draft)
    if not has_messages(work, draft):
        if work.now >= send_time(course.settings, draft.week):
            release(work, course, draft)
    elif stage.unseen or not (draft.announced_at or draft.approved_at):
        if _staff_awake(work, course) and not _being_edited(work, course, draft):
            _announce(work, course, draft)
    elif stage.goes_at and stage.goes_at <= work.now:
        release(work, course, draft)
        log.info("%s: week %d released", course.code, draft.week)
        if draft.rehearsal:
            notify_staff(work, course, f"sample:{draft.id}", rehearsed(work, draft))
    elif stage.name in ("waiting", "doubtful") and _overdue(work, course, draft):
        notify_staff(work, course, f"overdue:{draft.id}", partial(digest, work, course, draft, overdue=True))


def _being_edited(work: Work, course: CourseRun, draft: Draft) -> bool:
    """Each save in the console makes a new draft. Staff get one digest, when they stop."""
    revised = draft.drafted_revision > 1 and draft.announced_at is None
    return revised and form_posted_since(work, course.id, work.now - EDITING)


def _announce(work: Work, course: CourseRun, draft: Draft) -> None:
    """Send staff a draft's digest and its first open question. Call it until one of them has the draft."""
    first, draft.announced_at = draft.announced_at is None, draft.announced_at or work.now
    content = partial(digest, work, course, draft, new=True)
    if not notify_staff(work, course, digest_key(draft), content, owed_since=draft.announced_at) and first:
        log.warning("%s: week %d is drafted, and waits: no staff can be reached.", course.code, draft.week)
    if draft.questions:
        notify_staff(work, course, f"question:{draft.id}:{draft.drafted_revision}", file_questions(draft))


def _overdue(work: Work, course: CourseRun, draft: Draft) -> bool:
    reviewed = (review_start(work, course, draft) or work.now) + timedelta(
        hours=max(1, course.settings.review_hours)
    )
    return work.now >= waking(course.settings, max(reviewed, send_time(course.settings, draft.week)))


def _ask_for_files(work: Work, course: CourseRun, week: int) -> None:
    """Once ahead of the send time, and once more when it has passed."""
    settings = course.settings
    due = send_time(settings, week)
    ahead = max(ASK_FOR_FILES_AHEAD, timedelta(hours=settings.review_hours))
    if work.now >= due - ahead and not is_quiet(settings, work.now):
        late = work.now >= due
        tell_staff(work, course, f"files:{week}:{late}", "staff.files_wanted", week=week, late=late, due=due)


def _own_up_to_missed_week(work: Work, course: CourseRun) -> None:
    week = week_due(course.settings, work.now - timedelta(weeks=1))
    unsent = drafts(work, course.id).where(Draft.week == week, col(Draft.released_at).is_(None))
    draft = work.session.exec(unsent).first()
    if draft and not draft.held and not is_quiet(course.settings, work.now) and has_messages(work, draft):
        tell_staff(work, course, f"missed:{draft.id}", "staff.missed", week=week)
