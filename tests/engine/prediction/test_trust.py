from collections import Counter

import numpy as np
import pytest

from engine.folder.load import load_course
from engine.prediction.evaluation.backtest import Backtest, backtest
from engine.prediction.evaluation.scores import Forecast
from engine.prediction.evaluation.trust import judge
from engine.prediction.model import shipped_model


def term(*weeks, fails=30, students=100):
    """Each week is how many fails and how many passes were warned."""
    row = np.arange(students)[:, None]
    right, wrong = np.transpose(weeks)
    warned = (row < right) | (row >= students - wrong)
    return Forecast(warned.astype(float), warned), row[:, 0] < fails


def test_trust_begins_with_the_first_run_of_good_weeks_and_names_later_lapses():
    trust = judge(*term((0, 0), (9, 2), (4, 6), (10, 3), (12, 3), (20, 4), (2, 5)), seed=0)
    assert (trust.answer, trust.from_week, trust.weak_weeks) == ("trust", 4, [7])
    assert (trust.since, trust.term) == ((100, 30, 25, 20, 5, 10), (100, 30, 26, 20, 6, 10))


@pytest.mark.parametrize(
    ("week", "fails", "answer", "words"),
    [
        ((25, 3), 30, "trust", "You can act on the warnings from week 1: most were right."),
        ((9, 12), 10, "mostly_false_alarms", "Treat a warning as a hint"),
        ((7, 14), 30, "chance", "Do not trust the warnings in any week"),
        ((16, 4), 80, "chance", "Do not trust the warnings in any week"),
        ((1, 0), 30, "too_few", "can't show"),
        ((0, 12), 0, "too_few", "can't show"),
        ((12, 0), 100, "too_few", "can't show"),
        ((0, 0), 30, "no_warnings", "would have warned nobody"),
    ],
)
def test_each_answer_has_its_evidence_and_something_to_do(week, fails, answer, words):
    trust = judge(*term(week, week, week, fails=fails), seed=0)
    verdict = Backtest("Made up", 100, fails, 0, False, [], "Headway", trust, [], []).verdict
    assert trust.answer == answer and words in verdict.answer
    assert str(fails) in verdict.evidence and verdict.steps


def test_shuffled_outcomes_hardly_ever_earn_trust():
    forecast, failed = term((9, 2), (4, 1), (10, 3), (20, 4), fails=45)
    shuffle = np.random.default_rng(0).permutation
    answers = Counter(judge(forecast, shuffle(failed), seed=0).answer for _ in range(40))
    assert answers["chance"] >= 39


def test_a_real_course_is_trusted_from_week_five(shared):
    trust = backtest(load_course(shared / "data" / "courses" / "dublin"), shipped_model("default"), []).trust
    assert (trust.answer, trust.from_week, trust.term.fails) == ("trust", 5, 37)
