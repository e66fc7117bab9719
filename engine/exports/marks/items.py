"""One list of graded items across files that title them differently."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.course.export_settings import ItemSettings, ItemSignal
from engine.course.titles import numbered_like, pattern_of
from engine.exports.course_files import CourseFiles
from engine.exports.export import Item
from engine.exports.identity.class_list import Matched
from engine.exports.registry import file_settings
from engine.exports.tables.read_tables import plain

NO_ITEM = -1


@dataclass(eq=False)
class CatalogueEntry:
    """An item, with all that the files and course.toml say of it."""

    declared: dict[str, ItemSettings]
    appearances: list[tuple[Matched, Item]] = field(default_factory=list)
    """In each file that has it, earliest first."""

    @cached_property
    def items(self) -> list[Item]:
        """Newest first, and those that only a file's name titles last."""
        items = [item for _, item in reversed(self.appearances)]
        return sorted(items, key=lambda item: (item.mention, item.from_file_name))

    @cached_property
    def title(self) -> str:
        return self.items[0].title

    @cached_property
    def titles(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(item.title for item in self.items))

    @cached_property
    def carried(self) -> ItemSettings:
        """What course.toml says of all items like this one."""
        pattern = pattern_of(self.title)
        said = self.declared.get(plain(pattern), ItemSettings()) if pattern != self.title else ItemSettings()
        if said.counts_as:
            return said.model_copy(update={"counts_as": numbered_like(said.counts_as, self.title)})
        return said

    @cached_property
    def settings(self) -> ItemSettings:
        """Its own over the carried ones. A carried maximum is left out, as it must first fit the marks."""
        own = [self.declared[key] for key in map(plain, self.titles[::-1]) if key in self.declared]
        return merged([self.carried.model_copy(update={"maximum": None}), *own])

    def stated(self, name: str) -> Any:
        """One field of `Item`, from the newest file that states it, or that says that there is none."""
        file, newest = self.appearances[-1]
        if file.download.export.authoritative and name in ("due", "late_until"):
            return getattr(newest, name)
        return next((value for item in self.items if (value := getattr(item, name)) is not None), None)

    @property
    def signal(self) -> ItemSignal:
        quiz_report = any(item.from_file_name and item.signal == "quiz" for item in self.items)
        return self.settings.signal or ("quiz" if quiz_report else self.items[0].signal)

    @property
    def is_work(self) -> bool:
        return not self.items[0].total if self.settings.use is None else self.settings.use

    def maximum(self, item: Item | None = None) -> float | None:
        """What marks are out of, in one file or in general."""
        if item and item.percent:
            return 100
        stated = [one.maximum for one in ([item] if item else []) + self.items if not one.percent]
        return self.settings.maximum or next(filter(None, stated), None)


def merged(settings: Iterable[ItemSettings]) -> ItemSettings:
    """Later ones win, key by key."""
    said = (one.model_dump(exclude_unset=True, exclude_none=True) for one in settings)
    return ItemSettings(**{key: value for one in said for key, value in one.items()})


class Catalogue:
    def __init__(self, course: CourseFiles) -> None:
        self.entries: list[CatalogueEntry] = []
        self.declared: dict[str, ItemSettings] = {}
        for title, said in course.settings.exports.items.items():
            self.declared[plain(title)] = merged([self.declared.get(plain(title), said), said])
        self.positions: dict[Matched, NDArray[np.intp]] = {
            file: np.full(len(file.download.export.items), NO_ITEM) for file in course.files
        }
        """For each file, the entry of each of its items."""
        self._by_key: dict[tuple[str, str], int] = {}
        self._by_title: dict[tuple[bool, str], int] = {}
        self._by_digest: dict[str, int] = {}
        columns = [
            (file, at, item) for file in course.files for at, item in enumerate(file.download.export.items)
        ]
        for file, at, item in sorted(
            columns, key=lambda column: (column[2].mention, column[2].from_file_name)
        ):
            if item.from_file_name and (named := file_settings(file.download.name, course.settings).item):
                item = replace(item, title=named)
            self.positions[file][at] = self._place(file, item)

    def find(self, title: str) -> int | None:
        titles = [(video, self._final(title)) for video in (False, True)]
        return next((self._by_title[key] for key in titles if key in self._by_title), None)

    def _place(self, file: Matched, item: Item) -> int:
        key, title = (file.download.export.kind, item.key), (item.signal == "video", self._final(item.title))
        entry = self._by_key.get(key, self._by_title.get(title))
        if item.from_file_name:
            entry = self._by_digest.get(
                file.download.digest, self._named_in(item.title) if entry is None else entry
            )
        if entry is None and item.mention:
            return NO_ITEM
        if entry is None or (not item.mention and entry in self.positions[file]):
            entry = len(self.entries)
            self.entries.append(CatalogueEntry(self.declared))
        self.entries[entry].appearances.append((file, item))
        self._by_title.setdefault(title, entry)
        if item.key:
            self._by_key[key] = entry
        if item.from_file_name:
            self._by_digest[file.download.digest] = entry
        return entry

    def _named_in(self, name: str) -> int | None:
        """The gradebook's item whose title ends what is left of a file's name, without punctuation."""
        words = re.findall(r"[^\W_]+", name.casefold())
        endings = {"".join(words[first:]) for first in range(len(words))}
        fits = [
            (len(title), entry)
            for (video, title), entry in self._by_title.items()
            if not video
            and re.sub(r"\W", "", title) in endings
            and not self.entries[entry].appearances[0][1].from_file_name
        ]
        return max(fits)[1] if fits else None

    def _final(self, title: str) -> str:
        title = plain(title)
        for _ in self.declared:
            if title not in self.declared or not (later := self.declared[title].renamed_to):
                break
            title = plain(later)
        return title
