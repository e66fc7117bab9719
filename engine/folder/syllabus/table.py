"""The syllabus as a table, which staff can complete in a spreadsheet and hand back."""

import re
from collections.abc import Iterator, Mapping
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

import pandas as pd
import tomlkit
from pydantic import BaseModel, ValidationError

from engine.course.confirmation import Edit
from engine.course.settings import CourseSettings, Topic
from engine.course.syllabus import Assessment, Group, Syllabus
from engine.course.titles import title_key
from engine.errors import InputError
from engine.exports.tables.dates import UnknownDateOrderError, moments
from engine.exports.tables.read_tables import best_sheet, numbers, plain, read_bytes, read_sheets
from engine.folder.answers import answer
from engine.folder.syllabus.columns import OF_ASSESSMENTS, OF_GROUPS
from engine.standing.checks import EXAM_WEEKS

COLUMNS = ("title", *OF_ASSESSMENTS, *OF_GROUPS, "pass_mark", "week", "theme")
NUMBERS = ("weight", "minimum", *OF_GROUPS, "pass_mark", "week")
YES_OR_NO = {"x": True, "是": True, "否": False}
"""Besides those that pydantic knows."""
LARGEST_TABLE = 2**21
OF_PEOPLE = re.compile("student|name|mail|user|login|id$|姓名|学号")


def syllabus_rows(syllabus: Syllabus, topics: Mapping[int, Topic]) -> Iterator[list[object]]:
    """A row of COLUMNS for each assessment, and one for each week's topic. What rows share is said once."""
    groups = {title_key(name): group for name, group in syllabus.groups.items()}
    shared: dict[str, object] = {"pass_mark": syllabus.pass_mark}
    for title, assessment in syllabus.assessments.items():
        if group := groups.pop(title_key(assessment.group or ""), None):
            shared |= {"group_weight": group.weight, "drop_lowest": group.drop_lowest or None}
        yield _cells(
            {"title": title, **dict(assessment), "exam": "yes" if assessment.exam else None, **shared}
        )
        shared = {}
    for week, topic in sorted(topics.items()):
        yield _cells({"week": week, **dict(topic)})


def _cells(values: Mapping[str, object]) -> list[object]:
    def cell(value: object) -> object:
        if isinstance(value, date):
            return f"{value:%Y-%m-%d %H:%M}" if isinstance(value, datetime) else value.isoformat()
        return int(value) if isinstance(value, float) and value.is_integer() else value

    return [cell(values.get(column)) for column in COLUMNS]


def is_syllabus_table(path: Path, content: bytes) -> bool:
    """Whether an upload is meant as the syllabus. A list of students' own deadlines is not."""
    try:
        sheet = best_sheet(read_sheets(path, content), COLUMNS) if len(content) <= LARGEST_TABLE else None
    except InputError:
        return False
    headers = set(sheet.head[sheet.header_row(COLUMNS)]) - {""} if sheet else set()
    others = headers - set(map(plain, COLUMNS))
    ours = (
        "title" in headers and bool(headers & {"weight", "due", "group"}) and 2 * len(others) < len(headers)
    )
    return ours and not any(map(OF_PEOPLE.search, others))


def read_syllabus_table(
    path: Path, settings: CourseSettings, content: bytes | None = None
) -> tuple[Syllabus, dict[int, Topic]]:
    """A table with a `title` column and others of COLUMNS. A row with a `week` and no title is a topic."""
    table = best_sheet(read_sheets(path, content or read_bytes(path)), COLUMNS).table(COLUMNS)
    if "title" not in table or not set(table) & set(OF_ASSESSMENTS):
        raise InputError(
            f"{path} is not a syllabus. It needs the column title, and any of: {', '.join(COLUMNS[1:])}."
        )
    assessments: dict[str, Assessment] = {}
    shared: dict[tuple[str, str], float] = {}
    groups: dict[str, str] = {}
    topics: dict[int, Topic] = {}
    for row, cells in _typed(table, path, settings).items():
        where, title = f"{path}, row {row}", cells.get("title")
        group = groups.setdefault(title_key(cells["group"]), cells["group"]) if "group" in cells else ""
        for column in cells.keys() & {*OF_GROUPS, "pass_mark"}:
            if column in OF_GROUPS and not group:
                raise InputError(f"{where}: {column} needs a group in the same row.")
            key = (group if column in OF_GROUPS else "", column)
            if shared.setdefault(key, cells[column]) != cells[column]:
                raise InputError(
                    f"{where}: {column} is {cells[column]:g}, but an earlier row says {shared[key]:g}."
                )
        if title and title_key(title) in map(title_key, assessments):
            raise InputError(f'{where}: "{title}" is there twice. Keep one.')
        if title:
            assessments[title] = _valid(
                Assessment, {key: cells[key] for key in OF_ASSESSMENTS if key in cells}, where
            )
        elif cells.get("week") in range(1, settings.weeks + 1):
            topics[int(cells["week"])] = _valid(
                Topic, {key: cells[key] for key in cells.keys() & Topic.model_fields}, where
            )
        elif cells.keys() - {"group", "pass_mark", *OF_GROUPS}:
            raise InputError(f"{where}: give a title, or for a topic a week from 1 to {settings.weeks}.")
    if not assessments:
        raise InputError(f"{path} lists no assessment. Give each one a row with its title.")
    weighted = {
        name: _valid(
            Group,
            {key: shared[name, column] for column, key in OF_GROUPS.items() if (name, column) in shared},
            str(path),
        )
        for name in groups.values()
    }
    return Syllabus(pass_mark=shared.get(("", "pass_mark")), groups=weighted, assessments=assessments), topics


