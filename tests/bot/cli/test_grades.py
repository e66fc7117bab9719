import io
import json
from pathlib import Path

import pandas as pd
import pytest

from engine.folder.made_up import made_up_class
from tests.engine.grades.terms import OPT_IN, write_answers, write_term
from tests.support.browser import PHONE, browser_page, scrolls_sideways
from tests.support.made_up_grades import DRIVERS, made_up_grades

QUICK = ("--trees", 20, "--epochs", 50, "--splits", 2)


@pytest.fixture(autouse=True)
def table(isolated):
    made_up_grades(132, 1).rename(columns={"grade": "Final"}).to_csv("class.csv")


def test_fit_needs_only_a_table_and_a_target(headway):
    result = headway("grades", "fit", "class.csv", "--target", "Final", "--format", "json")
    summary = json.loads(result.out)
    assert set(summary["selected"]) == set(DRIVERS)
    errors = {score["model"]: score["mse"]["value"] for score in summary["scores"]}
    assert errors["default"] == min(
        errors[model] for model in ("default", "paper", "mean", "ridge", "forest")
    )
    assert 0.85 < summary["range"]["measured_coverage"] < 0.95
    assert "no better" not in result.err
    assert [path.name for path in Path().iterdir()] == ["class.csv"]


def test_the_published_model_forecasts_from_the_selected_columns_alone(headway):
    options = ("--target", "final", "--recipe", "paper", "--top", 3, "--out", "m", "--format", "json")
    selected = json.loads(headway("grades", "fit", "class.csv", *options, *QUICK).out)["selected"]
    assert len(selected) == 3
    later = made_up_grades(4, 2)[selected].set_axis(pd.Index(["007", "=1+1", "c", "c"], name="ID"))
    later.to_csv("later.csv")
    result = headway("grades", "predict", "later.csv", "--model", "m", "--format", "csv")
    rows = pd.read_csv(io.StringIO(result.out))
    assert list(rows.student_id) == ["007", "'=1+1", "c", "c"]
    assert rows.forecast.between(rows.low, rows.high).all()

    later.drop(columns=selected[0]).to_csv("later.csv")
    result = headway("grades", "predict", "later.csv", "--model", "m")
    assert (result.code, result.out) == (2, "")
    assert f"no column called {selected[0]}" in result.err


def test_a_table_unlike_the_one_learnt_from_gets_no_confident_forecast(headway):
    frame = made_up_grades(60, 1)[["visits", "grade"]].assign(attendance=[40, 85, 99, 62, 70] * 12)
    frame.to_csv("past.csv")
    assert "--target" in headway("grades", "fit", "class.csv").err
    assert headway("grades", "fit", "past.csv", "--out", "m", *QUICK).code == 0

    def predict(later):
        later.to_csv("later.csv")
        return headway("grades", "predict", "later.csv", "--model", "m", "--format", "json")

    as_fractions = predict(frame.assign(attendance=frame["attendance"] / 100))
    assert (as_fractions.code, as_fractions.out) == (2, "")
    assert "attendance runs from 0.4 to 0.99, but from 40 to 99" in as_fractions.err
    assert "has seen in: visits." in predict(frame.assign(visits=frame["visits"] + 10_000)).err

    with_a_blank = predict(frame.head(2).reindex([*frame.index[:2], "new"]))
    assert [row["forecast"] is None for row in json.loads(with_a_blank.out)] == [False, False, True]
    assert "no forecast: 1" in with_a_blank.err and "has seen" not in with_a_blank.err


def test_a_model_with_no_skill_says_so_everywhere_and_headers_stay_text(headway):
    odd = "<img src=x onerror=alert(1)> $5 {{ 7*7 }}"
    frame = made_up_grades(60, 1, strength=0)[["visits", "pages", "grade"]]
    frame.rename(columns={"visits": odd}).assign(**{"<b>notes": "words"}).to_csv("noise.csv")
    fitted = headway("grades", "fit", "noise.csv", "--html", "report.html", "--out", "m", *QUICK)
    assert "no better than guessing the mean" in fitted.err
    assert "no better than guessing the mean" in headway("grades", "predict", "noise.csv", "--model", "m").err
    with browser_page(PHONE) as page:
        page.goto(Path("report.html").resolve().as_uri())
        assert "no better than guessing the mean" in page.inner_text("#verdict")
        assert f"only to make up the top 2: {odd}." in page.inner_text("main")
        assert odd in page.text_content("figure >> nth=0") and odd not in page.inner_text("#selected")
        assert page.locator("img, b").count() == 0
        assert page.locator("figure svg").count() == 4
        assert page.locator("#scores tbody tr").count() == 8
        assert "Epochs to error 0.001" in page.inner_text("#training")
        assert not scrolls_sideways(page)


def test_a_model_of_finished_courses_forecasts_a_running_one_at_the_same_week(headway, tmp_path):
    for name, seed in (("a", 1), ("b", 2), ("now", 3)):
        write_answers(tmp_path / name, write_term(tmp_path / name, settings=OPT_IN, seed=seed))
    fitted = headway("grades", "fit", "a", "b", "--week", 4, "--out", "m", "--format", "json", *QUICK)
    summary = json.loads(fitted.out)
    assert (summary["rows"], summary["week"]) == (200, 4)
    assert len(summary["drivers"]) + len(summary["columns_left_out"]) == 10
    result = headway("grades", "predict", "now", "--model", "m", "--format", "json")
    assert len(json.loads(result.out)) == 100
    assert "up to week 4" in result.err

    study = made_up_class(100, 10, 3)
    study.students["arm"] = ["feedback", "control"] * 50
    write_term(tmp_path / "now", study, OPT_IN + "[study]\n")
    result = headway("grades", "predict", "now", "--model", "m", "--format", "json")
    assert [row["student_id"] for row in json.loads(result.out)] == list(study.students.index[::2])

    write_term(tmp_path / "early", made_up_class(30, 3, 1))
    assert headway("grades", "predict", "early", "--model", "m").code == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--out", "class.csv"), "overwrite your data"),
        (("--html", "missing/report.html"), "folder that exists"),
        (("--week", 3), "not a course folder"),
        (("--ignore", "vists"), "Did you mean visits"),
        (("--ignore", "Final"), "is the target"),
        (("--keep", "shoe size"), "Correct --keep"),
        (("--drop-below", 200), "too few"),
        (("--coverage", "nan"), "--coverage"),
    ],
)
def test_bad_options_are_refused_and_change_nothing(headway, arguments, message):
    before = Path("class.csv").read_bytes()
    result = headway("grades", "fit", "class.csv", "--target", "Final", *arguments)
    assert (result.code, result.out) == (2, "")
    assert message in result.err
    assert Path("class.csv").read_bytes() == before
