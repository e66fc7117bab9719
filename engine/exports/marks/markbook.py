"""Every file's marks merged into one book: students by items, the later correcting the earlier."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.course.findings import Choice
from engine.errors import InputError
from engine.exports.course_files import CourseFiles
from engine.exports.export import Listing, State
from engine.exports.findings_builder import FindingsBuilder
from engine.exports.identity.class_list import Matched
from engine.exports.marks.items import NO_ITEM, Catalogue
from engine.exports.marks.videos import watched

UNLISTED = -1
MOST_EXTRA_CREDIT = 1.25


class Markbook:
    def __init__(self, course: CourseFiles, findings: FindingsBuilder) -> None:
        self.course, self.findings = course, findings
        self.catalogue = Catalogue(course)
        self.entries = self.catalogue.entries
        shape = (len(course.students), len(self.entries))
        self.state = np.full(shape, UNLISTED, dtype=np.int8)
        self.points = np.full(shape, np.nan)
        self.score = np.full(shape, np.nan)
        """Out of 100, or NaN while the maximum is not known."""
        self.comment = np.full(shape, "", dtype=object)
        self.first_marked = np.full(shape, np.nan)
        """The week of the first dated snapshot with the mark."""
        self.handed_in = np.full(shape, np.datetime64("NaT", "s"))
        self.best_attempt = np.full(shape, np.datetime64("NaT", "s"))
        self.unsure = np.zeros(shape, dtype=bool)
        self._origin = np.full(shape, -1, dtype=np.int32)
        self._vouched = np.zeros(shape, dtype=bool)

        marks = [(file, self._placed(file, rows)) for file, rows in course.each("marks")]
        attempts = [
            rows.assign(file=at) for at, (file, rows) in enumerate(marks) if not file.download.export.snapshot
        ]
        if plays := [
            self._placed(file, rows).drop(columns=["top", "tells"]) for file, rows in course.each("plays")
        ]:
            attempts.append(watched(pd.concat(plays)).assign(top=100, tells=True, file=-1))
        if attempts:
            self._add_attempts(pd.concat(attempts, ignore_index=True))
        for file, rows in marks:
            if file.download.export.snapshot:
                self._add_snapshot(file, rows)
        for file, positions in self.catalogue.positions.items():
            self.unsure[np.ix_(file.unsure, positions[positions != NO_ITEM])] = True
            if not file.download.export.snapshot:
                # A report of attempts has no row for someone who made none.
                items = file.download.export.items
                reported = [at for at, item in zip(positions, items, strict=True) if not item.mention]
                self.state[:, reported] = np.maximum(self.state[:, reported], State.MISSING)

    def _placed(self, file: Matched, rows: pd.DataFrame) -> pd.DataFrame:
        """Rows with `item` as a position in the catalogue, and what their points are out of."""
        positions, items = self.catalogue.positions[file], file.download.export.items
        entries = [None if at == NO_ITEM else self.entries[at] for at in positions]
        tops = np.array(
            [entry and entry.maximum(item) for entry, item in zip(entries, items, strict=True)], float
        )
        tells = np.array([item.tells_release for item in items], dtype=bool)
        own = rows["item"].to_numpy(np.intp)
        rows = rows.assign(item=positions[own], top=tops[own], tells=tells[own])
        if "points" in rows and file.download.export.listing is not Listing.GRADEBOOK:
            stated = np.array([bool(item.maximum and not item.total) for item in items], dtype=bool)[own]
            for row in rows[stated & (rows["points"] > MOST_EXTRA_CREDIT * rows["top"])].head(1).itertuples():
                raise InputError(
                    f"{file.download.path}, column {self.entries[row.item].title}: student "
                    f"{self.course.students.index[row.student]} has {row.points:g} out of {row.top:g}. "
                    "Correct the mark or the maximum."
                )
        return rows[rows["item"] != NO_ITEM]

    def _add_attempts(self, rows: pd.DataFrame) -> None:
        """The best attempt counts, as the latest download has it."""
        newest = rows.groupby(["student", "item", "at", "state"], dropna=False)["file"].transform("max")
        rows = rows[rows["file"] == newest]
        self._note_handing_in(rows)
        best = _best(rows.assign(share=rows["points"] / rows["top"].fillna(1)), "share")
        self._enter(best)
        self.best_attempt[best["student"], best["item"]] = best["at"]

    def _add_snapshot(self, file: Matched, rows: pd.DataFrame) -> None:
        download, number = file.download, self.course.files.index(file)
        self._note_handing_in(rows)
        rows = _best(rows, "points")
        cell = rows["student"].to_numpy(), rows["item"].to_numpy()
        new, old, tells = rows["state"].to_numpy(), self.state[cell], rows["tells"].to_numpy()
        # A blank never erases anything, and only a file that can tell changes whether a mark is released.
        wins = np.select(
            [new == State.MARKED, new == State.UNRELEASED, new == State.EXCUSED],
            [(old != State.UNRELEASED) | tells, ~self._vouched[cell], True],
            old <= State.MISSING,
        )
        if not download.dated:
            rivals = [
                at
                for at, other in enumerate(self.course.files)
                if other.download.export.kind == download.export.kind
            ]
            differs = np.abs(self.points[cell] - rows["points"].to_numpy()) > 1e-6
            if (clash := differs & np.isin(self._origin[cell], rivals)).any():
                rows = rows.assign(top=rows["top"].mask(clash), points=rows["points"].mask(clash))
                self._ask_date(download.name)
        self._enter(rows[wins])
        self._origin[cell[0][wins], cell[1][wins]] = number
        self._vouched[cell] |= tells & (new == State.MARKED)
        if download.week is not None:
            marked = np.where(new == State.MARKED, download.week, np.nan)
            self.first_marked[cell] = np.fmin(self.first_marked[cell], marked)

    def _ask_date(self, name: str) -> None:
        week = max(self.course.week, 1)
        self.findings.ask(
            f"date:{name}",
            f"{name} has no date, and some of its marks differ from another download's. "
            "At the end of which week was it downloaded?",
            Choice(f"Week {week}", ("exports", "files", name, "week"), week),
            takes_number=True,
        )

    def _note_handing_in(self, rows: pd.DataFrame) -> None:
        first = (
            rows[rows["state"] > State.EXCUSED].dropna(subset="at").groupby(["student", "item"])["at"].min()
        )
        cell = first.index.get_level_values(0), first.index.get_level_values(1)
        self.handed_in[cell] = np.fmin(self.handed_in[cell], first.to_numpy("datetime64[s]"))

    def _enter(self, rows: pd.DataFrame) -> None:
        cell = rows["student"].to_numpy(), rows["item"].to_numpy()
        score: NDArray[np.float64] = (100 * rows["points"] / rows["top"].where(rows["top"] > 0)).to_numpy(
            float
        )
        # A comment outlasts a file without comments, but not a change of mark.
        kept = (rows["comment"].to_numpy() == "") & np.isclose(score, self.score[cell], atol=0.05)
        self.comment[cell] = np.where(kept, self.comment[cell], rows["comment"])
        self.state[cell], self.points[cell], self.score[cell] = rows["state"], rows["points"], score


def _best(rows: pd.DataFrame, by: str) -> pd.DataFrame:
    if not rows.duplicated(["student", "item"]).any():
        return rows
    ordered = rows.sort_values(["state", by, "at", "comment"], na_position="first")
    return ordered.drop_duplicates(["student", "item"], keep="last")
