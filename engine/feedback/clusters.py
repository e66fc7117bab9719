"""Hierarchical clustering of a class by how its students study."""

from dataclasses import dataclass

import fastcluster
import numpy as np

from engine.course.settings import CourseSettings
from engine.course.table import WeeklyTable
from engine.feedback.levels import Flags, Floats, Numbers, expected_values, known_mean, levels, scaled
from engine.feedback.ward import ward_merges
from engine.feedback.week import Dendrogram

MOST_NAMED_LEAVES = 64
GROUPED_LEAVES = 24
VERY_LARGE = 10_000
"""From this many students, `ward_merges` takes half of fastcluster's time."""


@dataclass(frozen=True, eq=False)
class Tree:
    merges: Floats
    """One row a merge, in order: two nodes, their distance and the students under them."""
    numbers: Numbers
    """Each student's cluster. Cluster 1 has the highest levels."""

    def dendrogram(self, student_ids: list[str], failing: Flags) -> Dendrogram:
        """Every student of a small class, or the top of a large class's tree."""
        students = len(student_ids)
        if students == 0:
            return Dendrogram()
        shown = students if students <= MOST_NAMED_LEAVES else GROUPED_LEAVES
        nodes, member, leaf = np.unique(_groups(self.merges, shown), return_index=True, return_inverse=True)
        sizes, fails = np.bincount(leaf), np.bincount(leaf, failing)
        hidden = students - shown
        renamed = {node: at for at, node in enumerate([*nodes, *range(students + hidden, 2 * students - 1)])}
        # Centroid linkage can merge lower than it did before. Drawn so, no straight line would be the cut.
        heights = np.maximum.accumulate(self.merges[:, 2])
        made = students - self.numbers.max()
        if 0 < made < len(heights) and heights[made] == heights[made - 1]:
            heights[made:] += 0.05 * heights[-1]
        around_cut = np.r_[0, heights, 1.1 * heights.max(initial=0)][made : made + 2]
        return Dendrogram(
            merges=tuple(
                (renamed[left], renamed[right], float(height))
                for (left, right), height in zip(self.merges[hidden:, :2], heights[hidden:], strict=True)
            ),
            leaves=tuple(
                (student_ids[first] if size == 1 else "", int(size), int(failed))
                for first, size, failed in zip(member, sizes, fails, strict=True)
            ),
            cut=float(around_cut.mean()),
            clusters=tuple(self.numbers[member].tolist()),
        )


def cluster_numbers(table: WeeklyTable, settings: CourseSettings) -> Numbers:
    """Each student's cluster in the last week: from 1, and 0 for someone not enrolled."""
    rows = enrolled_by_id(table)
    numbers = np.zeros(len(table.students), np.intp)
    level = levels(expected_values(table, settings)[rows], settings)
    numbers[rows] = grow_tree(level, settings).numbers
    return numbers


def enrolled_by_id(table: WeeklyTable) -> Numbers:
    """The rows of the last week's students, in an order that makes ties fall the same way for any file."""
    rows = table.students.index.argsort()
    return np.asarray(rows[table.enrolled[rows, -1]])


def grow_tree(level: Floats, settings: CourseSettings) -> Tree:
    """Cluster students by their levels. A blank counts as typical of the class."""
    points = scaled(level, settings)
    points = np.where(np.isnan(points), known_mean(points), points)
    points = points[:, (points > 0).any(axis=0)]
    students = len(points)
    if points.size == 0:
        chain = np.zeros((max(students - 1, 0), 4))
        step = np.arange(len(chain))
        chain[:, 0], chain[:, 1], chain[:, 3] = np.where(step, students + step - 1, 0), step + 1, step + 2
        return Tree(chain, np.ones(students, np.intp))
    linkage = settings.linkage or settings.method.linkage
    in_rounds = linkage == "ward" and students >= VERY_LARGE
    merges = ward_merges(points) if in_rounds else fastcluster.linkage_vector(points, linkage)
    # Identical students are never parted to make up the number of clusters.
    count = min(settings.clusters, 1 + int((merges[:, 2] > 1e-9).sum()))
    group = np.unique(_groups(merges, count), return_inverse=True)[1]
    standing = np.bincount(group, points.sum(axis=1)) / np.bincount(group)
    return Tree(merges, np.argsort(np.argsort(-standing, kind="stable"))[group] + 1)


def _groups(merges: Floats, count: int) -> Numbers:
    """The node that each student is under when merging stops at `count` groups."""
    students = len(merges) + 1
    made = students - count
    parent = np.arange(students + made)
    parent[merges[:made, :2].astype(np.intp)] = students + np.arange(made)[:, None]
    while not np.array_equal(parent, above := parent[parent]):
        parent = above
    return parent[:students]
