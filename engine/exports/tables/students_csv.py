"""students.csv."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from engine.course.table import MAX_STUDENTS, complete_roster
from engine.errors import InputError
from engine.exports.tables.read_tables import BLANKS, numbers, plain
from engine.exports.words import any_of, words

ROSTER_FILE = "students.csv"
TEXT_COLUMNS = ("name", "given_name", "email", "section", "arm", "age", "gender", "device", "wecom_id")
NUMBER_COLUMNS = ("joined_week", "left_week", "grade")
ID_HEADERS = ("student_id", "id", "学号")
ROSTER_COLUMNS = (*ID_HEADERS, *TEXT_COLUMNS, *NUMBER_COLUMNS, "passed", "first_name", "last_name")
PASSED = dict.fromkeys(("1", "1.0", "1,0", "yes", "y", "true", "pass", "passed", "是", "及格", "通过"), 1.0)
PASSED |= dict.fromkeys(("0", "0.0", "0,0", "no", "n", "false", "fail", "failed", "否", "不及格"), 0.0)
SUMMARY_ROW = re.compile(any_of("people.summary"), re.I)
OTHER_HEADERS = {
    "name": "people.name",
    "first_name": "people.given_name",
    "last_name": "people.family_name",
    "email": "people.email",
    "section": "people.section",
}
"""A roster's columns may also be headed as platforms head them."""
HAN = re.compile("[\u3400-\u9fff]+")


def split_ids(table: pd.DataFrame, path: Path) -> "tuple[pd.Series[str], pd.DataFrame]":
    """The column of ids and the rest of a table, without any last row of totals."""
    header = next((header for header in ID_HEADERS if header in table), None)
    if header is None:
        raise InputError(f"{path} has no student_id column. Add one, with each student's id.")
    if len(table) and SUMMARY_ROW.fullmatch(table[header].iloc[-1]):
        table = table.iloc[:-1]
    ids = table[header]
    if (blank := ids.to_numpy() == "").any():
        raise InputError(
            f"{path}, row {ids.index[blank][0]}: student_id is empty. Fill it in, or delete the row."
        )
    check_class_size(ids.nunique(), path)
    return ids, table.drop(columns=header)


def check_class_size(students: int, path: Path) -> None:
    if students > MAX_STUDENTS:
        raise InputError(
            f"{path} has {students:,} students, over the limit of {MAX_STUDENTS:,}. Split the course."
        )


def read_roster(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """The columns that a table of ROSTER_COLUMNS has, by student_id."""
    ids, table = split_ids(table, path)
    for name, key in OTHER_HEADERS.items():
        # "Group" is as likely a project team, so only a section that is called one counts.
        spellings = {plain(word) for word in words(key).split("|") if not re.match("(?i)gro?u|小组", word)}
        others = [other for other in table if other not in ROSTER_COLUMNS and plain(str(other)) in spellings]
        if others and name not in table:
            table[name] = table[others[0]]
    if (repeated := ids.duplicated()).any():
        again = ids[repeated].iloc[0]
        first, second = ids.index[ids == again][:2]
        raise InputError(f"{path}, rows {first} and {second}: student {again} is there twice. Keep one row.")
    for name in table.columns.intersection(list(NUMBER_COLUMNS)):
        table[name] = numbers(table[name], path, whole=name != "grade")
    if "passed" in table:
        said = table["passed"].str.lower()
        if (wrong := ~said.isin([*PASSED, *BLANKS])).any():
            row = said.index[wrong][0]
            raise InputError(
                f'{path}, row {row}, column passed: "{table["passed"][row]}" is not yes or no. '
                "Write yes, no, 1 or 0, or leave the cell empty."
            )
        table["passed"] = said.map(PASSED).astype(float)
    if "first_name" in table:
        parts = table.reindex(columns=["name", "first_name", "last_name"], fill_value="")
        table["name"] = full_names(parts["name"], parts["first_name"], parts["last_name"])
        table["given_name"] = table.get("given_name", table["first_name"])
    return table.drop(columns="held", errors="ignore").set_axis(pd.Index(ids, dtype=str))


def merge_rosters(rosters: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Later rosters add students, and correct whatever they fill in."""
    merged = rosters[0] if rosters else pd.DataFrame(index=pd.Index([], dtype=str))
    if len(rosters) > 1:
        merged = pd.concat(rosters).replace("", np.nan).groupby(level=0, sort=False).last()
    text = merged.columns.difference([*NUMBER_COLUMNS, "passed"])
    return complete_roster(merged.fillna(dict.fromkeys(text, "")).astype(dict.fromkeys(text, str)))


def full_names(names: "pd.Series[str]", given: "pd.Series[str]", family: "pd.Series[str]") -> list[str]:
    """Each name as written, or else put together from its parts: a Chinese one with the family name first."""
    return [
        name or (last + first if HAN.fullmatch(last + first) else f"{first} {last}".strip())
        for name, first, last in zip(names, given, family, strict=True)
    ]
