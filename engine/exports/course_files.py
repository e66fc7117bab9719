"""Which weeks the files cover, and what was known after each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.course.calendar import Calendar
from engine.course.settings import CourseSettings
from engine.course.signals import NAMES
from engine.course.syllabus import moment_of
from engine.exports.identity.class_list import Matched
from engine.exports.registry import Download
from engine.exports.tables.read_tables import plain

DAY = timedelta(days=1)


def first_moment(settings: CourseSettings) -> pd.Timestamp:
    return pd.Timestamp(Calendar.of(settings).start)


def log_reach(download: Download) -> pd.Timestamp:
    """How far a log goes: to its download, unless the silence before that is too long to believe."""
    assert download.export.span
    last = pd.Timestamp(download.export.span[1])
    if download.taken is None or download.taken <= last:
        return last
    silence = download.taken - last
    usual = silence.total_seconds() <= 1.5 * download.longest_silence
    return (
        pd.Timestamp(download.taken)
        if download.dated_by == "its name" or (usual and silence < 7 * DAY)
        else last
    )


def weeks_covered(files: Sequence[Matched], settings: CourseSettings) -> int:
    """The last week that any file reaches the end of. Its last day is near enough."""

    def ended_by(moment: datetime) -> int:
        return Calendar.of(settings).week_of(moment + DAY) - 1

    continuous, dated, loose = [], [], []
    set_weeks = {plain(title): item.week for title, item in settings.exports.items.items() if item.week}
    for title, assessment in settings.syllabus.assessments.items():
        if assessment.due and settings.start:
            set_weeks.setdefault(plain(title), Calendar.of(settings).week_of(moment_of(assessment.due)))
    for download in (file.download for file in files):
        export = download.export
        if export.authoritative:
            continuous.append(download.week or 0)
        elif export.events is not None:
            continuous += [ended_by(log_reach(download))] if export.span else []
        elif export.weekly is not None and not export.snapshot:
            filled = export.weekly[export.weekly.columns.intersection(list(NAMES))].notna().any(axis=1)
            continuous.append(int(np.nan_to_num(export.weekly["week"][filled].max())))
        elif all(
            rows is None
            for rows in (export.marks, export.presence, export.plays, export.posts, export.weekly)
        ):
            continue
        elif download.week is not None:
            dated.append((ended_by(download.taken) if download.taken else download.week, download.week))
        elif export.span:
            loose.append(ended_by(export.span[1] - DAY) + 1)
        elif export.marks is not None:
            marked = [export.items[at] for at in export.marks.dropna(subset="points")["item"].unique()]
            loose += [set_weeks.get(plain(item.title)) or item.week or 0 for item in marked]
        elif export.posts is not None:
            loose.append(int(np.nan_to_num(export.posts["week"].max())))
    # Without a log or a weekly table, a download late in a week is all there will be of that week.
    weeks = (
        [*continuous, *(ended for ended, _ in dated)] if continuous else [week for _, week in dated] or loose
    )
    return max(0, min(max(weeks, default=0), settings.weeks))


@dataclass(frozen=True, eq=False)
class CourseFiles:
    """The class and its files as they stood after a week."""

    settings: CourseSettings
    students: pd.DataFrame
    files: tuple[Matched, ...]
    week: int
    latest: bool
    """No later week is covered, so that everything in the files is known."""
    assume_yes: bool = False
    """Read the marks that wait for confirmation as a yes would have them. Never for what students get."""
    corrections: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """For each upload of weekly figures, which cells of weeks.csv have changed since, row by row."""

    def without_later_snapshots(self) -> Self:
        def in_time(download: Download) -> bool:
            weeks = [
                file.download.week for file in self.files if file.download.export.kind == download.export.kind
            ]
            if download.week is None:
                return not any(weeks)
            # A download that came late still serves the week that was waiting for it.
            late = (
                download.uploaded
                and download.taken
                and self.week not in weeks
                and download.week == self.week + 1
            )
            return download.week <= self.week or bool(late and download.taken < self.end + 7 * DAY)  # type: ignore[operator]

        if self.latest:
            return self
        kept = (file for file in self.files if not file.download.export.snapshot or in_time(file.download))
        return replace(self, files=tuple(kept))

    @property
    def end(self) -> pd.Timestamp:
        return first_moment(self.settings) + 7 * self.week * DAY

    @cached_property
    def sections(self) -> NDArray[np.intp]:
        return pd.factorize(self.students["section"], use_na_sentinel=False)[0]

    @cached_property
    def enrolled(self) -> NDArray[np.bool_]:
        """In the week itself."""
        students = self.students
        out = (students["joined_week"] > self.week) | (students["left_week"] <= self.week) | students["held"]
        return ~out.to_numpy(bool)

    def weeks_of(self, times: "pd.Series[pd.Timestamp]") -> NDArray[np.float64]:
        if times.isna().all():
            return np.full(len(times), np.nan)
        return np.asarray(Calendar.of(self.settings).week_of(cast(Any, times)), dtype=np.float64)

    def each(self, frame: str) -> Iterator[tuple[Matched, pd.DataFrame]]:
        """The files that have one of an export's frames, with the students' rows that were known."""
        for file in self.files:
            if (rows := getattr(file.download.export, frame)) is not None:
                rows = file.rows(rows)
                if not self.latest and "at" in rows and not file.download.export.snapshot:
                    rows = rows[~(self.weeks_of(rows["at"]) > self.week)]
                yield file, rows

    def spread(self, rows: pd.DataFrame, column: str, how: str) -> NDArray[np.float64]:
        """Students by weeks, from rows with `student` and `week`. NaN where there is no row."""
        rows = rows[rows["week"].between(1, self.week)].dropna(subset=column)
        cell = rows["student"].to_numpy(np.intp) * self.week + rows["week"].to_numpy(np.intp) - 1
        totals = rows[column].groupby(cell).agg(how)
        values = np.full(len(self.students) * self.week, np.nan)
        values[totals.index] = totals
        return values.reshape(len(self.students), self.week)

    def share(self, done: NDArray[np.bool_], among: NDArray[np.bool_]) -> NDArray[np.float64]:
        """Students by columns: the share of each student's own section that did something."""
        sections, columns = self.sections, done.shape[1]
        cells = (sections[:, None] * columns + np.arange(columns)).ravel()
        did, could = (
            np.bincount(cells, np.broadcast_to(flags, done.shape).ravel()) for flags in (done & among, among)
        )
        return np.asarray((did / np.maximum(could, 1))[cells].reshape(done.shape), dtype=np.float64)
