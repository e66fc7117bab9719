"""A researcher's own tables, with a student on each row."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import pandas as pd

from engine.errors import InputError
from engine.exports.tables.read_tables import read_table

ID_NAMES = ("student_id", "id", "student", "participant", "participant_id", "id_number", "学号")
YES = frozenset({"yes", "y", "1", "1.0", "true", "agreed", "是", "同意"})
NO = frozenset({"no", "n", "0", "0.0", "false", "declined", "否", "不同意"})


def read_students(
    path: Path,
    columns: Mapping[str, Sequence[str]],
    optional: Collection[str] = (),
    *,
    id_column: str | None = None,
) -> pd.DataFrame:
    """`student_id` and `columns` as text, by the file's row numbers.

    Each column is found under the first of its headers that the file has. An optional one may be absent.
    """
    columns = {"student_id": [id_column] if id_column else ID_NAMES, **columns}
    table = read_table(path, [header for headers in columns.values() for header in headers])
    found = {}
    for name, headers in columns.items():
        if header := next((header for header in headers if header in table), None):
            found[name] = table[header].astype(str)
        elif name not in optional:
            raise InputError(
                f"{path} has no column {headers[0]}. Rename or add one. "
                f"It has: {', '.join(map(str, table.columns[:30]))}."
            )
    rows = pd.DataFrame(found, index=table.index)
    rows = rows[(rows != "").any(axis=1)]
    if "student_id" in rows and (blank := rows["student_id"] == "").any():
        raise InputError(f"{path}, row {blank.idxmax()}: there is no student_id. Add it, or remove the row.")
    return rows


def once_each(rows: pd.DataFrame, path: Path, key: Sequence[str] = ("student_id",)) -> pd.DataFrame:
    """The rows without exact repeats. Two that differ for one student are refused."""
    rows = rows.drop_duplicates()
    if (again := rows.duplicated(list(key))).any():
        row = again.idxmax()
        raise InputError(
            f"{path}, row {row}: {rows['student_id'][again].iloc[0]} has other values further up. Keep one."
        )
    return rows


def as_known(ids: "pd.Series[str]", known: Collection[str]) -> "pd.Series[str]":
    """Ids in the roster's spelling, where a spreadsheet dropped leading zeros or someone changed the case."""

    def loose(names: "pd.Series[str]") -> "pd.Series[str]":
        return names.str.casefold().str.lstrip("0")

    roster = pd.Series(list(known), dtype=str)
    spelling = roster.set_axis(pd.Index(loose(roster)))
    spelling = spelling[~spelling.index.duplicated(keep=False)]
    return ids.where(ids.isin(roster), loose(ids).map(spelling).astype(str).fillna(ids))


def read_consents(path: Path, known: Collection[str]) -> "pd.Series[bool]":
    """Whether each student agreed to the research. One whose cell is blank is left out."""
    rows = read_students(path, {"consent": ("consent", "research_consent", "agreed")})
    rows["student_id"] = as_known(rows["student_id"], known)
    rows = rows[rows["consent"] != ""]
    words = rows["consent"].str.casefold()
    if (unclear := ~words.isin(YES | NO)).any():
        row, word = next(iter(rows["consent"][unclear].items()))
        raise InputError(f'{path}, row {row}: consent is "{word[:60]}". Write yes or no.')
    return once_each(rows.assign(consent=words.isin(YES)), path).set_index("student_id")["consent"]
