"""Columns that may be one piece of work: two versions, a resit, or an item under a new title."""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from engine.course.confirmation import Edit
from engine.course.findings import Choice
from engine.course.settings import SETTINGS_FILE
from engine.course.titles import numbers_in, pattern_of
from engine.errors import InputError
from engine.exports.export import CellState
from engine.exports.marks.items import CatalogueEntry
from engine.exports.marks.markbook import Markbook
from engine.exports.tables.read_tables import plain

RESIT = re.compile(
    r"\b(re-?sit|re-?take|make-?up|repeat|resubmission|nachklausur|recuperación)\b|补考|重做", re.I
)
TITLE_PART = re.compile(r"\d+|[^\W\d_]+|.")


@dataclass(frozen=True)
class Versions:
    """The columns of one piece of work. Most work has just one."""

    title: str
    columns: tuple[int, ...]
    guessed: tuple[int, ...] = ()
    """Those that are here on a guess."""
    edits: tuple[Edit, ...] = ()
    """What makes the guess a setting."""


def group_versions(book: Markbook, items: Sequence[int]) -> list[Versions]:
    """The items as pieces of work: by course.toml, and then by who has marks in which."""
    declared: dict[str, list[int]] = {}
    titles: dict[str, str] = {}
    for at in items:
        title = _counts_as(book, at)
        titles.setdefault(plain(title), title)
        declared.setdefault(plain(title) + "\0" * (book.entries[at].signal == "video"), []).append(at)
    groups = [
        Versions(titles[key.rstrip("\0")], tuple(sorted(columns, key=lambda at: is_resit(book, at))))
        for key, columns in declared.items()
    ]
    joined = {at: [group] for at, group in enumerate(groups)}
    home = list(range(len(groups)))
    for small, large in _complementary(book, groups):
        if (old := home[small]) != (new := home[large]):
            joined[new] += joined.pop(old)
            home = [new if one == old else one for one in home]
    return [parts[0] if len(parts) == 1 else _joined(book, parts) for parts in joined.values()]


def is_resit(book: Markbook, at: int) -> bool:
    entry = book.entries[at]
    return bool(RESIT.search(entry.title) or book.assessment(entry.titles).resit_of)


def common_name(titles: Sequence[str]) -> str:
    """How the titles start, if that names the work: "Lab 1" for "Lab 1 (English)" and "Lab 1 (Welsh)"."""
    parts = zip(*(TITLE_PART.findall(title) for title in titles), strict=False)
    shared = "".join(same[0] for same in takewhile(lambda same: len(set(same)) == 1, parts))
    shared = re.sub(r"[(（\[][^)）\]]*$|(?i:\b(version|variant|group)\W*$)", "", shared).strip(" -–_,:.")
    numbered = set.intersection(*(set(numbers_in(title)) for title in titles))
    return shared if len(shared) > 1 and numbered <= set(numbers_in(shared)) else ""


def _counts_as(book: Markbook, at: int) -> str:
    """The title at the end of the chain of `counts_as`, which need not be a column's."""
    passed, entry = [at], book.entries[at]
    while name := not entry.settings.separate and (
        entry.settings.counts_as or book.assessment(entry.titles).resit_of
    ):
        if (target := book.catalogue.find(name)) is None:
            return name
        if target == passed[-1]:
            break
        if target in passed:
            raise InputError(
                f'{SETTINGS_FILE}: counts_as leads from "{book.entries[at].title}" back to itself. '
                "Set it on the other versions only."
            )
        passed.append(target)
        entry = book.entries[target]
    return entry.title


