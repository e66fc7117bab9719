"""Fetching a course from its platform, and saving it. Slow: it runs in a worker, outside any transaction."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Protocol

from bot.platforms.address import PlatformName
from bot.platforms.connections import Connection, Connections, Failure
from bot.platforms.errors import PlatformError, Trouble
from bot.platforms.fetching import Occasion, Progress, enrolled, no_progress
from bot.platforms.registry import fetcher_for
from bot.store.people import CourseRun
from bot.store.work import Runtime
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.platforms.erasure import without_erased
from bot.workflows.platforms.sites import developer_key, open_site, refusing
from bot.workflows.platforms.status import connection_of
from bot.workflows.refusal import RefusedError
from bot.workflows.week.drafts import draft_of
from engine.course.timetable import waking, week_due
from engine.errors import InputError
from engine.pulls.corrections import corrects
from engine.pulls.records import Pull, Summary
from engine.pulls.saved import Change, latest, read_changes, save_pull, without_quiet


@dataclass(frozen=True)
class Pulled:
    platform: PlatformName
    url: str
    changed: bool
    students: int
    assessments: int
    marks: int
    hidden: int
    """Marks that their students can't see. They were not kept."""
    notes: tuple[str, ...]
    """What could not be read, in English."""


class PullJob(Protocol):
    """It can cross to a worker. A failure raises RefusedError, and saves nothing."""

    def __call__(self, progress: Progress = ...) -> Pulled: ...


@allowed(*TEACHING, audit="pull")
def begin_pull(permit: Permit) -> PullJob:
    if connection_of(permit.course.settings) is None:
        raise RefusedError("platforms.not_connected", url=permit.course.settings.platform)
    return partial(pull_course, permit.work.runtime, permit.course.id)


def pull_course(
    runtime: Runtime, course_id: int, progress: Progress = no_progress, *, asked: bool = True
) -> Pulled:
    """How it went is noted with the connection. Unless someone `asked`, it spares a draft that is waiting."""
    course, connections = course_by_id(runtime, course_id), Connections()
    with connections.pulling(course.code):
        if (connection := connection_of(course.settings)) is None:
            raise RefusedError("platforms.not_connected", url=course.settings.platform)
        began = runtime.clock()
        with refusing(connection.address):
            try:
                pulled = fetch_and_save(runtime, course, connection, progress, asked)
            except PlatformError as error:
                note_failure(runtime, course, error)
                raise
        connections.amend(course.code, connection, pulled_at=began, failure=None)
    return pulled


def note_failure(runtime: Runtime, course: CourseRun, error: PlatformError) -> None:
    if connection := connection_of(course.settings):
        now, earlier = runtime.clock(), connection.failure
        since, tries = (earlier.since, earlier.tries + 1) if earlier else (now, 1)
        failure = Failure(trouble=error.trouble, detail=error.detail, since=since, at=now, tries=tries)
        Connections().amend(course.code, connection, failure=failure)


def course_by_id(runtime: Runtime, course_id: int) -> CourseRun:
    with runtime.reading() as work:
        return work.session.get_one(CourseRun, course_id)


def fetch_and_save(
    runtime: Runtime, course: CourseRun, connection: Connection, progress: Progress, asked: bool = True
) -> Pulled:
    folder, address, now = Path(course.folder), connection.address, runtime.clock()
    try:
        changes = read_changes(folder)
        before = latest(changes) or Pull(Summary(address.platform, address.url))
        for_a_draft, is_quiet = (True, lambda _: False) if asked else _plan(runtime, course, changes, now)
        taken = changes[-1].taken if changes else None
        with open_site(runtime.config, address) as site:
            fetcher = fetcher_for(site, connection, developer_key(runtime.config, address))
            pull = fetcher.pull(Occasion(now, course.calendar.zone, before, taken, progress, not for_a_draft))
        _check_same_course(before, pull)
        pull = without_erased(runtime, course, pull)
        changed = save_pull(folder, pull, now, course.calendar, is_quiet(pull))
    except (InputError, OSError) as error:
        raise PlatformError(Trouble.NOT_SAVED, str(error)) from None
    states = [cell.state for cell in pull.cells.values()]
    counts = len(enrolled(pull)), len(pull.work), states.count("marked"), states.count("hidden")
    return Pulled(address.platform, address.url, changed, *counts, pull.summary.notes)


def _plan(
    runtime: Runtime, course: CourseRun, changes: list[Change], now: datetime
) -> tuple[bool, Callable[[Pull], bool]]:
    """For a scheduled pull: whether a week waits to be sent from it, and whether what it finds is quiet.

    Students hand in work at all hours. If each pull made a new draft, no review would ever end.
    """
    week = week_due(course.settings, now)
    with runtime.reading() as work:
        draft = draft_of(work, course, week) if week else None
    if week is None or course.paused or (draft and draft.released_at):
        return False, lambda _: False
    # A change to the folder at night would be taken for staff at work, and bring them the digest at once.
    if waking(course.settings, now) != now:
        return False, lambda _: True
    drafted_from = without_quiet(Path(course.folder), changes)
    if draft is None or not drafted_from or drafted_from[-1].taken < course.calendar.end(week):
        return True, lambda _: False
    basis = latest(drafted_from)
    return True, lambda pull: basis is not None and not corrects(basis, pull)


def _check_same_course(before: Pull, pull: Pull) -> None:
    """A course that was reset for next term, or another one at a new address, must not replace this class."""
    had = {(number, before.members[number].name) for number in enrolled(before)}
    if had and all(member.staff for member in pull.members.values()):
        raise PlatformError(Trouble.NO_STUDENTS)
    has = {(number, member.name) for number, member in pull.members.items()}
    same_work = before.work.keys() & pull.work.keys() or not before.work
    if before.summary.url != pull.summary.url and (2 * len(had & has) < len(had) or not same_work):
        raise PlatformError(Trouble.ANOTHER_COURSE, before.summary.url)
