"""One student's standing, what-if and deadlines, from a record small enough to store with a draft.

This is what the resident bot calls. It loads numpy, and neither pandas nor torch.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np

from engine.course.gradebook import Gradebook, Progress, Work
from engine.course.syllabus import Syllabus, title_key
from engine.standing.arithmetic import Standing
from engine.standing.due import Task, next_deadlines, still_open, tasks
from engine.standing.ledger import Ledger
from engine.standing.scheme import Flags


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
        return cls(tuple(Result(*result) for result in stored[0]), stored[1])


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
        return self._ledger().standings.listed(np.array([self.record.exact]))[0]

    def what_if(self, marks: Mapping[str, float]) -> Standing | None:
        """The standing with these marks out of 100, by title. A resit's counts only if it is the better."""
        imagined = {title_key(title) for title in marks}
        results = [result for result in self.record.results if title_key(result.title) not in imagined]
        results += [Result(title, Progress.MARKED, mark) for title, mark in marks.items()]
        return replace(self, record=self.record._replace(results=tuple(results))).standing()

    def due(self) -> list[Task]:
        """All that the student can still do, soonest first."""
        ledger = self._ledger()
        return tasks(ledger, still_open(ledger), next_deadlines(ledger).argsort(axis=1, kind="stable"))[0]

    def _ledger(self) -> Ledger:
        seen = self.submissions_as_of or {}
        results = {result.title: result for result in self.record.results}
        titles = [*results, *(title for title in seen if title not in results)]
        book = Gradebook.blank(1, tuple(Work(title, submissions_as_of=seen.get(title)) for title in titles))
        for column, result in enumerate(results.values()):
            book.progress[0, column], book.score[0, column] = result.progress, result.score
            book.extended_to[0, column] = result.extended_to or "NaT"
        return Ledger.of(self.syllabus, book, [self.student_id], self.now)


def assessments_named(syllabus: Syllabus, words: str) -> list[str]:
    """The titles that a student may mean, as "final" means "Final exam"."""
    titles = [title for title, assessment in syllabus.assessments.items() if not assessment.hidden]
    whole = [title for title in titles if title_key(title) == title_key(words)]
    return whole or [
        title for title in titles if all(w in title_key(title) for w in words.casefold().split())
    ]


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