def _typed(table: pd.DataFrame, path: Path, settings: CourseSettings) -> dict[Any, dict[str, Any]]:
    """By row, the cells that are filled."""
    typed = table[[column for column in COLUMNS if column in table]].copy()
    for column in typed.columns.intersection(list(NUMBERS)):
        typed[column] = numbers(table[column], path, top=100)
    start = settings.start
    term = (start, start + timedelta(weeks=settings.weeks + EXAM_WEEKS)) if start else None
    for column in typed.columns.intersection(["due", "late_until"]):
        try:
            times = moments(table[column], path, settings.timezone or "UTC", term, None)
        except UnknownDateOrderError as error:
            raise InputError(
                f'{path}, row {error.row}: "{error.text}" is ambiguous. Write it as 2027-03-04 14:30.'
            ) from None
        timed = table[column].str.contains("[:：]") | (times != times.dt.normalize())
        typed[column] = pd.Series(times.dt.to_pydatetime().to_numpy(), table.index, object).where(
            timed, times.dt.date
        )
    if "exam" in typed:
        typed["exam"] = [YES_OR_NO.get(cell.lower(), cell) for cell in table["exam"]]
    return {
        row: {str(key): cell for key, cell in cells.items() if not pd.isna(cell) and cell != ""}
        for row, cells in typed.to_dict("index").items()
    }


def typed_cell(column: str, text: str, settings: CourseSettings) -> Any:
    """One value, read as it would be in a table. None if it is blank."""
    try:
        return _typed(pd.DataFrame({column: [text.strip()]}), Path(), settings)[0].get(column)
    except InputError:
        wanted = "a number from 0 to 100" if column in NUMBERS else "one clear date, such as 2027-03-04 14:30"
        raise InputError(f'"{text[:60]}" is not {wanted}.') from None


def validated(section: type[BaseModel], key: str, value: object) -> object:
    """The value of one key of an assessment or a group, as course.toml takes it."""
    return None if value is None else getattr(_valid(section, {key: value}, "That change"), key)


def _valid(section: type[BaseModel], keys: dict[str, Any], where: str) -> Any:
    try:
        return section.model_validate(keys)
    except ValidationError as error:
        problem = error.errors()[0]
        column = "".join(f", column {name}" for name in problem["loc"][:1])
        raise InputError(f"{where}{column}: {problem['msg'].removeprefix('Value error, ')}.") from None


def save_syllabus(folder: Path, table: Syllabus, topics: Mapping[int, Topic], stated: Syllabus) -> None:
    """Put a table's syllabus in place of the one in course.toml.

    What a table has no column for is kept. What only repeats the platform is left out, so that it goes on
    following the platform.
    """

    def replaced(text: str) -> str:
        document = tomlkit.parse(text)
        old = document.pop("syllabus").unwrap() if "syllabus" in document else {}
        kept = {title_key(title): keys for title, keys in old.pop("assessments", {}).items()}
        old.pop("groups", None)
        old.pop("unchecked", None)
        if table.pass_mark is not None:
            old["pass_mark"] = table.pass_mark
        new = tomlkit.table()
        new.update(old)
        for name, parts, known in (
            ("groups", table.groups, stated.groups),
            ("assessments", table.assessments, stated.assessments),
        ):
            new[name] = tomlkit.table()
            for title, part in parts.items():
                said = dict(known.get(title, ()))
                keys = {
                    key: value
                    for key, value in part.model_dump(exclude_unset=True).items()
                    if value != said.get(key)
                }
                if name == "assessments":
                    keys |= {
                        key: value
                        for key, value in kept.get(title_key(title), {}).items()
                        if key not in OF_ASSESSMENTS
                    }
                line = tomlkit.inline_table()
                line.update(
                    {
                        key: int(value) if isinstance(value, float) and value.is_integer() else value
                        for key, value in keys.items()
                    }
                )
                new[name][title] = line
        return f"{tomlkit.dumps(document).rstrip()}\n\n{tomlkit.dumps({'syllabus': new})}"

    edits = [
        Edit(("topics", str(week), key), value)
        for week, topic in topics.items()
        for key, value in topic.model_dump(exclude_unset=True).items()
    ]
    answer(folder, *edits, replaced)
