"""One student's whole position: each assessment, the standing, and what may be said of the rest."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from engine.course.gradebook import Progress
from engine.standing.arithmetic import Standing
from engine.standing.due import Task, still_open
from engine.standing.student import Student, all_due


@dataclass(frozen=True)
class Line:
    """One assessment."""

    title: str
    progress: Progress
    score: float | None
    word: str
    """The mark as the student sees it, if that is a word. Say it in place of the score."""
    worth: float
    """Points of the final 100 before any mark is dropped, or 0 if that is not known."""
    due: datetime | None
    """The student's own deadline, in local time."""
    extended: bool
    exam: bool
    minimum: float | None
    closed: bool
    missed: bool
    """It was due, and the files show that it was not done."""
    failed: bool

    @property
    def awaited(self) -> bool:
        """It is handed in or has closed, and has no mark yet."""
        unseen = self.progress == Progress.NOTHING_SEEN
        return self.progress in (Progress.HANDED_IN, Progress.WITHHELD) or (unseen and self.closed)


@dataclass(frozen=True)
class Summary:
    lines: tuple[Line, ...]
    """In the syllabus's order, without hidden work, or a resit that the student has no need of."""
    standing: Standing | None
    """None if it can't be worked out exactly."""
    pass_mark: float | None
    due: tuple[Task, ...]
    imaginable: tuple[str, ...]
    """The titles of the work that counts and whose mark is still to come, the heaviest first."""
    minimums: tuple[tuple[str, float], ...]
    """Of that work, the titles that have a minimum mark, and the mark."""
    lost_work: bool
    """Some of the undecided work can no longer be done, so the mean that is needed would mislead."""


def summarise(student: Student) -> Summary:
    ledger = student.ledger
    book, scheme, marks = ledger.book, ledger.scheme, ledger.marks
    words = {result.title: result.word for result in student.record.results}
    due = ledger.due[0] if student.now else np.full_like(ledger.due[0], "NaT")
    lost = ledger.missed[0] & (ledger.closes[0] <= ledger.now)
    undecided = np.isnan(marks.score[0]) & marks.counted[0]
    listed, to_come = ledger.named.copy(), undecided & ~lost
    minimums = scheme.minimums
    for resit, first in scheme.resits.items():
        awaited = book.progress[0, resit] in (Progress.HANDED_IN, Progress.WITHHELD)
        to_come[resit] = ledger.failed[0, first] and marks.can_resit[0, first]
        listed[resit] &= still_open(ledger)[0, resit] or awaited or book.progress[0, resit] == Progress.MARKED
        minimums[resit] = minimums[first]
    lines = (
        Line(
            title,
            Progress(book.progress[0, at]),
            None if np.isnan(book.score[0, at]) else float(book.score[0, at]),
            words.get(title, ""),
            round(float(ledger.worth[0, at]), 2),
            due[at].item(),
            not np.isnat(book.extended_to[0, at]),
            assessment.exam,
            assessment.minimum,
            bool(ledger.closes[0, at] <= ledger.now),
            bool(ledger.missed[0, at]),
            bool(ledger.failed[0, at]),
        )
        for at, (title, assessment) in enumerate(student.syllabus.assessments.items())
        if listed[at]
    )
    heaviest = np.argsort(-ledger.worth[0].round(6), kind="stable")
    ahead = [at for at in heaviest.tolist() if to_come[at] and ledger.named[at] and scheme.points[at] > 0]
    return Summary(
        tuple(lines),
        student.standing(),
        student.syllabus.pass_mark,
        tuple(all_due(ledger)[0]),
        tuple(scheme.titles[at] for at in ahead),
        tuple((scheme.titles[at], float(minimums[at])) for at in ahead if minimums[at] > 0),
        bool((undecided & lost & (scheme.points > 0)).any()),
    )
