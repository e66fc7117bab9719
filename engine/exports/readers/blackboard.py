"""Blackboard's Grade Center."""

from engine.exports.export import Export, Item, Listing
from engine.exports.people import SOMEONE, people_in
from engine.exports.readers.gradebook import TOTAL, Column, marks_of, number_in, signal_of
from engine.exports.readers.markup import plain_text
from engine.exports.tables.source import Source

ITEM = (
    r"(.+?)\s*\[(?:Total Pts|Gesamtpunktzahl|Puntos totales|总分)[:：]\s*"
    r"(up to |bis zu |hasta |最多 ?)?([\d.,]+)\s*([^\]]*)\]\s*(?:\|(\d+))?"
)


def read_gradebook(source: Source) -> Export | None:
    if (grid := source.find(SOMEONE, pattern=f"^{ITEM}$")) is None:
        return None
    grid = grid.only(~grid.holds("Availability", "No|Unavailable"))
    people, persons = people_in(grid, staff=grid.column("Username").str.endswith("_previewuser"))
    headers = grid.matching(ITEM)
    # Only a download of one column carries comments.
    comments = plain_text(grid.column("Feedback to Learner|Feedback to User")) if len(headers) == 1 else None
    columns = []
    for at, header in headers.items():
        title, calculated, maximum, shown, key = header.groups("")
        item = Item(
            title,
            signal_of(title),
            number_in(maximum, source.path, 1),
            percent=shown.lower() == "percentage",
            key=key,
            total=bool(calculated or TOTAL.fullmatch(title)),
        )
        columns.append(Column(item, grid.at(at), comments))
    items, marks = marks_of(columns, persons, source.path)
    return Export(source.kind, people, Listing.GRADEBOOK, snapshot=True, items=items, marks=marks)
