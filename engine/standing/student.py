"""One student's standing, what-if and deadlines, from a record small enough to store with a draft.

This is what the resident bot calls. It loads numpy, and neither pandas nor torch.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from engine.course.gradebook import Gradebook, Progress, Work
from engine.course.syllabus import Syllabus
from engine.course.titles import title_key
from engine.standing.arithmetic import Standing
from engine.standing.due import Task, next_deadlines, still_open, tasks
from engine.standing.ledger import Ledger
from engine.standing.scheme import Flags

UNTOLD: dict[int, int] = {Progress.MARKED: Progress.WITHHELD, Progress.NO_MARK: Progress.NOTHING_SEEN}
"""How a decided result stands for a student who has not been told of it."""


class Result(NamedTuple):
    """How one assessment stands for one student. It holds nothing that the student can't see."""

    title: str
    progress: int
    """A `Progress`."""
    score: float | None = None
    word: str = ""
    """The mark as the student sees it, if that is a word. Say it in place of the score."""
    extended_to: str = ""
    """The student's own deadline as the platform states it, in ISO form."""


class Record(NamedTuple):
    """`json.dumps` writes it, and `from_json` reads it back."""

    results: tuple[Result, ...] = ()
    """An assessment of which nothing is seen is left out."""
    exact: bool = False
    """Nothing casts doubt on the student's standing, so they may be told it."""

    @classmethod
    def from_json(cls, stored: Sequence[Any]) -> Self:
        return cls(tuple(map(Result._make, stored[0])), stored[1])

    def marks(self) -> Self:
        """Only the marks, and the lack of one where marking is over."""
        decided = (result._replace(extended_to="") for result in self.results if result.progress in UNTOLD)
        return self._replace(results=tuple(decided))

    def within(self, let_out: Self) -> Self:
        """Without any of its `marks` that those of an earlier record don't have, or have otherwise."""
        told = {result[:-1] for result in let_out.results}  # All but `extended_to`.
        results = (
            Result(result.title, UNTOLD[result.progress], None, "", result.extended_to)
            if result.progress in UNTOLD and result[:-1] not in told
            else result
            for result in self.results
        )
        return self._replace(results=tuple(results), exact=self.exact and let_out.exact)


@dataclass(frozen=True)
class Student:
    """A student's record under a syllabus, at a local time."""

    student_id: str
    record: Record
    syllabus: Syllabus
    now: datetime | None
    submissions_as_of: Mapping[str, datetime] | None = None
    """By title, as in `WeekPlan`."""

    def standing(self) -> Standing | None:
        """None when it can't be worked out exactly."""
        return self.ledger.standings.listed(np.array([self.record.exact]))[0]

    def what_if(self, marks: Mapping[str, float]) -> Standing | None:
        """The standing with these marks out of 100, by title. A resit's counts only if it is the better."""
        return self.imagining(marks).standing()

    def imagining(self, marks: Mapping[str, float]) -> Self:
        """The same student, had they these marks."""
        imagined = {title_key(title) for title in marks}
        results = [result for result in self.record.results if title_key(result.title) not in imagined]
        results += [Result(title, Progress.MARKED, mark) for title, mark in marks.items()]
        return replace(self, record=self.record._replace(results=tuple(results)))

    def due(self) -> list[Task]:
        """All that the student can still do, soonest first."""
        return all_due(self.ledger)[0]

    @cached_property
    def ledger(self) -> Ledger:
        seen = self.submissions_as_of or {}
        return ledger_from({self.student_id: self.record}, self.syllabus, self.now, seen)


def ledger_from(
    stored: Mapping[str, Record],
    syllabus: Syllabus,
    now: datetime | None,
    submissions_as_of: Mapping[str, datetime],
) -> Ledger:
    """The ledger of these students, by id, in their order."""
    results = [result for record in stored.values() for result in record.results]
    titles = [result.title for result in results]
    columns = {title: column for column, title in enumerate(dict.fromkeys([*titles, *submissions_as_of]))}
    works = tuple(Work(title, submissions_as_of=submissions_as_of.get(title)) for title in columns)
    book = Gradebook.blank(len(stored), works)
    rows = np.repeat(np.arange(len(stored)), [len(record.results) for record in stored.values()])
    cells = rows, np.array([columns[title] for title in titles], np.intp)
    book.progress[cells] = [result.progress for result in results]
    book.score[cells] = [math.nan if result.score is None else result.score for result in results]
    for at, result in enumerate(results):
        if result.extended_to:
            book.extended_to[rows[at], columns[result.title]] = result.extended_to
    return Ledger.of(syllabus, book, list(stored), now)


def all_due(ledger: Ledger) -> list[list[Task]]:
    """All that each student can still do, soonest first."""
    return tasks(ledger, still_open(ledger), next_deadlines(ledger).argsort(axis=1, kind="stable"))


def records(ledger: Ledger, exact: Flags) -> list[Record]:
    """Each student's record. Equal results share one object, to save memory."""
    book, titles = ledger.book, ledger.scheme.titles

    @cache
    def result(column: int, progress: int, score: float | None, word: str, own: datetime | None) -> Result:
        return Result(titles[column], progress, score, word, own.isoformat() if own else "")

    rows, columns = np.nonzero((book.progress != Progress.NOTHING_SEEN) | ~np.isnat(book.extended_to))
    progress, score, word, own = (
        values[rows, columns] for values in (book.progress, book.score, book.word, book.extended_to)
    )
    score = np.where(np.isnan(score), np.array(None), score)
    results = list(map(result, *(values.tolist() for values in (columns, progress, score, word, own))))
    ends = np.bincount(rows, minlength=len(exact)).cumsum().tolist()
    return [
        Record(tuple(results[start:end]), sure)
        for start, end, sure in zip([0, *ends], ends, exact.tolist(), strict=False)
    ]
