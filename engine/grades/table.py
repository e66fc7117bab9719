"""A table of students, one row each, read from a file."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd

from engine.course.table import MAX_STUDENTS
from engine.errors import InputError
from engine.exports.tables.read_tables import BLANKS, numbers, plain, read_table
from engine.exports.tables.source import spellings
from engine.exports.words import words
from engine.grades.learners.sample import Floats

MAX_FEATURES = 200
LARGEST_VALUE = 1e15
ID_NAME = re.compile(
    r"(sis|anon|anonymous|global|orgdefined)?(student|user|learner|participant|login|stu|s|u)?id(number|student)?"
    r"|(student|matric|matriculation|roll|candidate|registration)(number|no\.?|code)"
    r"|user(name)?|login|e?mail(address)?|学号|学生编号|用户名|matrikelnummer|idnummer"
)
OTHER_ID_NAME = re.compile(r"(?i:(^|[\s_-])id)$|[a-z]I[Dd]$|^(?i:#|no\.?|index|row|序号|编号|unnamed: ?\d+)$")
PERSON_NAME = re.compile(r"(student|learner|full)?(name)?|姓名")
ONE_WORD = re.compile(r"[^\W\d_\u2e80-\ud7af]+(['’-][^\W\d_]+)*")
"""A first name or a surname by itself. Chinese and Korean are left out, as their full names have no space."""
SUMMARY_ROW = re.compile(
    r"(class|overall|grand)?(average|mean|median|total|sum)s?:?|pointspossible|平均分?|[合总]计"
)
NUMBER_LIKE = re.compile(r"[+−-]?[.,]?\d[\d\s.,'’]*([eE][+-]?\d+)?\s*%?")
COUNT_LIKE = re.compile(r"\d{1,3}|[1-9]\d?[.,]\d{3}")
DATE_LIKE = re.compile(r"\d{1,4}\.\d{1,2}\.\d{1,4}")


@dataclass(frozen=True, eq=False)
class GradeTable:
    source: str
    """What to call it in messages."""
    target: str
    features: pd.DataFrame
    """Numbers, indexed by student. NaN is a gap."""
    grades: Floats
    """NaN where there is none."""
    unusable: dict[str, str]
    """Columns that are not among the features, and why."""
    week: int | None = None
    """For a course's totals, the last week that they count."""
    departed: int = 0
    """Students who are not among the rows, as they were not enrolled in that week."""


def read_grade_table(path: Path, target: str, id_column: str | None, ignore: Collection[str]) -> GradeTable:
    if plain(target) in map(plain, [*ignore, id_column] if id_column else ignore):
        raise InputError(f"{path}: {target} is the target, so it can't be ignored or be the id.")
    cells, key = _read(path, [target, *ignore], id_column, target)
    unusable = dict.fromkeys(ignore, "asked") | ({key: "id"} if key else {})
    candidates = [name for name in cells.columns if name != target and name not in unusable]
    if len(candidates) > MAX_FEATURES:
        raise InputError(f"{path} is over the limit of {MAX_FEATURES} columns. Remove some.")
    for name in candidates:
        if ID_NAME.fullmatch(plain(name)) or OTHER_ID_NAME.search(name):
            unusable[name] = "id"
        elif _is_text(cells[name]):
            unusable[name] = "text"
    features = _numbers(cells, [name for name in candidates if name not in unusable], path)
    grades = _numbers(cells, [target], path)[target].to_numpy()
    # With no id to go by, rows that are the same in every cell are taken for one student.
    alike = "row " + pd.util.hash_pandas_object(cells, index=False).astype(str)
    students = cells[key].where(cells[key] != "", alike) if key else alike
    return GradeTable(str(path), target, features.set_axis(pd.Index(students)), grades, unusable)


def read_features(path: Path, columns: Collection[str], id_column: str | None) -> pd.DataFrame:
    """The columns as numbers, indexed by student, or by the file's row number where there is no id."""
    cells, key = _read(path, columns, id_column)
    students = cells[key] if key else cells.index.astype(str)
    return _numbers(cells, columns, path).set_axis(pd.Index(students))


def _read(
    path: Path, columns: Collection[str], id_column: str | None, target: str | None = None
) -> tuple[pd.DataFrame, str | None]:
    """The students' rows, and the column that tells students apart."""
    wanted = [*columns, id_column] if id_column else list(columns)
    cells = read_table(path, wanted)
    for name in wanted:
        if name not in cells:
            close = get_close_matches(name, list(cells.columns), 1)
            hint = f"Did you mean {close[0]}?" if close else f"It has: {', '.join(cells.columns[:30])}."
            remedy = " Name the final grade's column with --target." if name == target else ""
            raise InputError(f"{path} has no column called {name}. {hint}{remedy}")
    if len(cells) > MAX_STUDENTS:
        raise InputError(f"{path} is over the limit of {MAX_STUDENTS:,} rows. Split it.")
    free = [name for name in cells.columns if name not in columns]

    def first_filled(is_header: Callable[[str], object]) -> str | None:
        named = (name for name in free if is_header(plain(name)))
        return next((name for name in named if (cells[name] != "").mean() > 0.5), None)

    key, names = id_column or first_filled(ID_NAME.fullmatch), first_filled(PERSON_NAME.fullmatch)
    for label in {cells.columns[0], key or names or cells.columns[0]}:
        cells = cells[np.array([not SUMMARY_ROW.fullmatch(plain(text)) for text in cells[label]], bool)]
    if key:
        return cells, key
    family = first_filled(lambda header: header in spellings(words("people.family_name")))
    given = first_filled(lambda header: header in spellings(words("people.given_name"))) or names
    if given and family:
        return cells.assign(**{given: (cells[given] + " " + cells[family]).str.strip()}), given
    return cells, None if names is None or _are_shared_first_names(cells[names]) else names


def _are_shared_first_names(column: "pd.Series[str]") -> bool:
    """Two rows for "Ada" are two students, where two for "Ada Quill" or "s001" are one."""
    names = column[column != ""]
    return bool(
        names.duplicated().any() and np.mean([bool(ONE_WORD.fullmatch(name)) for name in names]) > 0.5
    )


def _is_text(column: "pd.Series[str]") -> bool:
    """Mostly words or dates. A column of numbers with a few slips is not, so that the slips get named."""
    filled = [text for text in column if text.lower() not in BLANKS]
    numeric = sum(bool(NUMBER_LIKE.fullmatch(text)) and not DATE_LIKE.fullmatch(text) for text in filled)
    return numeric < len(filled) / 2


def _is_count(column: "pd.Series[str]") -> bool:
    """Beside 984, with no other decimals in the column, 3.239 and 3,239 are thousands."""
    filled = {text for text in column if text.lower() not in BLANKS}
    return all(map(COUNT_LIKE.fullmatch, filled)) and any(len(text) == 3 for text in filled)


def _numbers(cells: pd.DataFrame, columns: Collection[str], path: Path) -> pd.DataFrame:
    values = {name: numbers(cells[name], path, whole=_is_count(cells[name])) for name in columns}
    frame = pd.DataFrame(values, index=cells.index)
    for row, column in np.argwhere(abs(frame.to_numpy(float)) > LARGEST_VALUE)[:1]:
        raise InputError(
            f"{path}, row {frame.index[row]}, column {frame.columns[column]}: the number is too large. "
            "Correct it, or leave the column out with --ignore."
        )
    return frame
