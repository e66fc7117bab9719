import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage

from engine.course.settings import CourseSettings
from engine.feedback.clusters import cluster_numbers, grow_tree
from engine.feedback.content.deviations import deviations
from engine.feedback.levels import levels, scaled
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
