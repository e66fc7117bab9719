import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from engine.course.signals import POSITION
from engine.folder.load import load_course
from engine.folder.made_up import made_up_class
from engine.grades.running import forecast_course
from engine.grades.totals import course_grade_table, totals
from tests.engine.grades.terms import OPT_IN, write_answers, write_term

HISTORY = 'history = ["../before"]\n'


@pytest.fixture
def before(tmp_path):
    return write_term(tmp_path / "before")


@pytest.fixture
def now(tmp_path):
    return write_term(tmp_path / "now", settings=HISTORY, seed=2)


@pytest.fixture
def forecasts(tmp_path):
    return lambda: forecast_course(load_course(tmp_path / "now", 5))


def test_forecasts_beat_last_terms_mean_and_their_ranges_hold(before, now, forecasts):
    result = forecasts()
    rows = pd.DataFrame(result.values(), index=list(result))
    actual = now.students["grade"]
    assert (rows.grade - actual).abs().mean() < 0.7 * (before.students["grade"].mean() - actual).abs().mean()
    assert actual.between(rows.low, rows.high).mean() > 0.8


def test_later_weeks_and_this_terms_outcomes_change_nothing(tmp_path, before, now, forecasts):
    expected = forecasts()
    before.values[:, 5:] = now.values[:, 5:] = 0
    now.students[["grade", "passed"]] = np.nan
    write_term(tmp_path / "before", before)
    write_term(tmp_path / "now", now, HISTORY)
    assert forecasts() == expected


def test_a_student_who_left_has_no_forecast(tmp_path, before, now, forecasts):
    now.students.loc[["s001", "s002"], "left_week"] = [5, 6]
    write_term(tmp_path / "now", now, HISTORY)
    assert set(now.students.index) - set(forecasts()) == {"s001"}


def test_a_signal_that_one_term_lacks_is_not_used(tmp_path, before, now, forecasts):
    now.values[..., POSITION["quiz"]] = np.nan
    write_term(tmp_path / "now", now, HISTORY)
    expected = forecasts()
    before.values[..., POSITION["quiz"]] = np.nan
    write_term(tmp_path / "before", before)
    assert forecasts() == expected != {}


@pytest.mark.parametrize("settings", ["", 'history = ["."]', HISTORY + "[grades]\nforecast = false"])
def test_there_is_no_forecast_without_an_earlier_term_or_when_turned_off(
    tmp_path, before, forecasts, settings
):
    write_term(tmp_path / "now", settings=settings)
    assert forecasts() == {}


@pytest.mark.parametrize(("students", "weeks", "graded"), [(19, 10, True), (60, 4, True), (60, 10, False)])
def test_a_small_short_or_ungraded_term_gives_no_forecast(tmp_path, now, forecasts, students, weeks, graded):
    term = made_up_class(students, weeks, 1)
    if not graded:
        term.students["grade"] = np.nan
    write_term(tmp_path / "before", term)
    assert forecasts() == {}


def test_totals_sum_counts_and_average_the_marks_that_exist(tmp_path, now):
    now.values[0, :3, POSITION["quiz"]] = [80, np.nan, 0]
    now.values[0, :3, POSITION["clicks"]] = [5, 0, 7]
    write_term(tmp_path / "now", now)
    assert list(totals(load_course(tmp_path / "now", 3)).loc["s001", ["quiz", "clicks"]]) == [40, 12]


def test_psychological_quality_counts_only_when_the_course_opts_in(tmp_path, before, now, forecasts):
    without = forecasts()
    write_term(tmp_path / "before", before, OPT_IN)
    write_answers(tmp_path / "before", before)
    write_answers(tmp_path / "now", now)
    assert forecasts() == without
    write_term(tmp_path / "now", now, HISTORY + OPT_IN)
    assert forecasts() != without
    write_answers(tmp_path / "now", now, week=6)
    assert forecasts() == without


def test_a_forecast_loads_no_heavy_library(before, now):
    script = (
        "import sys, pathlib; from engine.grades.running import *;"
        "assert forecast_course(load_course(pathlib.Path('now'), 5));"
        "print(sorted({'sklearn', 'scipy.stats', 'matplotlib', 'torch'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_the_published_counts_come_from_a_log_up_to_the_week(tmp_path):
    (tmp_path / "exports").mkdir()
    (tmp_path / "course.toml").write_text('name = "Made-up"\nweeks = 3\nstart = 2026-01-12\ntimezone = "UTC"')
    (tmp_path / "students.csv").write_text("student_id,name,grade\na,Ada Example,70\nb,Bo Sample,50\n")
    days = [("Ada Example", day) for day in range(12, 31)] + [("Bo Sample", day) for day in (13, 14, 28)]
    rows = [f"2026-01-{day} 10:00,{name},Course: Made-up,System,Course viewed" for name, day in days]
    rows.append("2026-01-15 10:00,Bo Sample,Quiz: One,Quiz,Quiz attempt submitted")
    header = "Time,User full name,Event context,Component,Event name"
    (tmp_path / "exports" / "log.csv").write_text("\n".join([header, *rows]))
    features = course_grade_table([tmp_path], 2, ()).features
    assert features.loc[["a", "b"], ["visits", "tests"]].to_numpy().tolist() == [[14, 0], [2, 1]]
