"""Every kind of file that Headway reads, recognised by its content; and the date of each download."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase
from pathlib import Path
from typing import get_args
from zoneinfo import ZoneInfo

import pandas as pd

from engine.course.calendar import Calendar
from engine.course.export_settings import DateOrder, FileSettings
from engine.course.findings import Choice, FileReport, Question
from engine.course.settings import CourseSettings
from engine.errors import InputError
from engine.exports.export import Export, Listing
from engine.exports.readers import (
    blackboard,
    brightspace,
    canvas,
    mapped,
    meetings,
    moodle,
    moodle_log,
    moodle_reports,
    own,
    xapi,
)
from engine.exports.tables.dates import UnknownDateOrderError
from engine.exports.tables.source import Source
from engine.exports.tables.students_csv import check_class_size
from engine.short_list import some

WEEKLY_TABLE = "weekly table"
EXPLANATIONS = "quiz explanations"
UNKNOWN = "not recognised"
MAPPED = "mapped table"
READERS: dict[str, Callable[[Source], Export | None]] = {
    "xAPI statements": xapi.read_statements,
    "Moodle log": moodle_log.read_log,
    "Moodle forum": moodle_reports.read_forum,
    "Moodle quiz report": moodle.read_quiz,
    "Moodle assignment worksheet": moodle.read_worksheet,
    "Canvas gradebook": canvas.read_gradebook,
    "Canvas course activity": canvas.read_activity,
    "Canvas quiz analysis": canvas.read_quiz,
    "Blackboard gradebook": blackboard.read_gradebook,
    "Brightspace gradebook": brightspace.read_gradebook,
    "Moodle gradebook": moodle.read_gradebook,
    "Moodle attendance": moodle_reports.read_attendance,
    "Teams attendance": meetings.read_teams,
    "Zoom attendance": meetings.read_zoom,
    WEEKLY_TABLE: own.read_weekly_table,
    EXPLANATIONS: own.read_explanations,
    "Moodle activity completion": moodle_reports.read_completion,
    "Moodle participants": moodle_reports.read_participants,
    "sheet of marks": own.read_mark_sheet,
    "roster": own.read_class_list,
}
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
NOT_TABLES = {
    ".pdf",
    ".doc",
    ".docx",
    ".ppt",
    ".pptx",
    ".png",
    ".jpg",
    ".jpeg",
    ".mp4",
    ".zip",
    ".gz",
    ".mbz",
}
UPLOAD_FOLDER = "uploaded-%Y%m%dT%H%M%SZ"
WEEK_FOLDER = re.compile(r"(?:week|wk|w|第)[ _-]?(\d{1,2})周?", re.I)
DATE_IN_NAME = re.compile(
    r"(?<!\d)(20\d\d)([-_.]?)([01]\d)\2([0-3]\d)(?:[T _-]([0-2]\d)[-_.:]?([0-5]\d)(?:[-_.:]?[0-5]\d)?)?(?!\d)"
)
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

    @property
    def dated(self) -> bool:
        return bool(self.dated_by)

    @property
    def order(self) -> tuple[object, ...]:
        """Earlier downloads first, undated ones last. A browser numbers a name's later copies."""
        copy = re.search(r"\((\d+)\)\.\w+$", self.name)
        times = [(moment is not None, moment or 0) for moment in (self.taken, self.uploaded)]
        return not self.dated, self.week or 0, *times, int(copy[1]) if copy else 0, self.digest, self.name


@dataclass(frozen=True)
class Unread:
    report: FileReport
    question: Question


def read_file(path: Path, name: str, content: bytes, settings: CourseSettings) -> list[Download] | Unread:
    """What a file holds: one download, or one for each mapping that names it."""
    source = Source(
        path, content, settings, downloaded=_dated(Download(path, name, Export(""), ""), settings).taken
    )
    mappings = [
        m for m in settings.exports.mappings if fnmatchcase(path.name.lower(), Path(m.file).name.lower())
    ]
    exports = []
    try:
        if mappings:
            source.kind = MAPPED
            exports = [mapped.read_mapped(source, mapping) for mapping in mappings]
        elif path.suffix.lower() not in NOT_TABLES:
            for source.kind, reader in READERS.items():
                if export := reader(source):
                    exports = [export]
                    break
    except UnknownDateOrderError as unknown:
        problem = f'row {unknown.row}: "{unknown.text}" could have the day or the month first'
        choices = [
            Choice(way.replace("-", " ").capitalize(), ("exports", "date_order", source.kind), way)
            for way in get_args(DateOrder)
        ]
        question = Question(
            f"date_order:{source.kind}",
            f"{name}, {problem}. Which is it? The answer is kept as exports.date_order.",
            tuple(choices[:: -1 if re.search("(?i)[ap]m$", unknown.text) else 1]),
        )
        return Unread(FileReport(name, source.kind, (f"not read yet: {problem}",)), question)
    if not exports:
        hint = f"It looks like a {source.near_misses[0]}. " if source.near_misses else ""
        remedy = (
            f"{hint}Download it again untouched, or map its columns in course.toml ([[exports.mappings]])"
        )
        question = Question(
            f"unknown:{name}",
            f"{name} is no kind of file that Headway knows. {remedy}. Or shall it be left out?",
            (Choice("Leave it out", ("exports", "files", name, "use"), False),),
        )
        return Unread(FileReport(name, UNKNOWN, (remedy,)), question)
    exports = [_without_shared_keys(export) for export in exports]
    for export in exports:
        check_class_size(len(export.people), path)
        _check_namesakes(export, path)
    digest = hashlib.sha256(content).hexdigest()
    return [_dated(Download(path, name, export, digest), settings) for export in exports]


def _without_shared_keys(export: Export) -> Export:
    """An address or id that a class list gives to two people identifies neither, and must reach neither."""
    if export.listing is Listing.MENTIONS or export.kind in (WEEKLY_TABLE, MAPPED):
        return export
    people = export.people.copy()
    for key in ("id", "login", "email"):
        shared = people["name"].groupby(people[key].str.lower()).transform("nunique") > 1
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