def _complementary(book: Markbook, groups: Sequence[Versions]) -> Iterator[tuple[int, int]]:
    """Pairs of positions in `groups`: one that seems to be a version or resit, and the larger one."""
    if len(groups) < 2:
        return
    enrolled = book.course.enrolled[:, None]
    # A student who opens the other version by mistake is left with a 0 in it.
    zero = (book.points == 0) & (book.word == "")
    did, lacking = (book.state >= CellState.SUBMITTED) & ~zero, (book.state == CellState.MISSING) | zero
    done = np.column_stack([did[:, group.columns].any(axis=1) for group in groups]) & enrolled
    lacks = np.column_stack([lacking[:, group.columns].any(axis=1) for group in groups]) & enrolled & ~done
    lacks &= book.course.share(done, enrolled) > 0
    counts = done.sum(axis=0)
    both, fills = done.T.astype(float) @ done, lacks.T.astype(float) @ done
    titles = [group.title for group in groups]
    settings = [book.entries[group.columns[0]].settings for group in groups]
    free = [
        at
        for at, group in enumerate(groups)
        if counts[at] and book.entries[group.columns[0]].signal != "video"
    ]

    def is_version(small: int, large: int) -> bool:
        same_number = numbers_in(titles[small]) == numbers_in(titles[large])
        if same_number and (numbers_in(titles[small]) or common_name([titles[small], titles[large]])):
            named_alike = _likeness(titles[small], titles[large]) > 0.6
            enough = fills[large, small] >= (1 if named_alike else max(2, 0.25 * lacks[:, large].sum()))
            return bool(enough and both[large, small] <= (0.34 if named_alike else 0.2) * counts[small])
        # Nearly all who did the smaller column lack the larger one, and they are most of those who lack it.
        enough = fills[large, small] >= max(2, 0.4 * lacks[:, large].sum())
        return bool(enough and both[large, small] <= 0.1 * counts[small])

    for small in sorted(free, key=titles.__getitem__):
        if settings[small].separate or settings[small].section:
            continue
        larger = [at for at in free if (counts[at], titles[small]) > (counts[small], titles[at])]
        partners = [at for at in larger if is_version(small, at)]
        if not partners and RESIT.search(titles[small]):
            first_sitting = RESIT.sub("", titles[small])
            partners = [
                at
                for at in larger
                if _likeness(titles[at], first_sitting) > 0.6
                and numbers_in(titles[at]) == numbers_in(first_sitting)
            ]
        if partners:
            yield small, max(partners, key=lambda at: (_likeness(titles[at], titles[small]), titles[at]))


def _joined(book: Markbook, parts: Sequence[Versions]) -> Versions:
    """`parts` starts with the largest."""
    largest, columns = parts[0], tuple(at for part in parts for at in part.columns)
    title = largest.title
    if all(len(part.columns) == 1 and part.title == book.entries[part.columns[0]].title for part in parts):
        shared = common_name([part.title for part in parts])
        title = shared if shared and book.catalogue.find(shared) in (None, *columns) else title
    edits = []
    for entry in (book.entries[at] for part in parts if part.title != title for at in part.columns):
        carries = numbers_in(entry.title) == numbers_in(title) != [] and not entry.settings.counts_as
        name, target = (pattern_of(entry.title), pattern_of(title)) if carries else (entry.title, title)
        edits.append(Edit(("exports", "items", name, "counts_as"), target))
        edits += [Edit(("exports", "items", entry.title, "separate"), False)] * entry.settings.separate
    fresh = tuple(at for at in columns if book.confirmed(at).visible is None)
    return Versions(title, columns, fresh or columns[len(largest.columns) :], tuple(edits))


def ask_about_renames(book: Markbook, items: list[int]) -> set[int]:
    """Asks where a column vanished and one with its marks appeared. Returns the new ones, to leave out."""
    seen = {item: _snapshots(book, book.entries[item]) for item in items}
    unsettled = set()
    for old, new in ((old, new) for old in items for new in items if seen[old] and seen[new]):
        before, after = book.entries[old], book.entries[new]
        if seen[old][-1] >= seen[new][0] or after.settings.separate or new in unsettled:
            continue
        shared: NDArray[np.bool_] = ~np.isnan(book.points[:, old] + book.points[:, new])
        marks = book.points[shared, old]
        alongside = any(seen[old][-1] in files and seen[new][0] in files for files in seen.values())
        if (
            len(marks)
            and np.isclose(marks, book.points[shared, new]).mean() >= 0.8
            and (alongside or marks.std())
        ):
            book.findings.ask(
                f"rename:{after.title}",
                f'"{before.title}" is gone from the gradebook, and "{after.title}" has its marks. '
                "Was it renamed?",
                Choice("Yes, it was renamed", ("exports", "items", before.title, "renamed_to"), after.title),
                Choice("No: they are separate", ("exports", "items", after.title, "separate"), True),
            )
            unsettled.add(new)
    return unsettled


def _snapshots(book: Markbook, entry: CatalogueEntry) -> list[int]:
    files = [
        file for file, item in entry.appearances if file.download.export.snapshot and not item.from_file_name
    ]
    return sorted(map(book.course.files.index, files))


def _likeness(one: str, other: str) -> float:
    return difflib.SequenceMatcher(None, one.lower(), other.lower()).ratio()
