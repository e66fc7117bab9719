"""Having a change to the folder drafted at once."""

from pathlib import Path

from bot.store.people import CourseRun
from bot.store.work import Work
from bot.workflows.week.cycle import SETTLE
from engine.files.fingerprint import fingerprint


def redraft_now(work: Work, course: CourseRun) -> None:
    """A form is saved whole, so the next look need not wait for the folder to lie still."""
    seen = fingerprint(Path(course.folder))
    if seen != course.seen_hash:
        course.seen_hash, course.problem = seen, ""
    course.changed_at = work.now - SETTLE
