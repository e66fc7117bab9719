"""What `check` says about each file's items."""

from collections.abc import Sequence

from engine.course.settings import SETTINGS_FILE
from engine.course.titles import pattern_of
from engine.exports.export import CellState, Item
from engine.exports.marks.items import NO_ITEM
from engine.exports.marks.markbook import Markbook
from engine.exports.marks.works import MergedWork
from engine.exports.tables.read_tables import plain
from engine.short_list import some

COUNTED = {
    CellState.MARKED: "marked",
    CellState.UNRELEASED: "not released",
    CellState.SUBMITTED: "handed in with no number yet",
}


def describe_items(book: Markbook, works: Sequence[MergedWork]) -> None:
    findings, course = book.findings, book.course
    work_of = {at: work for work in works for at in work.columns.tolist()}
    described: set[tuple[str, int]] = set()
    # Every week's gradebook has the same items, so only the newest lists them.
    for file, positions in reversed(book.catalogue.positions.items()):
        kind, items = file.download.export.kind, file.download.export.items
        pairs = zip(positions.tolist(), items, strict=True)
        placed = [(at, item) for at, item in pairs if at != NO_ITEM and not item.mention]
        fresh = [(at, item) for at, item in placed if len(placed) == 1 or (kind, at) not in described]
        described.update((kind, at) for at, _ in placed)
        lines = [_describe(work_of[at], at, item) for at, item in fresh if at in work_of]
        if titles := [item.title for at, item in placed if at in work_of]:
            findings.about[file.download.name].append(f"items ({len(titles)}): {some(titles)}")
        if totals := [item.title for at, item in placed if at not in work_of]:
            note = f"totals and other columns that are not items ({len(totals)}): {some(totals)}"
            findings.about[file.download.name].append(note)
        if len(fresh) < len(placed):
            lines.append(f"columns listed under a later download: {len(placed) - len(fresh)}")
        findings.items[file.download.name] += lines

    hidden = (book.state[course.enrolled] == CellState.UNRELEASED).any(axis=0)
    entries = [book.entries[at] for at in work_of if hidden[at]]
    if held := [entry.title for entry in entries if entry.settings.released is None]:
        findings.remarks.append(f"Marks that the files show as not released are left out: {some(held)}.")
    snapshots = [file.download.week or 0 for file in course.files if file.download.export.snapshot]
    first = min(snapshots, default=0)
    lumped = [
        work.title
        for work in works
        if work.week == first
        and (work.first_marked == first).any()
        and not (work.settings.week or work.closes)
    ]
    if first > 1 and len(lumped) > 1:
        findings.remarks.append(
            f"{some(lumped)} count in week {first}, that of the first gradebook. "
            f"If some were due earlier, set their week in {SETTINGS_FILE}."
        )
    names = [*(work.title for work in works), *(entry.title for entry in book.entries)]
    used = {plain(form) for name in names for form in (name, pattern_of(name))}
    unknown = [
        title
        for title in course.settings.exports.items
        if plain(title) not in used and book.catalogue.find(title) is None
    ]
    if unknown and course.latest:
        findings.remarks.append(f"{SETTINGS_FILE} names items that no file has yet: {some(unknown)}.")


def _describe(work: MergedWork, at: int, item: Item) -> str:
    book, entry, reading = work.book, work.book.entries[at], work.readings[work.columns.tolist().index(at)]
    counts = [
        f"{count:,} {words}"
        for state, words in COUNTED.items()
        if (count := (book.state[:, at] == state).sum())
    ]
    if reading.scale:
        scale = f"in steps ({some(reading.scale.steps, 8)})" if reading.scale.steps else "in words"
    else:
        scale = "in percent" if item.percent else f"out of {reading.maximum:g}" if reading.maximum else ""
    facts = [
        work.signal,
        scale and scale + " (to be confirmed)" * reading.guessed,
        f"counts as {work.title}" if work.title != entry.title else "",
        f"week {work.week}" if work.week else "no week yet",
        *(counts or ["no marks yet"]),
    ]
    words = reading.scale.blank if reading.scale else item.words
    blank = f" (left blank: {some(word[:30] for word in words)})" if words else ""
    return f"{entry.title}: {', '.join(filter(None, facts))}{blank}"
