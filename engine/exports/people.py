"""People as files name them."""

import re
import unicodedata
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.exports.tables.read_tables import BLANKS, plain
from engine.exports.tables.source import Grid, spellings
from engine.exports.tables.students_csv import SUMMARY_ROW, full_names
from engine.exports.words import words

HEADERS = {
    field: words(f"people.{field}")
    for field in ("login", "email", "name", "given_name", "family_name", "section")
} | {"id": words("people.id") + "|ID"}
SOMEONE = "|".join(HEADERS[field] for field in ("id", "login", "email", "name", "family_name"))


class Person(NamedTuple):
    id: str = ""
    login: str = ""
    email: str = ""
    number: str = ""
    """The platform's own number for the account."""
    name: str = ""
    other_name: str = ""
    given_name: str = ""
    section: str = ""
    staff: bool = False

    @property
    def label(self) -> str:
        """What tells them apart best, as it is written in `aliases`."""
        return self.email or self.id or self.login or (f"user {self.number}" if self.number else self.name)

    def __str__(self) -> str:
        return f"{self.name} ({self.label})" if self.name and self.name != self.label else self.label


def each(people: pd.DataFrame) -> list[Person]:
    return [Person(*row) for row in people.to_numpy(object).tolist()]


def people_in(grid: Grid, **given: "str | pd.Series") -> tuple[pd.DataFrame, NDArray[np.intp]]:
    """Everyone in a grid, and each row's position among them. A field may be given as headers or values."""
    fields = {
        name: grid.column(source) if isinstance(source, str) else source
        for name, source in (HEADERS | given).items()
    }
    rows = pd.DataFrame({name: column.to_numpy() for name, column in fields.items()}, dtype=object)
    people, persons = people_of(_with_names_placed(rows))
    grid.leave_out(pd.Series(persons < 0, grid.body.index), "no student is named")
    return people, persons


def _with_names_placed(rows: pd.DataFrame) -> pd.DataFrame:
    """Beside "Surname", "Name" is the given name, and beside "Vorname" the family name. Alone, it is both."""
    name, given, family = (rows[field] for field in ("name", "given_name", "family_name"))
    has = tuple(bool((column != "").any()) for column in (name, given, family))
    if has == (False, True, False) and given.str.contains(" ").mean() > 0.5:
        return rows.assign(name=given, given_name="")
    if has in ((True, False, True), (True, True, False)):
        pairs = [
            (part, whole) for part, whole in zip((given + family).iloc[:100], name, strict=False) if part
        ]
        if np.mean([plain(part) in plain(whole) for part, whole in pairs] or [True]) < 0.5:
            return rows.assign(name="", given_name=name) if has[2] else rows.assign(name="", family_name=name)
    return rows


def is_test_account(names: "pd.Series[str]") -> "pd.Series[bool]":
    """The student that a platform makes up for staff to preview the course with."""
    return names.map(plain).isin(spellings(words("people.test")))


def people_of(rows: pd.DataFrame) -> tuple[pd.DataFrame, NDArray[np.intp]]:
    """The different people in rows of `Person` fields, and each row's position: -1 if it names nobody."""
    codes = rows.groupby(list(rows), sort=False).ngroup().to_numpy()
    people = rows.iloc[np.unique(codes, return_index=True)[1]].reset_index(drop=True)
    staff = people["staff"].astype(bool) if "staff" in people else False
    people = people.reindex(columns=[*Person._fields[:-1], "family_name"], fill_value="").astype(object)
    for field in ("id", "login", "email", "number"):
        people[field] = pd.Series([_key(value) for value in people[field]], dtype=object)

    labels = people["name"] + people["family_name"] + people["given_name"].replace("NA", "")
    names = full_names(people["name"], people["given_name"], people.pop("family_name"))
    people["name"] = pd.Series(
        [" ".join(unicodedata.normalize("NFC", name).replace("\0", "").split()) for name in names],
        dtype=object,
    )
    people["section"] = people["section"].replace({"NA": "", "-": ""})
    real = np.array(
        [
            re.search(r"\w", person.number or person.label) is not None
            and not SUMMARY_ROW.fullmatch(label or person.number or person.label)
            for person, label in zip(each(people), labels, strict=True)
        ],
        dtype=bool,
    )
    positions = np.where(real, real.cumsum() - 1, -1)
    return people.assign(staff=staff)[real].reset_index(drop=True), positions[codes]


def _key(value: str) -> str:
    """An id without a spreadsheet's armour. One that a spreadsheet has rounded (2.02E+11) is lost."""
    value = value.removeprefix("mailto:").lstrip("#'=").strip('"')
    value = re.sub(r"^(\d+)\.0$", r"\1", value)
    return "" if value.lower() in BLANKS or re.fullmatch(r"\d[.,]\d+E\+\d+", value) else value
