import math

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

from engine.prediction.evaluation import scores
from engine.prediction.evaluation.scores import Forecast


@pytest.fixture
def term():
    random = np.random.default_rng(0)
    risk = random.random((300, 1)).round(1)
    failed = random.random(300) < risk[:, 0]
    risk[:20] = np.nan
    return Forecast(risk, risk >= 0.7), failed


def test_measures_agree_with_scikit_learn_despite_ties_and_leavers(term):
    forecast, failed = term
    found = scores.estimates(scores.weekly_scores(forecast, failed, scores.resamples(300, 100, seed=0)))
    risk, failed = forecast.risk[20:, 0], failed[20:]
    assert {name: estimate.value for name, estimate in found.items()} == pytest.approx(
        {
            "auc": metrics.roc_auc_score(failed, risk),
            "accuracy": metrics.accuracy_score(failed, risk >= 0.5),
            "f1": metrics.f1_score(failed, risk >= 0.5),
            "brier": metrics.brier_score_loss(failed, risk),
            "false_alarms_per_ten": 10 - 10 * metrics.precision_score(failed, risk >= 0.7),
        }
    )
    assert all(low < value < high for value, low, high in found.values())


def test_a_class_without_fails_has_no_auc(term):
    found = scores.estimates(scores.weekly_scores(term[0], np.zeros(300, bool), np.ones((1, 300))))
    assert math.isnan(found["auc"].value)
    assert found["false_alarms_per_ten"].value == 10


def test_the_windows_are_those_of_the_protocol():
    assert scores.windows(10) == {"early": range(2, 5), "late": range(5, 11)}
    assert scores.windows(15) == {"early": range(3, 8), "late": range(8, 16)}


def test_honest_risks_fall_within_their_bands_intervals(term):
    bands = scores.calibration(term[0].risk, term[1])
    assert sum(band.students for band in bands) == 280
    assert sum(band.failed.low <= band.mean_risk <= band.failed.high for band in bands) >= len(bands) - 1


def test_a_small_group_gets_no_rate(term):
    forecast, failed = term
    roster = pd.DataFrame({"gender": ["F"] * 290 + ["X"] * 10})
    warned = forecast.warned[:, 0]
    everyone, _, small = scores.by_group(warned, failed, roster)
    missed = ~warned[failed]
    interval = proportion_confint(missed.sum(), len(missed), method="wilson")
    assert everyone.missed == pytest.approx((missed.mean(), *interval), abs=1e-4)
    assert small.group == "X"
    assert np.isnan([*small.missed, *small.false_alarms]).all()
    assert (small.fails, small.never_warned, small.passes, small.warned_needlessly) == (None,) * 4


def test_the_groups_add_up_to_everyone_even_with_blanks(term):
    forecast, failed = term
    roster = pd.DataFrame({"section": ["A", "B", None] * 100})
    everyone, *sections = scores.by_group(forecast.warned[:, 0], failed, roster)
    assert [section.group for section in sections] == ["A", "B", "not given"]
    for count in ("students", "fails", "never_warned", "passes", "warned_needlessly"):
        assert sum(getattr(section, count) for section in sections) == getattr(everyone, count)
