"""The chance of falling short of the pass mark, from the marks so far and the spread of those to come."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from engine.prediction.calibration import sigmoid
from engine.standing.arithmetic import ROUNDING, mean_needed, work_out
from engine.standing.ledger import Ledger
from engine.standing.scheme import Flags, Floats

MOST_NEEDED = 150
"""A stand-in for any mean that can't be reached without a resit."""


class Spread(NamedTuple):
    """For a student who carries on, the logistic law of the mean of their marks to come."""

    carried: float
    """The share of a student's lead over the class's median that lasts."""
    fall: float
    """How many points marks fall by as a course goes on."""
    exam_fall: float
    """How many more they fall by, from all coursework to all exams."""
    lasting: float
    """The scale of the change that all of the marks to come share."""
    single: float
    """The scale of one mark's own luck, which averages out over several."""
    even_at: float
    """The share of the grade decided at which the arithmetic counts as much as the network."""


FITTED = Spread(carried=0.58, fall=-0.1, exam_fall=0.4, lasting=8.0, single=6.6, even_at=0.2)
"""On the Open University's marks, by `python -m benchmarks.syllabus`."""


@dataclass(frozen=True, eq=False)
class Prospects:
    """For each student, what bears on reaching the pass mark."""

    decided: Floats
    """As a share. 0 where no standing can be worked out."""
    mean: Floats
    class_median: Floats
    pass_mark: Floats
    needed: Floats
    """The mean needed on the rest: minus infinity once the total is secured, and infinity if out of reach."""
    lumpiness: Floats
    """1 if one assessment carries all the rest, and 1/n if n equal ones do."""
    more_exams: Floats
    """How much larger a share exams have of the rest than of what is decided."""
    minimum: Floats
    """The hardest minimum still to be met, or minus infinity."""

    @classmethod
    def of(cls, ledger: Ledger, enrolled: Flags) -> Self:
        scheme, marks = ledger.scheme, ledger.likely_marks
        pass_mark = scheme.syllabus.likely_pass_mark
        standings = work_out(scheme, marks, pass_mark)
        undecided, mean = np.isnan(marks.score), standings.mean
        needed = np.minimum(standings.needed, MOST_NEEDED)
        if marks.can_resit.any():
            # Not everyone takes a resit, so it counts as half a chance.
            needed = (needed + mean_needed(scheme, marks, pass_mark, undecided | marks.can_resit)) / 2
        needed = np.select([standings.out_of_reach, needed == 0], [np.inf, -np.inf], needed)

        worth = ledger.worth * marks.counted
        worth[:, list(scheme.resits)] = 0
        rest, done = (
            part / np.maximum(part.sum(axis=1, keepdims=True), ROUNDING)
            for part in (worth * undecided, worth * ~undecided)
        )
        unmet = marks.counted & ~np.isnan(scheme.minimums) & ~(marks.score >= scheme.minimums - ROUNDING)
        known = mean[enrolled & ~np.isnan(mean)]
        return cls(
            decided=np.nan_to_num(standings.decided) / 100,
            mean=mean,
            class_median=np.full(len(mean), np.median(known) if len(known) else np.nan),
            pass_mark=np.full(len(mean), pass_mark),
            needed=needed,
            lumpiness=np.where(rest.any(axis=1), (rest**2).sum(axis=1), 1),
            more_exams=((rest - done) @ ledger.exams).clip(min=0),
            minimum=np.where(unmet, scheme.minimums, -np.inf).max(axis=1),
        )

    @property
    def under_pass_mark(self) -> Flags:
        return np.asarray(self.mean < self.pass_mark - ROUNDING)

    def expected(self, spread: Spread) -> tuple[Floats, Floats]:
        """The centre and the scale of the mean of the marks to come."""
        centre = self.class_median + spread.carried * (self.mean - self.class_median)
        centre -= spread.fall + spread.exam_fall * self.more_exams
        return centre, np.sqrt(spread.lasting**2 + spread.single**2 * self.lumpiness)

    def risk(self, network: Floats, spread: Spread = FITTED) -> Floats:
        """The network's risk, moved toward the arithmetic's as more of the grade is decided."""
        centre, scale = self.expected(spread)
        short = np.maximum(
            (self.needed - centre) / scale, (self.minimum - centre) / np.hypot(spread.lasting, spread.single)
        )
        trust = self.decided * (1 - spread.even_at)
        trust /= trust + (1 - self.decided) * spread.even_at
        with np.errstate(invalid="ignore"):
            combined = sigmoid(trust * short + (1 - trust) * np.log(network / (1 - network)))
        return np.where((self.decided > 0) & ~np.isnan(combined), combined, network)
