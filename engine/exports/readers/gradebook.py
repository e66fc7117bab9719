"""What all tables of marks have in common: students down, items across."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.course.export_settings import ItemSignal
from engine.exports.export import FRAMES, TIME, CellState, Export, Item, Listing, conformed
from engine.exports.people import each
from engine.exports.tables.read_tables import BLANKS, as_percentage, numbers, plain
from engine.exports.tables.source import Grid, Source, respaced, spellings
from engine.exports.words import any_of, whole_word, words
from engine.short_list import some

NUMERIC = re.compile(r"[+\-−]?[\d.,．' \xa0\u202f]*\d[.,]?([eE][+-]?\d\d?)?\s*[%％]?")
EXCUSED = re.compile(any_of("cells.excused"), re.I)
NOT_DONE = re.compile(any_of("cells.not_done"), re.I)
AWAITING = re.compile(rf"{any_of('cells.awaiting')}\s*(\(.*\))?", re.I)
QUIZ = re.compile(f"quiz|{whole_word('titles.quiz')}", re.I)
COURSE_TOTAL = re.compile(any_of("titles.course_total"), re.I)
TOTAL = re.compile(
    rf".*{whole_word('titles.total')}(\s(score|grade|marks?|points|ca))?|total d[eoau]\w* .*|grade|"
    + any_of("titles.course_total", "moodle.category_total"),
    re.I,
)
REGISTER = re.compile(any_of("titles.register"), re.I)


@dataclass(frozen=True, eq=False)
class Column:
    item: Item
    cells: "pd.Series[str]"
    comments: "pd.Series[str] | None" = None
    times: "pd.Series[pd.Timestamp] | None" = None
    submitted: "pd.Series[bool] | None" = None
    unreleased: "pd.Series[bool] | None" = None
    due: "pd.Series[pd.Timestamp] | None" = None
    """Deadlines that are a student's own."""
    may_be_total: bool = False
    """Nothing in the file says whether it is a piece of work or a sum of others."""


def signal_of(title: str) -> ItemSignal:
    return "quiz" if QUIZ.search(title) else "practical"


