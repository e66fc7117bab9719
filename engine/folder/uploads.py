"""Adding files to a course folder."""

import io
import re
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path, PurePosixPath

import pandas as pd

from engine.cache.readings import Readings
from engine.course.findings import FileReport
from engine.course.settings import read_settings
from engine.errors import InputError
from engine.exports.file_questions import ENCODING_KEY
from engine.exports.recognition import WEEKLY_TABLE
from engine.exports.registry import (
    UNKNOWN,
    WEEK_FOLDER,
    date_in,
)
from engine.exports.tables.read_tables import check_size, read_bytes
from engine.exports.tables.students_csv import ROSTER_FILE
from engine.exports.tables.weeks_csv import WEEKS_FILE
from engine.files.fingerprint import KNOWN_FILE, UPLOAD_FOLDER
from engine.files.replacing import replace_file
from engine.folder.contents import KNOWN_COLUMNS, Contents, files_in, own_file, read_contents, read_for_two
from engine.folder.corrections import keep_copy
from engine.folder.load import roster_of, survey
from engine.folder.new import EXPORTS_FOLDER
from engine.safe_csv import write_csv


def add_upload(folder: Path, name: str, content: bytes, at: datetime) -> FileReport:
    """Check a file against the course, then keep it under exports/, dated by its upload.

    A bad, unknown or other course's file raises InputError and changes nothing.
    """
    name = safe_name(name)
    check_size(Path(name), len(content))
    exports = folder / EXPORTS_FOLDER
    while (path := exports / at.astimezone(UTC).strftime(UPLOAD_FOLDER) / name).parent.exists():
        at += timedelta(seconds=1)
    filed = path.relative_to(exports).as_posix()
    readings, same = Readings(folder), _same_files(exports, content)
    if not same:
        # Parsing takes the most memory, so it goes before the other files are loaded. A fault is met below.
        with suppress(InputError):
            readings.of_arrival(filed, content, read_settings(folder))
    before = read_contents(folder, readings=readings)
    if repeated := _repeated(before, name, same):
        return FileReport(repeated.name, repeated.kind, ("the course has this file already",))
    after = read_contents(folder, {filed: content}, readings)
    findings = survey(after).findings
    report = next(file for file in findings.files if file.name == filed)
    if report.kind == UNKNOWN:
        raise InputError(f"{name} is no kind of file that Headway knows. {report.notes[0]}.")
    why = after.class_list.refused.get(filed)
    # A better list of strangers would otherwise replace a class that was built from a log.
    if ousted := sorted(after.class_list.refused.keys() - before.class_list.refused.keys() - {filed}):
        why = why or f"beside it, {ousted[0]} would not fit, as {after.class_list.refused[ousted[0]]}"
    if why:
        raise InputError(f"{name} looks like another course's file: {why}. Check which course it is from.")
    for export in (file.download.export for file in after.class_list.files if file.download.name == filed):
        if export.people.empty and export.roster is None and export.explanations is None:
            raise InputError(
                f"{name} names nobody ({'; '.join(export.notes)}). Download it again, with no filter set."
            )
    try:
        path.parent.mkdir(parents=True)
    except FileExistsError:
        # Another upload took this second's folder meanwhile.
        return add_upload(folder, name, content, at)
    _keep_ids(before)
    for export in (file.download.export for file in after.class_list.files if file.download.name == filed):
        for rows, own in ((export.roster, ROSTER_FILE), (export.weekly, WEEKS_FILE)):
            if rows is not None:
                keep_copy(path, own_file(folder, own), own)
    replace_file(path, content)
    readings.keep_arrivals()
    return replace(
        report,
        confirmation=findings.confirmation if report.items else None,
        questions=len(findings.questions),
    )


def start_from(folder: Path, sources: Sequence[Path], create: Callable[[Path], None]) -> None:
    """Create a course with copies of files and folders. They are tried first, so bad ones leave nothing."""
    arriving: dict[str, bytes] = {}
    for source in sources:
        root = source.parent if source.is_file() or WEEK_FOLDER.fullmatch(source.name) else source
        root = root.parent if WEEK_FOLDER.fullmatch(root.name) else root
        for path in files_in(source) if source.is_dir() else [source]:
            name, content = path.relative_to(root), read_bytes(path)
            if arriving.get(name.as_posix(), content) != content:
                name = Path(str(len(arriving)), name)
            arriving[name.as_posix()] = content
    with tempfile.TemporaryDirectory() as trial:
        create(Path(trial))
        survey(read_contents(Path(trial), arriving))
    create(folder)
    for filed, content in arriving.items():
        while (path := folder / EXPORTS_FOLDER / filed).exists() and path.read_bytes() != content:
            filed = f"added/{filed}"
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, content)


def keep_ids(folder: Path) -> pd.DataFrame:
    """The roster. The ids of a class built from exports are recorded, so that no later file changes them.

    Every invitation and draft begins here, so it refuses while the letters of a file are only a guess.
    """
    contents = read_for_two(folder)
    if question := contents.findings.questions.get(ENCODING_KEY):
        raise InputError(
            f"{question.text} Until you say, nobody is invited and no week is drafted. "
            f"To answer, send /questions in the chat, or run: headway check {folder}"
        )
    _keep_ids(contents)
    return roster_of(contents)


def safe_name(name: str) -> str:
    """A file's name without any folder, and with nothing that a file system would refuse or hide."""
    name = re.sub(r'[\x00-\x1f<>:"|?*]', "_", PurePosixPath(name.replace("\\", "/")).name).strip(" .~$")
    ending = PurePosixPath(name).suffix[:10]
    return (
        name.removesuffix(ending).encode(errors="ignore")[:200].decode(errors="ignore") or "upload"
    ) + ending


def _keep_ids(contents: Contents) -> None:
    directory = contents.class_list.directory
    native = all(file.download.export.kind == WEEKLY_TABLE for file in contents.class_list.files)
    if contents.has_roster or native or not directory.ids or ENCODING_KEY in contents.findings.questions:
        return
    out = io.StringIO()
    rows = zip(directory.ids, directory.students, strict=True)
    write_csv(
        out,
        KNOWN_COLUMNS,
        sorted([key, *(getattr(one, name) for name in KNOWN_COLUMNS[1:])] for key, one in rows),
    )
    path, content = contents.folder / KNOWN_FILE, out.getvalue().encode("utf-8-sig")
    # Saving it again would count as a change, and have the folder read once more.
    if not (path.exists() and path.read_bytes() == content):
        replace_file(path, content)


def _same_files(exports: Path, content: bytes) -> set[str]:
    return {
        path.relative_to(exports).as_posix()
        for path in files_in(exports)
        if path.stat().st_size == len(content) and path.read_bytes() == content
    }


def _repeated(contents: Contents, name: str, same: set[str]) -> FileReport | None:
    """The report on a file with the same bytes, unless the date in this one's name shows a fresh download."""
    dated = date_in(name)
    copies = [file.download for file in contents.class_list.files if file.download.name in same]
    if (
        dated
        and copies
        and all(
            one.export.snapshot and not one.export.taken and one.taken and one.taken < dated for one in copies
        )
    ):
        return None
    return next(
        (report for report in contents.reports if report.name in same and report.kind != UNKNOWN), None
    )
