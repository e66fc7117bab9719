"""What rules out an encouragement, however low the risk is beside the rest of the class."""

import re

import numpy as np
from numpy.typing import NDArray

from engine.course.gradebook import Progress
from engine.course.settings import CourseSettings
from engine.course.table import WeeklyTable

EXAM = re.compile(r"\b(exams?|examen|mid-?term|klausur|prüfung|prova)\b|考试|期中|期末", re.I)
PRACTICE = re.compile(r"practi[cs]e|mock|sample|prep|revision|probe|模拟|练习", re.I)


def setbacks(table: WeeklyTable, settings: CourseSettings) -> NDArray[np.bool_]:
    """Weeks by students: nothing done for three weeks, or an exam missed or failed in the last two."""
    found = np.zeros((table.week, len(table.students)), dtype=bool)
    taught = [
        at for at in range(table.week) if at + 1 not in (*settings.breaks, *settings.exports.quiet_weeks)
    ]
    values = table.values[:, taught]
    idle = ((values == 0).any(axis=2) & ~(values > 0).any(axis=2)).T
    # Two idle weeks may be a holiday that nobody has listed.
    found[taught[2:]] = idle[2:] & idle[1:-1] & idle[:-2]

    weeks = np.arange(1, table.week + 1)[:, None]
    for at, failed in enumerate(failed_exams(table, settings).T):
        if failed.any():
            since = weeks - table.gradebook.marked_in[:, at]
            found |= failed & (since >= 0) & (since < 2)
    return found


def failed_exams(table: WeeklyTable, settings: CourseSettings) -> NDArray[np.bool_]:
    """Students by the gradebook's work: an exam, by the syllabus or its title, that is missed or failed."""
    book, syllabus = table.gradebook, settings.syllabus
    declared = {book.find(title) for title, assessment in syllabus.assessments.items() if assessment.exam}
    exams = [
        not work.optional
        and (at in declared or bool(EXAM.search(work.title) and not PRACTICE.search(work.title)))
        for at, work in enumerate(book.works)
    ]
    failed = (book.score < syllabus.likely_pass_mark) & (book.word == "")
    return np.asarray((failed | (book.progress == Progress.NO_MARK)) & np.array(exams, bool))
