"""A sheet of marks with one row for each student, such as a teacher's own or Google Classroom's."""

from dataclasses import replace

import pandas as pd

from engine.exports.export import Export, Listing
from engine.exports.people import SOMEONE, people_in
from engine.exports.readers.columns import is_profile, looks_like_marks, named_as_marks, titled
from engine.exports.readers.gradebook import Column, number_in, snapshot_of
from engine.exports.readers.own.tables import ONLY_IN_ROSTERS
from engine.exports.tables.read_tables import plain
from engine.exports.tables.source import Grid, Source, among
from engine.exports.words import words

LEAST_DISTINCT = 0.6
"""With fewer students than this to a row, it is a long table, which needs a mapping."""
MAXIMA = words("titles.maximum", "titles.points")


def read_mark_sheet(source: Source) -> Export | None:
    """Claimed only if each column of marks says that it is one, by its title, its maximum or course.toml."""
    if (grid := source.find_fullest(SOMEONE)) is None or grid.position(
        f"{ONLY_IN_ROSTERS}|week|date"
    ) is not None:
        return None
    grid, maxima = without_label_rows(grid)
    people, persons = people_in(grid)
    declared = {plain(title) for title in source.settings.exports.items}
    columns = []
    for at, header in enumerate(grid.headers):
        vouched = at in maxima or (plain(header) in declared and not is_profile(header))
        if vouched or looks_like_marks(header, grid.peek(at)):
            if not (vouched or named_as_marks(header)):
                return None
            item = titled(header, grid)
            columns.append(
                Column(replace(item, maximum=item.maximum or maxima.get(at)), grid.at(at), may_be_total=True)
            )
    # An empty column is no evidence, and one headed only "Mark" does not say what it is for.
    titles = [column.item.title for column in columns if column.item.maximum or (column.cells != "").any()]
    if all(among(pd.Series(titles, dtype=object), words("titles.score"))) and not maxima:
        return None
    if len(people) < LEAST_DISTINCT * (persons >= 0).sum():
        return None
    return snapshot_of(source, grid, people, persons, columns, Listing.LIST)


def without_label_rows(grid: Grid) -> tuple[Grid, dict[int, float]]:
    """The students' rows; and each column's maximum, if a row under the header gives them."""
    who = [at for at, header in enumerate(grid.headers) if is_profile(header)]
    top_rows = grid.body.iloc[:3][who]
    labels = pd.Series(map("".join, top_rows.to_numpy()), top_rows.index, object)
    # Where one column is all that names a student, Max is a student.
    tops = among(labels, MAXIMA) & ((labels.str.lower() != "max") | (len(who) > 1))
    others = among(labels, words("titles.date") + "|Weight")
    maxima = {
        at: top
        for row in labels.index[tops]
        for at in range(len(grid.headers))
        if (top := number_in(grid.peek(at)[row], grid.path, row)) is not None
    }
    grid = grid.only(~tops.reindex(grid.body.index, fill_value=False))
    return grid.leave_out(others.reindex(grid.body.index, fill_value=False), "no student is named"), maxima
