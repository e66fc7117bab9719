"""Every file of a course folder, read once and matched to the class."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from engine.cache.readings import Readings
from engine.course.findings import FileReport
from engine.course.settings import CourseSettings, read_settings
from engine.errors import InputError
from engine.exports.course_files import CourseFiles, weeks_covered
from engine.exports.export import Export
from engine.exports.findings_builder import FindingsBuilder
from engine.exports.identity.class_list import ClassList, gather
from engine.exports.people import Person
from engine.exports.recognition import EXPLANATIONS, ROSTER, WEEKLY_TABLE
from engine.exports.registry import Download, Reading, file_settings, with_pages_joined
from engine.exports.signals.joiners_and_leavers import (
    with_declared_weeks,
    with_inactive_gone,
    with_late_joiners,
)
from engine.exports.signals.repeated_events import without_repeats
from engine.exports.tables.read_tables import read_table
from engine.exports.tables.students_csv import ROSTER_FILE
from engine.exports.tables.weeks_csv import WEEKS_FILE
from engine.files.fingerprint import KNOWN_FILE, PULLS_FOLDER, TABLE_SUFFIXES, folder_state
from engine.folder.corrections import (
    OwnTable,
    by_student_and_week,
    is_copy,
    rosters_under,
    weekly_corrections,
)
from engine.folder.new import EXPORTS_FOLDER
from engine.safe_csv import FORMULA_STARTS

KNOWN_COLUMNS = ("student_id", "id", "login", "email", "number", "name", "given_name", "section")
OWN_FILES = {ROSTER_FILE: ROSTER, WEEKS_FILE: WEEKLY_TABLE, "explanations.csv": EXPLANATIONS}
SYSTEM_FILES = (".", "~$", "Thumbs.db", "desktop.ini", "__MACOSX")


@dataclass(frozen=True, eq=False)
class Contents:
    folder: Path
    settings: CourseSettings
    class_list: ClassList
    reports: tuple[FileReport, ...]
    findings: FindingsBuilder
    """What holds for every week."""
    has_roster: bool
    corrections: Mapping[str, pd.DataFrame]
    """As in `CourseFiles`."""

    @property
    def lacks_start(self) -> bool:
        return self.settings.start is None and any(
            file.download.export.span for file in self.class_list.files
        )

    @property
    def covered(self) -> int:
        return weeks_covered(self.class_list.files, self.settings)

    def after(self, week: int, latest: bool = True, assume_yes: bool = False) -> CourseFiles:
        students = with_declared_weeks(self.class_list.students, self.settings, self.has_roster)
        course = CourseFiles(
            self.settings, students, self.class_list.files, week, True, assume_yes, self.corrections
        )
        if not self.lacks_start:
            course = replace(course, students=with_late_joiners(course))
            course = replace(course, students=with_inactive_gone(course, lambda: self.covered))
        return replace(course, latest=latest)


_LEFT: dict[Path, tuple[str, Contents]] = {}
"""What `read_for_two` has left."""


def read_contents(
    folder: Path, arriving: Mapping[str, bytes] | None = None, readings: Readings | None = None
) -> Contents:
    """`arriving` files are read as if they were in exports/ already. Pass `readings` to use them again."""
    if (left := _LEFT.pop(folder, None)) and not arriving and left[0] == folder_state(folder):
        return left[1]
    del left
    readings = readings or Readings(folder)
    settings, findings = read_settings(folder), FindingsBuilder()
    reports: list[FileReport] = []

    def noted(reading: Reading) -> list[Download]:
        reports.extend(filter(None, [reading.unread]))
        findings.doubts.extend(reading.doubts)
        for question in reading.questions:
            # One answer serves every file that the same mapping is proposed for.
            if all(question.choices[0] != other.choices[0] for other in findings.questions.values()):
                findings.questions.setdefault(question.key, question)
        return list(reading.downloads)

    own = {
        kind: download
        for name, kind in OWN_FILES.items()
        if (path := own_file(folder, name))
        for download in noted(readings.of_file(path, path.name, settings, kind))
    }
    roster = own[ROSTER].export.roster if ROSTER in own else None
    reports += [_report(own[ROSTER])] if ROSTER in own else []
    downloads = [download for kind, download in own.items() if kind != ROSTER]

    exports = folder / EXPORTS_FOLDER
    arriving = arriving or {}
    for name in sorted({*(path.relative_to(exports).as_posix() for path in files_in(exports)), *arriving}):
        if is_copy(name):
            continue
        if file_settings(name, settings).use is False:
            reports.append(FileReport(name, "left out", ("as course.toml says",)))
            continue
        if name in arriving:
            downloads += noted(readings.of_arrival(name, arriving[name], settings))
        else:
            downloads += noted(readings.of_file(exports / name, name, settings))
    downloads = with_pages_joined(downloads)
    reports += map(_report, downloads)
    if file_settings(PULLS_FOLDER, settings).use is not False and (pulls := readings.of_pulls(settings)):
        newest = pulls[-1].export
        reports.append(FileReport(PULLS_FOLDER, newest.kind, newest.notes, newest.left_out))
        downloads += pulls
    downloads.sort(key=lambda download: download.order)
    uploads = any(download.uploaded for download in downloads)
    if ROSTER in own and uploads:
        downloads = rosters_under(_own_table(own[ROSTER], readings, settings, findings), downloads)
    corrections = {}
    if WEEKLY_TABLE in own and uploads:
        table = _own_table(own[WEEKLY_TABLE], readings, settings, findings)
        corrections = weekly_corrections(table, downloads)
    class_list = gather(folder, downloads, roster, _known_students(folder), settings, findings)
    class_list = replace(class_list, files=without_repeats(class_list.files))
    return Contents(folder, settings, class_list, tuple(reports), findings, roster is not None, corrections)


def read_for_two(folder: Path) -> Contents:
    """The next `read_contents` gets the same, if no file has changed by then.

    Every draft reads the roster and then the course, in workflows that know nothing of each other.
    """
    _LEFT.clear()
    state = folder_state(folder)
    contents = read_contents(folder)
    _LEFT[folder] = state, contents
    return contents


def _own_table(
    own: Download, readings: Readings, settings: CourseSettings, findings: FindingsBuilder
) -> OwnTable:
    def rows(export: Export) -> pd.DataFrame:
        return by_student_and_week(export) if export.roster is None else export.roster

    def rows_in(copy: Path) -> pd.DataFrame:
        found = readings.of_file(copy, own.name, settings, own.export.kind).downloads
        return rows((found[0] if found else own).export)

    return OwnTable(own.path, rows(own.export), rows_in, settings, findings)


def files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not any(
            part.startswith(SYSTEM_FILES) for part in path.relative_to(folder).parts
        ):
            yield path


def own_file(folder: Path, name: str) -> Path | None:
    """Such as students.csv, or the same saved as a workbook."""
    names = [Path(name).with_suffix(suffix).name for suffix in TABLE_SUFFIXES]
    found = sorted(path for path in folder.iterdir() if path.name.lower() in names)
    if len(found) > 1:
        raise InputError(f"{folder} has both {found[0].name} and {found[1].name}. Keep one.")
    return found[0] if found else None


def _known_students(folder: Path) -> dict[str, Person]:
    if not (path := folder / KNOWN_FILE).exists():
        return {}
    table: pd.DataFrame = read_table(path, KNOWN_COLUMNS).reindex(columns=list(KNOWN_COLUMNS), fill_value="")
    rows = table.map(
        lambda text: text[1:] if text[:1] == "'" and text[1:].startswith(FORMULA_STARTS) else text
    )
    return {row[0]: Person(**dict(zip(KNOWN_COLUMNS[1:], row[1:], strict=True))) for row in rows.to_numpy()}


def _report(file: Download) -> FileReport:
    export = file.export
    return FileReport(file.name, export.kind, (*export.notes, *_dating(file)), export.left_out)


def _dating(download: Download) -> Iterator[str]:
    if span := download.export.span:
        days = [f"{moment:%d %b %Y}".lstrip("0") for moment in span]
        yield f"from {days[0]} to {days[1]}" if days[0] != days[1] else f"on {days[0]}"
    if download.export.snapshot and download.week is not None:
        when = f"after week {download.week}" if download.week > 0 else "at the start of the term"
        yield f"as things stood {when}, going by {download.dated_by}"
    elif download.export.snapshot and download.taken:
        yield f"downloaded on {download.taken:%Y-%m-%d}; set start in course.toml to make that a week"
    elif download.export.snapshot and not download.export.span:
        yield "undated: put it in a folder such as exports/week-06/, so that its items get their weeks"
