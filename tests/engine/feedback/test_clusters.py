from itertools import combinations

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage

from engine.course.settings import CourseSettings
from engine.feedback import clusters
from engine.feedback.clusters import cluster_numbers, grow_tree
from engine.feedback.content.deviations import deviations
from engine.feedback.levels import levels, scaled
from engine.feedback.ward import ward_merges
from engine.folder.made_up import made_up_class
from tests.engine.feedback.conftest import class_with_ada


def course(**settings):
    return CourseSettings(name="Biology", weeks=12, **settings)


def partition(labels):
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in set(labels)}


@pytest.mark.parametrize(
    ("settings", "method"),
    [({}, "ward"), ({"linkage": "centroid"}, "centroid"), ({"recipe": "paper", "clusters": 5}, "centroid")],
)
def test_clusters_are_those_that_scipy_merges(settings, method):
    table, settings = made_up_class(90, 6, seed=1), course(**settings)
    groups = {student: {student} for student in range(90)}
    merges = linkage(scaled(levels(table.values, settings), settings), method)
    for step, (left, right) in enumerate(merges[: 90 - settings.clusters, :2]):
        groups[90 + step] = groups.pop(left) | groups.pop(right)
    assert partition(cluster_numbers(table, settings)) == set(map(frozenset, groups.values()))


@pytest.mark.parametrize("students", [1, 2, 3, 40, 700])
@pytest.mark.parametrize("copies", [1, 3])
def test_merging_in_rounds_gives_the_same_clusters(monkeypatch, students, copies):
    level = levels(made_up_class(students, 8, seed=students).values, course()).repeat(copies, axis=0)
    for count in (2, 3, 6):
        usual = grow_tree(level, course(clusters=count))
        with monkeypatch.context() as patch:
            patch.setattr(clusters, "VERY_LARGE", 0)
            in_rounds = grow_tree(level, course(clusters=count))
        assert in_rounds.numbers.tolist() == usual.numbers.tolist()
        assert in_rounds.merges[:, 2] == pytest.approx(usual.merges[:, 2], abs=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_among_ties_each_merge_in_rounds_is_still_a_cheapest_one(seed):
    points = np.random.default_rng(seed).integers(0, 4, (40, 1 + seed % 3)) / 3
    groups = {student: [student] for student in range(len(points))}

    def cost(one, other):
        gap = points[one].mean(axis=0) - points[other].mean(axis=0)
        return np.sqrt(2 * len(one) * len(other) / (len(one) + len(other)) * (gap**2).sum())

    for node, (left, right, height, size) in enumerate(ward_merges(points), len(points)):
        cheapest = min(cost(*pair) for pair in combinations(groups.values(), 2))
        assert [height, cost(groups[left], groups[right])] == pytest.approx([cheapest] * 2, abs=1e-9)
        groups[node] = groups.pop(left) + groups.pop(right)
        assert len(groups[node]) == size


def test_the_published_clusters_see_only_the_last_week():
    table, other = made_up_class(40, 6, seed=1), made_up_class(40, 6, seed=2)
    other.values[:, -1] = table.values[:, -1]
    paper = course(recipe="paper")
    assert (cluster_numbers(table, paper) == cluster_numbers(other, paper)).all()
    assert (cluster_numbers(table, course()) != cluster_numbers(other, course())).any()


def test_ties_fall_the_same_way_in_any_row_order():
    table = made_up_class(60, 1, seed=3)
    table.values[:, :, 1:] = np.where(table.values[:, :, 1:] > 1, 1, 0)
    order = np.random.default_rng(0).permutation(60)
    assert (cluster_numbers(table.only(order), course()) == cluster_numbers(table, course())[order]).all()


def test_a_leaver_has_no_cluster():
    numbers = cluster_numbers(class_with_ada(quiz=[0, 0], roster={"left_week": 2}), course())
    assert numbers.tolist() == [0] + [1] * 11


def test_identical_students_are_never_parted():
    assert set(cluster_numbers(class_with_ada(quiz=[80, 80]), course())) == {1}
    assert cluster_numbers(class_with_ada(quiz=[10, 10]), course()).tolist() == [2] + [1] * 11


@pytest.mark.parametrize("students", [1, 2, 62, 400])
def test_the_dendrogram_holds_everyone_and_its_cut_gives_the_clusters(students):
    settings = course(linkage="centroid")
    tree = grow_tree(levels(made_up_class(students, 4, seed=5).values, settings), settings)
    failing = np.arange(students) % 3 == 0
    drawn = tree.dendrogram([str(number) for number in range(students)], failing)
    assert np.sum([leaf[1:] for leaf in drawn.leaves], axis=0).tolist() == [students, failing.sum()]
    assert len(drawn.merges) == len(drawn.leaves) - 1 < 64
    assert (
        1 + sum(height > drawn.cut for *_, height in drawn.merges) == tree.numbers.max() == min(students, 3)
    )


def eligible(level, clusters, passing, smallest_group=1):
    column = np.array(level, float)[:, None]
    return deviations(column, np.array(clusters), np.array(passing, bool), smallest_group)[:, 0].tolist()


def test_the_group_rule_covers_a_whole_cluster_but_not_a_blank():
    assert eligible([9, 9, 1, 5, None], [1, 1, 2, 2, 2], [1] * 5) == [False, False, True, True, False]


def test_the_personal_rule_compares_with_the_predicted_passes():
    assert eligible([9, 8, 7, 0], [1] * 4, [1, 1, 0, 0]) == [False, True, True, True]


def test_a_cluster_with_no_predicted_pass_is_compared_with_itself():
    assert eligible([9, 8, 7, 0], [1] * 4, [0] * 4) == [False, False, False, True]


def test_nobody_is_compared_with_a_group_under_five():
    level, clusters = [10, 9, 5, 5, 5, 5, 5], [1, 1, 2, 2, 2, 2, 2]
    assert eligible(level, clusters, [1] * 7)[1]
    assert not eligible(level, clusters, [1] * 7, smallest_group=5)[1]
