"""A course as a table of students: each one's totals up to a week."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from engine.course.signals import SIGNALS
from engine.errors import InputError
from engine.folder.load import Course, event_counts, load_course
from engine.grades.table import GradeTable
from engine.study.instrument import find_instrument, read_instrument
from engine.study.questionnaires import read_answers, score

OUTCOME = "grade"
QUESTIONNAIRE = "psychological_quality"


def totals(course: Course) -> pd.DataFrame:
    """For students enrolled in the course's last week: counts summed over the weeks, the rest averaged."""
    table = course.table
    weeks_known = (~np.isnan(table.values)).sum(axis=1)
    divisors = np.where([signal.over_weeks == "mean" for signal in SIGNALS], weeks_known, 1)
    values = np.nansum(table.values, axis=1) / np.where(weeks_known > 0, divisors, np.nan)
    frame = pd.DataFrame(values, table.students.index, [signal.name for signal in SIGNALS])
    if answers := course.settings.grades.psychological_quality:
        frame[QUESTIONNAIRE] = _psychological_quality(course, course.folder / answers)
    return frame[table.enrolled[:, -1]].dropna(axis=1, how="all")


def _psychological_quality(course: Course, path: Path) -> "pd.Series[float]":
    """Each student's latest score. Answers dated after the course's last week were not known then."""
    instrument = read_instrument(find_instrument(QUESTIONNAIRE, course.folder))
    answers = read_answers(path, instrument, known=list(course.table.students.index))
    if "week" in answers:
        answers = answers[~(answers["week"] > course.table.week)].sort_values("week", na_position="first")
    return score(answers, instrument)["total"].groupby(level=0).last()


def grades_of(course: Course, students: pd.Index) -> np.ndarray:
    return course.table.students[OUTCOME].reindex(students).to_numpy(float)


def all_inputs(course: Course) -> pd.DataFrame:
    """The totals, and those of the published counts that the course's logs have."""
    return totals(course).join(event_counts(course.folder, course.table.week))


def course_grade_table(folders: Sequence[Path], week: int | None, ignore: Sequence[str]) -> GradeTable:
    """Finished terms as one table. By default the totals run to the end of the shortest."""
    courses = [
        load_course(folder, week, assume_yes=True) for folder in dict.fromkeys(map(Path.resolve, folders))
    ]
    week = min(course.table.week for course in courses)
    courses = [c if c.table.week == week else load_course(c.folder, week, assume_yes=True) for c in courses]
    for course in courses:
        if course.table.students[OUTCOME].isna().all():
            raise InputError(
                f"{course.folder} has no final grades. Add a column called {OUTCOME} to its students.csv, "
                "or name the gradebook's column as outcome under [exports] in course.toml."
            )
    frames = [all_inputs(course) for course in courses]
    grades = np.concatenate([grades_of(c, frame.index) for c, frame in zip(courses, frames, strict=True)])
    features, source = pd.concat(frames), ", ".join(map(str, folders))
    for name in set(ignore) - set(features.columns):
        raise InputError(f"{source} has no {name} to ignore. It has: {', '.join(features.columns)}.")
    partial = [name for name in features.columns if not all(name in frame for frame in frames)]
    unusable = dict.fromkeys(partial, "not_every_term") | dict.fromkeys(ignore, "asked")
    departed = sum(len(course.table.students) for course in courses) - len(features)
    return GradeTable(
        source, OUTCOME, features.drop(columns=list(unusable)), grades, unusable, week, departed
    )


def course_features(folder: Path, columns: Sequence[str], week: int | None) -> pd.DataFrame:
    """A course's totals for a model trained on totals up to `week`."""
    features = all_inputs(load_course(folder, week, assume_yes=True))
    if missing := [name for name in columns if name not in features]:
        raise InputError(
            f"{folder} has nothing for {', '.join(missing)}, which the model uses. "
            "Add those exports, or fit again with --ignore for each."
        )
    return features
