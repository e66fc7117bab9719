"""From marks to standing, for a whole class at once."""

from dataclasses import dataclass

import numpy as np

from engine.standing.scheme import MOST_ROUNDS, Flags, Floats, Scheme

ROUNDING = 1e-9
BEYOND_ANY_MARK = 1e6


@dataclass(frozen=True, eq=False)
class Marks:
    """Students by the scheme's columns. A resit's mark is in its first sitting's column."""

    score: Floats
    """Out of 100. NaN while it is undecided."""
    counted: Flags
    """False for work that is excused, or not set for the student."""
    can_resit: Flags
    """A resit may still raise it."""


@dataclass(frozen=True)
class Standing:
    """One student's place against the pass mark, in points of the final 100."""

    earned: float
    """Secured, even with 0 on everything else."""
    decided: float
    """The points whose marks are in."""
    needed: float | None
    """The mean on the rest that would pass, which may be over 100. None with no pass mark or no rest."""
    out_of_reach: bool = False
    """Not even full marks on the rest, resits included, would pass. No message may announce it."""
    under_minimum: bool = False
    """A mark is under its minimum, so that `needed` is not enough by itself."""

    @property
    def mean(self) -> float | None:
        """The weighted mean so far."""
        return 100 * self.earned / self.decided if self.decided else None


@dataclass(frozen=True, eq=False)
class Standings:
    """The fields of `Standing` for each student. NaN where they can't be worked out."""

    earned: Floats
    decided: Floats
    needed: Floats
    out_of_reach: Flags
    under_minimum: Flags

    @property
    def mean(self) -> Floats:
        return 100 * self.earned / np.where(self.decided > 0, self.decided, np.nan)

    def listed(self, known: Flags) -> list[Standing | None]:
        needed = np.where(np.isfinite(self.needed), self.needed.round(6), np.array(None))
        columns = (self.earned.round(6), self.decided.round(6), needed, self.out_of_reach, self.under_minimum)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        known = known & ~np.isnan(self.earned)
        return [Standing(*row) if sure else None for row, sure in zip(rows, known.tolist(), strict=True)]


def work_out(scheme: Scheme, marks: Marks, pass_mark: float | None) -> Standings:
    students = len(marks.score)
    blank, nobody = np.full(students, np.nan), np.zeros(students, bool)
    if not scheme.complete:
        return Standings(blank, blank, blank, nobody, nobody)
    undecided, secured = np.isnan(marks.score), np.nan_to_num(marks.score)
    whole = np.where((marks.counted & (scheme.points > 0)).any(axis=1), 1, np.nan)
    earned = whole * scheme.total(secured, marks.counted)
    decided = whole * scheme.total(100.0 * ~undecided, marks.counted)
    short = marks.counted & (marks.score < scheme.minimums - ROUNDING)
    out_of_reach, needed = (short & ~marks.can_resit).any(axis=1), blank
    if pass_mark is not None:
        needed = whole * mean_needed(scheme, marks, pass_mark, undecided)
        best = np.where(undecided | marks.can_resit, np.maximum(secured, 100), secured)
        out_of_reach |= whole * scheme.total(best, marks.counted) < pass_mark - ROUNDING
    return Standings(earned, decided, needed, np.asarray(out_of_reach), np.asarray(short.any(axis=1)))


def mean_needed(scheme: Scheme, marks: Marks, pass_mark: float, to_come: Flags) -> Floats:
    """The least mark that passes if it is scored on everything `to_come`. Infinite if none would.

    Dropped marks and resits bend the total as that mark rises, but only upward. So Newton's method, started
    from above, lands on the answer exactly in a few rounds.
    """
    secured = np.nan_to_num(marks.score)
    needed = np.where(scheme.total(secured, marks.counted) >= pass_mark - ROUNDING, 0, BEYOND_ANY_MARK)
    rows = np.flatnonzero(needed)
    for _ in range(MOST_ROUNDS):
        mark, have = needed[rows, None], secured[rows]
        raised = to_come[rows] & (mark > have)
        weights = scheme.weights(np.where(raised, mark, have), marks.counted[rows])
        lacking = 100 * pass_mark - (weights * have * ~raised).sum(axis=1)
        rest = (weights * raised).sum(axis=1)
        needed[rows] = np.divide(lacking, rest, out=np.full(len(rows), np.inf), where=rest > 0)
        rows = rows[needed[rows] < mark[:, 0] - ROUNDING]
        if not len(rows):
            break
    return np.asarray(needed)
