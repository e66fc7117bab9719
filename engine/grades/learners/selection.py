"""The published selection: search for a forest, then rank columns by out-of-bag permutation importance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from engine.grades.learners.forest import Forest
from engine.grades.learners.sample import Floats, Positions, Sample

TREE_STEP = 50
SETTLED = 0.005
"""The error curve has settled once it stays within this share of where it ends."""
LARGEST_BAG = 1500
MOST_PERMUTED_ROWS = 500


@dataclass(frozen=True, eq=False)
class Selection:
    curves: dict[int, Floats]
    """For each leaf size tried, the out-of-bag mean squared error after 1, 2, 3... trees."""
    leaf_size: int
    trees: int
    importance: Floats
    """For each column, the mean rise in a tree's out-of-bag error when the column is permuted."""
    forest: Forest
    unseen: Floats
    """Each row's forecast by the trees that left it out."""

    def top(self, count: int) -> Positions:
        return np.argsort(-self.importance, kind="stable")[:count]

    def helpful(self, count: int) -> Positions:
        """Those of the top that the forest does worse without. The rest only make up the number."""
        top = self.top(count)
        return top[self.importance[top] > 0]


@dataclass(frozen=True, eq=False)
class _Tree:
    nodes: Any
    """scikit-learn's `tree_`."""
    out_of_bag: Positions


def select(sample: Sample, leaf_sizes: Sequence[int], most_trees: int, seed: int) -> Selection:
    """`sample` has no gaps. Every leaf size sees the same bags, so their curves differ by leaf size alone."""
    random = np.random.default_rng(seed)
    inputs = np.ascontiguousarray(sample.inputs, np.float32)
    bags = [_bag(sample, random) for _ in range(most_trees)]
    # A leaf of over half the class allows no split: such a forest only guesses the mean.
    possible = [size for size in leaf_sizes if 2 * size <= len(inputs)] or [min(leaf_sizes)]
    grown = {size: _grow(inputs, sample.grades, bags, size, seed) for size in possible}
    curves = {
        size: np.nanmean(_out_of_bag_misses(trees, inputs, sample.grades) ** 2, axis=1)
        for size, trees in grown.items()
    }
    leaf_size = min(curves, key=lambda size: curves[size][-1])
    trees, curve = grown[leaf_size], curves[leaf_size]
    unsettled = np.flatnonzero(abs(curve - curve[-1]) > SETTLED * curve[-1]).max(initial=0) + 1
    count = min(most_trees, TREE_STEP * (int(unsettled) // TREE_STEP + 1))
    # Trees past the chosen number are already grown, and only steady the ranking.
    importance = np.mean([_rises(tree, inputs, sample.grades, random) for tree in trees], axis=0)
    unseen = sample.grades + _out_of_bag_misses(trees[:count], inputs, sample.grades)[-1]
    unseen[np.isnan(unseen)] = sample.grades.mean()
    return Selection(curves, leaf_size, count, importance, _pack(trees[:count]), unseen)


def _bag(sample: Sample, random: np.random.Generator) -> Positions:
    """How often each row is drawn. Students are drawn whole, and at least one is left out."""
    while True:
        drawn = random.integers(sample.students, size=min(sample.students, LARGEST_BAG))
        times = np.bincount(drawn, minlength=sample.students)
        if not times.all():
            return times[sample.student]


def _grow(
    inputs: np.ndarray, grades: Floats, bags: list[Positions], leaf_size: int, seed: int
) -> list[_Tree]:
    # RandomForestRegressor draws rows, not students, and on a class it spends most of its time on checks.
    grower = DecisionTreeRegressor(
        min_samples_leaf=leaf_size,
        max_features=math.ceil(inputs.shape[1] / 3),
        random_state=np.random.RandomState(seed),
    )
    trees = []
    with config_context(skip_parameter_validation=True):
        for bag in bags:
            rows = np.repeat(np.arange(len(bag)), bag)
            grower.fit(inputs[rows], grades[rows], check_input=False)
            trees.append(_Tree(grower.tree_, np.flatnonzero(bag == 0)))
    return trees


def _out_of_bag_misses(trees: list[_Tree], inputs: np.ndarray, grades: Floats) -> Floats:
    """Trees by rows: the miss of those trees so far that left the row out. NaN until one has."""
    misses, votes = np.zeros((2, len(trees), len(grades)))
    for number, tree in enumerate(trees):
        rows = tree.out_of_bag
        misses[number, rows] = tree.nodes.predict(inputs[rows]).ravel() - grades[rows]
        votes[number, rows] = 1
    votes = votes.cumsum(axis=0)
    return np.asarray(misses.cumsum(axis=0) / np.where(votes > 0, votes, np.nan))


def _rises(tree: _Tree, inputs: np.ndarray, grades: Floats, random: np.random.Generator) -> Floats:
    """How much one tree's out-of-bag error rises as each column in turn is permuted."""
    rows = random.permutation(tree.out_of_bag)[:MOST_PERMUTED_ROWS]
    used = np.unique(tree.nodes.feature[tree.nodes.feature >= 0])
    copies = np.tile(inputs[rows], (len(used) + 1, 1, 1))
    copies[np.arange(len(used)), :, used] = random.permuted(inputs[rows][:, used].T, axis=1)
    predicted = tree.nodes.predict(copies.reshape(-1, inputs.shape[1])).reshape(len(copies), -1)
    errors = ((predicted - grades[rows]) ** 2).mean(axis=1)
    rises = np.zeros(inputs.shape[1])
    rises[used] = errors[:-1] - errors[-1]
    return rises


def _pack(trees: list[_Tree]) -> Forest:
    def joined(name: str) -> np.ndarray:
        return np.concatenate([getattr(tree.nodes, name).ravel() for tree in trees])

    sizes = np.array([tree.nodes.node_count for tree in trees])
    roots = sizes.cumsum() - sizes
    children = np.column_stack([joined("children_left"), joined("children_right")])
    children = np.where(
        children < 0, np.arange(sizes.sum())[:, None], children + np.repeat(roots, sizes)[:, None]
    )
    return Forest(roots, children, np.maximum(joined("feature"), 0), joined("threshold"), joined("value"))
