"""The pre-test and the post-test: from a file, or from items of the gradebook."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from engine.course.study_settings import Measure
from engine.errors import InputError
from engine.exports.tables.read_tables import numbers, plain
from engine.folder.load import item_scores
from engine.study.student_files import as_known, once_each, read_students


class NotTakenError(InputError):
    """A test's marks are not there yet."""


@dataclass(frozen=True, eq=False)
class Marks:
    by_student: "pd.Series[float]"
    made_of: Measure
    """With the columns that were used, where course.toml left them to be found."""
    partial: pd.Index
    """Who has a mark in some of the coursework items, and not in all."""


def read_measure(folder: Path, name: str, measure: Measure | None, known: Collection[str]) -> Marks:
    """Each student's mark in "pre" or "post".

    Coursework is the mean of the items that are marked. The exam needs all of its items, and a student
    who lacks either part has no mark: the other part alone would be on a different footing.
    """
    if measure is None:
        raise NotTakenError(f'course.toml has no [study.{name}]. Add it, with file = "tests.csv".')
    items = [*measure.coursework, *measure.exam]
    if measure.file is None:
        marks = _from_gradebook(folder, name, items)
    elif not (path := folder / measure.file).exists():
        raise NotTakenError(
            f"[study.{name}] names {measure.file}, which is not in the course folder. Add it."
        )
    elif items:
        marks = _from_file(path, {column: [column] for column in items}, known)
        if absent := [column for column in items if column not in marks]:
            raise NotTakenError(
                f"{measure.file} has no column {absent[0]}. Add it, or correct [study.{name}]."
            )
    else:
        usual = {
            name: [name, f"{name}_test"],
            "coursework": ["coursework"],
            "exam": ["exam"],
            "score": ["score"],
        }
        marks = _from_file(path, usual, known)
        measure = _usual_columns(name, measure, set(marks.columns))
    coursework = marks[list(measure.coursework)].mean(axis=1)
    exam = marks[list(measure.exam)].mean(axis=1, skipna=False)
    if measure.coursework and measure.exam:
        total = measure.coursework_weight * coursework + (1 - measure.coursework_weight) * exam
    else:
        total = coursework if measure.coursework else exam
    return Marks(
        total, measure, marks.index[total.notna() & marks[list(measure.coursework)].isna().any(axis=1)]
    )


def _usual_columns(name: str, measure: Measure, found: set[str]) -> Measure:
    for coursework, exam in (((), name), (("coursework",), "exam"), ((), "score")):
        if {*coursework, exam} <= found:
            return measure.model_copy(update={"coursework": coursework, "exam": (exam,)})
    raise NotTakenError(
        f"{measure.file} has no column {name} or score, nor both coursework and exam. "
        f'Add one, or name the columns in [study.{name}], as in exam = ["Final"].'
    )


def _from_file(path: Path, headers: dict[str, list[str]], known: Collection[str]) -> pd.DataFrame:
    rows = read_students(path, headers, optional=headers)
    rows["student_id"] = as_known(rows["student_id"], known)
    if len(rows) and not rows["student_id"].isin(list(known)).any():
        raise InputError(f"{path}: none of its student ids is on the roster. Use the roster's ids.")
    for column in rows.columns.drop("student_id"):
        rows[column] = numbers(rows[column], path)
    return once_each(rows, path).set_index("student_id")


def _from_gradebook(folder: Path, name: str, titles: list[str]) -> pd.DataFrame:
    scores = item_scores(folder)
    found = {}
    for title in titles:
        same = scores.loc[:, [plain(column) == plain(title) for column in scores.columns]]
        if same.shape[1] > 1:
            raise InputError(
                f'course.toml: [study.{name}] names "{title}", the title of several gradebook items. '
                "Put the marks in a file, and name it with file."
            )
        if same.shape[1] == 0:
            raise NotTakenError(
                f'course.toml: [study.{name}] names "{title}", which has no marks in the gradebook. '
                f"Correct it, or add a newer export. It has: {', '.join(scores.columns[:40]) or 'no items'}."
            )
        found[title] = same.iloc[:, 0]
    return pd.DataFrame(found)
