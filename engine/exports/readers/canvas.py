"""Canvas: the gradebook, the class roster, course activity and a quiz's student analysis."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.exports.export import ACTIONS, Action, CellState, Export, Item, Listing, span_of
from engine.exports.people import is_test_account, people_in
from engine.exports.readers.gradebook import (
    NUMERIC,
    Column,
    marks_of,
    number_in,
    read_cells,
    signal_of,
    snapshot_of,
    title_in,
)
from engine.exports.tables.read_tables import numbers, plain
from engine.exports.tables.source import Grid, Source, among
from engine.exports.words import words

STUDENT = f"Student|LastName|{words('people.student')}"
ITEM = r"(.+?)\s*[(（](\d+)[)）]"
TOTAL = r".*(?:(?:Current|Final) (Points|Score|Grade)|Override (Score|Grade))(?: \(.*\))?"
ROUNDING = 0.011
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
    grid = source.find(STUDENT, "SIS Login ID|SIS User ID") or source.find(
        STUDENT, "ID", pattern=rf"^{ITEM}$"
    )
    if grid is None:
        return None
    # The rows above the students have no id of any kind. The one with numbers holds the maxima.
    first = grid.column(STUDENT)
    work = {at: (header[1], header[2]) for at, header in grid.matching(ITEM).items()}
    keys = [at for at in grid.matching(r"(.* )?SIS\b.*|ID") if at not in work]
    above = (grid.body[keys] == "").all(axis=1).cummin() & (np.arange(len(first)) < 2)
    maxima = grid.body[above & (first != "")].iloc[-1:]
    policies = grid.body[above & (first == "")]
    labelled = among(first[maxima.index], words("people.summary")).any()
    if not (labelled or (work and (len(keys) > 1 or len(maxima)))):
        return None
    grid = grid.only(~above)
    people, persons = _students(grid, translated=grid.position("Student|LastName") is None)
    columns = []
    for at, header in enumerate(grid.headers):
        top = number_in(maxima[at].iloc[0], source.path, maxima.index[0]) if len(maxima) else None
        if at not in work and (total := re.fullmatch(TOTAL, header, re.I)):
            percent = "score" in (total[1] or total[2]).lower()
            item = Item(header, percent=percent, total=True, course_total=plain(header) == "currentscore")
            columns.append(Column(item, grid.at(at)))
        elif at not in work and len(maxima) and maxima[at].iloc[0].startswith("("):
            # "(read only)", in any language.
            columns.append(Column(Item(header, total=True), grid.at(at)))
        elif at in work or top is not None:
            title, key = work.get(at, (header, ""))
            policy = plain("".join(policies[at]))
            item = Item(title, signal_of(title), top, key=key, posted_by_hand=bool(policy))
            muted = pd.Series(policy == "muted", grid.body.index)
            columns.append(Column(item, grid.at(at), unreleased=muted))
    export = snapshot_of(source, grid, people, persons, _without_pending(grid, columns), Listing.GRADEBOOK)
    hides = any(
        (grid.at(at) != grid.at(posted)).any()
        for at, header in grid.matching("(.*)Unposted (.*Score.*)").items()
        if (posted := grid.headed(header[1] + header[2])) is not None
    )
    return replace(export, hides_marks=hides)


def _students(grid: Grid, translated: bool) -> tuple[pd.DataFrame, NDArray[np.intp]]:
    whole = grid.column(STUDENT.replace("LastName|", ""))
    names = whole.str.extract(r"^([^,]+), ?([^,]+)$").fillna("")
    given, family = names[1] + grid.column("FirstName"), names[0] + grid.column("LastName")
    # In any language, the user's id comes before the login.
    sis: list[int | None] = [*grid.matching(r".*\bSIS\b.*")] if translated else []
    return people_in(
        grid,
        id=grid.at(sis[0]) if len(sis) > 1 else "SIS User ID",
        login=grid.at(sis[-1]) if sis else "SIS Login ID",
        number="ID",
        name=whole.where(names[0] == "", ""),
        given_name=given,
        family_name=family,
        staff=is_test_account(whole) | is_test_account(given + family),
    )


def _without_pending(grid: Grid, columns: list[Column]) -> list[Column]:
    """A quiz with an unmarked essay is exported with its score so far, but left out of the current total.

    That shows where the final total is plain points over points possible, with no weights or dropped marks.
    """
    work = [at for at, column in enumerate(columns) if not column.item.total and column.item.maximum]
    if not work:
        return columns
    current, final = (
        read_cells(grid.column(f"Unposted {name} Score|{name} Score"), grid.path)[1][:, None]
        for name in ("Current", "Final")
    )
    cells = [read_cells(columns[at].cells, grid.path) for at in work]
    states, points = (np.column_stack([column[part] for column in cells]) for part in (0, 1))
    tops = np.array([columns[at].item.maximum for at in work], float)
    earned, marked = np.nansum(points, axis=1, keepdims=True), (~np.isnan(points) @ tops)[:, None]

    def gives(
        total: NDArray[np.float64], got: NDArray[np.float64], of: NDArray[np.float64]
    ) -> NDArray[np.bool_]:
        score = 100 * got / np.where(of > ROUNDING, of, np.nan)
        return np.isclose(score, total, rtol=0, atol=ROUNDING, equal_nan=True)

    unexplained = gives(final, earned, ((states != CellState.EXCUSED) @ tops)[:, None]) & ~gives(
        current, earned, marked
    )
    # Without the unposted totals, a hidden mark looks the same, and is as well left alone.
    pending = unexplained & ~np.isnan(points) & gives(current, earned - points, marked - tops)
    waiting = dict(zip(work, pending.T, strict=True))
    return [
        replace(column, cells=column.cells.mask(waiting[at], "Pending")) if at in waiting else column
        for at, column in enumerate(columns)
    ]


def read_roster(source: Source) -> Export | None:
    if (grid := source.find("Student Name", "Student ID", "Student SIS ID")) is None:
        return None
    if len(grid.headers) > 6:
        return None
    test = is_test_account(grid.column("Student Name"))
    people, _ = people_in(grid, id="Student SIS ID", number="Student ID", staff=test)
    return Export(source.kind, people, Listing.LIST)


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
    actions = [next(action for named, action in CONTENT if re.search(named, kind, re.I)) for kind in types]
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
    if (grid := source.find("name", "n correct|n incorrect", "score", pattern=r"^\d+:|^submitted$")) is None:
        return None
    people, persons = people_in(grid, id="sis_id", number="id")
    times = source.moments(grid.column("submitted"))
    # Each question's column is followed by one that is headed by its maximum and holds its points.
    tops = {
        at: number_in(header[0], source.path, 1) or 0 for at, header in grid.matching(NUMERIC.pattern).items()
    }
    answers, lost = [], np.zeros(len(persons))
    for number, (at, top) in enumerate(tops.items(), 1):
        question = re.sub(r"^\d+: ?", "", grid.headers[at - 1])
        points = read_cells(grid.at(at), source.path)[1]
        wrong = points < top - 0.005
        lost += (points == 0) & (top > 0) & (grid.at(at - 1) != "").to_numpy()
        rows = {"person": persons, "at": times, "number": number, "question": question, "wrong": wrong}
        answers.append(pd.DataFrame(rows).assign(scored=True))
    # Where questions are drawn from a bank, the columns add up to more than any one student was asked.
    drawn = any((grid.at(at) == "").mean() > 0.2 for at in tops)
    maximum = sum(tops.values()) if not drawn and len(tops) >= len(grid.matching(r"\d+: .*")) else None
    title = title_in(source.path, r"[ _]*(Quiz|Survey)[ _]Student[ _]Analysis[ _]Report.*$")
    item = Item(title, "quiz", maximum or None, from_file_name=True)
    # An essay that awaits marking has no points, and yet is not counted as incorrect.
    pending = lost > read_cells(grid.column("n incorrect"), source.path)[1]
    column = Column(item, grid.column("score").mask(pending, "Pending"), times=times, submitted=times.notna())
    items, marks = marks_of([column], persons, source.path)
    return Export(
        source.kind,
        people,
        snapshot=bool(times.isna().all()),
        span=span_of(times),
        notes=(f"{len(persons):,} attempts; the best one counts",),
        items=items,
        marks=marks,
        answers=pd.concat(answers) if answers else None,
    )
