"""Ward's clustering of a very large class, with matrix products in place of one distance at a time.

Two groups that are each other's nearest will be merged whatever happens to the rest. So each round
merges all such pairs at once, and gives the tree that merging the closest pair each time would.
"""

import numpy as np

from engine.feedback.levels import Floats, Numbers

BLOCK = 2**16
"""Distances at a time, so that they stay in the processor's cache."""


def ward_merges(points: Floats) -> Floats:
    """As in `Tree.merges`. Only where merges tie exactly may it differ from fastcluster's."""
    students = len(points)
    merges = np.zeros((students - 1, 4))
    centres, sizes, nodes = _merge_identical(points - points.mean(axis=0), merges)
    made = students - len(nodes)
    nearest, stale = np.zeros(len(nodes), np.intp), np.ones(len(nodes), bool)
    while len(nodes) > 1:
        nearest[stale] = _nearest(centres, sizes, np.flatnonzero(stale))
        places = np.arange(len(nodes))
        left = np.flatnonzero((nearest[nearest] == places) & (places < nearest))
        if not len(left):  # Rounding has made a ring of equally near groups.
            left = _distances(centres, sizes, places, nearest).argsort()[:1]
        right, rows = nearest[left], np.arange(made, made + len(left))
        pairs, together = np.c_[nodes[left], nodes[right]], sizes[left] + sizes[right]
        # Nor may rounding put a merge below those that it builds on.
        below = np.where(pairs < students, 0, merges[(pairs - students).clip(0), 2]).max(axis=1)
        merges[rows] = np.c_[pairs, np.maximum(_distances(centres, sizes, left, right), below), together]
        centres[left] += (centres[right] - centres[left]) * (sizes[right] / together)[:, None]
        sizes[left], nodes[left], made = together, students + rows, made + len(left)

        changed, kept = np.isin(places, np.r_[left, right]), ~np.isin(places, right)
        stale = (changed | changed[nearest])[kept]
        nearest = (kept.cumsum() - 1)[nearest[kept]]
        centres, sizes, nodes = centres[kept], sizes[kept], nodes[kept]
    order = merges[:, 2].argsort(kind="stable")
    renumbered = np.r_[:students, students + order.argsort()]
    merges[:, :2] = np.sort(renumbered[merges[:, :2].astype(np.intp)], axis=1)
    return merges[order]


def _merge_identical(points: Floats, merges: Floats) -> tuple[Floats, Floats, Numbers]:
    """Fills the first rows of `merges`. Returns each group's centre, size and node."""
    centres, group, sizes = np.unique(points, axis=0, return_inverse=True, return_counts=True)
    students, starts = group.argsort(kind="stable"), sizes.cumsum() - sizes
    before = np.arange(len(points)) - starts.repeat(sizes)
    joins = np.flatnonzero(before)
    so_far = students.copy()
    so_far[joins] = len(points) + np.arange(len(joins))
    merges[: len(joins), [0, 1, 3]] = np.c_[so_far[joins - 1], students[joins], before[joins] + 1]
    # In sorted order, evenly spaced groups would each pick the one before, and pair off one by one.
    mixed = np.random.default_rng(0).permutation(len(centres))
    return centres[mixed], sizes[mixed].astype(float), so_far[starts + sizes - 1][mixed]


def _nearest(centres: Floats, sizes: Floats, asking: Numbers) -> Numbers:
    """For each of the groups at these positions, the other that it is cheapest to merge with."""
    # The product of a row of `own` and a column of `others` is a squared distance.
    squares, ones = (centres**2).sum(axis=1), np.ones(len(centres))
    own, others = np.c_[centres, squares, ones], np.vstack([-2 * centres.T, ones, squares])
    found, step = np.zeros(len(asking), np.intp), max(BLOCK // len(centres), 16)
    for size in np.unique(sizes[asking]):
        weighted, alike = others * (sizes / (sizes + size)), np.flatnonzero(sizes[asking] == size)
        for start in range(0, len(alike), step):
            rows = asking[block := alike[start : start + step]]
            costs = own[rows] @ weighted
            costs[np.arange(len(rows)), rows] = np.inf
            found[block] = costs.argmin(axis=1)
    return found


def _distances(centres: Floats, sizes: Floats, left: Numbers, right: Numbers) -> Floats:
    weight = 2 * sizes[left] * sizes[right] / (sizes[left] + sizes[right])
    return np.asarray(np.sqrt(weight * ((centres[left] - centres[right]) ** 2).sum(axis=1)))
