"""Columns that may be one piece of work: two versions, a resit, or an item under a new title."""

import difflib
import re

import numpy as np
from numpy.typing import NDArray

from engine.course.findings import Choice
from engine.exports.export import State
from engine.exports.marks.items import Entry
from engine.exports.marks.markbook import Markbook

RESIT = re.compile(
    r"\b(re-?sit|re-?take|make-?up|repeat|resubmission|nachklausur|recuperación)\b|补考|重做", re.I
)


def ask_about_versions(book: Markbook, items: list[int]) -> set[int]:
    """Asks about columns that complement each other. Returns those whose gaps must stay blank meanwhile."""
    enrolled = book.course.enrolled[:, None]
    done = (book.state[:, items] >= State.SUBMITTED) & enrolled
    lacks = (book.state[:, items] == State.MISSING) & enrolled & (book.course.share(done, enrolled) > 0)
    counts = done.sum(axis=0)
    both, fills = done.T.astype(float) @ done, lacks.T.astype(float) @ done
    # Nearly all who did the smaller column lack the larger one, and they are most of those who lack it.
    complements = (both <= 0.1 * counts) & (fills >= np.maximum(2, 0.4 * lacks.sum(axis=0))[:, None])
    titles = [book.entries[item].title for item in items]
    unsettled = set()
    for small in sorted(range(len(items)), key=titles.__getitem__):
        entry = book.entries[items[small]]
        larger = [at for at in range(len(items)) if (counts[at], titles[small]) > (counts[small], titles[at])]
        partners = [at for at in larger if complements[at, small]]
        if resit := not partners and bool(RESIT.search(entry.title)):
            partners = [at for at in larger if _likeness(titles[at], RESIT.sub("", entry.title)) > 0.6]
        if not partners or not counts[small] or entry.settings.separate or entry.settings.section:
            continue
        large = max(partners, key=lambda at: (_likeness(titles[at], entry.title), titles[at]))
        why = (
            "looks like a resit of"
            if resit
            else f"has marks for {fills[large, small]:.0f} students who have none in"
        )
        book.findings.ask(
            f"versions:{entry.title}",
            f'"{entry.title}" {why} "{titles[large]}". Are they versions of one piece of work?',
            Choice(
                "Yes: the best mark counts", ("exports", "items", entry.title, "counts_as"), titles[large]
            ),
            Choice("No: they are separate", ("exports", "items", entry.title, "separate"), True),
        )
        unsettled |= {items[small], items[large]}
    return unsettled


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


def _snapshots(book: Markbook, entry: Entry) -> list[int]:
    files = [
        file for file, item in entry.versions if file.download.export.snapshot and not item.from_file_name
    ]
    return sorted(map(book.course.files.index, files))


def _likeness(one: str, other: str) -> float:
    return difflib.SequenceMatcher(None, one.lower(), other.lower()).ratio()
