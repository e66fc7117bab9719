"""What the syllabus adds to each message: exam results, the standing, and what the student can still do."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.course.gradebook import Progress
from engine.feedback.levels import Flags, Numbers
from engine.standing.arithmetic import ROUNDING, Standing
from engine.standing.due import Task, next_deadlines, still_open, tasks
from engine.standing.ledger import Ledger

MOST_TASKS = 3
MOST_RESULTS = 2
HEAVY = 10
"""Work that is worth this many points is named a week earlier, and its mark brings the standing with it."""
DOING_WELL = 0.3
"""A mean supports praise from this far along the way from the pass mark to 100."""
DAY = np.timedelta64(1, "D")


class ExamResult(NamedTuple):
    title: str
    kind: str
    """ "missed", "failed" or "passed"."""
    value: float | None = None
    """Out of 100. None unless the mark is news."""
    word: str = ""
    minimum: float | None = None


class Ahead(NamedTuple):
    """One student's part of the outlook."""

    results: tuple[ExamResult, ...] = ()
    standing: Standing | None = None
    """With `needed` only where the student should be told it."""
    tasks: tuple[Task, ...] = ()
    """The most valuable first, and the others that are due before the next message."""
    later: tuple[Task, ...] = ()
    """Those that the next message can still name."""


@dataclass(frozen=True, eq=False)
class Outlook:
    """Each array is by student."""

    ahead: list[Ahead]
    has_standing: Flags
    doing_well: Flags
    """The standing supports saying so."""
    in_trouble: Flags
    """The mean is under the pass mark, or an exam or a minimum is missed or failed."""
    new_setback: Flags
    """That exam's result is news."""
    out_of_reach: Flags


def look_ahead(
    ledger: Ledger,
    exact: Flags,
    verdict: NDArray[np.str_],
    since: Numbers,
    before: NDArray[np.str_],
    days: int,
) -> Outlook:
    """`since` is the last message's week, and `before` its verdict if it came. The next is `days` away."""
    told, warned = before != "", verdict == "warning"
    standings, pass_mark = ledger.standings, ledger.scheme.syllabus.likely_pass_mark
    new = (ledger.book.marked_in > since[:, None]) & ledger.named
    setbacks = setbacks_of(ledger)
    for resit, first in ledger.scheme.resits.items():
        setbacks[:, resit] = setbacks[:, first] & (ledger.book.progress[:, resit] == Progress.MARKED)
    in_trouble = setbacks.any(axis=1) | (standings.mean < pass_mark - ROUNDING)
    out_of_reach = standings.out_of_reach & exact

    chosen = _worth_naming(ledger, warned, new, told, days)
    value = ledger.worth + 1e-3 * ledger.exams
    order = np.lexsort((next_deadlines(ledger), -value.round(3)))
    # Someone who had no message when the result came still hears of it, unless its resit is named instead.
    unheard = setbacks & ~told[:, None]
    for resit, first in ledger.scheme.resits.items():
        unheard[:, first] &= ~chosen[:, resit]
        unheard[:, resit] = False
    results = _results(ledger, new & always_told(ledger) | unheard, setbacks, new)

    heavy = (ledger.worth >= HEAVY) & (new | chosen & (next_deadlines(ledger) <= ledger.now + days * DAY))
    helps = heavy.any(axis=1) | warned & (before != "warning")
    said = _standings(ledger, helps & exact & ~out_of_reach, verdict != "encouragement")
    place = order.argsort(axis=1)
    leads = place == np.where(chosen, place, np.inf).min(axis=1, keepdims=True, initial=np.inf)
    pressing = leads | _soon(ledger, days)
    named = (map(tuple, tasks(ledger, chosen & part, order)) for part in (pressing, ~pressing))
    return Outlook(
        list(map(Ahead, results, said, *named)),
        has_standing=standings.decided > 0,
        doing_well=(standings.mean >= pass_mark + DOING_WELL * (100 - pass_mark)) & ~in_trouble,
        in_trouble=np.asarray(in_trouble),
        new_setback=np.asarray((setbacks & new).any(axis=1)),
        out_of_reach=out_of_reach,
    )


