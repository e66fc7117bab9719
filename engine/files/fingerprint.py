"""Telling whether a course folder's inputs have changed."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from engine.course.settings import SETTINGS_FILE, CourseSettings, settings_in
from engine.errors import InputError
from engine.files import entries
from engine.files.digests import DIGESTS, digests_of, joined

KNOWN_FILE = "known-students.csv"
"""Written from the other files, so it is no news."""
PULLS_FOLDER = "pulls"
QUIET_PULL = ".quiet.json"
"""Ends the name of a pull that was made while a draft was waiting, and is no reason to draft again."""
UPLOAD_FOLDER = "uploaded-%Y%m%dT%H%M%SZ"
"""In exports/, named for the time in UTC."""
INPUT_FOLDERS = ("exports", "templates", PULLS_FOLDER)
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
INPUT_FILES = (
    SETTINGS_FILE,
    *(name + suffix for name in ("students", "weeks", "explanations") for suffix in TABLE_SUFFIXES),
)
"""Those that are read for their name alone, in any case of letters."""


def fingerprint(folder: Path) -> str:
    """A hash of the names and contents of what Headway reads. A saved page or table does not change it."""
    whole = hashlib.sha256()
    for path, digest in input_digests(folder).items():
        if not path.name.endswith(QUIET_PULL):
            name = path.relative_to(folder) if path.is_relative_to(folder) else path
            whole.update(bytes(name) + bytes.fromhex(digest))
    return whole.hexdigest()


def input_digests(folder: Path) -> dict[Path, str]:
    """Of each file that people supply and Headway reads, in order."""
    digests, _ = _look_over(folder)
    digests.pop(folder / KNOWN_FILE, None)
    return digests


def folder_state(folder: Path) -> str:
    """A hash of all that reading a folder depends on, even which of two tables was saved later."""
    return _look_over(folder)[1]


def _look_over(folder: Path) -> tuple[dict[Path, str], str]:
    """Each file's digest, and the folder's state. Whatever the cache holds of any other is removed."""
    files = {path for path in folder.glob("*") if path.name.lower() in INPUT_FILES} | {folder / KNOWN_FILE}
    files |= {path for inner in INPUT_FOLDERS for path in (folder / inner).rglob("*")}
    with suppress(OSError, UnicodeDecodeError, InputError):  # Whatever reads the course will name the fault.
        settings = settings_in((folder / SETTINGS_FILE).read_text(encoding="utf-8-sig"))
        files |= {folder / name for name in files_named_in(settings)}
    digests = digests_of(folder, sorted(path for path in files if not path.name.startswith((".", "~$"))))
    state = joined(f"{path.absolute()} {digest} {_saved_at(path)}" for path, digest in digests.items())
    entries.keep_only(folder, {DIGESTS, *digests.values(), pulls_digest(folder, digests), state})
    return digests, state


def _saved_at(path: Path) -> int:
    with suppress(OSError):  # It has just been removed.
        return path.stat().st_mtime_ns
    return 0


def pulls_digest(folder: Path, digests: Mapping[Path, str]) -> str:
    """One for all the saved pulls, as each builds on those before it."""
    pulls = folder / PULLS_FOLDER
    return joined(digest for path, digest in digests.items() if path.parent == pulls)


def files_named_in(settings: CourseSettings) -> list[str]:
    """Relative to the course's folder, and without the folders of its history."""
    named = [settings.model, settings.grades.psychological_quality]
    if study := settings.study:
        named += [part.file for part in (study.pre, study.post, *study.questionnaires.values()) if part]
    return [name for name in named if name]
