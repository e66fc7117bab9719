"""The grades report and the responses report of a Moodle quiz: one row for each attempt."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from engine.exports.export import Export, Item, span_of
from engine.exports.people import SOMEONE, people_in
from engine.exports.readers.gradebook import NUMERIC, Column, marks_of, number_in, read_cells, title_in
from engine.exports.tables.read_tables import plain
from engine.exports.tables.source import Grid, Source
from engine.exports.words import any_of, words

STARTED, COMPLETED = words("moodle.started"), words("moodle.completed")
GRADE = rf"{any_of('moodle.grade')}\s*/\s*([\d.,]+)"


def read_quiz(source: Source) -> Export | None:
    if (grid := source.find(SOMEONE, STARTED, COMPLETED, pattern=f"^{GRADE}$")) is None:
        return None
    people, persons = people_in(grid)
    grid, persons = grid.only(pd.Series(persons >= 0, grid.body.index)), persons[persons >= 0]
    position, grade = next(iter(grid.matching(GRADE).items()))
    ended, started = source.each_moments(grid.column(COMPLETED), grid.column(STARTED))
    finished = ended.notna() & ~grid.holds(words("moodle.status"), words("moodle.unfinished"))
    title = title_in(source.path, r"^[^-]*-(?=.+-(grades|responses)$)|-(grades|responses)$")
    item = Item(title, "quiz", number_in(grade[1], source.path, 1), from_file_name=True)
    # Any text in place of a mark says that an essay awaits marking.
    marks = grid.at(position).where(finished & grid.at(position).str.fullmatch(NUMERIC), "")
    items, rows = marks_of(
        [Column(item, marks, times=ended.fillna(started), submitted=finished)], persons, source.path
    )
    attempts = pd.DataFrame({"person": persons, "at": ended}, index=ended.index)
    answers = [attempts.assign(**answer)[finished] for answer in (*_points(grid), *_responses(grid))]
    tried = started.notna() | ended.notna()
    return Export(
        source.kind,
        people,
        span=span_of(pd.concat([ended, started])),
        notes=(f"{tried.sum():,} attempts, {finished.sum():,} of them finished; the best one counts",),
        items=items,
        marks=rows,
        answers=pd.concat(answers) if answers else None,
    )


def _points(grid: Grid) -> Iterator[dict[str, Any]]:
    for at, header in grid.matching(rf"{any_of('moodle.points_for')}\.?\s*(\d+)\s*/\s*([\d.,]+)").items():
        lost = read_cells(grid.at(at), grid.path)[1] < (number_in(header[2], grid.path, 1) or 0) - 0.005
        yield {"number": int(header[1]), "question": "", "wrong": lost | (grid.at(at) == "-"), "scored": True}


def _responses(grid: Grid) -> Iterator[dict[str, Any]]:
    questions, responses, rights = (
        {int(header[1]): at for at, header in grid.matching(rf"{any_of(key)}\s*(\d+)").items()}
        for key in ("moodle.question", "moodle.response", "moodle.right_answer")
    )
    for number, at in responses.items():
        asked, given, right = grid.at(questions.get(number)), grid.at(at), grid.at(rights.get(number))
        answers = {plain(choice) for text in {*given, *right} for choice in text.split(";")} - {""}
        yield {
            "number": number,
            "question": asked.map({text: _without_options(text, answers) for text in asked.unique()}),
            "wrong": ~right.isin(["", "-"]) & (given.map(_choices) != right.map(_choices)),
            "scored": False,
        }


def _without_options(question: str, answers: set[str]) -> str:
    """A question's text runs on into its options, as in "Which?: A; B" or "Match {A; B} -> {1; 2}"."""
    question = re.sub(r"(?s)\s*\n\s*: .*|\s*\{[^{}]*\} -> \{[^{}]*\}$", "", question)
    # The options begin at the colon after which most of them are answers that somebody gave.
    cuts = [
        (sum(plain(option) in answers for option in question[colon.end() :].split(";")), colon.start())
        for colon in re.finditer(r":\s", question)
        if "; " in question[colon.end() :]
    ]
    found, cut = max(
        cuts, key=lambda pair: (pair[0], question[pair[1] - 1] in "?.:？", -pair[1]), default=(0, 0)
    )
    return question[:cut].strip() if found else question


def _choices(response: str) -> str:
    return ";".join(sorted(plain(choice) for choice in response.split(";")))
