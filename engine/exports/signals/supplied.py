"""Figures that came ready made, in weeks.csv or a table like it."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.course.confirmation import typed_number
from engine.course.findings import Choice
from engine.course.signals import NAMES, POSITION
from engine.exports.course_files import CourseFiles
from engine.exports.findings_builder import FindingsBuilder
from engine.exports.marks.columns import fits, likely_maximum

MOST_POINTS = 25
"""A class whose best mark is no higher was marked out of something less than 100."""


def supplied_values(course: CourseFiles, findings: FindingsBuilder) -> NDArray[np.float64]:
    """A later table corrects an earlier one, wherever it has the signal."""
    values = np.full((len(course.students), course.week, len(NAMES)), np.nan)
    tables = sorted(course.each("weekly"), key=lambda pair: pair[0].download.dated)
    # weeks.csv and other undated tables are the base that uploads correct.
    for file, rows in tables:
        name, week = file.download.name, file.download.week
        if not course.latest and (week or 0) > course.week and not np.isnan(values[:, -1]).all():
            continue
        if week is None and rows["week"].isna().any():
            week = max(course.week, 1)
            choice = Choice(f"Week {week}", ("exports", "files", name, "week"), week)
            findings.ask(f"date:{name}", f"Which week is {name} about?", choice, takes_number=True)
            continue
        _enter(values, rows.assign(week=rows["week"].fillna(week or 0)))
        if (changed := course.corrections.get(name)) is not None:
            own = next(file for file, _ in tables if not file.download.digest)
            for signal in changed.columns[changed.any()]:
                assert own.download.export.weekly is not None
                cells = own.rows(own.download.export.weekly[changed[signal].to_numpy()])
                cells = cells[cells["week"] <= course.week]
                values[cells["student"], cells["week"].astype(int) - 1, POSITION[signal]] = cells[signal]
    for signal in ("practical", "quiz"):
        _points_as_percentages(values[..., POSITION[signal]], signal, course, findings)
    return values


def _enter(values: NDArray[np.float64], rows: pd.DataFrame) -> None:
    weeks = rows["week"].to_numpy(np.intp) - 1
    within = (weeks >= 0) & (weeks < values.shape[1])
    students, weeks = rows["student"].to_numpy()[within], weeks[within]
    for signal in rows.columns.intersection(list(NAMES)):
        column = rows[signal].to_numpy(float)[within]
        filled = (np.bincount(weeks, ~np.isnan(column), values.shape[1]) > 0)[weeks]
        values[students[filled], weeks[filled], POSITION[signal]] = column[filled]


def _points_as_percentages(
    marks: NDArray[np.float64], signal: str, course: CourseFiles, findings: FindingsBuilder
) -> None:
    """Scales, in place, the weeks that hold points. A week that may is blank until staff have said."""
    positive = marks > 0
    counts, tops = positive.sum(axis=0), np.where(positive, marks, 0).max(axis=0, initial=0)
    if not positive.any():
        return
    all_low = positive.sum() >= 3 and tops.max() <= MOST_POINTS
    typical = np.median(marks[positive])
    low = ((counts >= 3) & (tops <= MOST_POINTS)) | ((counts >= 5) & (tops <= min(50, 0.7 * typical)))
    said = course.settings.exports.out_of
    shared = likely_maximum(marks)
    for at in np.flatnonzero(counts > 0 if all_low else low).tolist():
        points, key = marks[:, at], f"{signal} week {at + 1}"
        usual = said.get(signal)
        top = said.get(key) or (usual if usual == 100 or fits(usual, points) else None)
        if top and tops[at] <= top:
            marks[:, at] *= 100 / top
            continue
        whole_term = all_low and not (usual or top) and fits(shared, points)
        guess = shared if whole_term else likely_maximum(points)
        setting = ("exports", "out_of", signal if whole_term else key)
        findings.ask(
            f"scale:{setting[-1]}",
            f"No {signal} mark in your table{'' if whole_term else f' for week {at + 1}'} is over "
            f"{tops.max() if whole_term else tops[at]:g}, so they look like points. What are they out of?",
            Choice(f"Out of {guess:g}", setting, typed_number(f"{guess:f}")),
            Choice("They are percentages", setting, 100),
            takes_number=True,
        )
        marks[:, at] = np.nan
