"""Moodle's gradebook."""

import re
from dataclasses import replace

import numpy as np

from engine.exports.export import Export, Item, Listing, Scale, span_of
from engine.exports.people import HEADERS, SOMEONE, people_in
from engine.exports.readers.columns import is_profile
from engine.exports.readers.gradebook import (
    NUMERIC,
    Column,
    inactive_rows,
    read_cells,
    signal_of,
    snapshot_of,
    words_in,
)
from engine.exports.readers.markup import plain_text
from engine.exports.tables.read_tables import plain
from engine.exports.tables.source import Grid, Source, spellings
from engine.exports.words import any_of, words

DOWNLOADED, SUSPENDED = words("moodle.downloaded"), words("moodle.suspended")
FORMS = REAL, PERCENT, LETTER, FEEDBACK = (
    "moodle.real",
    "moodle.percentage",
    "moodle.letter",
    "moodle.feedback",
)
"""The ways in which an item can be shown, each in a column of its own."""
TYPE = any_of("moodle.quiz", "titles.register", "moodle.activity")
CATEGORY_TOTAL = re.compile(r"(totale?|итого в категории) .*", re.I)


def read_gradebook(source: Source) -> Export | None:
    names = HEADERS["given_name"], HEADERS["family_name"]
    grid = (
        source.find(SOMEONE, DOWNLOADED)
        or source.find(
            SOMEONE, pattern=rf"^({TYPE}\s*[:：]|{any_of('titles.course_total')}).*{_shown(*FORMS[:3])}"
        )
        or source.find(*names, pattern=rf"{_shown(REAL, PERCENT)}|^Course total$")
    )
    if grid is None:
        return None
    stamps = grid.column(DOWNLOADED)
    taken = span_of(source.moments(stamps[stamps.str.fullmatch(r"\d{10}")]))
    suspended = grid.holds(SUSPENDED, words("cells.yes"))
    people, persons = people_in(grid)
    # French puts only a space between an activity's type and its name.
    french = grid.position(words("people.given_name", language="fr")) is not None
    separator = r"\s*[:：]\s*" + (r"|\s+(?=\D)" if french else "")
    typed = re.compile(f"({TYPE})(?:{separator})(.+)", re.I | re.S)
    columns = [
        _column(grid, name, typed.fullmatch(name), shown)
        for (name, _), shown in _item_columns(grid).items()
        if shown.keys() != {FEEDBACK}
    ]
    return replace(
        snapshot_of(source, grid, people, persons, columns, Listing.GRADEBOOK),
        taken=taken[1] if taken else None,
        inactive=inactive_rows(persons, suspended, "suspended"),
    )


def _shown(*forms: str) -> str:
    return rf"\s*[(（]({any_of(*forms)})[)）]$"


def _column(grid: Grid, name: str, typed: re.Match[str] | None, shown: dict[str, int]) -> Column:
    kind, title = (plain(typed[1]), typed[2]) if typed else ("", name)
    item = Item(
        title,
        "quiz" if kind in spellings(words("moodle.quiz")) else "practical" if kind else signal_of(title),
        total=kind in spellings(words("titles.register"))
        or bool(not kind and CATEGORY_TOTAL.fullmatch(title)),
    )
    cells = {form: grid.at(at) for form, at in shown.items()}
    form = next(form for form in (PERCENT, REAL, LETTER) if form in cells)
    if (
        REAL in cells
        and (worded := words_in(cells[REAL])).any()
        and not cells[REAL].str.fullmatch(NUMERIC).any()
    ):
        # A scale's percentages are only its steps, evenly spaced: the pass may come out as 50%, or as 33%.
        form, steps = REAL, cells[REAL][worded]
        if PERCENT in cells:
            steps = steps.iloc[np.argsort(read_cells(cells[PERCENT][worded], grid.path)[1])]
        item = replace(item, scale=Scale(tuple(steps.unique()) if PERCENT in cells else ()))
    elif form == LETTER:
        item = replace(item, scale=Scale())
    marks = cells[form]
    if form == PERCENT and not marks.str.endswith("%").any():
        # A spreadsheet has turned 56.00 % into 56 or 0.56.
        shares = np.nan_to_num(read_cells(marks, grid.path)[1]).max(initial=0) <= 1
        marks = marks.mask(marks.str.fullmatch(NUMERIC), marks + ("/1" if shares else "%"))
    return Column(item, marks, plain_text(grid.at(shown.get(FEEDBACK))), may_be_total=not typed)


def _item_columns(grid: Grid) -> dict[tuple[str, int], dict[str, int]]:
    """For each item (by title, and which of that title), its column for each way of showing it."""
    found = [(match[1], match[2], at) for at, match in grid.matching(f"(.+?){_shown(*FORMS)}").items()]
    if not found:
        # Old versions do not say how marks are shown.
        first = max((at for at, header in enumerate(grid.headers) if is_profile(header)), default=0)
        found = [(grid.headers[at], "Real", at) for at in range(first + 1, len(grid.headers))]
    items: dict[tuple[str, int], dict[str, int]] = {}
    for name, word, at in found:
        form = next(form for form in FORMS if plain(word) in spellings(words(form)))
        if name and plain(name) not in spellings(f"{DOWNLOADED}|{SUSPENDED}"):
            repeat = sum(title == name and form in shown for (title, _), shown in items.items())
            items.setdefault((name, repeat), {})[form] = at
    return items