def spaced(header: str) -> str:
    """With spaces between its words, as for "LabTotal" or "lab_total"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", respaced(header[:300])).strip()


def number_in(text: str, path: Path, row: int) -> float | None:
    """A maximum, as a header gives it."""
    if not NUMERIC.fullmatch(text):
        return None
    return float(numbers(pd.Series([text], [row], object, "maximum"), path).iloc[0])


def usual_number(column: "pd.Series[str]", path: Path) -> float | None:
    """A maximum that is repeated on every row."""
    return number_in(next(iter(column[column != ""].mode()), ""), path, 2)


def read_cells(
    cells: "pd.Series[str]", path: Path
) -> tuple[NDArray[np.int8], NDArray[np.float64], list[bool]]:
    """Each cell's state and points, and whether those are a percentage.

    Any other text, such as a letter or "Needs Grading", shows work that has no number.
    """
    codes, texts = pd.factorize(cells.to_numpy(object))
    texts = np.array([as_percentage(unicodedata.normalize("NFKC", text)) for text in texts], object)
    states = np.array([_state(text) for text in texts], dtype=np.int8)
    numeric = np.where(states == CellState.MARKED, texts, "")
    points = numbers(pd.Series(numeric[codes], cells.index, object, cells.name), path).to_numpy()
    return states[codes], np.asarray(points, np.float64), [text.endswith("%") for text in numeric if text]


def _state(text: str) -> CellState:
    if NUMERIC.fullmatch(text):
        return CellState.MARKED
    if EXCUSED.fullmatch(text):
        return CellState.EXCUSED
    return CellState.MISSING if text.lower() in BLANKS or NOT_DONE.fullmatch(text) else CellState.SUBMITTED


def words_in(cells: "pd.Series[str]") -> "pd.Series[bool]":
    """The cells that hold a word or letter as their mark."""
    texts = [
        text
        for text in cells.unique()
        if _state(as_percentage(unicodedata.normalize("NFKC", text))) is CellState.SUBMITTED
    ]
    return cells.isin([text for text in texts if not AWAITING.fullmatch(text)])


def one_spelling(texts: "pd.Series[str]") -> "pd.Series[str]":
    """Texts that differ only in case or spacing, all as most of them are spelt."""
    usual = {plain(text): text for text in texts.value_counts().index[::-1]}
    return texts.map({text: usual[plain(text)] for text in texts.unique()}).astype(object)


def snapshot_of(
    source: Source,
    grid: Grid,
    people: pd.DataFrame,
    persons: NDArray[np.intp],
    columns: Sequence[Column],
    listing: Listing,
) -> Export:
    """The export of a table with one row for each student."""
    items, marks = marks_of(columns, persons, source.path)
    if marks is not None:
        items = _with_totals(items, marks, [column.may_be_total for column in columns])
        # With no mark in a row, none can have slipped.
        marked = marks["points"].notna().to_numpy().reshape(len(items), -1).sum(axis=0) > 0
        whole = np.tile(~_short_rows(grid, people, persons, marked), len(items))
        marks = _without_clashes(source, people, items, marks[whole & (marks["person"] >= 0)])
    return Export(source.kind, people, listing, snapshot=True, items=items, marks=marks)


def _short_rows(
    grid: Grid, people: pd.DataFrame, persons: NDArray[np.intp], marked: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Rows that lack a cell, so that any of their marks may have slipped into the wrong column."""
    last = max(at for at, header in enumerate(grid.headers) if header)
    ends_blank = (grid.peek(last) == "").to_numpy() & (persons >= 0)
    if not ends_blank.any() or not (widths := grid.sheet.all_widths()):
        return np.zeros(len(persons), dtype=bool)
    cells = np.take(widths, grid.body.index - 1, mode="clip")
    short = ends_blank & (cells <= last)
    # Some programs never write the empty cells at the end of a row.
    if short.sum() > 1 and short.sum() == ends_blank.sum():
        return np.zeros(len(persons), dtype=bool)
    short &= marked
    if short.any():
        why = f"there are fewer cells than headers ({some(each(people.iloc[persons[short]]))})"
        grid.leave_out(pd.Series(short, grid.body.index), f"{why}: add a comma for each empty cell")
    return np.asarray(short, dtype=bool)


def _without_clashes(
    source: Source, people: pd.DataFrame, items: Sequence[Item], marks: pd.DataFrame
) -> pd.DataFrame:
    """Where two rows give one student different marks, neither is theirs until staff say."""
    again = marks[marks.duplicated(["person", "item"], keep=False)]
    said = again["points"].map("{:g}".format).where(again["points"].notna(), again["word"])
    cells = said[said != ""].groupby([again["person"], again["item"]])
    clashes = [
        f"{each(people.iloc[[person]])[0]} has {' and '.join(values)} for {items[item].title}"
        for person, item, values in cells.unique().reset_index().to_numpy().tolist()
        if len(values) > 1
    ]
    if not clashes:
        return marks
    source.doubts.append(
        f"In {source.path.name} a student appears twice: {some(clashes, 3)}. Those marks are left blank. "
        "Keep one row for each student."
    )
    clash = (cells.transform("nunique") > 1).reindex(marks.index, fill_value=False).astype(bool)
    return marks.assign(
        state=marks["state"].mask(clash, CellState.SUBMITTED),
        points=marks["points"].mask(clash),
        word=marks["word"].mask(clash, ""),
    )


def marks_of(
    columns: Sequence[Column], persons: NDArray[np.intp], path: Path
) -> tuple[tuple[Item, ...], pd.DataFrame | None]:
    """The items, and the frame of `Export.marks`."""
    items, parts = [], []
    titles: Counter[str] = Counter()
    for position, column in enumerate(columns):
        item, fields = _read(column, path)
        titles[plain(item.title)] += 1
        if (repeat := titles[plain(item.title)]) > 1:
            item = replace(item, title=f"{item.title} ({repeat})")
        items.append(item)
        parts.append(fields | {"person": persons, "item": np.full(len(persons), position)})
    if not parts:
        return (), None
    marks = pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in FRAMES["marks"]})
    return tuple(items), conformed("marks", marks)


