"""Risks, verdicts and clusters as rows, each as its own week's draft would have had them."""

from typing import NamedTuple

import numpy as np

from engine.feedback.clusters import cluster_numbers
from engine.folder.as_known import as_known
from engine.folder.load import Course
from engine.prediction.model import Model
from engine.prediction.risk import assess


class Prediction(NamedTuple):
    student_id: str
    week: int
    risk: float
    verdict: str
    cluster: int


def predictions(
    course: Course, model: Model, all_weeks: bool = False, shown: frozenset[str] | None = None
) -> list[Prediction]:
    """A row for each enrolled student in the last week, or in every week.

    Risks come from the whole class. With `shown`, only those students are clustered and listed, and in a
    study only for the weeks in which they get feedback.
    """
    study = course.settings.study
    rows: list[Prediction] = []
    for known, weeks in as_known(course) if all_weeks else [(course.table, [course.table.week])]:
        # The order of a draft, since sums of floats depend on it.
        order = known.students.index.argsort()
        assessment, position = assess(known.only(order), course.settings, model), order.argsort()
        if shown is not None:
            listed = known.students.index.isin(shown)
            known, position = known.only(listed), position[listed]
        for week in weeks:
            if study and not study.intervenes(week):
                continue
            enrolled = known.enrolled[:, week - 1]
            columns = (
                known.students.index.to_numpy(),
                np.full(len(enrolled), week),
                assessment.risk[position, week - 1],
                assessment.verdict[position, week - 1],
                cluster_numbers(known.up_to(week), course.settings),
            )
            rows += map(Prediction, *(column[enrolled].tolist() for column in columns))
    return rows
