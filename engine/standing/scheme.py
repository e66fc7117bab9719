"""The marking scheme: how a syllabus turns marks into a total out of 100."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from engine.course.syllabus import Assessment, Syllabus
from engine.course.titles import title_key

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

WEIGHT_TOLERANCE = 0.11
"""Three weights of 33.3 are meant as 100."""
MOST_ROUNDS = 20


@dataclass(frozen=True, eq=False)
class Pool:
    """Assessments that share a weight: a group, or one that stands alone."""

    group: str
    columns: list[int]
    points: Floats
    drop_lowest: int = 0


@dataclass(frozen=True, eq=False)
class Scheme:
    """Columns are the syllabus's assessments, in its order."""

    syllabus: Syllabus
    pools: tuple[Pool, ...]
    resits: dict[int, int]
    """The column of each resit's first sitting."""
    faults: tuple[str, ...]
    """Why no total can be worked out from the weights, for staff."""

    @classmethod
    def of(cls, syllabus: Syllabus) -> Self:
        titles, assessments = list(syllabus.assessments), list(syllabus.assessments.values())
        firsts = {title_key(title): at for at, title in enumerate(titles) if not assessments[at].resit_of}
        groups = {title_key(name): name for name in syllabus.groups}
        members: dict[str, list[int]] = {name: [] for name in syllabus.groups}
        pools, resits, faults = [], {}, []
        for at, (title, assessment) in enumerate(syllabus.assessments.items()):
            if assessment.resit_of and title_key(assessment.resit_of) in firsts:
                resits[at] = firsts[title_key(assessment.resit_of)]
            elif assessment.resit_of:
                faults.append(
                    f'"{title}" is a resit of "{assessment.resit_of}", which is no first sitting here.'
                )
            elif assessment.group and title_key(assessment.group) in groups:
                if assessment.weight != 0:
                    members[groups[title_key(assessment.group)]].append(at)
            elif assessment.weight:
                pools.append(Pool("", [at], np.array([assessment.weight])))
            elif assessment.group and assessment.weight is None:
                faults.append(f'"{title}" is in the group "{assessment.group}", which the syllabus lacks.')
        for name, group in syllabus.groups.items():
            own = np.array([assessments[at].weight for at in members[name]], float)
            points, fault = _shared(name, group.weight, own)
            faults += [fault] if fault else []
            if columns := [at for at, share in zip(members[name], points, strict=True) if share > 0]:
                pools.append(Pool(name, columns, points[points > 0], group.drop_lowest))
                if group.drop_lowest >= len(columns):
                    faults.append(f'The group "{name}" drops {group.drop_lowest} of {len(columns)} marks.')
        total = sum(pool.points.sum() for pool in pools)
        if pools and not faults and abs(total - 100) > WEIGHT_TOLERANCE:
            faults.append(f"The weights add up to {total:.4g}, not 100.")
        return cls(syllabus, tuple(pools), resits, tuple(faults))

    @property
    def complete(self) -> bool:
        """A total can be worked out."""
        return bool(self.pools) and not self.faults

    @property
    def titles(self) -> list[str]:
        return list(self.syllabus.assessments)

    @property
    def assessments(self) -> list[Assessment]:
        return list(self.syllabus.assessments.values())

    @property
    def points(self) -> Floats:
        """Each column's weight as the syllabus gives it. A resit has its first sitting's."""
        points = np.zeros(len(self.titles))
        for pool in self.pools:
            points[pool.columns] = pool.points
        points[list(self.resits)] = points[list(self.resits.values())]
        return points

    @property
    def minimums(self) -> Floats:
        """NaN for a column that has none."""
        minimums = np.array([assessment.minimum for assessment in self.assessments], float)
        minimums[list(self.resits)] = np.nan
        return minimums

    def weights(self, marks: Floats, counted: Flags, fewest_kept: int = 1) -> Floats:
        """Students by columns: the points that each mark carries. Each row adds up to 100, or to 0.

        The weight of work that is dropped or not counted goes to the rest of its group. If that leaves a
        group with nothing, its weight goes to the rest of the course.
        """
        weights = np.zeros(marks.shape)
        for pool in self.pools:
            shares = pool.points * counted[:, pool.columns]
            if pool.drop_lowest:
                dropped = np.minimum(pool.drop_lowest, (shares > 0).sum(axis=1) - fewest_kept)
                shares = _best_kept(shares, marks[:, pool.columns], dropped, np.ptp(pool.points) == 0)
            weights[:, pool.columns] = pool.points.sum() * _as_shares(shares)
        return 100 * _as_shares(weights)

    def total(self, marks: Floats, counted: Flags) -> Floats:
        return np.asarray((self.weights(marks, counted) * marks).sum(axis=1) / 100)


def _shared(name: str, weight: float | None, own: Floats) -> tuple[Floats, str]:
    """Each member's points, from the group's weight and their own, and what is wrong with those."""
    unset, given = np.isnan(own), float(np.nansum(own))
    if weight is None:
        return np.nan_to_num(own), ""
    if weight and not len(own):
        return own, f'The group "{name}" has a weight, but no assessment is in it.'
    if unset.any() and (given < weight or not given):
        return np.where(unset, (weight - given) / unset.sum(), own), ""
    if not unset.any() and abs(given - weight) <= WEIGHT_TOLERANCE:
        return own, ""
    return np.zeros(len(own)), f'The group "{name}" has a weight of {weight:g}, and its members {given:.4g}.'


def _as_shares(weights: Floats) -> Floats:
    sums = weights.sum(axis=1, keepdims=True)
    return np.asarray(weights / np.where(sums > 0, sums, 1))


def _best_kept(shares: Floats, marks: Floats, dropped: NDArray[np.intp], equal: bool) -> Floats:
    """The shares, with 0 for the marks whose dropping helps the student most.

    With unequal weights those need not be the lowest marks, and dropping the lowest could make a better mark
    lower the total. Dinkelbach's method finds them: drop what pulls the mean down most, until it settles.
    """
    kept, mean = shares, np.zeros((len(shares), 1))
    for _ in range(MOST_ROUNDS):
        pull = np.where(shares > 0, shares * (marks - mean), np.inf)
        kept = shares * (pull.argsort(axis=1).argsort(axis=1) >= dropped[:, None])
        before, mean = mean, (_as_shares(kept) * marks).sum(axis=1, keepdims=True)
        if equal or np.allclose(before, mean, rtol=0, atol=1e-10):
            break
    return kept
