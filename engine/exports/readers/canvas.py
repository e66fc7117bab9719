"""Canvas: the gradebook, course activity and a quiz's student analysis."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.exports.export import ACTIONS, Action, Export, Item, Listing, span_of
from engine.exports.people import people_in
from engine.exports.readers.gradebook import (
    NUMERIC,
    Column,
    marks_of,
    number_in,
    read_cells,
    signal_of,
    title_in,
)
from engine.exports.readers.unposted import narrowed
from engine.exports.tables.read_tables import numbers, plain
from engine.exports.tables.source import Grid, Source

TEST_STUDENT = "Student, Test|Test Student|StudentTest"
TOTAL = r".*(?:(?:Current|Final) (Points|Score|Grade)|Override (Score|Grade))(?: \(.*\))?"
CONTENT = (
    ("announcement", Action.ANNOUNCEMENT),
    ("discussion|topic", Action.FORUM),
    ("grade", Action.MY_GRADES),
    ("assignment", Action.TASK),
    ("page|wiki|file|attachment|url|media", Action.PAGE),
    ("home", Action.VISIT),
    ("", Action.OTHER),
)


def read_gradebook(source: Source) -> Export | None:
    grid = source.find("Student|LastName", "ID", "SIS Login ID|SIS User ID|Section", pattern=r"^SIS|\(\d+\)$")
    if grid is None:
        return None
    first = grid.column("Student|LastName")
    maxima = grid.body[first.map(plain) == "pointspossible"]
    policies = grid.body[(first == "") & (grid.column("ID") == "")]
    whole_name = grid.column("Student") + grid.column("LastName") + grid.column("FirstName")
    grid = grid.only(grid.column("ID") != "")
    names = grid.column("Student").str.extract(r"^([^,]+), ?([^,]+)$").fillna("")
    people, persons = people_in(
        grid,
        id="SIS User ID",
        number="ID",
        name=grid.column("Student").where(names[0] == "", ""),
        given_name=names[1] + grid.column("FirstName"),
        family_name=names[0] + grid.column("LastName"),
        staff=whole_name[grid.body.index].map(plain).isin(map(plain, TEST_STUDENT.split("|"))),
    )
    work = grid.matching(r"(?s)(.+?)\s*[(（](\d+)[)）]")
    tops = {
        at: number_in(maxima[at].iloc[0], source.path, maxima.index[0]) if len(maxima) else None
        for at in work
    }
    hidden = _unreleased(grid, tops, np.array([plain("".join(policies[at])) for at in work], str))
    columns = []
    for at, header in enumerate(grid.headers):
        if item := work.get(at):
            found = Item(item[1], signal_of(item[1]), tops[at], key=item[2], tells_release=True)
            columns.append(Column(found, grid.at(at), unreleased=hidden[at]))
        elif total := re.fullmatch(TOTAL, header, re.I):
            percent = "score" in (total[1] or total[2]).lower()
            columns.append(Column(Item(header, percent=percent, total=True), grid.at(at)))
    items, marks = marks_of(columns, persons, source.path)
    return Export(source.kind, people, Listing.GRADEBOOK, snapshot=True, items=items, marks=marks)


def _unreleased(grid: Grid, maxima: dict[int, float | None], policies: NDArray[np.str_]) -> pd.DataFrame:
    """Students by the items' columns: where a mark may be hidden from the student."""
    suspects = np.outer(_has_unposted(grid), policies == "manualposting")
    if suspects.any():
        cells = [*map(grid.at, maxima), grid.column("Current Score"), grid.column("Unposted Current Score")]
        values = np.column_stack([read_cells(column, grid.path)[1] for column in cells])
        tops = np.array([top or 0 for top in maxima.values()], float)
        suspects = narrowed(suspects, values[:, :-2], tops, values[:, -2], values[:, -1])
    return pd.DataFrame(suspects | (policies == "muted"), grid.body.index, list(maxima))


def _has_unposted(grid: Grid) -> "pd.Series[bool]":
    """Students whose totals change when unposted marks are counted; everyone, if the file has no totals."""
    differ = [
        grid.at(at) != grid.column(header[1] + header[2])
        for at, header in grid.matching("(.*)Unposted (.*Score.*)").items()
    ]
    return pd.Series(np.any(differ, axis=0) if differ else True, grid.body.index)


def read_activity(source: Source) -> Export | None:
    views, day = "Times Viewed|pageviewCount", "Start Date|Last Viewed|lastAccessTime"
    if (grid := source.find("Content Type", "Content Name", views, day)) is None:
        return None
    people, persons = people_in(
        grid,
        id="SIS Id|Student SIS ID|SIS User ID",
        name="Student Name|Name|Sortable Name",
        section="Section Name|Section",
        # A global id is the shard's number followed by the account's own, padded to 13 digits.
        number=grid.column("Student Id|User Id|globalStudentId").str.replace(
            r"^\d+?(?=\d{13}$)", "", regex=True
        ),
    )
    times = source.moments(grid.column(day))
    codes, types = pd.factorize(grid.column("Content Type"))
    actions = [next(action for words, action in CONTENT if re.search(words, kind, re.I)) for kind in types]
    counts = numbers(grid.column(views), source.path, whole=True).fillna(0)
    action = np.array([ACTIONS.index(action) for action in actions], dtype=np.int8)[codes]
    events = pd.DataFrame({"person": persons, "at": times.dt.normalize(), "action": action, "count": counts})
    return Export(
        source.kind,
        people,
        span=span_of(times),
        notes=(f"{counts.sum():,.0f} views",),
        events=events.dropna(),
    )


def read_quiz(source: Source) -> Export | None:
    if (grid := source.find("name", "submitted", "n correct", "score")) is None:
        return None
    people, persons = people_in(grid, id="sis_id", number="id")
    times = source.moments(grid.column("submitted"))
    # Each question's column is followed by one that is headed by its maximum and holds its points.
    tops = {
        at: number_in(header[0], source.path, 1) or 0 for at, header in grid.matching(NUMERIC.pattern).items()
    }
    answers = []
    for number, (at, top) in enumerate(tops.items(), 1):
        question = re.sub(r"^\d+: ?", "", grid.headers[at - 1])
        wrong = read_cells(grid.at(at), source.path)[1] < top - 0.005
        rows = {"person": persons, "at": times, "number": number, "question": question, "wrong": wrong}
        answers.append(pd.DataFrame(rows).assign(scored=True))
    # Where questions are drawn from a bank, the columns add up to more than any one student was asked.
    drawn = any((grid.at(at) == "").mean() > 0.2 for at in tops)
    maximum = sum(tops.values()) if not drawn and len(tops) >= len(grid.matching(r"\d+: .*")) else None
    title = title_in(source.path, r"[ _]*(Quiz|Survey)[ _]Student[ _]Analysis[ _]Report.*$")
    item = Item(title, "quiz", maximum or None, from_file_name=True)
    column = Column(item, grid.column("score"), times=times, submitted=times.notna())
    items, marks = marks_of([column], persons, source.path)
    return Export(
        source.kind,
        people,
        span=span_of(times),
        notes=(f"{len(persons):,} attempts; the best one counts",),
        items=items,
        marks=marks,
        answers=pd.concat(answers) if answers else None,
    )
