from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from engine.course.signals import NAMES, POSITION
from engine.folder.made_up import made_up_class
from engine.prediction.risk import KEEP_UNTIL, WARN_FROM
from tests.engine.prediction.classes import COUNTED, SIX, assessed, thriving_class, with_only, with_roster

SUBSETS = [NAMES, SIX, COUNTED, ["attendance", "quiz"], ["quiz"], ["attendance"], ["clicks"]]


@pytest.mark.parametrize("weeks", [4, 10, 16, 52])
@pytest.mark.parametrize("signals", [NAMES, SIX, COUNTED, ["quiz"]])
def test_risks_are_sensible_at_any_length_and_with_any_signals(weeks, signals):
    table = with_only(made_up_class(200, weeks, seed=1), signals)
    risk = assessed(table).risk[:, weeks // 2]
    assert roc_auc_score(1 - table.students["passed"], risk) > 0.8
    assert 0.08 < risk.mean() < 0.35


@pytest.mark.parametrize("students", [1, 2, 5, 59, 400])
@pytest.mark.parametrize("signals", SUBSETS)
def test_a_class_that_attends_and_scores_well_gets_no_warnings(students, signals):
    table = with_only(thriving_class(students), signals)
    if signals is COUNTED:
        table.values[..., -3:] += 1
    for usual in (None, 0.45):
        assert "warning" not in assessed(table, expected_fail_rate=usual).verdict


@pytest.mark.parametrize("students", [1, 2, 5, 59])
@pytest.mark.parametrize("signals", SUBSETS)
@pytest.mark.parametrize("stops", [0, 5])
def test_a_student_who_has_done_nothing_for_weeks_is_warned(students, signals, stops):
    table = with_only(thriving_class(students), signals)
    table.values[0, stops:] *= 0
    assert set(assessed(table, expected_fail_rate=0.02).verdict[0, stops + 2 :]) == {"warning"}


@pytest.mark.parametrize("students", [1, 5, 59])
@pytest.mark.parametrize("usual", [None, 0.05])
def test_failing_marks_are_warned_even_when_the_whole_class_has_them(students, usual):
    table = thriving_class(students)
    table.values[..., [POSITION["practical"], POSITION["quiz"]]] *= 0.24
    assert set(assessed(table, expected_fail_rate=usual).verdict[:, 1:].ravel()) == {"warning"}


def test_failing_quizzes_beside_passing_coursework_are_not_enough_for_a_warning():
    table = thriving_class(60)
    table.values[..., POSITION["practical"]] *= 0.5
    table.values[..., POSITION["quiz"]] *= 0.02
    assert "warning" not in assessed(table, expected_fail_rate=0.05).verdict


def test_skipping_work_that_most_of_the_class_skips_is_not_failing():
    table = with_only(thriving_class(60), ["attendance", "quiz"])
    table.values[15:, :, POSITION["quiz"]] = 0
    assert "warning" not in assessed(table, expected_fail_rate=0.05).verdict


@pytest.mark.parametrize("students", [1, 4, 60])
@pytest.mark.parametrize("usual", [None, 0.1])
def test_better_marks_never_raise_a_risk(students, usual):
    table = made_up_class(students, 14, seed=3)
    before = assessed(table, expected_fail_rate=usual).risk
    random = np.random.default_rng(0)
    for student in random.integers(students, size=12):
        values = table.values.copy()
        marks = values[student, :, POSITION[random.choice(["quiz", "practical"])]]
        marks[:] = np.minimum(marks + random.uniform(0, 40, 14) * (random.random(14) < 0.5), 100)
        after = assessed(replace(table, values=values), expected_fail_rate=usual).risk
        assert (after[student] <= before[student] + 0.005).all()


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_a_week_is_predicted_the_same_without_later_weeks_or_outcomes(recipe):
    table = made_up_class(40, 16, seed=4)
    table.values[:, :6, POSITION["video"]] = np.nan
    left = np.where(np.arange(40) % 7 == 0, np.arange(40) // 3 + 2, np.nan)
    keys = {"weeks": 16, "expected_fail_rate": 0.2, "breaks": [7], "recipe": recipe}
    whole = assessed(with_roster(table, left_week=left), **keys)
    for week in (1, 2, 5, 7, 8, 13):
        then = with_roster(table, left_week=np.where(left <= week, left, np.nan), passed=np.nan, grade=np.nan)
        early = assessed(then.up_to(week), **keys)
        np.testing.assert_allclose(
            early.risk, whole.risk[:, :week], atol=1.1e-4 * (recipe == "paper"), rtol=0
        )
        assert (early.verdict == whole.verdict[:, :week]).all()


def test_a_student_who_is_not_enrolled_has_no_risk_and_moves_nobody():
    table = with_roster(made_up_class(30, 8, seed=5), left_week=[4] + [np.nan] * 29)
    before = assessed(table).risk
    table.values[0, 3:] *= 0
    assert np.isnan(before[0]).tolist() == [False] * 3 + [True] * 5
    np.testing.assert_array_equal(assessed(table).risk, before)


@pytest.mark.parametrize("students", [3, 60])
@pytest.mark.parametrize("breaks", [(), (6, 7)])
def test_nobodys_risk_moves_in_weeks_without_teaching(students, breaks):
    table = made_up_class(students, 12, seed=6)
    table.values[:, 5:7] = 0
    table.values[5:10, 5:7, POSITION["clicks"]] = 4
    result = assessed(table, breaks=breaks)
    assert (result.risk[:, 5:7] == result.risk[:, [4]]).all()
    assert (result.verdict[:, 5:7] == result.verdict[:, [4]]).all()
    assert abs(result.risk[:, 7].mean() - result.risk[:, 4].mean()) < 0.1


def test_a_week_when_everyone_only_looks_in_is_quiet_too():
    table = with_only(made_up_class(60, 12, seed=6), ["clicks"])
    table.values[:, 5, POSITION["clicks"]] = np.arange(60) % 3
    risk = assessed(table).risk
    assert (risk[:, 5] == risk[:, 4]).all()


def test_a_class_that_thins_out_for_good_is_not_taken_for_a_holiday():
    table = made_up_class(60, 14, seed=6)
    table.values[:42, 4:] = 0
    assert set(assessed(table).verdict[:42, -1]) == {"warning"}


def test_risks_follow_the_expected_fail_rate():
    table = made_up_class(300, 10, seed=7, fail_rate=0.1)
    low, high = (assessed(table, expected_fail_rate=rate).risk[:, 2:].mean() for rate in (0.08, 0.3))
    assert low == pytest.approx(0.08, abs=0.03)
    assert high > 0.2


def test_too_little_evidence_gives_unsure():
    table = made_up_class(30, 6, seed=8)
    table.values[0] = np.nan
    verdict = assessed(table).verdict
    assert set(verdict[0]) == set(verdict[:, 0]) == {"unsure"}
    assert set(assessed(with_only(table, [])).verdict.ravel()) == {"unsure"}
    assert set(assessed(with_only(table, ["reflection"])).verdict.ravel()) == {"unsure"}


def test_a_warning_stands_until_the_risk_has_clearly_fallen():
    result = assessed(made_up_class(400, 12, seed=9))
    between = (result.risk[:, 1:] >= KEEP_UNTIL) & (result.risk[:, 1:] < WARN_FROM)
    warned = result.verdict == "warning"
    assert (warned[:, 1:] == warned[:, :-1])[between].all()
    assert set(warned[:, 1:][between]) == {True, False}


def test_the_published_recipe_has_two_verdicts_cut_at_a_half():
    result = assessed(made_up_class(60, 10, seed=1), recipe="paper")
    assert (result.verdict == np.where(result.risk >= 0.5, "warning", "encouragement")).all()


@pytest.mark.parametrize("signal", ["attendance", "video", "practical", "quiz"])
def test_the_main_reason_is_the_signal_that_a_student_is_behind_on(signal):
    table = with_only(thriving_class(40), SIX)
    table.values[0] = table.values.max(axis=0)
    table.values[0, :, POSITION[signal]] *= np.arange(12) % 4 == 0
    gains = assessed(table).gains
    assert NAMES[gains[0].argmax()] == signal
    assert gains.min() == gains[:, POSITION["clicks"]].max() == 0


def test_demographics_are_not_read_unless_turned_on():
    table = made_up_class(30, 6, seed=1)
    other = with_roster(table, gender="F", age="50", device="phone")
    for recipe in ("default", "paper"):
        np.testing.assert_array_equal(
            assessed(table, recipe=recipe).risk, assessed(other, recipe=recipe).risk
        )
