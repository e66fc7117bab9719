"""What each student can still do: work that is due, exams, late windows and resits."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Literal

import numpy as np

from engine.course.gradebook import Progress
from engine.course.syllabus import END_OF_DAY
from engine.standing.ledger import Ledger, Moments
from engine.standing.scheme import Flags

Kind = Literal["due", "late", "exam", "resit"]


@dataclass(frozen=True, slots=True)
class Task:
    """One thing that a student can still do."""

    title: str
    kind: Kind
    """ "late" is past its deadline, and still accepted."""
    deadline: datetime
    """The student's own, in local time. For a late one, when it closes."""
    extended: bool = False
    worth: float = 0
    """Points of the final 100, or 0 if unknown. With `group`, they are the whole group's."""
    group: str = ""
    """Its group, if that drops marks, so that no one member has a fixed worth."""
    minimum: float | None = None
    resit_of: str = ""
    exam: bool = False
    link: str = ""
    advice: str = ""
    seen_until: datetime | None = None
    """The files show nothing handed in up to then. None if they can't show that."""
    overdue: bool = False
    """It was due earlier, so `deadline` is when it closes."""
    may_be_extended: bool = False
    """The student may have a later deadline that the platform does not show."""

    @property
    def timed(self) -> bool:
        """The syllabus gives a time as well as the day."""
        return self.deadline.time() != END_OF_DAY


def still_open(ledger: Ledger) -> Flags:
    """Students by assessments. A resit is open only to those who missed or failed the first sitting."""
    possible = ledger.not_done & (ledger.closes > ledger.now) & ledger.named
    for resit, first in ledger.scheme.resits.items():
        possible[:, resit] &= ledger.failed[:, first]
    return np.asarray(possible)


def next_deadlines(ledger: Ledger) -> Moments:
    """When each is due or, once that has passed, when it closes."""
    return np.where(ledger.due > ledger.now, ledger.due, ledger.closes)


def tasks(ledger: Ledger, chosen: Flags, order: np.ndarray) -> list[list[Task]]:
    """Each student's chosen assessments, with the columns in that student's order."""
    scheme = ledger.scheme
    titles, assessments = scheme.titles, scheme.assessments
    dropping = {column: pool for pool in scheme.pools if pool.drop_lowest for column in pool.columns}
    # Work that was not set for a student may or may not pass its weight on, so no figure is given then.
    unsure = (ledger.book.progress == Progress.NOT_SET).any(axis=1, keepdims=True)
    worth = ledger.worth * ~(unsure & ~np.isclose(ledger.worth, scheme.points, rtol=0.01))
    for column, pool in dropping.items():
        worth[:, column] = ledger.worth[:, pool.columns].sum(axis=1) * (ledger.worth[:, column] > 0)

    @cache
    def task(column: int, deadline: datetime, late: bool, extended: bool, worth: float) -> Task:
        assessment, first = assessments[column], scheme.resits.get(column)
        kind: Kind = (
            "resit" if first is not None else "late" if late else "exam" if assessment.exam else "due"
        )
        return Task(
            titles[column],
            kind,
            deadline,
            extended and not late,
            worth,
            dropping[column].group if column in dropping else "",
            assessments[column if first is None else first].minimum,
            "" if first is None else titles[first],
            assessment.exam,
            assessment.link,
            assessment.advice,
            ledger.book.works[column].submissions_as_of,
            late,
            assessment.unlisted_extensions and not extended,
        )

    rows, places = np.nonzero(np.take_along_axis(chosen, order, 1))
    columns = order[rows, places]
    cells = (
        next_deadlines(ledger),
        ledger.due <= ledger.now,
        ~np.isnat(ledger.book.extended_to),
        worth.round(2),
    )
    found: list[list[Task]] = [[] for _ in chosen]
    picked = map(task, columns.tolist(), *(values[rows, columns].tolist() for values in cells))
    for row, each in zip(rows.tolist(), picked, strict=True):
        found[row].append(each)
    return found
