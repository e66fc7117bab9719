import json
import math

import numpy as np
import pytest

from bot.workflows.week.planning import preview_week
from engine.folder.made_up import made_up_class
from engine.prediction import finetuning, pretraining, published
from engine.prediction.model import load_model
from tests.engine.exports.made_up import Folder, gradebook
from tests.engine.prediction.classes import course_folder, with_roster


@pytest.fixture(autouse=True)
def short_training(monkeypatch):
    monkeypatch.setattr(pretraining, "STEPS", (5, 5))
    monkeypatch.setattr(finetuning, "STEPS", 5)
    monkeypatch.setattr(published, "EPOCHS", 10)


@pytest.fixture
def course(tmp_path):
    table = with_roster(made_up_class(62, 5, seed=1), left_week=[3] + [np.nan] * 61)
    return course_folder(tmp_path / "now", table)


@pytest.fixture
def history(tmp_path):
    return course_folder(tmp_path / "before", made_up_class(60, 4, seed=2))


def rows(result):
    assert result.code == 0, result.err
    return json.loads(result.out)


def test_predict_lists_the_enrolled_and_agrees_with_preview(headway, course):
    predicted = rows(headway("predict", course, "--week", 4, "--format", "json"))
    previewed = rows(headway("preview", course, "--week", 4, "--format", "json"))
    assert list(predicted[0]) == ["student_id", "week", "risk", "verdict", "cluster"]
    assert len(predicted) == 61
    assert {row["student_id"]: row["verdict"] for row in predicted} == {
        row["student_id"]: row["verdict"] for row in previewed
    }


def test_all_weeks_is_each_week_as_it_would_have_been_printed(headway, course):
    singly = [rows(headway("predict", course, "--week", week, "--format", "json")) for week in range(1, 6)]
    assert rows(headway("predict", course, "--all-weeks", "--format", "json")) == [
        row for week in singly for row in week
    ]


def test_predict_hides_a_studys_control_arm_and_baseline(headway, tmp_path):
    table = made_up_class(62, 5, seed=1)
    study = """[study]
        baseline_weeks = 3
        arms.feedback = { treatment = "feedback", sections = ["A"] }
        arms.control = { treatment = "nothing", sections = ["B"] }"""
    folder = course_folder(tmp_path / "study", table, study)
    listed = rows(headway("predict", folder, "--all-weeks", "--format", "json"))
    assert {row["student_id"] for row in listed} == set(table.students.query("section == 'A'").index)
    assert {row["week"] for row in listed} == {4, 5}
    assert rows(headway("predict", folder, "--week", 2, "--format", "json")) == []
    drafted = preview_week(folder).plan.students
    assert [(row["risk"], row["cluster"]) for row in listed[33:]] == [
        (one.risk, one.cluster) for one in drafted
    ]


def test_predict_adds_the_grade_forecast_when_there_is_a_history(headway, history, tmp_path):
    folder = course_folder(tmp_path / "now", made_up_class(20, 4, seed=1), 'history = ["../before"]')
    listed = rows(headway("predict", folder, "--all-weeks", "--format", "json"))
    assert listed[0]["forecast"] is None
    assert listed[-1]["low"] < listed[-1]["forecast"] < listed[-1]["high"]


def test_backtest_reads_a_mark_as_it_stood_before_it_was_corrected(headway, tmp_path):
    marks = list(range(50, 100, 5))
    folder = Folder(tmp_path / "exported", weeks=2)
    folder.own(
        "students.csv", "student_id,passed\n" + "".join(f"{at + 1:03},{int(at > 2)}\n" for at in range(10))
    )
    folder.put("week-01/g.csv", gradebook({"Lab": marks[::-1]})).put(
        "week-02/g.csv", gradebook({"Lab": marks})
    )
    found = rows(headway("backtest", folder.path, "--format", "json"))
    assert [row["auc"] for row in found if (row["model"], row["period"]) == ("Marks so far", "week")] == [
        0,
        1,
    ]


@pytest.mark.parametrize("command", ["pretrain", "finetune"])
@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_training_writes_a_repeatable_model_that_predict_uses(headway, course, history, command, recipe):
    for name in ("one", "two"):
        result = headway(command, history, "--out", course / name, "--recipe", recipe)
        assert (result.code, result.out) == (0, "")
    assert "100%" in result.err
    assert ("Kept the" in result.err) == (command == "finetune")
    assert (course / "one").read_bytes() == (course / "two").read_bytes()
    assert load_model(course / "one").card.recipe == recipe
    assert headway("predict", course, "--model", course / "one").out != headway("predict", course).out


