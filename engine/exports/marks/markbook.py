"""Every file's marks merged into one book: students by items, the later correcting the earlier."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.course.export_settings import Confirmed
from engine.course.findings import Choice
from engine.course.syllabus import Assessment
from engine.errors import InputError
from engine.exports.course_files import CourseFiles
from engine.exports.export import CellState, Listing
from engine.exports.findings_builder import FindingsBuilder
from engine.exports.identity.class_list import Matched
from engine.exports.marks.items import NO_ITEM, Catalogue
from engine.exports.marks.videos import watched
from engine.exports.tables.read_tables import plain

UNLISTED = -1
MOST_EXTRA_CREDIT = 1.25
WATCHING: dict[str, Any] = {"top": 100, "tells": True, "file": -1, "word": "", "reported": -np.inf}


class Markbook:
    def __init__(self, course: CourseFiles, findings: FindingsBuilder) -> None:
        self.course, self.findings = course, findings
        self.catalogue = Catalogue(course)
        self.entries = self.catalogue.entries
        self.said = {plain(title): said for title, said in course.settings.exports.confirmed.items()}
        self._assessments = {plain(title): one for title, one in course.settings.syllabus.assessments.items()}
        shape = (len(course.students), len(self.entries))
        self.state = np.full(shape, UNLISTED, dtype=np.int8)
        self.points = np.full(shape, np.nan)
        self.score = np.full(shape, np.nan)
        """Out of 100, or NaN while the maximum is not known."""
        self.word = np.full(shape, "", dtype=object)
        self.comment = np.full(shape, "", dtype=object)
        self.first_marked = np.full(shape, np.nan)
        """The week of the first dated snapshot with the mark."""
        self.changed_in = np.zeros(shape, dtype=np.int16)
        """The week in which the cell came to be as it is, or 0 if no file dates that."""
        self.extended_to = np.full(shape, np.datetime64("NaT", "s"))
        self.handed_in = np.full(shape, np.datetime64("NaT", "s"))
        self.best_attempt = np.full(shape, np.datetime64("NaT", "s"))
        self.unsure = np.zeros(shape, dtype=bool)
        self.seen_by_student = np.zeros(shape, dtype=bool)
        """A source states that the student can see this mark."""
        self._origin = np.full(shape, -1, dtype=np.int32)
        self._pending_in = np.full(shape, -np.inf)
        """The week of the newest report of attempts in which the best one still waits to be marked."""

        marks = [(file, self._placed(file, rows)) for file, rows in course.each("marks")]
        attempts = [
            rows.assign(file=at, reported=_report_week(file))
            for at, (file, rows) in enumerate(marks)
            if not file.download.export.snapshot
        ]
        if plays := [
            self._placed(file, rows).drop(columns=["top", "tells"]) for file, rows in course.each("plays")
        ]:
            attempts.append(watched(pd.concat(plays)).assign(**WATCHING))
        if attempts:
            self._add_attempts(pd.concat(attempts, ignore_index=True))
        for file, rows in marks:
            if file.download.export.snapshot:
                self._add_snapshot(file, rows)
        for file, positions in self.catalogue.positions.items():
            self.unsure[np.ix_(file.unsure, positions[positions != NO_ITEM])] = True
            if not (file.download.export.snapshot or file.download.export.partial):
                # A report of attempts has no row for someone who made none.
                items = file.download.export.items
                reported = [at for at, item in zip(positions, items, strict=True) if not item.mention]
                self.state[:, reported] = np.maximum(self.state[:, reported], CellState.MISSING)

    def confirmed(self, at: int) -> Confirmed:
        """What staff have said of an item's marks, under any title that it has had."""
        said = (self.said.get(plain(title)) for title in self.entries[at].titles)
        return next(filter(None, said), Confirmed())

    def assessment(self, titles: Iterable[str]) -> Assessment:
        """What the syllabus in course.toml says under any of the titles."""
        return next(filter(None, (self._assessments.get(plain(title)) for title in titles)), Assessment())

    def _placed(self, file: Matched, rows: pd.DataFrame) -> pd.DataFrame:
        """Rows with `item` as a position in the catalogue, and what their points are out of."""
        positions, items = self.catalogue.positions[file], file.download.export.items
        entries = [None if at == NO_ITEM else self.entries[at] for at in positions]
        tops = np.array(
            [entry and entry.maximum(item) for entry, item in zip(entries, items, strict=True)], float
        )
        authoritative = file.download.export.authoritative
        tells = np.array([item.tells_release or authoritative for item in items], dtype=bool)
        own = rows["item"].to_numpy(np.intp)
        rows = rows.assign(item=positions[own], top=tops[own], tells=tells[own])
        if "word" in rows:
            worded = (rows["state"].to_numpy() == CellState.SUBMITTED) & (rows["word"].to_numpy() != "")
            rows["state"] = np.where(worded, CellState.MARKED, rows["state"])
        if "points" in rows and file.download.export.listing is not Listing.GRADEBOOK:
            stated = np.array([bool(item.maximum and not item.total) for item in items], dtype=bool)[own]
            for row in rows[stated & (rows["points"] > MOST_EXTRA_CREDIT * rows["top"])].head(1).itertuples():
                raise InputError(
                    f"{file.download.path}, column {self.entries[row.item].title}: student "
                    f"{self.course.students.index[row.student]} has {row.points:g} out of {row.top:g}. "
                    "Correct the mark or the maximum."
                )
        return rows[rows["item"] != NO_ITEM] if NO_ITEM in positions else rows

    def _add_attempts(self, rows: pd.DataFrame) -> None:
        """The best attempt counts, as the latest download has it."""
        newest = rows.groupby(["student", "item", "at", "state"], dropna=False)["file"].transform("max")
        rows = rows[rows["file"] == newest]
        self._note_handing_in(rows)
        best = _best(rows.assign(share=rows["points"] / rows["top"].fillna(1)), "share")
        self._enter(best)
        cell = best["student"].to_numpy(), best["item"].to_numpy()
        self.best_attempt[cell] = best["at"]
        self.changed_in[cell] = np.nan_to_num(self.course.weeks_of(best["at"])).clip(0)
        self.seen_by_student[cell] = best["tells"] & (best["state"] == CellState.MARKED)
        pending = rows[rows["state"] == CellState.SUBMITTED]
        np.maximum.at(self._pending_in, (pending["student"], pending["item"]), pending["reported"])
        self._pending_in[self.state != CellState.SUBMITTED] = -np.inf

    def _add_snapshot(self, file: Matched, rows: pd.DataFrame) -> None:
        download, number = file.download, self.course.files.index(file)
        self._note_handing_in(rows)
        rows = _best(rows, "points")
        cell = rows["student"].to_numpy(), rows["item"].to_numpy()
        new, old, tells = rows["state"].to_numpy(), self.state[cell], rows["tells"].to_numpy()
        # A quiz with an unmarked essay has a part of its mark, which one file may show as the whole.
        still_pending = self._pending_in[cell] >= (np.inf if download.week is None else download.week)
        only_attempts = (self._origin[cell] < 0) & (download.export.listing is Listing.GRADEBOOK)
        # A blank never erases anything, and only a file that can tell frees a mark that was not released.
        wins = download.export.authoritative | np.select(
            [new == CellState.MARKED, new == CellState.SUBMITTED, new > CellState.MISSING],
            [
                ((old != CellState.UNRELEASED) & ~still_pending) | tells,
                (old <= CellState.NOT_SET) | only_attempts,
                True,
            ],
            old <= CellState.NOT_SET,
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
        won = cell[0][wins], cell[1][wins]
        changed = self._enter(rows[wins])
        self._origin[won] = number
        self.changed_in[won] = np.where(changed, max(download.week or 0, 0), self.changed_in[won])
        self.seen_by_student[won] = (new[wins] == CellState.MARKED) & (
            tells[wins] | (self.seen_by_student[won] & ~changed)
        )
        due = rows["due"].to_numpy("datetime64[s]")
        keeps = np.isnat(due) & (not download.export.authoritative)
        self.extended_to[cell] = np.where(keeps, self.extended_to[cell], due)
        if download.week is not None:
            marked = np.where(new == CellState.MARKED, download.week, np.nan)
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
        at = rows["at"].to_numpy("datetime64[s]")
        timed = (rows["state"].to_numpy() > CellState.EXCUSED) & ~np.isnat(at)
        cell = rows["student"].to_numpy()[timed], rows["item"].to_numpy()[timed]
        np.fmin.at(self.handed_in, cell, at[timed])

    def _enter(self, rows: pd.DataFrame) -> NDArray[np.bool_]:
        """Returns which of the rows change their cell."""
        cell = rows["student"].to_numpy(), rows["item"].to_numpy()
        score: NDArray[np.float64] = (100 * rows["points"] / rows["top"].where(rows["top"] > 0)).to_numpy(
            float
        )
        word = rows["word"].to_numpy(object)
        same = (word == self.word[cell]) & (
            np.isclose(score, self.score[cell], atol=0.05)
            | np.isclose(rows["points"], self.points[cell], equal_nan=True)
        )
        changed: NDArray[np.bool_] = ~same | (rows["state"].to_numpy() != self.state[cell])
        # A comment outlasts a file without comments, but not a change of mark.
        kept = (rows["comment"].to_numpy() == "") & same
        self.comment[cell] = np.where(kept, self.comment[cell], rows["comment"])
        self.state[cell], self.points[cell], self.score[cell] = rows["state"], rows["points"], score
        self.word[cell] = word
        return changed


def _report_week(file: Matched) -> float:
    """When a report of attempts was downloaded. Logs and ticks can't say what waits for a mark."""
    if file.download.week is None or any(item.mention for item in file.download.export.items):
        return -np.inf
    return file.download.week


def _best(rows: pd.DataFrame, by: str) -> pd.DataFrame:
    student, item = rows["student"].to_numpy(), rows["item"].to_numpy()
    if np.bincount(student * (item.max(initial=0) + 1) + item).max(initial=0) <= 1:
        return rows
    ordered = rows.sort_values(["state", by, "at", "comment"], na_position="first")
    return ordered.drop_duplicates(["student", "item"], keep="last")
