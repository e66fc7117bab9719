"""Made-up classes for the predictor's tests."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.course.findings import Findings
from engine.course.settings import CourseSettings
from engine.course.signals import NAMES, POSITION, SIGNALS
from engine.folder.load import Course
from engine.folder.made_up import made_up_class, write_table
from engine.prediction.examples import FinishedTerm
from engine.prediction.model import shipped_model
from engine.prediction.risk import assess

SIX = [signal.name for signal in SIGNALS if signal.letter]
COUNTED = ["content_views", "forum_activity", "clicks"]


def settings_for(table, **keys):
    return CourseSettings(**{"name": "Made up", "weeks": table.week} | keys)


def assessed(table, model=None, **keys):
    settings = settings_for(table, **keys)
    return assess(table, settings, model or shipped_model(settings.recipe), with_gains=True)


def finished(table, **keys):
    return FinishedTerm.of(Course(Path("made-up"), settings_for(table, **keys), table, Findings()))


def with_only(table, signals):
    return replace(table, values=np.where(np.isin(NAMES, signals), table.values, np.nan))


def with_roster(table, **columns):
    return replace(table, students=table.students.assign(**columns))


def thriving_class(students, weeks=12):
    """Everyone attends, is active, and scores about 80 or more."""
    random = np.random.default_rng(students)
    table = made_up_class(students, weeks, seed=2)
    table.values[..., POSITION["attendance"]] = 1
    for signal in ("video", "practical", "quiz"):
        scores = random.uniform(82, 97, (students, 1)) + random.uniform(-3, 3, (students, weeks))
        table.values[..., POSITION[signal]] = scores
    table.values[..., POSITION["clicks"]] += 1
    return table


def course_folder(folder, table, toml=""):
    write_table(table, folder)
    (folder / "course.toml").write_text(f'name = "{folder.name}"\nweeks = {table.week}\n{toml}')
    return folder
