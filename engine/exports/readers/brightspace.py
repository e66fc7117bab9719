"""Brightspace's gradebook."""

from engine.exports.export import Export, Item, Listing
from engine.exports.people import people_in
from engine.exports.readers.gradebook import Column, marks_of, number_in, signal_of
from engine.exports.tables.source import Source

KEY = "OrgDefinedId|Username"
ITEM = r"(.+?) Points Grade(?:\s*<.*?MaxPoints:([\d.,]+)(.*)>)?"


def read_gradebook(source: Source) -> Export | None:
    grid = source.find(KEY, "End-of-Line Indicator") or source.find(KEY, pattern=" Points Grade <")
    if grid is None:
        return None
    people, persons = people_in(grid, staff=grid.column("Last Name").str.match("(?i)zz(student|demo)"))
    columns = []
    for at, header in grid.matching(ITEM).items():
        item = Item(header[1], signal_of(header[1]), number_in(header[2] or "", source.path, 1))
        columns.append(Column(item, grid.at(at)))
    pointed = {column.item.title for column in columns}
    for at, header in grid.matching(r"(.+?) Scheme Symbol(?:\s*<.*>)?").items():
        if header[1] not in pointed and grid.position(f"{header[1]} Numerator") is None:
            item = Item(
                header[1], signal_of(header[1]), total=header[1].endswith(("Subtotal", "Final Grade"))
            )
            columns.append(Column(item, grid.at(at)))
    for at, header in grid.matching("(.+) Numerator").items():
        share = (grid.at(at) + "/" + grid.column(f"{header[1]} Denominator")).where(grid.at(at) != "", "")
        columns.append(Column(Item(header[1], percent=True, total=True), share))
    items, marks = marks_of(columns, persons, source.path)
    return Export(source.kind, people, Listing.GRADEBOOK, snapshot=True, items=items, marks=marks)
