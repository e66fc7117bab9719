"""Open edX's grade report."""

import re
from dataclasses import replace

from engine.exports.export import Export, Item, Listing
from engine.exports.people import people_in
from engine.exports.readers.gradebook import NUMERIC, Column, inactive_rows, signal_of, snapshot_of
from engine.exports.tables.read_tables import plain
from engine.exports.tables.source import Source

NOT_MARKS = (
    r"Cohort Name|Experiment Group.*|Team Name|Enrollment (Track|Status)|Verification Status|Certificate .*"
)
SCORE = rf"(?i){NUMERIC.pattern}|Not Attempted|Not Available|"


def read_grades(source: Source) -> Export | None:
    required = ("Student ID", "Email", "Username", "Grade")
    if (grid := source.find(*required, pattern=r"\((Avg|Earned)\)$|^Enrollment Track$")) is None:
        return None
    if grid.matching(r".*\(Earned\)"):
        source.near_misses.append("problem grade report of Open edX, where the grade report is needed")
        return None
    people, persons = people_in(grid, id="", number="Student ID")
    grade, others = grid.position("Grade"), grid.read | grid.matching(NOT_MARKS).keys()
    columns = []
    for at, title in enumerate(grid.headers):
        if title and at not in others and grid.peek(at).str.fullmatch(SCORE).mean() > 0.5:
            total = at == grade or plain(title).endswith("(avg)")
            kind = re.split(r" \d+:", title)[0]
            item = Item(title, signal_of(kind), percent=True, total=total, course_total=at == grade)
            # Scores are shares of 1, and work that a learner has no access to is not theirs to do.
            cells = grid.at(at).mask(grid.at(at).str.lower() == "not available", "N/A")
            shares = cells.str.fullmatch(NUMERIC) & ~cells.str.endswith("%")
            columns.append(Column(item, cells.mask(shares, cells + "/1")))
    gone = grid.holds("Enrollment Status", "unenrolled")
    export = snapshot_of(source, grid, people, persons, columns, Listing.GRADEBOOK)
    return replace(export, inactive=inactive_rows(persons, gone, "unenrolled"))
