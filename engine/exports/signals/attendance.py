"""Attendance, from registers and meetings."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.exports.course_files import CourseFiles
from engine.exports.findings_builder import FindingsBuilder

SESSION = ["at", "session"]


def attendance_signals(course: CourseFiles, findings: FindingsBuilder) -> dict[str, NDArray[np.float64]]:
    registers: list[pd.DataFrame] = []
    meetings: list[pd.DataFrame] = []
    unsure = np.zeros((len(course.students), course.week), dtype=bool)
    for file, rows in course.each("presence"):
        rows = rows.assign(week=course.weeks_of(rows["at"]))
        rows = rows[rows["week"].between(1, course.week)]
        (meetings if file.download.export.source == "meeting" else registers).append(rows)
        unsure[np.ix_(file.unsure, rows["week"].unique().astype(int) - 1)] = True
    values = np.full(unsure.shape, np.nan)
    if registers:
        latest = pd.concat(registers).drop_duplicates(["student", *SESSION], keep="last")
        values = course.spread(latest, "present", "mean")
    if meetings:
        met = _meetings(course, pd.concat(meetings, ignore_index=True))
        met[(unsure & (met < 1)) | ~np.isnan(values).all(axis=0)] = np.nan
        if not np.isnan(met).all():
            findings.sources["attendance"] = "meeting"
        values = np.where(np.isnan(values), met, values)
    return {"attendance": values} if registers or meetings else {}


def _meetings(course: CourseFiles, rows: pd.DataFrame) -> NDArray[np.float64]:
    """A report lists only who came, and a meeting may be for one group or for whoever likes.

    So a missed meeting counts if most of the student's section came to it, and a week with none
    attended counts if a third of the section came to any.
    """
    meeting, starts = pd.factorize(rows["at"])
    present = np.full((len(course.students), len(starts)), np.nan)
    np.fmax.at(present, (rows["student"], meeting), rows["present"].to_numpy())
    enrolled = course.enrolled[:, None]
    came = ~np.isnan(present)
    present[(course.share(came, enrolled) > 1 / 2) & ~came] = 0
    student, meeting = np.nonzero(~np.isnan(present))
    weeks = course.weeks_of(pd.Series(starts))[meeting]
    counted = pd.DataFrame({"student": student, "week": weeks, "present": present[student, meeting]})
    values = course.spread(counted, "present", "mean")
    came = ~np.isnan(course.spread(rows, "present", "max"))
    return np.where(np.isnan(values) & (course.share(came, enrolled) >= 1 / 3), 0, values)
