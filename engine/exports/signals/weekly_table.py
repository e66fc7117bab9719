"""The weekly table, put together from every kind of file."""

from dataclasses import replace

import numpy as np
import pandas as pd

from engine.course.signals import NAMES, POSITION
from engine.course.table import WeeklyTable
from engine.exports.course_files import CourseFiles
from engine.exports.findings_builder import FindingsBuilder
from engine.exports.marks.by_week import read_marks
from engine.exports.marks.markbook import Markbook
from engine.exports.registry import Download
from engine.exports.signals.activity import activity_signals
from engine.exports.signals.attendance import attendance_signals
from engine.exports.signals.joiners_and_leavers import with_leavers_held, with_teachers_held
from engine.exports.signals.materials import note_unopened
from engine.exports.signals.posts import post_signals
from engine.exports.signals.supplied import supplied_values


def build_table(course: CourseFiles, findings: FindingsBuilder) -> WeeklyTable:
    course = course.without_later_snapshots()
    course = replace(course, students=with_leavers_held(course, findings))
    course = replace(course, students=with_teachers_held(course, findings))
    for download in (file.download for file in course.files if file.download.export.partial):
        if download.week in (None, course.week) and not _continued(download, course):
            findings.doubts.append(f"{download.name} says that it is only a part. Add the rest of it.")
    values = np.full((len(course.students), course.week, len(NAMES)), np.nan)
    signals, gradebook = read_marks(Markbook(course, findings))
    if course.week:
        for part in (activity_signals, attendance_signals, post_signals):
            signals |= part(course, findings)
        note_unopened(course, findings)
    for name, found in signals.items():
        values[..., POSITION[name]] = found
    # Nobody is blamed for the weeks before they joined, nor for the one they joined in the middle of.
    joined = course.students["joined_week"].to_numpy(float)[:, None, None]
    weeks = np.arange(1, course.week + 1)[:, None]
    values[(weeks < joined) | ((weeks == joined) & (joined > 1) & (values == 0))] = np.nan

    supplied = supplied_values(course, findings)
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
        course.students, np.where(np.isnan(supplied), values, supplied), details, findings.sources, gradebook
    )


def _continued(part: Download, course: CourseFiles) -> bool:
    """Whether a file of the same kind and week says that it is the last part."""
    others = (file.download for file in course.files if not file.download.export.partial)
    return any((other.export.kind, other.week) == (part.export.kind, part.week) for other in others)