def test_bad_input_gets_one_message_and_writes_nothing(headway, course, tmp_path):
    running = course_folder(tmp_path / "running", with_roster(made_up_class(9, 4, seed=1), passed=np.nan))
    out = tmp_path / "model"
    for arguments, cause in [
        (["predict", course, "--week", 2, "--all-weeks"], "not both"),
        (["predict", course, "--model", course / "weeks.csv"], "not a Headway risk model"),
        (["finetune", running, "--out", out], "does not say who passed"),
        (["pretrain", course, "--out", tmp_path / "missing" / "model"], "can't be written"),
        (["backtest", running], "does not say who passed"),
        (["backtest", course, "--history", course], "is the course being tested"),
        (["convert-oulad", course, "--out", out], "courses.csv is missing"),
    ]:
        result = headway(*arguments)
        assert (result.code, result.out) == (2, "")
        assert cause in result.err
    assert not out.exists()


def test_backtest_compares_every_model_in_both_windows_and_each_week(headway, course, history):
    found = rows(headway("backtest", course, "--history", history, "--format", "json"))
    late = {row["model"]: row for row in found if row["period"] == "late"}
    assert late.keys() >= {"Headway", "PT-GRU as published", "Decision tree", "Random forest", "LSTM", "GRU"}
    assert late.keys() >= {"Headway, fine-tuned", "Logistic regression", "Marks so far"}
    assert late["Headway"]["auc_low"] < late["Headway"]["auc"] < late["Headway"]["auc_high"]
    weekly = [row["auc"] for row in found if (row["model"], row["period"]) == ("Headway", "week")]
    assert math.isclose(late["Headway"]["auc"], np.mean(weekly[2:]), abs_tol=1e-3)


def test_backtest_copes_with_a_history_in_which_nobody_failed(headway, course, tmp_path):
    history = course_folder(tmp_path / "before", with_roster(made_up_class(12, 4, seed=2), passed=1.0))
    result = headway("backtest", course, "--history", history)
    assert result.code == 0
    assert "too few to tell" in result.out


def test_backtest_says_when_the_model_has_seen_the_term(headway, course, tmp_path):
    headway("finetune", course, "--out", tmp_path / "model")
    assert "this very term" in headway("backtest", course, "--model", tmp_path / "model").err
    assert "this very term" not in headway("backtest", course).err


def test_backtest_counts_students_as_predict_names_them(headway, tmp_path):
    table = with_roster(made_up_class(120, 6, seed=1), left_week=[1, 3] + [np.nan] * 118)
    folder = course_folder(tmp_path / "now", table, "breaks = [4]")
    failed = set(table.students.query("passed == 0").index)
    said = rows(headway("predict", folder, "--all-weeks", "--format", "json"))
    weeks = rows(headway("backtest", folder, "--part", "warnings", "--format", "json"))
    assert [week["week"] for week in weeks] == [1, 2, 3, 5]
    ever = set()
    for week in weeks:
        verdicts = {row["student_id"]: row["verdict"] for row in said if row["week"] == week["week"]}
        warned = {who for who, verdict in verdicts.items() if verdict == "warning"}
        assert (week["warned"], week["warned_and_failed"]) == (len(warned), len(warned & failed))
        assert week["missed"] == len(failed & verdicts.keys() - warned)
        ever |= warned
    result = headway("backtest", folder, "--part", "groups", "--format", "json")
    everyone = rows(result)[0]
    assert ever and (everyone["students"], everyone["fails"]) == (120, len(failed))
    assert everyone["never_warned"] == len(failed - ever)
    assert "Headway would have warned" in result.err


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_backtest_has_the_weighted_total_where_there_is_a_syllabus(headway, tmp_path, recipe):
    folder = Folder(tmp_path / "exported", weeks=2)
    folder.own(
        "students.csv", "student_id,passed\n" + "".join(f"{at + 1:03},{int(at > 2)}\n" for at in range(10))
    )
    # The light one would rank the class the wrong way round, and the fourth student is on the pass mark.
    folder.put(
        "week-01/g.csv", gradebook({"Essay": [40] * 3 + [50] + [60] * 6, "Lab": [100] * 3 + [50] + [20] * 6})
    )

    def late():
        found = rows(headway("backtest", folder.path, "--format", "json"))
        return {row["model"]: (row["auc"], row["accuracy"]) for row in found if row["period"] == "late"}

    assert "Weighted total" not in late()
    toml = folder.path / "course.toml"
    toml.write_text(
        f'recipe = "{recipe}"\n{toml.read_text()}\n[syllabus]\npass_mark = 50\n[syllabus.assessments]\n'
        "Essay = { weight = 45 }\nLab = { weight = 5 }\nExam = { weight = 50, exam = true }\n"
    )
    found = late()
    assert (found["Weighted total"], found["Marks so far"][0]) == ((1, 1), 0)
    assert found["Everyone passes"] == (0.5, 0.7)
