import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.errors import InputError
from engine.grades.choices import FitSettings
from engine.grades.comparison import compare
from engine.grades.fit import fit
from engine.grades.model import load_model
from engine.grades.screening import Requests, screen
from engine.grades.table import read_grade_table
from engine.model_file import model_bytes, open_model

QUICK = FitSettings(most_trees=30, epochs=50, splits=5)


def features_of(sample):
    return pd.DataFrame(sample.inputs, columns=sample.columns)


def test_nothing_about_a_test_student_reaches_the_models_that_judge_the_others(made_up):
    sample, settings = made_up(60), replace(QUICK, splits=2)
    before = compare(sample, settings, time.process_time)
    changed, *others = np.flatnonzero(before.tests[0])
    sample.inputs[changed] *= 1000
    sample.grades[before.tests[0]] = 0
    after = compare(sample, settings, time.process_time)
    assert list(after.helpful[0]) == list(before.helpful[0])
    for model, forecasts in before.forecasts.items():
        assert after.forecasts[model][0, others] == pytest.approx(forecasts[0, others]), model


@pytest.mark.parametrize(("recipe", "share"), [("default", 0.2), ("paper", 0.3)])
def test_a_students_rows_stay_on_one_side_of_each_split(made_up, recipe, share):
    sample = replace(made_up(80), student=np.arange(80) // 2)
    tests = compare(sample, replace(QUICK, recipe=recipe, splits=2), time.process_time).tests
    assert (tests[:, ::2] == tests[:, 1::2]).all()
    assert tests.mean() == pytest.approx(share)


def test_ranges_hold_about_nine_grades_in_ten_of_a_later_class(made_up):
    fitted, later = fit(made_up(300), QUICK, time.process_time), made_up(2000, seed=2)
    forecasts = pd.DataFrame(fitted.model.forecast(features_of(later)))
    assert 0.86 < ((forecasts.low <= later.grades) & (later.grades <= forecasts.high)).mean() < 0.94
    assert forecasts.grade.between(forecasts.low, forecasts.high).all()
    assert fitted.model.about.beats_mean


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_a_saved_model_forecasts_as_it_did(made_up, tmp_path, recipe):
    sample = made_up(40)
    sample.inputs[::3, 2] = np.nan
    model = fit(sample, replace(QUICK, recipe=recipe, splits=2), time.process_time).model
    (tmp_path / "model").write_bytes(model.to_bytes())
    assert load_model(tmp_path / "model").forecast(features_of(sample)) == model.forecast(features_of(sample))
    assert len(model.about.columns) == (6 if recipe == "paper" else 12)


def test_a_damaged_or_foreign_model_file_is_refused(made_up, tmp_path):
    path = tmp_path / "model"
    path.write_bytes(good := fit(made_up(30), replace(QUICK, splits=2), time.process_time).model.to_bytes())
    with open_model(path, "grade", 1) as (arrays, details):
        looping = {**arrays, "2.children": arrays["2.children"][::-1]}
        misshapen = {**arrays, "3.slopes": np.ones(2)}
    for content, message in (
        (b"", "damaged"),
        (b"student_id,grade\n", "damaged"),
        (good[:-9], "damaged"),
        (good[:-2] + bytes([good[-2] ^ 1]) + good[-1:], "damaged"),
        (model_bytes("grade", 1, looping, details), "damaged"),
        (model_bytes("grade", 1, misshapen, details), "damaged"),
        (model_bytes("grade", 2, arrays, details), "has format 2"),
        (model_bytes("risk", 1, arrays, details), "is a risk model"),
    ):
        path.write_bytes(content)
        with pytest.raises(InputError, match=message):
            load_model(path)


@pytest.mark.parametrize(
    ("name", "target"), [("ebook-course.csv", "score"), ("online-science.csv", "FinalGradeCEMS")]
)
def test_the_default_keeps_up_with_the_baselines_on_public_data(shared, name, target):
    sample = screen(read_grade_table(shared / "data" / "grades" / name, target, None, ()), Requests()).sample
    comparison = compare(sample, FitSettings(epochs=1), time.process_time)
    best = min(comparison.error(model).value for model in ("mean", "ridge", "forest"))
    assert comparison.error("default").value <= 1.02 * best
