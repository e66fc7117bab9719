"""Open edX's grade report."""

import re
from dataclasses import replace

from engine.exports.export import Export, Item, Listing
from engine.exports.people import people_in
from engine.exports.readers.gradebook import NUMERIC, Column, inactive_rows, signal_of, snapshot_of
from engine.exports.tables.read_tables import plain
from engine.exports.tables.source import Grid, Source

ACCOUNT = "Student ID|id"
NOT_MARKS = (
    r"Cohort Name|Experiment Group.*|Team Name|Enrollment (Track|Status)|Verification Status|Certificate .*"
)
SCORE = rf"(?i){NUMERIC.pattern}|Not Attempted|Not Available|"


def read_grades(source: Source) -> Export | None:
    pattern = r"\((Avg|Earned)\)$| Avg$|^Enrollment ?Track$"
    if (grid := source.find(ACCOUNT, "Username", "Grade", pattern=pattern)) is None or not _is_report(grid):
        return None
    if grid.matching(r".*\(Earned\)"):
        source.near_misses.append("problem grade report of Open edX, where the grade report is needed")
        return None
    people, persons = people_in(grid, id="", number=ACCOUNT)
    older = grid.position("Student ID") is None
    grade, others = grid.position("Grade"), grid.read | grid.matching(NOT_MARKS).keys()
    columns = []
    for at, title in enumerate(grid.headers):
        if title and at not in others and grid.peek(at).str.fullmatch(SCORE).mean() > 0.5:
            total = at == grade or plain(title).endswith(("(avg)", "avg"))
            kind = re.split(r" \d+:", title)[0]
            item = Item(title, signal_of(kind), percent=True, total=total, course_total=at == grade)
            # Scores are shares of 1, and work that a learner has no access to is not theirs to do.
            cells = grid.at(at).mask(grid.at(at).str.lower() == "not available", "N/A")
            if older and not total:
                cells = cells.mask(cells.str.fullmatch(r"0([.,]0*)?"), "")
            shares = cells.str.fullmatch(NUMERIC) & ~cells.str.endswith("%")
            columns.append(Column(item, cells.mask(shares, cells + "/1")))
    gone = grid.holds("Enrollment Status", "unenrolled")
    export = snapshot_of(source, grid, people, persons, columns, Listing.GRADEBOOK)
    notes = ("0 is read as no mark, as this older report writes it for work not attempted",) if older else ()
    return replace(export, notes=notes, inactive=inactive_rows(persons, gone, "unenrolled"))


def _is_report(grid: Grid) -> bool:
    """A teacher's own sheet may have the same headers, but its grades are not shares of 1."""
    shares = grid.peek(grid.position("Grade")).str.fullmatch(r"[01]([.,]\d+)?|")
    return bool(
        grid.position("Enrollment Track") is not None or grid.matching(r".*\((Avg|Earned)\)") or shares.all()
    )
