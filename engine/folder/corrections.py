"""Which is later: an uploaded table, or the folder's own students.csv or weeks.csv.

A file's time on disk can't say, as a copy changes it and one new row makes every old row look fresh. So a
copy of the folder's table is kept beside each upload, and a cell that has changed since is a correction.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from engine.course.findings import Choice
from engine.course.settings import CourseSettings
from engine.course.signals import NAMES
from engine.exports.export import Export
from engine.exports.findings_builder import FindingsBuilder
from engine.exports.registry import Download, file_settings
from engine.exports.tables.read_tables import read_bytes
from engine.files.replacing import replace_file
from engine.short_list import some

COPIES = "folder-before"
"""Within an upload's folder. An empty copy means that the folder had no such table."""


def keep_copy(upload: Path, own: Path | None, name: str) -> None:
    (upload.parent / COPIES).mkdir(exist_ok=True)
    replace_file(
        upload.parent / COPIES / f"{own.name if own else name}.copy", read_bytes(own) if own else b""
    )


def is_copy(name: str) -> bool:
    return name.startswith("uploaded-") and name.split("/")[1:2] == [COPIES]


def by_student_and_week(export: Export) -> pd.DataFrame:
    assert export.weekly is not None
    ids = export.people["id"].to_numpy()[export.weekly["person"]]
    signals = export.weekly[export.weekly.columns.intersection(list(NAMES))]
    return signals.set_axis(pd.MultiIndex.from_arrays([ids, export.weekly["week"].to_numpy(float)]))


class OwnTable:
    """One of the folder's own tables, and what in it has changed since each upload."""

    def __init__(
        self,
        path: Path,
        cells: pd.DataFrame,
        read: Callable[[Path], pd.DataFrame],
        settings: CourseSettings,
        findings: FindingsBuilder,
    ) -> None:
        self.path, self.cells, self.read = path, _blanked(cells), read
        self.settings, self.findings = settings, findings

    def before(self, upload: Download, uploaded: pd.DataFrame) -> pd.DataFrame:
        """The table as it was when a file was uploaded."""
        copies = sorted((upload.path.parent / COPIES).glob("*")) if upload.path.exists() else [self.path]
        copy = next((path for path in copies if path.name.lower().startswith(self.path.stem.lower())), None)
        if copy is None:
            return self._without_copy(upload, uploaded)
        if (content := read_bytes(copy)) == read_bytes(self.path):
            return self.cells
        return _blanked(self.read(copy)) if content else self.cells.iloc[:0]

    def changed_since(self, before: pd.DataFrame) -> pd.DataFrame:
        then = before.reindex_like(self.cells)
        return self.cells.ne(then) & (self.cells.notna() | then.notna())

    def _without_copy(self, upload: Download, uploaded: pd.DataFrame) -> pd.DataFrame:
        """Only staff can say which is right, if the two disagree and the folder's was saved later."""
        beats_folder = file_settings(upload.name, self.settings).beats_folder
        if beats_folder is None and self.path.stat().st_mtime > upload.path.stat().st_mtime:
            theirs = _blanked(uploaded[~uploaded.index.duplicated()]).reindex_like(self.cells)
            if (differ := (self.cells.ne(theirs) & self.cells.notna() & theirs.notna()).any(axis=1)).any():
                setting = ("exports", "files", upload.name, "beats_folder")
                self.findings.ask(
                    f"later:{upload.name}",
                    f"{self.path.name} and the upload {upload.name} disagree about "
                    f"{some(differ.index[differ].get_level_values(0).unique())}. Which is right?",
                    Choice(self.path.name, setting, False),
                    Choice("The upload", setting, True),
                )
                beats_folder = False
        return self.cells.iloc[:0] if beats_folder is False else self.cells


def rosters_under(own: OwnTable, downloads: Sequence[Download]) -> list[Download]:
    """The downloads, with nothing in an uploaded roster that students.csv has corrected since."""

    def corrected(download: Download) -> Download:
        if (roster := download.export.roster) is None or not download.uploaded:
            return download
        before = own.before(download, roster)
        stale = own.changed_since(before).reindex(
            index=roster.index, columns=roster.columns, fill_value=False
        )
        removed = before.index.difference(own.cells.index)
        kept = roster.mask(stale.astype(bool)).drop(index=removed, errors="ignore")
        return replace(download, export=replace(download.export, roster=kept))

    return list(map(corrected, downloads))


def weekly_corrections(own: OwnTable, downloads: Sequence[Download]) -> dict[str, pd.DataFrame]:
    """For each uploaded table of weekly figures, which cells of weeks.csv have changed since."""
    return {
        download.name: own.changed_since(own.before(download, by_student_and_week(download.export)))
        for download in downloads
        if download.uploaded and download.export.weekly is not None
    }


def _blanked(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.mask(cells.eq(""))