def setbacks_of(ledger: Ledger) -> Flags:
    """Students by assessments: exams, and work with a minimum, that are missed or failed as things stand."""
    return np.asarray(ledger.failed & always_told(ledger) & ledger.named)


def always_told(ledger: Ledger) -> Flags:
    """By column: its result is never passed over."""
    told = ledger.exams | ~np.isnan(ledger.scheme.minimums)
    told[list(ledger.scheme.resits)] = told[list(ledger.scheme.resits.values())]
    return np.asarray(told)


def _soon(ledger: Ledger, days: int) -> Flags:
    """The next message would come too late for it, or less than a day before."""
    return np.asarray(next_deadlines(ledger) <= ledger.now + (days + 1) * DAY)


def _worth_naming(ledger: Ledger, warned: Flags, new: Flags, told: Flags, days: int) -> Flags:
    """What is due before the next message, then what is big and near. Failing both, whatever is next."""
    deadline = next_deadlines(ledger)
    # Where the files can't show who handed work in, its late window is no news to most of the class.
    possible = still_open(ledger) & ((ledger.due > ledger.now) | ledger.missed | warned[:, None])
    soon = _soon(ledger, days)
    near = ((ledger.worth >= HEAVY) | ledger.exams) & (deadline <= ledger.now + (days + 8) * DAY)
    for resit, first in ledger.scheme.resits.items():
        near[:, resit] = new[:, first] | ~told | (deadline[:, resit] <= ledger.now + (days + 15) * DAY)
    wait = np.nan_to_num((deadline - ledger.now) / DAY)
    # A week of small pieces must not crowd out an exam.
    rank = np.where(soon | near, -ledger.worth - ledger.exams - HEAVY * soon + wait / 1e3 - 1, wait)
    place = np.where(possible, rank, np.inf).argsort(axis=1, kind="stable").argsort(axis=1)
    return np.asarray(possible & (place < np.where(soon | near, MOST_TASKS, 1)))


def _results(ledger: Ledger, said: Flags, setbacks: Flags, new: Flags) -> list[tuple[ExamResult, ...]]:
    book, assessments, resits = ledger.book, ledger.scheme.assessments, ledger.scheme.resits
    said = said & ((book.progress == Progress.MARKED) | setbacks)
    found: list[dict[str, ExamResult]] = [{} for _ in said]
    rows, columns = np.nonzero(said)
    cells = (values[rows, columns].tolist() for values in (book.title, book.score, book.word, setbacks, new))
    for row, column, title, score, word, failed, news in zip(
        rows.tolist(), columns.tolist(), *cells, strict=True
    ):
        kind = "missed" if np.isnan(score) and not word else "failed" if failed else "passed"
        value = score if news and not np.isnan(score) else None
        minimum = assessments[resits.get(column, column)].minimum
        found[row][title] = ExamResult(title, kind, value, word if news else "", minimum)
    return [
        tuple(sorted(own.values(), key=lambda result: result.kind != "passed")[-MOST_RESULTS:])
        for own in found
    ]


def _standings(ledger: Ledger, helps: Flags, needs_a_target: Flags) -> list[Standing | None]:
    standings, marks = ledger.standings, ledger.marks
    undecided, needed = np.isnan(marks.score) & marks.counted, standings.needed
    # A target would mislead if a minimum asks for more, or if some of the rest can no longer be done.
    target = needs_a_target & (needed > 0) & ~standings.under_minimum
    target &= ~(undecided & (ledger.scheme.minimums > needed[:, None])).any(axis=1)
    target &= ~(undecided & ledger.missed & (ledger.closes <= ledger.now)).any(axis=1)
    # Where only a resit can still bring a pass, the figures would say no more than that.
    said = helps & (standings.decided >= HEAVY) & (standings.earned >= 1) & (needed <= 100)
    return replace(standings, needed=np.where(target, needed, np.nan)).listed(said)
