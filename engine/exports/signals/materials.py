"""The week's readings and pages that a student has not opened."""

import numpy as np
import pandas as pd

from engine.exports.course_files import CourseFiles
from engine.exports.findings_builder import FindingsBuilder

MOST_OF_THE_SECTION = 0.5


def note_unopened(course: CourseFiles, findings: FindingsBuilder) -> None:
    """A material is of the week that its source states, or else of the one by which most had opened it.

    Either way most of the student's section must have opened it, since the rest may be optional.
    """
    files = list(course.each("opened"))
    materials = {one.title: one for file, _ in files for one in file.download.export.materials}
    if not materials:
        return
    titles = pd.Index(list(materials))
    opened, before = np.zeros((2, len(course.students), len(titles)), bool)
    for file, rows in files:
        export = file.download.export
        column = titles.get_indexer(pd.Index([one.title for one in export.materials]))[rows["material"]]
        student, earlier = rows["student"].to_numpy(), course.weeks_of(rows["at"]) < course.week
        opened[student, column] = before[student[earlier], column[earlier]] = True
        if export.authoritative:
            findings.sources["materials"] = "completion"
    enrolled = course.enrolled[:, None]
    stated = np.array([one.week for one in materials.values()], float)
    this_week = np.where(
        np.isnan(stated), course.share(before, enrolled) < MOST_OF_THE_SECTION, stated == course.week
    )
    lacking = ~opened & enrolled & this_week & (course.share(opened, enrolled) >= MOST_OF_THE_SECTION)
    if "materials" in findings.sources:
        # Completion ticks on videos are the video signal, which names them itself.
        lacking &= ~np.array([one.video for one in materials.values()])
    for file, _ in files:
        lacking[file.unsure] = False
    student, column = np.nonzero(lacking)
    links = np.array([one.link for one in materials.values()], object)
    rows = pd.DataFrame(
        {"student_id": course.students.index[student], "title": titles[column], "text": links[column]}
    )
    findings.details.append(
        rows.assign(
            week=course.week, signal="content_views", kind="unopened", score=np.nan, word="", marked_in=0
        )
    )
