"""A course's past weeks, each as it was known at the time."""

from collections.abc import Iterator

from engine.course.table import WeeklyTable
from engine.folder.load import Course, load_weeks
from engine.pulls.saved import pull_files


def as_known(course: Course) -> Iterator[tuple[WeeklyTable, range]]:
    """Tables, each with the weeks for which it holds only what was known at the time."""
    if not any((course.folder / "exports").rglob("*.*")) and not pull_files(course.folder):
        yield course.table, range(1, course.table.week + 1)
        return
    # A later export fills in earlier weeks, with marks that nobody had seen by then.
    for week, then in enumerate(load_weeks(course.folder, assume_yes=course.assumes_yes), 1):
        yield (
            then.table.only(then.table.students.index.isin(course.table.students.index)),
            range(week, week + 1),
        )
