"""Which rows and columns a model may learn from. Whatever is left out is counted or named."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.errors import InputError
from engine.exports.tables.read_tables import plain
from engine.grades.learners.sample import FEWEST_STUDENTS, Floats, Sample
from engine.grades.table import GradeTable

MOST_STUDENTS = 5000
"""Past this, more students only make a model this small slower."""
SAME_THING = 0.97
"""A column this closely correlated with the grade is the grade again."""
DEMOGRAPHIC = re.compile(r"age(band|group)?|gender|sex|(is)?(fe)?male|device(type)?|年龄|性别|设备")
NOT_ACTIVITY = re.compile(r"psych|motivation|心理")


@dataclass(frozen=True)
class Requests:
    keep: tuple[str, ...] = ()
    """Columns to use though they look like the grade, an id or a demographic."""
    drop_inactive: bool = False
    drop_below: float | None = None


@dataclass(frozen=True, eq=False)
class Screened:
    sample: Sample
    columns_left_out: dict[str, str]
    rows_left_out: dict[str, int]
    inactive: int
    """Rows kept that show no activity."""
    made_of_parts: bool
    """The grade is, all but exactly, a weighted sum of the columns."""


def screen(table: GradeTable, requests: Requests) -> Screened:
    graded = ~np.isnan(table.grades)
    _require_students(table, table.features.index[graded].nunique())
    keep = {plain(name): name for name in requests.keep}
    for name in keep.keys() - set(map(plain, table.features.columns)):
        raise InputError(f"{table.source} has no column of numbers called {keep[name]}. Correct --keep.")
    reasons = {
        name: _objection(table.features[name][graded], table.grades[graded], kept=plain(name) in keep)
        for name in table.features.columns
    }
    left_out = table.unusable | {name: reason for name, reason in reasons.items() if reason}
    features = table.features[[name for name, reason in reasons.items() if not reason]]

    activity = features[[name for name in features.columns if not NOT_ACTIVITY.search(plain(name))]]
    inactive = graded & (activity.fillna(0) == 0).all(axis=1).to_numpy() & (not activity.empty)
    idle = inactive & requests.drop_inactive
    low = ~idle & (table.grades < (-np.inf if requests.drop_below is None else requests.drop_below))
    used = graded & ~idle & ~low
    whole = Sample.of(features[used], table.grades[used])
    _require_students(table, whole.students)
    if np.ptp(whole.grades) == 0:
        raise InputError(f"{table.source}: everyone has the same {table.target}. Choose another --target.")
    if not whole.columns:
        raise InputError(
            f"{table.source} has no column to forecast {table.target} from. "
            "Add columns of numbers that differ between students, and are not an id or the grade again."
        )
    sample = whole.at_most(MOST_STUDENTS, np.random.default_rng(0))
    counts = {
        "not_enrolled": table.departed,
        "no_grade": int((~graded).sum()),
        "inactive": int(idle.sum()),
        "low_grade": int(low.sum()),
        "not_sampled": len(whole.grades) - len(sample.grades),
    }
    rows_left_out = {reason: count for reason, count in counts.items() if count}
    return Screened(sample, left_out, rows_left_out, int((inactive & used).sum()), _made_of_parts(sample))


def _require_students(table: GradeTable, students: int) -> None:
    if students < FEWEST_STUDENTS:
        raise InputError(
            f"{table.source}: {students} students with a value in {table.target} are too few to learn from. "
            f"Give at least {FEWEST_STUDENTS}."
        )


def _objection(column: "pd.Series[float]", grades: Floats, kept: bool) -> str | None:
    known = column.notna().to_numpy()
    values, grades = np.asarray(column, np.float64)[known], grades[known]
    if len(np.unique(values)) < 2:
        return "constant"
    if kept:
        return None
    if DEMOGRAPHIC.fullmatch(plain(str(column.name))):
        return "demographic"
    if len(values) < FEWEST_STUDENTS / 2:
        return "sparse"
    if _is_the_grade(values, grades):
        return "target"
    return "serial" if _is_serial(values) else None


def _is_the_grade(values: Floats, grades: Floats) -> bool:
    """The grade on another scale, its rank, or a band cut from it, such as pass or fail."""
    pair = pd.DataFrame({"value": values, "grade": grades})
    if max(abs(form.corr().to_numpy()[0, 1]) for form in (pair, pair.rank())) >= SAME_THING:
        return True
    # One or two students who stand apart in both can put a rare action in step with the grade by chance.
    if min(len(pair) - pair[name].value_counts().max() for name in pair.columns) < 3:
        return False
    return any(_in_step(sign * values, grades) or _in_step(grades, sign * values) for sign in (1, -1))


def _in_step(cause: Floats, effect: Floats) -> bool:
    """Whether `effect` is a function of `cause` that never falls."""
    return bool((np.diff(effect[np.lexsort((-effect, cause))]) >= 0).all())


def _is_serial(values: Floats) -> bool:
    """Whole numbers, nearly all different, that count the rows or share their leading digits."""
    distinct = len(np.unique(values))
    if (values % 1).any() or distinct < 0.95 * len(values):
        return False
    return bool(
        np.ptp(values) < 1.15 * distinct or (values.min() >= 10_000 and np.ptp(values) < values.min() / 10)
    )


def _made_of_parts(sample: Sample) -> bool:
    rows, columns = sample.inputs.shape
    inputs, grades = sample.filled().inputs, sample.grades - sample.grades.mean()
    inputs = inputs - inputs.mean(axis=0)
    misses = grades - inputs @ np.linalg.lstsq(inputs, grades)[0]
    return bool(rows > 2 * columns and misses.var() < 0.002 * grades.var())
