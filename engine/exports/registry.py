"""Reading a file of the course: what it holds, what staff must be asked about it, and its date."""

import hashlib
import math
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from engine.course.calendar import Calendar
from engine.course.export_settings import FileSettings
from engine.course.findings import FileReport, Question
from engine.course.settings import CourseSettings
from engine.errors import InputError
from engine.exports.export import Export, Listing
from engine.exports.file_questions import (
    about_date_order,
    about_encoding,
    about_unknown,
    legacy_readings,
)
from engine.exports.people import Person, each
from engine.exports.recognition import MAPPED, WEEKLY_TABLE, why_unknown
from engine.exports.tables.dates import UnknownDateOrderError
from engine.exports.tables.source import Source
from engine.exports.tables.students_csv import check_class_size
from engine.exports.tabs import read_own_file, read_tabs
from engine.files.fingerprint import UPLOAD_FOLDER
from engine.short_list import some

UNKNOWN = "not recognised"
UNCONFIRMED = "not read yet"
DOWNLOADS = {
    "clicks": "Moodle's course log, or Canvas's course activity",
    "practical": "the gradebook",
    "quiz": "the gradebook, or each quiz's report",
    "attendance": "Moodle's attendance export, or each Zoom or Teams meeting's report",
    "video": "xAPI statements, or Moodle's activity completion",
    "discussion": "Moodle's forum export, with keywords under [topics] in course.toml",
    "reflection": "Moodle's forum export, or journals through a column mapping",
}
"""What supplies each signal."""
WEEK_FOLDER = re.compile(r"(?:week|wk|w|第)[ _-]?(\d{1,2})周?", re.I)
DATE_IN_NAME = re.compile(
    r"(?<!\d)(20\d\d)([-_.]?)([01]\d)\2([0-3]\d)(?:[T _-]([0-2]\d)[-_.:]?([0-5]\d)(?:[-_.:]?[0-5]\d)?)?(?!\d)"
)
NAMES_OF_ONE_PERSON = 3
"""In a log or a meeting, one account may show under this many names, such as one for each device."""
FEW_EVENTS = 200
EARLY_DAYS = 4
"""A download from this early in a week reports on the week before."""


@dataclass(frozen=True, eq=False)
class Download:
    path: Path
    name: str
    """Its path within exports/."""
    export: Export
    digest: str
    taken: datetime | None = None
    """When it was downloaded, in local time."""
    week: int | None = None
    """The week that it reports on."""
    dated_by: str = ""
    uploaded: datetime | None = None
    longest_silence: float = math.inf
    """Seconds between two events, in a log that has enough of them to show what is usual."""

    @property
    def dated(self) -> bool:
        return bool(self.dated_by)

    @cached_property
    def persons(self) -> list[Person]:
        return each(self.export.people)

    @property
    def order(self) -> tuple[object, ...]:
        """Earlier downloads first, undated ones last. A browser numbers a name's later copies."""
        copy = re.search(r"\((\d+)\)\.\w+$", self.name)
        times = [(moment is not None, moment or 0) for moment in (self.taken, self.uploaded)]
        return not self.dated, self.week or 0, *times, int(copy[1]) if copy else 0, self.digest, self.name


@dataclass(frozen=True)
class Reading:
    """What came of one file."""

    downloads: tuple[Download, ...] = ()
    """One for each tab or mapping that was read."""
    unread: FileReport | None = None
    """Why there is none."""
    questions: tuple[Question, ...] = ()
    doubts: tuple[str, ...] = ()


def read_file(path: Path, name: str, content: bytes, settings: CourseSettings, kind: str = "") -> Reading:
    """A file is recognised by its content, unless it is one of the course's own, of a known `kind`."""
    said = file_settings(name, settings)
    source = Source(
        path,
        content,
        settings,
        kind,
        downloaded=_dated(Download(path, name, Export(""), ""), settings).taken,
        legacy_encoding=said.encoding or settings.exports.encoding,
        is_class_list=said.class_list,
    )
    questions: list[Question] = []
    encoding = about_encoding(source, name)
    try:
        exports = read_own_file(source) if kind else read_tabs(source, name, questions)
    except UnknownDateOrderError as unknown:
        question = about_date_order(source, name, unknown)
        return Reading(
            unread=FileReport(name, source.kind, (question.text,)), questions=(*encoding, question)
        )
    except InputError:
        # Misread letters may be the only fault.
        if not encoding:
            raise
        exports = []
    if not exports:
        if encoding:
            why = "its letters are in an older encoding, which needs confirming"
            return Reading(unread=FileReport(name, UNCONFIRMED, (why,)), questions=encoding)
        question, proposed = about_unknown(source, name)
        report = FileReport(name, UNCONFIRMED if proposed else UNKNOWN, (proposed or why_unknown(source),))
        return Reading(unread=report, questions=(question,))
    if not encoding:
        # A later file may be in another encoding than the course's, which staff can then see.
        read_as = [f"read as {one}: {names}" for one, names in legacy_readings(source).items()]
        exports[0] = replace(exports[0], notes=(*exports[0].notes, *read_as))
    exports = [_without_shared_keys(export) for export in exports]
    for export in exports:
        check_class_size(len(export.people), path)
        _check_namesakes(export, path)
    digest = "" if kind else hashlib.sha256(content).hexdigest()
    downloads = [
        _dated(Download(path, name, export, digest, longest_silence=_longest_silence(export)), settings)
        for export in exports
    ]
    return Reading(tuple(downloads), None, (*encoding, *questions), tuple(source.doubts))


