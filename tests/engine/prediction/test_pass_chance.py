from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from engine.course.gradebook import Progress
from engine.course.settings import CourseSettings
from engine.course.signals import POSITION
from engine.course.syllabus import Syllabus
from engine.folder.made_up import made_up_class
from engine.prediction.model import shipped_model
from engine.prediction.risk import assess
from engine.standing.checks import ledger_of
from tests.engine.standing.made_up import EXAMS, gradebook, syllabus

SETTINGS = CourseSettings(name="Made-up", weeks=16, start=date(2027, 1, 25), syllabus=syllabus())


def marked_class(seed, titles=("Homework 1", "Homework 2", "Midterm"), **first):
    random = np.random.default_rng(seed)
    columns = {title: random.integers(0, 101, 60).tolist() for title in titles}
    for title, mark in first.items():
        columns[title][0] = mark
    return replace(made_up_class(60, 8, seed), gradebook=gradebook(columns))


@pytest.mark.parametrize("seed", range(4))
def test_a_better_mark_never_raises_a_risk(seed):
    titles = ("Homework 1", "Homework 2", "Homework 3", "Midterm", "Retake", "Final")
    table, random = marked_class(seed, titles[: 3 + seed]), np.random.default_rng(seed)
    risk = assess(table, SETTINGS, shipped_model()).risk[:, -1]
    for student in range(15):
        score, values = table.gradebook.score.copy(), table.values.copy()
        column, rise = random.integers(score.shape[1]), random.integers(1, 50)
        score[student, column] = min(score[student, column] + rise, 100)
        values[student, -1, POSITION["quiz"]] = min(values[student, -1, POSITION["quiz"]] + rise, 100)
        better = replace(table, values=values, gradebook=replace(table.gradebook, score=score))
        assert assess(better, SETTINGS, shipped_model()).risk[student, -1] <= risk[student]


@pytest.mark.parametrize("midterm", [0, Progress.NO_MARK])
def test_a_busy_student_with_nothing_on_the_midterm_is_warned(midterm):
    table = marked_class(1, **{"Midterm": midterm, "Homework 1": 95, "Homework 2": 95})
    table.values[0] = np.nanmax(table.values, axis=0)
    found = assess(table, SETTINGS, shipped_model())
    assert found.risk[0, -1] > 0.5 and found.verdict[0, -1] == "warning"
    assert found.verdict[0, -2] == "encouragement"


@pytest.mark.parametrize("titles", [["Homework 1"], ["Homework 1", "Midterm"]])
def test_nobody_under_the_pass_mark_is_encouraged(titles):
    table = marked_class(2, titles)
    under = ledger_of(table, SETTINGS).standings.mean < 50
    assert under.any() and "encouragement" not in assess(table, SETTINGS, shipped_model()).verdict[under, -1]


def test_a_result_that_is_certain_is_given_as_such():
    table = marked_class(3, ["Homework 1", "Homework 2", "Homework 3", "Midterm", "Retake", "Final"])
    standings = ledger_of(table, SETTINGS).standings
    risk = assess(table, SETTINGS, shipped_model()).risk[:, -1]
    assert risk.tolist() == np.where((standings.earned < 50) | standings.under_minimum, 0.999, 0.001).tolist()


@pytest.mark.parametrize(
    "changes", [{"recipe": "paper"}, {"syllabus": syllabus(EXAMS.replace("weight = 20", "weight = 5"))}]
)
def test_risks_stay_the_networks_as_published_or_without_sound_weights(changes):
    table, settings = marked_class(4), SETTINGS.model_copy(update=changes)
    model = shipped_model(settings.recipe)
    found, alone = (
        assess(table, own, model) for own in (settings, settings.model_copy(update={"syllabus": Syllabus()}))
    )
    assert (found.risk == alone.risk).all() and (found.verdict == alone.verdict).all()
