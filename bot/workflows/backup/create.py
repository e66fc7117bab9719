"""Backing up the database, the course folders and whatever they point to, in one file."""

import os
import tempfile
import zipfile
from collections.abc import Iterator, MutableMapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit
from sqlalchemy.exc import DBAPIError
from sqlmodel import Session, select
from tomlkit.exceptions import TOMLKitError

from bot.store.database import sqlite_file
from bot.store.people import CourseRun
from bot.store.snapshot import copy_rows, one_moment, snapshot_file
from bot.store.work import Runtime
from bot.workflows.backup.archive import DATABASE, FILES, MANIFEST, VERSION, Manifest, is_backup
from bot.workflows.outputs import Outputs
from engine.course.settings import SETTINGS_FILE
from engine.errors import InputError

POINTERS = (
    "model",
    "history.*",
    "grades.psychological_quality",
    "study.pre.file",
    "study.post.file",
    "study.questionnaires.*.file",
)
"""The keys of course.toml that name a file or folder."""


@dataclass(frozen=True)
class BackedUp:
    courses: list[str]
    files: int
    remarks: list[str]


def back_up(runtime: Runtime, out: Path) -> BackedUp:
    """Safe beside a running service. The file appears whole or not at all."""
    if out.exists():
        raise InputError(f"{out} is already there. Name a new file, or a folder to put one in.")
    if not out.parent.is_dir():
        raise InputError(f"There is no folder {out.parent}. Make it, or name another place for the backup.")
    outputs = Outputs([(out, ".zip")])
    live = sqlite_file(runtime.config.database_url.get_secret_value())
    if live and not live.exists():
        raise InputError(f"There is no database at {live}. Set HEADWAY_DATABASE_URL as it is for `serve`.")
    with tempfile.TemporaryDirectory(prefix=".headway-", dir=out.parent) as scratch:
        snapshot = Path(scratch, DATABASE).absolute()
        made_at = runtime.clock()  # Before the snapshot: a restore doubts whatever fell due after this.
        courses = _take_snapshot(runtime, snapshot)
        found = _Holdings(live)
        folders = {course.code: found.add_course(course) for course in courses}
        with (
            outputs.open(out) as file,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
        ):
            archive.write(snapshot, DATABASE, compresslevel=1)
            for path, rewritten in found.files.items():
                if rewritten is None:
                    archive.write(path, FILES + found.name(path))
                else:
                    archive.writestr(FILES + found.name(path), rewritten)
            manifest = Manifest(
                kind="headway-backup",
                version=VERSION,
                made_at=made_at,
                courses={code: found.name(folder) for code, folder in folders.items() if folder},
                folders=sorted(map(found.name, found.folders)),
                files=list(map(found.name, found.files)),
            )
            archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return BackedUp(list(folders), len(found.files), found.remarks)


def _take_snapshot(runtime: Runtime, path: Path) -> list[CourseRun]:
    with snapshot_file(path) as snapshot:
        try:
            with one_moment(runtime.database) as source, snapshot.begin() as target:
                copy_rows(source, target)
        except DBAPIError as error:
            reason = str(error.orig).splitlines()[0]
            raise InputError(f"The database could not be copied: {reason}. No backup was made.") from None
        with Session(snapshot) as session:
            courses = list(session.exec(select(CourseRun)))
    # A nightly job that is pointed at the wrong database must not go on reporting success.
    if not courses:
        raise InputError("The database holds no course. Set HEADWAY_DATABASE_URL as it is for `serve`.")
    return courses


@dataclass
class _Holdings:
    """The files that belong in a backup. They keep their places relative to each other."""

    database: Path | None
    folders: set[Path] = field(default_factory=set)
    files: dict[Path, str | None] = field(default_factory=dict)
    """With the text to store in the file's place, if that differs."""
    remarks: list[str] = field(default_factory=list)
    _terms: set[Path] = field(default_factory=set)
    _top: Path | None = None

    def name(self, path: Path) -> str:
        assert self._top is not None
        return path.relative_to(self._top).as_posix()

    def add_course(self, course: CourseRun) -> Path | None:
        folder = Path(course.folder).resolve()
        if not folder.is_dir():
            self.remarks.append(f"{folder} is gone, so the backup has only the record of {course.code}.")
            return None
        self._add_term(folder, course.settings_text)
        return folder

    def _add_term(self, folder: Path, last_good_settings: str = "") -> None:
        if folder in self._terms:
            return
        self._terms.add(folder)
        self._add(folder)
        try:
            document = tomlkit.parse((folder / SETTINGS_FILE).read_text(encoding="utf-8-sig"))
            readable = True
        except (FileNotFoundError, UnicodeError, TOMLKitError):
            document, readable = tomlkit.parse(last_good_settings), False
        for table, key in [place for keys in POINTERS for place in _places(document, keys.split("."))]:
            named = str(table[key])
            target, spelt = (folder / named).resolve(), Path(os.path.normpath(folder / named))
            relative = not Path(named).is_absolute()
            if not target.exists():
                self.remarks.append(f"{folder / SETTINGS_FILE} names {named}, which is not there.")
            elif target.is_dir():
                self._add_term(target)
            elif relative and spelt in self.files:
                continue
            else:
                self._add(target)
            # A full path, or one through a link, would lead nowhere on another machine.
            if readable and target.exists() and not (relative and spelt == target):
                table[key] = Path(os.path.relpath(target, folder)).as_posix()
                self.files[folder / SETTINGS_FILE] = tomlkit.dumps(document)

    def _add(self, path: Path) -> None:
        self._top = Path(os.path.commonpath([self._top or path.parent, path.parent]))
        self._walk(path, frozenset())

    def _walk(self, path: Path, above: frozenset[Path]) -> None:
        """Links are followed, as Headway follows them when it reads."""
        if path.is_file():
            self.files.setdefault(path, None)
        elif path.is_dir() and path.resolve() not in above:
            self.folders.add(path)
            for inner in sorted(filter(self._belongs, path.iterdir())):
                self._walk(inner, above | {path.resolve()})

    def _belongs(self, path: Path) -> bool:
        """Not hidden files, among which .env holds the secrets, nor the live database or earlier backups."""
        live = self.database and self.database.resolve()
        own = live and path.parent.resolve() == live.parent and f"{path.name}-".startswith(f"{live.name}-")
        return not (path.name.startswith(".") or own or (path.is_file() and is_backup(path)))


def _places(holder: Any, keys: list[str]) -> Iterator[tuple[Any, str | int]]:
    """Each table or list, with the key in it, at which a path of keys ends in text."""
    key, *rest = keys
    present: list[str | int] = []
    if isinstance(holder, MutableMapping):
        present = [name for name in holder if key in ("*", name)]
    elif isinstance(holder, list) and key == "*":
        present = list(range(len(holder)))
    for name in present:
        if rest:
            yield from _places(holder[name], rest)
        elif isinstance(holder[name], str) and holder[name]:
            yield holder, name
