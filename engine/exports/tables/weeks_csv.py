"""weeks.csv: the weekly table, ready made."""

import difflib
import re
from functools import partial
from pathlib import Path

import pandas as pd

from engine.course.signals import NAMES, SIGNALS, Signal
from engine.errors import InputError
from engine.exports.tables.read_tables import as_percentage, numbers
from engine.exports.tables.students_csv import ID_HEADERS, split_ids

WEEKS_FILE = "weeks.csv"
LETTERS = {signal.letter: signal.name for signal in SIGNALS if signal.letter}
WEEKS_COLUMNS = (*ID_HEADERS, "week", *NAMES, *LETTERS)
WEEK_WORD = re.compile(r"(?i)^(week|wk|w|第)\s*|\s*周$")
WORDS = {
    word: value
    for words, value in (
        ("p present y yes true l late ✓ ✔ √ 是 已签 教师代签 迟到 出勤 已完成", "100%"),
        ("a absent n no false ✗ × 否 缺勤 未参与 未签 未完成", "0"),
        ("e ex excused leave 请假 事假 病假 公假", ""),
    )
    for word in words.split()
}


def read_weeks(table: pd.DataFrame, path: Path, weeks: int) -> tuple[pd.DataFrame, list[str]]:
    """A table of WEEKS_COLUMNS as student_id, week and its signals; and the columns that were not read."""
    ids, table = split_ids(table, path)
    if "week" not in table:
        raise InputError(f"{path} has no week column. Add one, numbering the weeks from 1.")
    for letter, name in LETTERS.items():
        if letter in table and name in table:
            raise InputError(f"{path}: the columns {letter} and {name} are the same signal. Keep one.")
    others = [name for name in table if name not in WEEKS_COLUMNS]
    for other in map(str, others):
        close = difflib.get_close_matches(other.lower(), NAMES, 1, 0.7)
        if close and close[0] not in table:
            raise InputError(f"{path}: {other} is not a signal. Call the column {close[0]}, or remove it.")
    rows = pd.DataFrame({"student_id": ids, "week": week_numbers(table["week"], path, weeks)})
    for signal in SIGNALS:
        if header := next((name for name in (signal.name, signal.letter) if name in table), None):
            rows[signal.name] = signal_values(table[header], signal, path)
    if len(rows.columns) == 2:
        raise InputError(f"{path} has no signal. Add a column for any of: {', '.join(NAMES)}.")
    rows["student_id"] = ids = _one_spelling(ids, rows["week"])
    if (repeated := rows.duplicated(["student_id", "week"])).any():
        student, week = rows[repeated].iloc[0, :2]
        first, second = rows.index[(ids == student) & (rows["week"] == week)][:2]
        raise InputError(
            f"{path}, rows {first} and {second}: student {student} has week {week} twice. Keep one row."
        )
    return rows, list(map(str, others))


def _one_spelling(ids: "pd.Series[str]", weeks: "pd.Series[int]") -> "pd.Series[str]":
    """Ids that differ only in case or spacing are one student's, unless both have the same week."""
    spelt = pd.Series(ids.unique())
    keys = spelt.str.split().str.join(" ").str.casefold()
    for _, variants in spelt[keys.duplicated(keep=False)].groupby(keys):
        rows = ids.isin(variants)
        if not weeks[rows].duplicated().any():
            # The first week's spelling, so that the id stays as rows are added.
            ids = ids.mask(rows, ids[rows].iloc[int(weeks[rows].argmin())])
    return ids


def week_numbers(column: "pd.Series[str]", path: Path, weeks: int) -> "pd.Series[int]":
    found = numbers(column, path, whole=True, respell=partial(WEEK_WORD.sub, ""))
    if (wrong := ~found.between(1, weeks)).any():
        row = found.index[wrong][0]
        raise InputError(
            f'{path}, row {row}, column {column.name}: "{column[row]}" is not one of the course\'s weeks, '
            f"1 to {weeks}. Correct it, or weeks in course.toml."
        )
    return found.astype(int)


def signal_values(column: "pd.Series[str]", signal: Signal, path: Path) -> "pd.Series[float]":
    if signal.maximum is None:
        return numbers(column, path, whole=True)
    values = numbers(column, path, top=signal.maximum, respell=partial(_as_number, signal=signal))
    # A spreadsheet stores a cell that shows 85% as 0.85, which would read as a mark of under 1 in 100.
    if signal.maximum == 100 and values.max() <= 1 and (shares := values.between(0, 1, "neither")).any():
        row = values.index[shares][0]
        raise InputError(
            f'{path}, row {row}, column {column.name}: "{column[row]}" and the rest look like shares of 1, '
            f"but {signal.name} runs from 0 to 100. Write 85, in cells that are not formatted as percentages."
        )
    return values


def _as_number(text: str, signal: Signal) -> str:
    word = text.lower()
    # Among marks an A is no absence, and "late" is no 100%.
    like_a_register = signal.name in ("attendance", "video", "discussion")
    if word in WORDS and (like_a_register or (len(word) > 1 and WORDS[word] != "100%")):
        return WORDS[word]
    text = as_percentage(text)
    # Replaying a video takes its share past the whole.
    return "100" if signal.name == "video" and re.fullmatch(r"[1-9]\d{2,}(\.\d+)?%", text) else text
