"""Made-up classes in which a test sets what one student, Ada, did."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.course.settings import CourseSettings
from engine.course.signals import NAMES, POSITION
from engine.course.table import DETAIL_COLUMNS, WeeklyTable, complete_roster
from engine.feedback import plan as planning
from engine.feedback.week import Audience
from engine.prediction.model import shipped_model

STEADY = dict(zip(NAMES, (1, 95, 80, 0.7, 2, 80, 20, 4, 40), strict=True))


def class_with_ada(students=12, details=(), sources=None, roster=None, **series):
    """Ada has the given series. Everyone else is steady in the same signals."""
    weeks = len(next(iter(series.values())))
    values = np.full((students, weeks, len(NAMES)), np.nan)
    for signal, own in series.items():
        values[:, :, POSITION[signal]] = STEADY[signal]
        values[0, :, POSITION[signal]] = np.array(own, float)
    people = complete_roster(pd.DataFrame(index=[f"s{number:02}" for number in range(students)]))
    for column, value in ({"name": "Ada"} | (roster or {})).items():
        people.loc["s00", column] = value
    rows = pd.DataFrame([("s00", *detail, "", detail[0]) for detail in details], columns=list(DETAIL_COLUMNS))
    return WeeklyTable(people, values, rows, sources or {})


@pytest.fixture
def plan(monkeypatch):
    """Plans a week with the shipped model. `verdicts` overrules it for the first student, week by week."""
    assess = planning.assess

    def run(table, verdicts=None, history=None, audience=None, wording=None, **settings):
        def overruled(*arguments, **options):
            assessment = assess(*arguments, **options)
            verdict = assessment.verdict.copy()
            if verdicts is not None:
                verdict[0] = verdicts
            return replace(assessment, verdict=verdict)

        monkeypatch.setattr(planning, "assess", overruled)
        course = CourseSettings(**{"name": "Biology", "weeks": 12} | settings)
        model = shipped_model(course.recipe)
        return planning.plan_week(table, course, model, history or {}, audience or Audience(), wording)

    return run


@pytest.fixture
def ada(plan):
    """Ada's part of the plan."""
    return lambda table, verdicts="warning", **options: plan(table, verdicts, **options).students[0]
