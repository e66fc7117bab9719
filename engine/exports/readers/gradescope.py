"""Gradescope: the grades of a whole course, or of one assignment."""

from dataclasses import replace

import pandas as pd

from engine.exports.export import Export, Item, Listing, span_of
from engine.exports.people import SOMEONE, people_in
from engine.exports.readers.gradebook import Column, signal_of, snapshot_of, title_in, usual_number
from engine.exports.tables.source import Grid, Source

MAXIMUM = r"(.+?)[\s_.]*(?:[-_.]|\s\s)[\s_.]*Max[\s_.]?Points"


def read_course(source: Source) -> Export | None:
    if (grid := source.find(SOMEONE, pattern=f"^{MAXIMUM}$")) is None:
        return None
    columns = []
    for at, header in grid.matching(MAXIMUM).items():
        if (marks := grid.headed(header[1])) is not None:
            times = source.moments(grid.at(grid.headed(f"{header[1]} - Submission Time")))
            item = Item(header[1], signal_of(header[1]), usual_number(grid.at(at), source.path))
            columns.append(_column(item, grid.at(marks), times))
    return _export(source, grid, columns) if columns else None


def read_assignment(source: Source) -> Export | None:
    if (grid := source.find(SOMEONE, "Total Score", "Max Points", "Submission ID|Status")) is None:
        return None
    title = title_in(source.path, "[ _]scores$").replace("_", " ")
    maximum = usual_number(grid.column("Max Points"), source.path)
    # Until every question is marked, the total is only of those that are.
    marks = grid.column("Total Score").mask(grid.holds("Status", "Ungraded"), "Ungraded")
    times = source.moments(grid.column("Submission Time"))
    item = Item(title, signal_of(title), maximum, from_file_name=True)
    questions = grid.matching(r".* \([\d.,]+ pts\)")
    grid.read.update(questions)
    notes = ("the total score counts, and not each question's",) if questions else ()
    return replace(_export(source, grid, [_column(item, marks, times)]), notes=notes)


def _column(item: Item, marks: "pd.Series[str]", times: "pd.Series[pd.Timestamp]") -> Column:
    item = replace(item, tells_submission=bool(times.notna().any()))
    return Column(item, marks, times=times, submitted=times.notna())


def _export(source: Source, grid: Grid, columns: list[Column]) -> Export:
    export = snapshot_of(source, grid, *people_in(grid), columns, Listing.LIST)
    return replace(export, span=None if export.marks is None else span_of(export.marks["at"]))