def with_pages_joined(downloads: list[Download]) -> list[Download]:
    """A page that links to more is no longer partial once a last page has come."""
    whole = [(one.export.kind, one.week or 0) for one in downloads if not one.export.partial]
    return [
        replace(one, export=replace(one.export, partial=False))
        if one.export.partial
        and any(kind == one.export.kind and week >= (one.week or 0) for kind, week in whole)
        else one
        for one in downloads
    ]


def _longest_silence(export: Export) -> float:
    if export.events is None or len(export.events) < FEW_EVENTS:
        return math.inf
    return float(np.diff(np.sort(export.events["at"].to_numpy())).max() / np.timedelta64(1, "s"))


def _without_shared_keys(export: Export) -> Export:
    """An address or id that a file gives to different people identifies none, and must reach none."""
    if export.people.empty or export.kind in (WEEKLY_TABLE, MAPPED):
        return export
    people = export.people.copy()
    most = NAMES_OF_ONE_PERSON if export.listing is Listing.MENTIONS else 1
    for key in ("id", "login", "email"):
        shared = people["name"].groupby(people[key].str.lower()).transform("nunique") > most
        if names := people.loc[shared & (people[key] != ""), "name"].tolist():
            export = replace(
                export, notes=(*export.notes, f"{key} not used, as someone else has the same: {some(names)}")
            )
            people.loc[shared, key] = ""
    return replace(export, people=people)


def _check_namesakes(export: Export, path: Path) -> None:
    if not export.snapshot or export.marks is None:
        return
    people = export.people
    keyless = (people[["id", "login", "email", "number"]] == "").all(axis=1)
    rows = export.marks.loc[export.marks["item"] == 0, "person"].value_counts().reindex(people.index)
    if len(twice := people.loc[keyless & ((rows > 1) | people["name"].duplicated()), "name"]):
        raise InputError(
            f"{path}: two rows are named {twice.iloc[0]}, and nothing tells them apart. "
            "Add a column of ids or e-mail addresses."
        )


def file_settings(name: str, settings: CourseSettings) -> FileSettings:
    files = settings.exports.files
    return files.get(name) or files.get(Path(name).name) or FileSettings()


def _dated(download: Download, settings: CourseSettings) -> Download:
    """Dated by course.toml, its content, its name, its week folder or its upload: the first that says."""
    *folders, name = download.name.split("/")
    uploaded = folder_week = None
    for folder in folders:
        if found := WEEK_FOLDER.fullmatch(folder):
            folder_week = int(found[1])
        with suppress(ValueError):
            moment = datetime.strptime(folder, UPLOAD_FOLDER).replace(tzinfo=UTC)
            uploaded = moment.astimezone(ZoneInfo(settings.timezone or "UTC")).replace(tzinfo=None)
    download = replace(download, uploaded=uploaded)
    named = date_in(name)
    # A date before the file's own last event is about something else, such as the start of the term.
    if named and download.export.span and named + timedelta(days=1) < download.export.span[1]:
        named = None
    start = pd.Timestamp(settings.start) if settings.start else None
    for dated_by, when in (
        ("course.toml", file_settings(download.name, settings).week),
        ("its content", download.export.taken),
        ("its name", named),
        ("its folder", folder_week),
        ("its upload", uploaded),
    ):
        if isinstance(when, int):
            end = start + timedelta(weeks=when) if start else None
            return replace(download, taken=end, week=when, dated_by=dated_by)
        if when is not None:
            week = Calendar.of(settings).week_of(when - timedelta(EARLY_DAYS)) if start else None
            return replace(download, taken=when, week=week, dated_by=dated_by)
    return download


def date_in(name: str) -> datetime | None:
    for year, _, *rest in reversed(DATE_IN_NAME.findall(name)):
        with suppress(ValueError):
            return datetime.fromisoformat("{}-{}-{}T{:0>2}:{:0>2}".format(year, *rest))
    return None