def _read(column: Column, path: Path) -> tuple[Item, dict[str, NDArray[Any]]]:
    """The item, and its rows of `Export.marks` by column."""
    item, cells = column.item, column.cells
    # A running attendance figure is no piece of work, and neither is a column worth nothing.
    total = item.total or item.maximum == 0 or bool(REGISTER.fullmatch(item.title))
    states, points, percentages = read_cells(cells, path)
    worded = words_in(cells).to_numpy()
    if item.scale:
        worded = worded | (states == CellState.MARKED)
        states[worded], points = CellState.SUBMITTED, np.full(len(cells), np.nan)
    elif item.percent or (percentages and all(percentages)):
        item = replace(item, percent=True, maximum=100)
    elif any(percentages):
        in_percent = cells.str.contains("[%/]").to_numpy()
        points = np.where(in_percent, points * (item.maximum or np.nan) / 100, points)
    said = np.full(len(cells), "", object)
    if worded.any():
        said[worded] = one_spelling(cells[worded])
    if column.submitted is not None:
        states[column.submitted.to_numpy() & (states == CellState.MISSING)] = CellState.SUBMITTED
    if column.unreleased is not None:
        states[column.unreleased.to_numpy() & (worded | (states == CellState.MARKED))] = CellState.UNRELEASED
    blank, never = np.full(len(cells), "", object), np.full(len(cells), "NaT", TIME.dtype)
    fields: dict[str, NDArray[Any]] = {
        "state": states,
        "points": points,
        "word": said,
        "comment": blank if column.comments is None else column.comments.to_numpy(),
        "at": never if column.times is None else column.times.to_numpy(TIME.dtype),
        "due": never if column.due is None else column.due.to_numpy(TIME.dtype),
    }
    return replace(item, total=total, words=tuple(sorted(set(said[worded])))), fields


def mark_rows(
    person: object, item: object, state: object, points: object, comment: object = "", at: object = pd.NaT
) -> pd.DataFrame:
    rows = {"person": person, "item": item, "state": state, "points": points, "comment": comment, "at": at}
    return conformed("marks", pd.DataFrame(rows))


def _with_totals(items: Sequence[Item], marks: pd.DataFrame, suspects: Sequence[bool]) -> tuple[Item, ...]:
    """Marks as totals those suspects that are named like one, or are a weighted sum of earlier columns."""
    points = np.nan_to_num(marks["points"].to_numpy().reshape(len(items), -1).T)
    found: list[Item] = []
    for position, item in enumerate(items):
        if suspects[position]:
            parts = points[:, [earlier for earlier, part in enumerate(found) if not part.total]]
            whole = plain(item.title) in spellings(words("titles.course_total"))
            named = TOTAL.fullmatch(spaced(item.title)) or plain(item.title).endswith("total")
            total = bool(whole or named or _adds_up(parts, points[:, position]))
            item = replace(item, total=item.total or total, course_total=whole)
        found.append(item)
    return tuple(found)


def _adds_up(parts: NDArray[np.float64], whole: NDArray[np.float64]) -> bool:
    # With few different values, some weights would fit by chance.
    if len(np.unique(whole)) < 5 or len(whole) < parts.shape[1] + 4 or parts.shape[1] < 2:
        return False
    weights = np.linalg.lstsq(parts, whole)[0]
    exact = np.abs(parts @ weights - whole).max() < 0.004 * whole.max()
    return bool(exact and weights.min() > -0.01 and (weights > 0.01).sum() > 1)


def inactive_rows(persons: NDArray[np.intp], rows: "pd.Series[bool]", reason: str) -> pd.DataFrame | None:
    """The frame of `Export.inactive`."""
    return pd.DataFrame({"person": persons[rows.to_numpy()], "reason": reason}) if rows.any() else None


def title_in(path: Path, trimmings: str) -> str:
    """What is left of a one-item report's file name without the platform's additions."""
    return re.sub(trimmings, "", re.sub(r" ?\(\d+\)$", "", path.stem), flags=re.I).strip(" -_") or path.stem
