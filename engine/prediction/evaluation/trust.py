"""Whether a finished term's warnings could have been trusted, and from which week, by counting students."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from engine.prediction.evaluation.scores import Forecast
from engine.prediction.term import Flags

Answer = Literal["trust", "mostly_false_alarms", "chance", "too_few", "no_warnings"]
SHUFFLES = 999
RARELY = 0.01
"""Warnings beat chance if shuffled outcomes fit them as well no more often than this."""
ENOUGH = 10
"""With fewer students who failed, passed or were warned, not beating chance says little."""
WEEKS_IN_A_ROW = 3


class Count(NamedTuple):
    """Students, in one week or over several."""

    students: int
    fails: int
    warned: int
    warned_and_failed: int
    warned_and_passed: int
    missed: int
    """Did not pass, and not warned."""

    @classmethod
    def of(cls, warned: Flags, failed: Flags) -> "Count":
        parts = (failed, warned, warned & failed, warned & ~failed, failed & ~warned)
        return cls(len(failed), *(int(part.sum()) for part in parts))

    @property
    def mostly_right(self) -> bool:
        """Most of those warned did not pass, and that is a larger share than of the whole class."""
        above_class = self.warned_and_failed * self.students > self.fails * self.warned
        return self.warned_and_failed > self.warned_and_passed and above_class


@dataclass(frozen=True)
class Trust:
    answer: Answer
    weeks: dict[int, Count]
    """Of those enrolled in each week that has a message."""
    term: Count
    """Everyone whose outcome is known, each counted as warned if they ever were."""
    from_week: int | None = None
    since: Count | None = None
    """Those enrolled from that week on, each counted as warned if they were in any of those weeks."""

    @property
    def weak_weeks(self) -> list[int]:
        """After `from_week`, the weeks whose warnings were not mostly right."""
        later = [week for week in self.weeks if self.from_week and week > self.from_week]
        return [week for week in later if self.weeks[week].warned and not self.weeks[week].mostly_right]


def judge(forecast: Forecast, failed: Flags, seed: int) -> Trust:
    """`forecast` has a row for each student whose outcome is known, and is blank in weeks with no message."""
    enrolled, warned = ~np.isnan(forecast.risk), forecast.warned
    weeks = {
        week: Count.of(warned[present, week - 1], failed[present])
        for week, present in enumerate(enrolled.T, 1)
        if present.any()
    }
    term = Count.of(np.asarray(warned.any(axis=1)), failed)
    if not term.warned:
        return Trust("no_warnings", weeks, term)
    if not _beats_chance(warned.sum(axis=1) / np.maximum(enrolled.sum(axis=1), 1), failed, seed):
        few = min(term.fails, term.students - term.fails, term.warned) < ENOUGH
        return Trust("too_few" if few else "chance", weeks, term)
    with_warnings = [week for week, count in weeks.items() if count.warned]
    run = min(WEEKS_IN_A_ROW, len(with_warnings))
    for at, week in enumerate(with_warnings[: len(with_warnings) - run + 1]):
        present = enrolled[:, week - 1 :].any(axis=1)
        since = Count.of(np.asarray(warned[present, week - 1 :].any(axis=1)), failed[present])
        if since.mostly_right and all(weeks[each].mostly_right for each in with_warnings[at : at + run]):
            return Trust("trust", weeks, term, week, since)
    return Trust("mostly_false_alarms", weeks, term)


def _beats_chance(share_warned: np.ndarray, failed: Flags, seed: int) -> bool:
    """One permutation test for the whole term: a test for each week would find a lucky week in any term."""
    random = np.random.default_rng(seed)
    shares = share_warned[share_warned > 0]
    real = share_warned[failed].sum()
    # Only the outcomes that a shuffle deals to warned students matter.
    shuffled = np.array([shares @ random.choice(failed, len(shares), replace=False) for _ in range(SHUFFLES)])
    return bool((1 + (shuffled >= real - 1e-9).sum()) / (1 + SHUFFLES) <= RARELY)
