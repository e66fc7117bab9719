"""What all tables of marks have in common: students down, items across."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.course.export_settings import ItemSignal
from engine.exports.export import Item, State
from engine.exports.tables.read_tables import BLANKS, as_percentage, numbers, plain

NUMERIC = re.compile(r"[+\-−]?[\d.,' \xa0\u202f]*\d[.,]?([eE][+-]?\d\d?)?\s*%?")
EXCUSED = re.compile(r"ex|excused|exempt(ed)?|n/a|entschuldigt|免[修考做]|请假", re.I)
NOT_DONE = re.compile(r"missing|not (submitted|attempted)|未交|未提交|未完成|缺考", re.I)
QUIZ = re.compile(
    r"quiz|(?<![a-z])(tests?|exams?|examen|midterm|klausur|cuestionario|question[áa]rio)(?![a-z])|测验|测试|考试",
    re.I,
)
TOTAL = re.compile(
    r"(.*\s)?(total|subtotal|sum|average|avg|overall|gesamt|summe)(\s(score|grade|marks?|points|ca))?|"
    r"total d[eoau]\w* .*|(final|course) (grade|mark|score)|grade|.*(总分|总成绩|总评|合计|平均分|综合成绩)",
    re.I,
)
REGISTER = re.compile(r"(roll call )?attendance|anwesenheit|asistencia|考勤", re.I)


@dataclass(frozen=True, eq=False)
class Column:
    item: Item
    cells: "pd.Series[str]"
    comments: "pd.Series[str] | None" = None
    times: "pd.Series[pd.Timestamp] | None" = None
    submitted: "pd.Series[bool] | None" = None
    unreleased: "pd.Series[bool] | None" = None


def signal_of(title: str) -> ItemSignal:
    return "quiz" if QUIZ.search(title) else "practical"


def number_in(text: str, path: Path, row: int) -> float | None:
    """A maximum, as a header gives it."""
    if not NUMERIC.fullmatch(text):
        return None
    return float(numbers(pd.Series([text], [row], object, "maximum"), path).iloc[0])


def read_cells(
    cells: "pd.Series[str]", path: Path
) -> tuple[NDArray[np.int8], NDArray[np.float64], list[bool]]:
    """Each cell's state and points, and whether those are a percentage.

    Any other text, such as a letter or "Needs Grading", shows work that has no number yet.
    """
    codes, texts = pd.factorize(cells.to_numpy(object))
    texts = np.array([as_percentage(unicodedata.normalize("NFKC", text)) for text in texts], object)
    states = np.array([_state(text) for text in texts], dtype=np.int8)
    numeric = np.where(states == State.MARKED, texts, "")
    points = numbers(pd.Series(numeric[codes], cells.index, object, cells.name), path).to_numpy()
    return states[codes], np.asarray(points, np.float64), [text.endswith("%") for text in numeric if text]


def _state(text: str) -> State:
    if NUMERIC.fullmatch(text):
        return State.MARKED
    if EXCUSED.fullmatch(text):
        return State.EXCUSED
    return State.MISSING if text.lower() in BLANKS or NOT_DONE.fullmatch(text) else State.SUBMITTED


def marks_of(
    columns: Sequence[Column], persons: NDArray[np.intp], path: Path
) -> tuple[tuple[Item, ...], pd.DataFrame | None]:
    """The items, and the frame of `Export.marks`."""
    items, frames = [], []
    titles: Counter[str] = Counter()
    for position, column in enumerate(columns):
        states, points, percentages = read_cells(column.cells, path)
        item = column.item
        titles[plain(item.title)] += 1
        if (repeat := titles[plain(item.title)]) > 1:
            item = replace(item, title=f"{item.title} ({repeat})")
        if item.percent or (percentages and all(percentages)):
            item = replace(item, percent=True, maximum=100)
        elif any(percentages):
            in_percent = column.cells.str.contains("[%/]").to_numpy()
            points = np.where(in_percent, points * (item.maximum or np.nan) / 100, points)
        item = replace(item, words=tuple(sorted(set(column.cells[states == State.SUBMITTED]))))
        if column.submitted is not None:
            states[column.submitted.to_numpy() & (states == State.MISSING)] = State.SUBMITTED
        if column.unreleased is not None:
            states[column.unreleased.to_numpy() & (states == State.MARKED)] = State.UNRELEASED
        # A running attendance figure is no piece of work, and neither is a column worth nothing.
        items.append(
            replace(item, total=item.total or item.maximum == 0 or bool(REGISTER.fullmatch(item.title)))
        )
        frames.append(
            mark_rows(
                persons,
                position,
                states,
                points,
                "" if column.comments is None else column.comments.to_numpy(object),
                pd.NaT if column.times is None else column.times.to_numpy(),
            )
        )
    return tuple(items), pd.concat(frames, ignore_index=True) if frames else None


def mark_rows(
    person: object, item: object, state: object, points: object, comment: object = "", at: object = pd.NaT
) -> pd.DataFrame:
    rows = pd.DataFrame({"person": person, "item": item, "state": state, "points": points, "at": at})
    comments = pd.Series(comment, rows.index, object)
    return rows.astype({"state": np.int8, "points": float, "at": "datetime64[s]"}).assign(comment=comments)


def find_totals(items: Sequence[Item], marks: pd.DataFrame, suspects: Sequence[bool]) -> tuple[Item, ...]:
    """Marks as totals those suspects that are named like one, or are a weighted sum of earlier columns."""
    points = np.nan_to_num(marks["points"].to_numpy().reshape(len(items), -1).T)
    found: list[Item] = []
    for position, item in enumerate(items):
        parts = points[:, [earlier for earlier, part in enumerate(found) if not part.total]]
        total = suspects[position] and bool(
            TOTAL.fullmatch(item.title) or _adds_up(parts, points[:, position])
        )
        found.append(replace(item, total=item.total or total))
    return tuple(found)


def _adds_up(parts: NDArray[np.float64], whole: NDArray[np.float64]) -> bool:
    # With few different values, some weights would fit by chance.
    if len(np.unique(whole)) < 5 or len(whole) < parts.shape[1] + 4 or parts.shape[1] < 2:
        return False
    weights = np.linalg.lstsq(parts, whole)[0]
    exact = np.abs(parts @ weights - whole).max() < 0.004 * whole.max()
    return bool(exact and weights.min() > -0.01 and (weights > 0.01).sum() > 1)


def title_in(path: Path, trimmings: str) -> str:
    """What is left of a one-item report's file name without the platform's additions."""
    return re.sub(trimmings, "", re.sub(r" ?\(\d+\)$", "", path.stem), flags=re.I).strip(" -_") or path.stem
