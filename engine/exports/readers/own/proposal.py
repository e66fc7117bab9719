"""A mapping to propose for a table that no reader knows. Nothing is read until staff accept it."""

import re
from dataclasses import dataclass

import pandas as pd

from engine.exports.people import HEADERS, SOMEONE
from engine.exports.readers.columns import (
    DAY_HEADER,
    filled,
    holds_addresses,
    holds_dates,
    is_profile,
    looks_like_marks,
    mark_columns,
)
from engine.exports.readers.own.mark_sheet import LEAST_DISTINCT, without_label_rows
from engine.exports.tables.source import Grid, Source
from engine.exports.tables.weeks_csv import WORDS
from engine.exports.words import any_of, words
from engine.short_list import some

Mapping = dict[str, str | list[str] | dict[str, str]]
WHO = "|".join([*(HEADERS[field] for field in ("id", "email", "login")), words("people.anyone"), SOMEONE])
EVENT = re.compile(r"event.?name|event$|action|verb|activity.?type", re.I)
CONTEXT = re.compile(r"context|resource|object|page|content|activity", re.I)
LEAST_WORDS = 8
"""In the median cell of a column of posts."""


@dataclass(frozen=True)
class Proposal:
    what: str
    """Such as "a log, with one click a row"."""
    mapping: Mapping | None = None
    """None for a list of the class."""


def propose(source: Source) -> Proposal | None:
    grid, _ = without_label_rows(source.find_fullest(WHO) or source.under(source.sheet.header_row()))
    student = _student_column(grid)
    if student is None or grid.body.empty:
        return None
    names = grid.at(student)
    if grid.position(HEADERS["family_name"]) == student:
        names = names + grid.column(HEADERS["given_name"])
    one_row_each = names.nunique() >= LEAST_DISTINCT * (names != "").sum()
    dated = [
        at for at, header in enumerate(grid.headers) if not is_profile(header) and _holds_times(grid.peek(at))
    ]
    week = grid.position(words("titles.week"))
    when = (
        {"week": grid.headers[week]}
        if week is not None
        else {"date": grid.headers[dated[0]]}
        if dated
        else {}
    )
    grid.read.update(dated)
    found = (
        _register(grid, when)
        or _long_marks(grid, when)
        or _posts(grid, when)
        or (_wide_marks(grid) if one_row_each else None)
        or (_log(grid, dated, one_row_each) if dated else None)
    )
    if found and found.mapping:
        who = grid.headers[student]
        return Proposal(f'{found.what}, for the student in "{who}"', {"student": who, **found.mapping})
    listing = one_row_each and grid.position(SOMEONE) is not None
    return Proposal("a list of the class, with no marks") if listing else None


def _student_column(grid: Grid) -> int | None:
    """A column that says so in its header, or else one of e-mail addresses."""
    named = [at for word in WHO.split("|") if (at := grid.position(word)) is not None]
    addresses = [at for at, header in enumerate(grid.headers) if header and holds_addresses(grid.peek(at))]
    return next((at for at in (*named, *addresses) if (grid.peek(at) != "").mean() > 0.5), None)


def _holds_times(cells: "pd.Series[str]") -> bool:
    sample = filled(cells)
    # Seconds since 1970, or a spreadsheet's days since 1900.
    counted = sample.str.fullmatch(r"([12]\d{9}(\d{3})?|[45]\d{4})([.,]\d+)?").all()
    named = re.search(f"(?i)time|created|{any_of('titles.date')}", str(cells.name))
    return len(sample) > 0 and (holds_dates(cells) or bool(named and counted))


def _holds_register(cells: "pd.Series[str]", also: str = "") -> bool:
    said = filled(cells).str.lower()
    return len(said) > 0 and bool(said.isin([*WORDS, *also]).all())


def _register(grid: Grid, when: dict[str, str]) -> Proposal | None:
    week = rf"({any_of('titles.week')}\s*)\d+"
    for shape, what in ((DAY_HEADER.pattern, "day"), (week, "week")):
        headers = grid.matching(shape)
        cells = pd.concat([grid.peek(at) for at in (None, *headers)])
        if _holds_register(cells, also="01"):
            pattern = "{date}" if what == "day" else next(iter(headers.values()))[1] + "{week}"
            return Proposal(
                f"a register, with a column for each {what}", {"signals": {"attendance": pattern}}
            )
    for at, header in enumerate(grid.headers):
        named = re.search(f"(?i)present|status|attend|{any_of('titles.register')}", header)
        if when and named and _holds_register(grid.peek(at), also="01"):
            return Proposal(
                f'a register, with attendance in "{header}"', {**when, "signals": {"attendance": header}}
            )
    return None


def _score_columns(grid: Grid) -> dict[str, str]:
    """Columns that are headed only as a mark and its maximum."""
    found = {key: grid.position(words(f"titles.{key}")) for key in ("score", "maximum")}
    return {key: grid.headers[at] for key, at in found.items() if at is not None}


def _long_marks(grid: Grid, when: dict[str, str]) -> Proposal | None:
    item, score = grid.position(words("titles.item")), _score_columns(grid)
    if item is None or "score" not in score or looks_like_marks("?", grid.peek(item)):
        return None
    what = f'one mark a row, with "{score["score"]}" as the mark for the work in "{grid.headers[item]}"'
    return Proposal(what, {**when, "item": grid.headers[item], **score})


def _posts(grid: Grid, when: dict[str, str]) -> Proposal | None:
    at = grid.position(words("titles.text"))
    if (
        not when
        or at is None
        or not filled(grid.peek(at)).str.count(r"\s+|[\u4e00-\u9fff]").median() >= LEAST_WORDS
    ):
        return None
    journal = re.search("(?i)journal|diary|reflect", f"{grid.path.name} {grid.headers[at]}")
    key, what = ("journal", "journal entries") if journal else ("post", "forum posts")
    return Proposal(f'{what}, with their text in "{grid.headers[at]}"', {**when, key: grid.headers[at]})


def _wide_marks(grid: Grid) -> Proposal | None:
    score = _score_columns(grid)
    if len(score) == 2:
        what = f'the marks of one piece of work, in "{score["score"]}" and out of "{score["maximum"]}"'
        return Proposal(what, {"items": [score["score"]], "maximum": score["maximum"]})
    items = [grid.headers[at] for at in mark_columns(grid)]
    quoted = some([f'"{" ".join(item.split())[:40]}"' for item in items], 8)
    return Proposal(f"a table of marks, in {quoted}", {"items": items}) if items else None


def _log(grid: Grid, dated: list[int], one_row_each: bool) -> Proposal | None:
    others = [header for at, header in enumerate(grid.headers) if header and at not in grid.read]
    event = next(filter(EVENT.search, others), None)
    context = next((header for header in others if header != event and CONTEXT.search(header)), None)
    if not (event or context) or (one_row_each and not event) or (not event and mark_columns(grid)):
        return None
    time = grid.headers[dated[0]]
    mapping: Mapping = {"date": time, "event": str(event or context)}
    mapping |= {"context": context} if event and context else {}
    return Proposal(f'a log, with one click a row at the time in "{time}"', mapping)
