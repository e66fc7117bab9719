from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from engine.course.signals import POSITION
from engine.errors import InputError
from engine.folder.made_up import made_up_class
from engine.prediction import finetuning, pretraining, published
from engine.prediction.finetuning import finetune
from engine.prediction.model import shipped_model
from engine.prediction.pretraining import pretrain
from tests.engine.prediction.classes import SIX, assessed, finished, with_only, with_roster


def six_signals(students, seed):
    return with_only(made_up_class(students, 6, seed), SIX)


def brier(table, model):
    return ((assessed(table, model).risk - (1 - table.students[["passed"]].to_numpy())) ** 2).mean()


@pytest.fixture(scope="module")
def tuned():
    return finetune(shipped_model(), [finished(six_signals(207, seed=5))])


def test_fine_tuning_helps_on_the_next_term(tuned):
    assert tuned.kept == "fine-tuned"
    assert tuned.finetuned_loss < tuned.pretrained_loss
    assert brier(six_signals(500, seed=1), tuned.model) < brier(six_signals(500, seed=1), shipped_model())


@pytest.mark.parametrize("signal", SIX)
def test_each_published_signal_counts_after_fine_tuning(tuned, signal):
    table = six_signals(100, seed=1)
    before = assessed(table, tuned.model).risk[:, -1]
    middling = np.argsort(abs(before - 0.45))[:8]
    risks = []
    for value in (0, table.values[..., POSITION[signal]].max()):
        table.values[middling, :, POSITION[signal]] = value
        risks.append(assessed(table, tuned.model).risk[middling, -1])
    assert (risks[0] - risks[1]).mean() > 0.05


def test_the_pretrained_model_is_kept_when_it_validates_better(monkeypatch):
    monkeypatch.setattr(finetuning, "HOLD", 0)
    monkeypatch.setattr(finetuning, "RATE", 0.05)
    noise = with_roster(six_signals(60, seed=2), passed=np.arange(60) % 3 > 0)
    result = finetune(shipped_model(), [finished(noise)])
    assert result.kept == "pre-trained"
    assert result.model.card.slope < 1
    np.testing.assert_array_equal(result.model.weights["own"], shipped_model().weights["own"])


@pytest.mark.parametrize(("students", "passed"), [(12, None), (80, 1.0), (30, 0.0), (1, 1.0)])
def test_a_tiny_or_one_sided_history_is_only_recalibrated(students, passed):
    history = six_signals(students, seed=3)
    history = history if passed is None else with_roster(history, passed=passed)
    result = finetune(shipped_model(), [finished(history)])
    assert (result.kept, result.pretrained_loss) == ("pre-trained", None)
    table = six_signals(100, seed=1)
    table.values[0] *= 0
    assessment = assessed(table, result.model)
    assert assessment.verdict[0, -1] == "warning"
    assert roc_auc_score(1 - table.students["passed"], assessment.risk[:, -1]) > 0.85


def test_someone_who_repeats_a_course_is_one_student_to_the_validation():
    term = finished(made_up_class(20, 16, seed=1))
    _, student = finetuning._examples(shipped_model(), [term, term])
    assert np.bincount(student).tolist() == [4] * 20


def test_demographics_count_once_a_course_turns_them_on():
    table = six_signals(80, seed=4)
    table = with_roster(table, passed=(table.students["gender"] == "F").astype(float))
    model = finetune(shipped_model(), [finished(table, demographics=True)]).model
    swapped = with_roster(table, gender="F")
    assert (
        assessed(swapped, model, demographics=True).risk.mean()
        < assessed(table, model, demographics=True).risk.mean()
    )
    np.testing.assert_array_equal(assessed(swapped, model).risk, assessed(table, model).risk)


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_pretraining_learns_and_the_seed_fixes_the_result(monkeypatch, recipe):
    monkeypatch.setattr(pretraining, "STEPS", (20, 20))
    monkeypatch.setattr(published, "EPOCHS", 40)
    terms = [finished(six_signals(100, seed=1))]
    first, again, other = (pretrain(terms, recipe, seed) for seed in (1, 1, 2))
    assert first.digest == again.digest != replace(other, card=first.card).digest
    table = six_signals(200, seed=2)
    assert roc_auc_score(1 - table.students["passed"], assessed(table, first).risk[:, -1]) > 0.8


def test_training_needs_outcomes_of_both_kinds_and_some_data():
    table = six_signals(20, seed=1)
    with pytest.raises(InputError, match="does not say who passed"):
        finished(with_roster(table, passed=np.nan))
    with pytest.raises(InputError, match="no weekly data"):
        finished(with_only(table, []))
    with pytest.raises(InputError, match="students who did not"):
        pretrain([finished(with_roster(table, passed=1.0))])
