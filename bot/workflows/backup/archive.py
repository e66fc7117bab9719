"""The form of a backup: a ZIP file of a manifest, a SQLite copy of the database, and the courses' files."""

import errno
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, ValidationError

from engine.errors import InputError, reason_of

MANIFEST, DATABASE, FILES = "headway-backup.json", "headway.db", "files/"
VERSION = 1
DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, KeyError, UnicodeError, RuntimeError)
"""What zipfile raises for a cut, altered or encrypted archive."""


def _stays_inside(name: str) -> str:
    # Windows reads both kinds of slash, and drives, so this holds wherever the backup is restored.
    path = PureWindowsPath(name)
    if path.root or not path.parts or ".." in path.parts or "\0" in name or Path(name).anchor:
        raise ValueError(f"the path {name!r} leads out of the folder to restore into")
    return name


InnerPath = Annotated[str, AfterValidator(_stays_inside)]


class Heading(BaseModel, frozen=True):
    """What every version's manifest begins with."""

    kind: Literal["headway-backup"]
    version: int


class Manifest(Heading, frozen=True):
    made_at: AwareDatetime
    courses: dict[str, InnerPath]
    """Each course's folder, by its id."""
    folders: list[InnerPath]
    files: list[InnerPath]


def is_backup(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return MANIFEST in archive.namelist()
    except DAMAGE:
        return False


@contextmanager
def blaming_archive(path: Path) -> Iterator[None]:
    try:
        yield
    except (*DAMAGE, OSError) as error:
        # A bad offset or stream shows as an OSError that names no file and is not a full disk's.
        if isinstance(error, OSError) and (error.filename or error.errno not in (None, errno.EINVAL)):
            raise
        raise InputError(f"{path} is damaged, or is not a Headway backup. Use another copy.") from None


def read_manifest(archive: zipfile.ZipFile, path: Path) -> Manifest:
    text = archive.read(MANIFEST)
    try:
        if Heading.model_validate_json(text).version > VERSION:
            raise InputError(f"{path} was made by a newer Headway. Upgrade Headway to restore it.")
        return Manifest.model_validate_json(text)
    except ValidationError as error:
        reason = reason_of(error)
        raise InputError(f"{path} is not a backup that Headway made: {reason}. Use another copy.") from None
