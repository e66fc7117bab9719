"""Brightspace's gradebook."""

import re
from dataclasses import replace

from engine.exports.export import Export, Group, Item, Listing, Scale
from engine.exports.people import is_test_account, people_in
from engine.exports.readers.gradebook import Column, number_in, signal_of, snapshot_of
from engine.exports.tables.read_tables import plain
from engine.exports.tables.source import Grid, Source, respaced, spellings

KEY = "OrgDefinedId|Username"
SHOWN_AS = spellings("Points Grade|Scheme Symbol|Grade Symbol")
"""Of an item's columns, the first of these is read."""
ITEM = r"(.+?) ?(points ?grade|scheme ?symbol|grade ?symbol)(?:\s*<(.*)>)?"
ATTRIBUTE = re.compile(r"(Max ?Points|Category ?Weight|Weight|Category) ?:", re.I)


def read_gradebook(source: Source) -> Export | None:
    grid = source.find(KEY, "End-of-Line Indicator") or source.find(KEY, pattern="Points ?Grade ?<")
    if grid is None:
        return None
    grid.column("End-of-Line Indicator")
    family = grid.column("Last Name")
    demo = family.str.match("(?i)zz(student|demo)") | is_test_account(grid.column("First Name") + family)
    people, persons = people_in(grid, staff=demo | grid.column("Username").str.match(r"(?i)#?demo\.\d+$"))
    headers = grid.matching(ITEM)
    best: dict[str, str] = {}
    for header in headers.values():
        best[header[1]] = min(plain(header[2]), best.get(header[1], SHOWN_AS[-1]), key=SHOWN_AS.index)
    columns, groups = [], {}
    for at, header in headers.items():
        if plain(header[2]) == best[header[1]] and grid.headed(f"{header[1]} Numerator") is None:
            item, group = _item(header, grid)
            columns.append(Column(item, grid.at(at)))
            groups[group.name] = group
    for at, header in grid.matching("(.+?) ?Numerator").items():
        share = grid.at(at) + "/" + grid.at(grid.headed(f"{header[1]} Denominator"))
        whole = plain(header[1]) == plain("Calculated Final Grade")
        total = Item(header[1], percent=True, total=True, course_total=whole)
        columns.append(Column(total, share.where(grid.at(at) != "", "")))
    weighted = grid.matching(r".+Weighted ?Grade.*")
    # These show the same marks another way.
    grid.read.update(headers, weighted)
    if weighted and not headers:
        source.near_misses.append(f"{source.kind} with {len(weighted)} weighted grades and no Points grade")
        return None
    export = snapshot_of(source, grid, people, persons, columns, Listing.GRADEBOOK)
    return replace(export, groups=tuple(group for name, group in groups.items() if name))


def _item(header: re.Match[str], grid: Grid) -> tuple[Item, Group]:
    title, parts = header[1], ATTRIBUTE.split(respaced(header[3] or ""))
    said = {plain(name): value.strip() for name, value in zip(parts[1::2], parts[2::2], strict=True)}
    maximum, weight, group_weight = (
        number_in(said.get(name, "").split(" ")[0], grid.path, 1)
        for name in ("maxpoints", "weight", "categoryweight")
    )
    group = Group(said.get("category", ""), group_weight)
    if group.name:
        # Within a category, a weight is a share of the category's.
        weight = None if weight is None or group_weight is None else weight * group_weight / 100
    in_percent = grid.peek(grid.headed(header[0])).str.endswith("%").any()
    item = Item(
        title,
        signal_of(title),
        maximum,
        scale=None if plain(header[2]) == SHOWN_AS[0] or in_percent else Scale(),
        group=group.name,
        weight=weight,
        total=plain(title).endswith(("subtotal", "finalgrade")),
    )
    return item, group
