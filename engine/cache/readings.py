"""Reading each of a course's files once.

An entry is named by the file's content and name. It serves for as long as Headway's code, and the settings
that were looked at while reading it, are the same. It goes when its file goes or changes.
"""

import hashlib
import logging
from collections.abc import Callable, Iterable
from functools import partial, reduce
from pathlib import Path
from typing import Any, cast

from engine.cache.packing import UnpackableError, pack, unpack
from engine.course.findings import Choice, FileReport, Question
from engine.course.section import Section
from engine.course.settings import CourseSettings
from engine.exports.export import Export, Group, Item, Listing, Material, Scale
from engine.exports.registry import Download, Reading, file_settings, read_file
from engine.exports.tables.read_tables import read_bytes
from engine.files import entries
from engine.files.digests import code_digest, joined
from engine.files.fingerprint import PULLS_FOLDER, input_digests, pulls_digest

log = logging.getLogger(__name__)
CLASSES = (Reading, Download, Export, Listing, Item, Scale, Group, Material, FileReport, Question, Choice)


class Readings:
    """A folder's files as they stand now. Asking for one again costs nothing."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.digests = folder, input_digests(folder)
        self._read: dict[str, Reading] = {}
        self._held: dict[str, bytes] = {}
        """Entries that are ready to be stored."""
        self._arrivals: dict[str, Reading] = {}

    def of_file(self, path: Path, name: str, settings: CourseSettings, kind: str = "") -> Reading:
        settings = _for_file(settings, name)
        if path in self.digests and (
            known := self._recall(_entry(self.digests[path], name, kind), path, settings)
        ):
            return known
        # The file may have changed since it was hashed, so the entry is named by what is really read.
        content = read_bytes(path)
        entry = _entry(hashlib.sha256(content).hexdigest(), name, kind)
        reading = self._make(entry, partial(read_file, path, name, content, kind=kind), settings)
        self._store(entry)
        return reading

    def of_arrival(self, name: str, content: bytes, settings: CourseSettings) -> Reading:
        """A file that is not in the folder yet. Nothing is written of it before `keep_arrivals`."""
        if name not in self._arrivals:
            entry = _entry(hashlib.sha256(content).hexdigest(), name)
            read = partial(read_file, Path(Path(name).name), name, content)
            self._arrivals[name] = self._make(entry, read, _for_file(settings, name))
        return self._arrivals[name]

    def of_pulls(self, settings: CourseSettings) -> tuple[Download, ...]:
        if not (self.folder / PULLS_FOLDER).is_dir():
            return ()
        entry = _entry(digest := pulls_digest(self.folder, self.digests), PULLS_FOLDER)
        if known := self._recall(entry, self.folder / PULLS_FOLDER, settings):
            return known.downloads
        from engine.pulls.reader import read_pulls

        reading = self._make(entry, lambda given: Reading(tuple(read_pulls(self.folder, given))), settings)
        if digest == pulls_digest(self.folder, input_digests(self.folder)):
            self._store(entry)
        self._held.pop(entry, None)
        return reading.downloads

    def keep_arrivals(self) -> None:
        """Call it once they are in the folder."""
        for entry in list(self._held):
            self._store(entry)

    def _recall(self, entry: str, path: Path, settings: CourseSettings) -> Reading | None:
        if entry not in self._read and (content := entries.load(self.folder, entry, code_digest())):
            looked_at, values, reading = unpack(content, CLASSES, path)
            if values == _values(settings, looked_at):
                self._read[entry] = reading
        return self._read.get(entry)

    def _make(
        self, entry: str, read: Callable[[CourseSettings], Reading], settings: CourseSettings
    ) -> Reading:
        looked_at: set[str] = set()
        reading = self._read[entry] = read(cast(CourseSettings, _Watched(settings, looked_at)))
        if entries.can_store(self.folder):
            try:
                self._held[entry] = pack([sorted(looked_at), _values(settings, looked_at), reading], CLASSES)
            except UnpackableError as error:
                log.warning("A file will be read again each time, as the cache can't hold %s.", error)
        return reading

    def _store(self, entry: str) -> None:
        if content := self._held.pop(entry, None):
            entries.store(self.folder, entry, content, code_digest())


class _Watched:
    """Stands in for the settings, and notes the dotted key of each one that is looked at."""

    def __init__(self, section: Section, looked_at: set[str], prefix: str = "") -> None:
        self._section, self._looked_at, self._prefix = section, looked_at, prefix

    def __getattr__(self, key: str) -> Any:
        if isinstance(value := getattr(self._section, key), Section):
            return _Watched(value, self._looked_at, f"{self._prefix}{key}.")
        self._looked_at.add(self._prefix + key)
        return value


def _values(settings: CourseSettings, keys: Iterable[str]) -> str:
    return joined(repr(reduce(getattr, key.split("."), settings)) for key in sorted(keys))


def _for_file(settings: CourseSettings, name: str) -> CourseSettings:
    """Without the answers about other files, which would otherwise make each one be read again."""
    exports = settings.exports.model_copy(update={"files": {name: file_settings(name, settings)}})
    return settings.model_copy(update={"exports": exports})


def _entry(digest: str, name: str, kind: str = "") -> str:
    return f"{digest}.{joined([name, kind])[:32]}"
