"""The files that a command is asked to write: private, whole or not at all, and never over an input."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from engine.course.settings import SETTINGS_FILE, read_settings
from engine.errors import InputError
from engine.files.fingerprint import INPUT_FILES, INPUT_FOLDERS, KNOWN_FILE, TABLE_SUFFIXES, files_named_in

COURSE_INPUTS = (*INPUT_FILES, *INPUT_FOLDERS, KNOWN_FILE)
"""What Headway reads in a course folder. A new file with one of these names would be read too."""
DATA = (*TABLE_SUFFIXES, ".toml", ".env", ".zip", ".db", ".sqlite", ".sqlite3")
"""A file with one of these endings is replaced only by an output of the same kind."""


class Outputs:
    """Destinations that have been checked. Make it before the work, so that a refusal wastes nothing.

    outputs = Outputs([(page, ".html"), (model, ".model")], reads=[course])
    outputs.write({page: "<!doctype html>...", model: b"..."})
    """

    def __init__(
        self,
        wanted: Iterable[tuple[Path | None, str]],
        reads: Iterable[Path | None] = (),
        *,
        make_folders: bool = False,
    ) -> None:
        """`wanted` pairs each path with the usual ending of what goes there. None is an unused option.

        `reads` are the files and course folders that the command was given.
        """
        self._paths: list[Path] = []
        sources = [source for source in reads if source]
        for path, kind in wanted:
            if path is None:
                continue
            if path.is_dir() or not (make_folders or path.parent.is_dir()):
                raise InputError(f"{path} can't be written. Name a file in a folder that exists.")
            if any(_same(path, other) for other in self._paths):
                raise InputError(f"{path} is named for two outputs. Give each a file of its own.")
            refuse_input(path, kind, sources)
            self._paths.append(path)

    def write(self, contents: Mapping[Path, str | bytes]) -> None:
        """No file is replaced until all are written."""
        with ExitStack() as stack:
            for path, content in contents.items():
                file = stack.enter_context(self.open(path))
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()

    @contextmanager
    def open(self, path: Path) -> Iterator[IO[bytes]]:
        """A file that only its owner can read, which takes the place of `path` if the block succeeds."""
        assert path in self._paths, "only checked paths are written"
        try:
            if path.exists() and not path.is_file():
                with path.open("wb") as stream:  # Such as /dev/stdout, which can't be replaced.
                    yield stream
                return
            target = path.resolve()
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            handle, unfinished = tempfile.mkstemp(dir=target.parent, prefix=".headway-")
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None
        try:
            with os.fdopen(handle, "wb") as file:
                yield file
                file.flush()
                os.fsync(handle)
            Path(unfinished).replace(target)
        finally:
            Path(unfinished).unlink(missing_ok=True)


def refuse_input(path: Path, kind: str, sources: Iterable[Path] = ()) -> None:
    """Raise InputError if writing to `path` would change what Headway reads."""
    places = {Path(os.path.normpath(path.absolute())), path.resolve()}
    around = {folder for place in places for folder in place.parents}
    sources = list(sources)
    courses = {folder for folder in (*around, *sources) if (folder / SETTINGS_FILE).is_file()}
    inputs = [
        *(source for source in sources if source not in courses),
        *(own for course in courses for own in _course_inputs(course, kind)),
    ]
    foreign = path.is_file() and path.name.lower().endswith(tuple(set(DATA) - {kind}))
    if foreign or _is_database(path) or any(_same(at, own) for own in inputs for at in (path, *around)):
        raise InputError(f"{path} would overwrite your data, or be read as it. Choose another name or place.")


def _course_inputs(folder: Path, kind: str, *, with_history: bool = True) -> Iterator[Path]:
    yield from (folder / name for name in COURSE_INPUTS)
    yield from (path for path in (folder / "exports").rglob("*") if path.is_symlink())
    try:
        settings = read_settings(folder)
    except InputError:
        return
    replaceable = settings.model if kind == ".safetensors" else None  # Training again is meant to replace it.
    yield from (folder / name for name in files_named_in(settings) if name != replaceable)
    for term in settings.history if with_history else ():
        yield from _course_inputs(folder / term, kind, with_history=False)


def _is_database(path: Path) -> bool:
    """Or one of the files that SQLite keeps beside it."""
    from bot.channels.registry import read_config

    with suppress(InputError):
        scheme, _, file = read_config().database_url.get_secret_value().partition(":///")
        endings = ("", "-wal", "-shm", "-journal")
        return scheme == "sqlite" and any(_same(path, Path(file + ending)) for ending in endings)
    return False


def _same(one: Path, other: Path) -> bool:
    """Through links, and whatever the case: Students.CSV is read as the roster too."""
    return str(one.resolve()).casefold() == str(other.resolve()).casefold()
