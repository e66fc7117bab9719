"""A course's downloads, for staff who can't see its folder."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bot.store.disk import lacks_room
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.courses.reading import FolderReader, FromSummary, Job
from bot.workflows.courses.roster import sync_roster
from bot.workflows.courses.uploads import Filing, begin_upload
from bot.workflows.paging import Page, PageWanted
from bot.workflows.refusal import RefusedError, without_folder
from engine.course.findings import FileReport, Findings
from engine.errors import InputError
from engine.files.fingerprint import UPLOAD_FOLDER
from engine.folder.new import EXPORTS_FOLDER
from engine.folder.summary import FolderSummary


class Upload(NamedTuple):
    name: str
    content: bytes


@dataclass(frozen=True)
class Kept:
    path: str
    """Within exports/."""
    name: str
    size: int
    uploaded_at: datetime | None
    """None for a file that someone put in the folder. Only they take it out."""


@dataclass(frozen=True)
class Filed:
    reports: list[FileReport]
    refused: list[str]
    """Why, for each of the others. Each reason names its file."""


@allowed(*TEACHING)
def kept_files(permit: Permit, wanted: PageWanted) -> tuple[list[Kept], Page]:
    """The newest upload first."""
    files = sorted(_kept(Path(permit.course.folder)), key=lambda file: file.path, reverse=True)
    files.sort(key=lambda file: file.uploaded_at is None)
    page = wanted.among(len(files))
    return files[page.offset : page.offset + page.size], page


@allowed(*TEACHING)
def add_files(permit: Permit, uploads: Sequence[Upload]) -> Job[Filed]:
    """A file that is refused stops no other."""
    return partial(_add, FolderReader.of(permit), begin_upload(permit), uploads)


@allowed(*TEACHING, audit="remove_file")
def remove_upload(permit: Permit, path: str) -> Job[str]:
    """`path` is only looked for among the uploads, and so can lead nowhere else. The job gives the name."""
    uploads = (file for file in _kept(Path(permit.course.folder)) if file.uploaded_at)
    if (file := next((each for each in uploads if each.path == path), None)) is None:
        raise RefusedError("setup.no_such_file")
    return partial(_remove, FolderReader.of(permit), file)


@allowed(*TEACHING, audit="check")
def how_read(permit: Permit) -> Job[Findings]:
    """The files, the remarks and what else to download. They name no student who has been erased."""
    return FromSummary(FolderReader.of(permit), _findings)


def _kept(folder: Path) -> list[Kept]:
    exports, found = folder / EXPORTS_FOLDER, []
    for path in exports.rglob("*"):
        within, uploaded_at = path.relative_to(exports), None
        with suppress(ValueError):
            uploaded_at = datetime.strptime(within.parts[0], UPLOAD_FOLDER).replace(tzinfo=UTC)
        # Anything deeper in an upload's folder is Headway's own.
        ours = uploaded_at and len(within.parts) != 2
        if path.is_file() and not ours and not any(part.startswith(".") for part in within.parts):
            found.append(Kept(within.as_posix(), path.name, path.stat().st_size, uploaded_at))
    return found


def _add(reader: FolderReader, filing: Filing, uploads: Sequence[Upload]) -> Filed:
    filed = Filed([], [])
    for name, content in uploads:
        try:
            filed.reports.append(filing(name, content))
        except InputError as error:
            reason = without_folder(str(error), reader.folder)
            filed.refused.append(reason if Path(name).name in reason else f"{name[:80]}: {reason}")
        except OSError as error:
            if not lacks_room(error):
                raise
            raise RefusedError("staff.file_no_room") from None
    _enrol(reader)
    return filed


def _remove(reader: FolderReader, file: Kept) -> str:
    place = (reader.folder / EXPORTS_FOLDER / file.path).parent
    (place / file.name).unlink(missing_ok=True)
    if not any(path.is_file() for path in place.iterdir()):
        shutil.rmtree(place)
    _enrol(reader)
    return file.name


def _enrol(reader: FolderReader) -> None:
    """So that the next page has the class. The weekly cycle reports whatever stands in the way."""
    with suppress(InputError):
        sync_roster(reader.runtime, reader.course_id)


def _findings(reader: FolderReader, summary: FolderSummary) -> Findings:
    erased = reader.erased_in(summary)

    def hidden(lines: Sequence[str]) -> tuple[str, ...]:
        return tuple(map(erased.hidden, lines))

    found = summary.findings
    files = tuple(
        replace(file, notes=hidden(file.notes), attention=hidden(file.attention), items=hidden(file.items))
        for file in found.files
    )
    return Findings(
        files, doubts=hidden(found.doubts), remarks=hidden(found.remarks), downloads=found.downloads
    )
