from dataclasses import replace

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from engine.grades.choices import LEAF_SIZES
from engine.grades.learners.sample import Sample
from engine.grades.learners.selection import _pack, _Tree, select
from tests.support.made_up_grades import DRIVERS


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_finds_the_six_known_drivers_among_twelve(made_up, seed):
    sample = made_up(seed=seed)
    selection = select(sample, LEAF_SIZES, 500, 0)
    assert {sample.columns[n] for n in selection.top(6)} == set(DRIVERS)
    assert list(selection.curves) == [5, 10, 20, 50]
    assert selection.leaf_size == 5
    assert selection.trees == len(selection.forest.roots)


def test_many_valued_noise_does_not_outrank_a_two_valued_driver():
    """Impurity importance fails this."""
    random = np.random.default_rng(0)
    inputs = np.c_[random.integers(2, size=400), random.normal(size=(400, 3))]
    sample = Sample(tuple("abcd"), inputs, inputs[:, 0] + random.normal(size=400), np.arange(400))
    importance = select(sample, [2], 100, 0).importance
    assert importance[0] > 4 * abs(importance[1:]).max()


def test_importance_is_the_rise_in_squared_error():
    values = np.random.default_rng(0).normal(size=(500, 1))
    sample = Sample(("a",), values, 3 * values[:, 0], np.arange(500))
    # A shuffled copy is independent of the original, so the two differ by twice the variance.
    assert select(sample, [5], 50, 0).importance[0] == pytest.approx(2 * sample.grades.var(), rel=0.1)


def test_a_students_second_row_is_not_out_of_bag_for_the_first(made_up):
    noise = made_up(60, strength=0)
    rows = np.repeat(np.arange(60), 3)
    thrice = replace(noise, inputs=noise.inputs[rows], grades=noise.grades[rows], student=rows)
    assert select(thrice, [1], 100, 0).curves[1][-1] > 0.9 * noise.grades.var()


def test_the_stored_forest_predicts_as_scikit_learns_trees_do(made_up):
    sample, others = made_up(), made_up(600, seed=9).inputs
    trees = [
        DecisionTreeRegressor(max_depth=depth, random_state=0).fit(sample.inputs, sample.grades)
        for depth in (1, 4, None)
    ]
    forest = _pack([_Tree(tree.tree_, np.arange(0)) for tree in trees])
    assert forest.predict(others) == pytest.approx(np.mean([tree.predict(others) for tree in trees], axis=0))
