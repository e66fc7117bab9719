"""The weekly table, put together from every kind of file."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.course.findings import Choice
from engine.course.signals import NAMES, POSITION
from engine.course.table import WeeklyTable
from engine.exports.course_files import CourseFiles
from engine.exports.findings_builder import FindingsBuilder
from engine.exports.marks.by_week import mark_signals
from engine.exports.marks.markbook import Markbook
from engine.exports.signals.activity import activity_signals
from engine.exports.signals.attendance import attendance_signals
from engine.exports.signals.joiners_and_leavers import with_leavers_held
from engine.exports.signals.posts import post_signals

MOST_POINTS = 25
"""A class whose best mark is no higher was marked out of something less than 100."""


def build_table(course: CourseFiles, findings: FindingsBuilder) -> WeeklyTable:
    course = course.without_later_snapshots()
    course = replace(course, students=with_leavers_held(course, findings))
    values = np.full((len(course.students), course.week, len(NAMES)), np.nan)
    signals = mark_signals(Markbook(course, findings))
    if course.week:
        for part in (activity_signals, attendance_signals, post_signals):
            signals |= part(course, findings)
    for name, found in signals.items():
        values[..., POSITION[name]] = found
    # Nobody is blamed for the weeks before they joined, nor for the one they joined in the middle of.
    joined = course.students["joined_week"].to_numpy(float)[:, None, None]
    weeks = np.arange(1, course.week + 1)[:, None]
    values[(weeks < joined) | ((weeks == joined) & (joined > 1) & (values == 0))] = np.nan

    supplied = _supplied(course, findings)
    details = findings.all_details()
    if len(details):
        # A teacher's own figure replaces the marks behind it, so advice must not quote them.
        cell = (
            course.students.index.get_indexer(pd.Index(details["student_id"])),
            details["week"] - 1,
            details["signal"].map(POSITION),
        )
        replaced = ~np.isnan(supplied[cell]) & ~np.isclose(supplied[cell], values[cell], atol=0.5)
        details = details[~replaced].reset_index(drop=True)
    return WeeklyTable(
        course.students, np.where(np.isnan(supplied), values, supplied), details, findings.sources
    )


def _supplied(course: CourseFiles, findings: FindingsBuilder) -> NDArray[np.float64]:
    """Figures that came ready made. A later table corrects an earlier one, wherever it has the signal."""
    values = np.full((len(course.students), course.week, len(NAMES)), np.nan)
    # weeks.csv and other undated tables are the base that uploads correct.
    for file, rows in sorted(course.each("weekly"), key=lambda pair: pair[0].download.dated):
        name, week = file.download.name, file.download.week
        if not course.latest and (week or 0) > course.week and not np.isnan(values[:, -1]).all():
            continue
        if week is None and rows["week"].isna().any():
            week = max(course.week, 1)
            setting = ("exports", "files", name, "week")
            findings.ask(
                f"date:{name}",
                f"Which week is {name} about?",
                Choice(f"Week {week}", setting, week),
                takes_number=True,
            )
            continue
        weeks = rows["week"].fillna(week or 0).to_numpy(np.intp) - 1
        within = (weeks >= 0) & (weeks < course.week)
        students, weeks = rows["student"].to_numpy()[within], weeks[within]
        for signal in rows.columns.intersection(list(NAMES)):
            column = rows[signal].to_numpy(float)[within]
            filled = (np.bincount(weeks, ~np.isnan(column), course.week) > 0)[weeks]
            values[students[filled], weeks[filled], POSITION[signal]] = column[filled]
    for signal in ("practical", "quiz"):
        marks = values[..., POSITION[signal]]
        if (marks > 0).sum() >= 3 and (top := np.nanmax(marks)) <= MOST_POINTS:
            findings.doubts.append(
                f"No {signal} mark in your table is over {top:g}, so they look like points, yet students "
                f"would read {top:g}%. Write them out of 100, or as fractions such as 8/10."
            )
    return values
