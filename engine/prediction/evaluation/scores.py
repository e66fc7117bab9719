"""How good a term's risks and warnings were, with intervals."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from engine.prediction.calibration import Doubles
from engine.prediction.term import Flags

MEASURES = ("auc", "accuracy", "f1", "brier", "false_alarms_per_ten")
GROUPINGS = ("gender", "age_band", "age", "disability", "device", "section")
FEWEST = 20
"""Students behind a group's rate, below which it would mislead, and could point at a person."""
MAX_GROUPS = 12
EVERYONE, NOT_GIVEN = "everyone", "not given"
BANDS = (0, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 1)


@dataclass(frozen=True, eq=False)
class Forecast:
    """Students by weeks."""

    risk: Doubles
    """NaN where the student is not scored."""
    warned: Flags


class Estimate(NamedTuple):
    """A figure and its 95% interval. NaN where there is none."""

    value: float
    low: float
    high: float


class Band(NamedTuple):
    risk_from: float
    risk_to: float
    students: int
    mean_risk: float
    failed: Estimate


class Group(NamedTuple):
    grouping: str
    group: str
    students: int
    missed: Estimate
    """Of those who did not pass, the share never warned."""
    false_alarms: Estimate
    """Of those who passed, the share warned at least once."""
    fails: int | None
    never_warned: int | None
    """The counts behind `missed`, if it is shown."""
    passes: int | None
    warned_needlessly: int | None


def windows(weeks: int) -> dict[str, range]:
    """The early weeks, and the late ones that the published comparison averages over. Weeks count from 1."""
    half = math.ceil(weeks / 2)
    return {"early": range(math.ceil(weeks / 5), half), "late": range(half, weeks + 1)}


def resamples(students: int, times: int, seed: int) -> Doubles:
    """How often each student counts: once in the first row, and as drawn by the bootstrap in the others."""
    drawn = np.random.default_rng(seed).multinomial(students, np.full(students, 1 / students), times)
    return np.vstack([np.ones(students), drawn])


def weekly_scores(forecast: Forecast, failed: Flags, counts: Doubles) -> Doubles:
    """Weeks by MEASURES by the rows of `counts`. The positive class is not passing."""
    scores = np.full((forecast.risk.shape[1], len(MEASURES), len(counts)), np.nan)
    for week, (risk, warned) in enumerate(zip(forecast.risk.T, forecast.warned.T, strict=True)):
        order = np.argsort(risk)[: np.count_nonzero(~np.isnan(risk))]
        if not len(order):
            continue
        risk, warned, truth, weight = risk[order], warned[order], failed[order], counts[:, order]
        called = risk >= 0.5
        ties = np.unique(risk, return_index=True)[1]
        fails, passes = (np.add.reduceat(weight * side, ties, axis=1) for side in (truth, ~truth))
        with np.errstate(invalid="ignore"):
            scores[week] = [
                (fails * (passes.cumsum(axis=1) - passes / 2)).sum(axis=1)
                / (fails.sum(axis=1) * passes.sum(axis=1)),
                weight @ (called == truth) / weight.sum(axis=1),
                2 * (weight @ (called & truth)) / (weight @ called + weight @ truth),
                weight @ (risk - truth) ** 2 / weight.sum(axis=1),
                10 * (weight @ (warned & ~truth)) / (weight @ warned),
            ]
    return scores


def estimates(scores: Doubles) -> dict[str, Estimate]:
    """Each measure's mean over some weeks of `weekly_scores`."""
    found = {}
    for position, measure in enumerate(MEASURES):
        means = pd.DataFrame(scores[:, position]).mean()
        found[measure] = Estimate(float(means.iloc[0]), *means.iloc[1:].quantile([0.025, 0.975]).tolist())
    return found


def calibration(risk: Doubles, failed: Flags) -> list[Band]:
    """For each band of risk, how many of those put in it did not pass."""
    student, week = np.nonzero(~np.isnan(risk))
    given = risk[student, week]
    band = np.digitize(given, BANDS[1:-1])
    bands = []
    for number in np.unique(band):
        inside = band == number
        students = len(np.unique(student[inside]))
        observed = _share(float(failed[student[inside]].mean()), students)
        bands.append(Band(BANDS[number], BANDS[number + 1], students, float(given[inside].mean()), observed))
    return bands


def by_group(warned: Flags, failed: Flags, students: pd.DataFrame) -> list[Group]:
    """Miss and false-alarm rates, from who was ever warned. Each grouping's students add up to everyone."""

    def rate(wrong: Flags, fewest: int) -> tuple[Estimate, int | None, int | None]:
        if len(wrong) < fewest:
            return Estimate(*[math.nan] * 3), None, None
        return _share(float(wrong.mean()), len(wrong)), len(wrong), int(wrong.sum())

    groups = []
    for grouping, labels in _groupings(students).items():
        fewest = 1 if grouping == EVERYONE else FEWEST
        for label in sorted(set(labels)):
            inside = (labels == label).to_numpy()
            missed, fails, never_warned = rate(~warned[inside & failed], fewest)
            false_alarms, passes, needlessly = rate(warned[inside & ~failed], fewest)
            counts = (fails, never_warned, passes, needlessly)
            groups.append(Group(grouping, label, int(inside.sum()), missed, false_alarms, *counts))
    return groups


def _groupings(students: pd.DataFrame) -> "dict[str, pd.Series[str]]":
    found = {name: students[name].fillna("").astype(str) for name in GROUPINGS if name in students}
    if "age" in found and (years := pd.to_numeric(found["age"], errors="coerce")).notna().any():
        bands = pd.cut(
            years, [0, 20, 24, 34, math.inf], labels=["20 or under", "21-24", "25-34", "35 or over"]
        )
        found["age"] = bands.astype(object).fillna("")
    usable = {name: labels for name, labels in found.items() if 1 < labels.nunique() <= MAX_GROUPS}
    filled = {name: labels.replace("", NOT_GIVEN) for name, labels in usable.items()}
    return {EVERYONE: pd.Series("all", students.index), **filled}


def _share(share: float, students: int) -> Estimate:
    """With Wilson's interval."""
    doubt = 1.96**2 / students
    centre = (share + doubt / 2) / (1 + doubt)
    reach = math.sqrt(doubt * share * (1 - share) + doubt**2 / 4) / (1 + doubt)
    return Estimate(share, max(centre - reach, 0), min(centre + reach, 1))
