"""What `check` says about each file's items."""

from engine.course.settings import SETTINGS_FILE
from engine.exports.export import Item, State
from engine.exports.marks.items import NO_ITEM
from engine.exports.marks.markbook import Markbook
from engine.short_list import some

COUNTED = {
    State.MARKED: "marked",
    State.UNRELEASED: "not released",
    State.SUBMITTED: "handed in with no number yet",
}


def describe_items(book: Markbook, weeks: dict[int, int | None]) -> None:
    findings, course = book.findings, book.course
    described: set[tuple[str, int]] = set()
    # Every week's gradebook has the same items, so only the newest lists them.
    for file, positions in reversed(book.catalogue.positions.items()):
        kind, items = (
            file.download.export.kind,
            zip(positions.tolist(), file.download.export.items, strict=True),
        )
        placed = [(at, item) for at, item in items if at != NO_ITEM and not item.mention]
        fresh = [(at, item) for at, item in placed if len(placed) == 1 or (kind, at) not in described]
        described.update((kind, at) for at, _ in placed)
        notes = [_describe(book, at, item, weeks.get(at)) for at, item in fresh if book.entries[at].is_work]
        if totals := [item.title for at, item in fresh if not book.entries[at].is_work]:
            notes.append(f"totals and other columns that are not items ({len(totals)}): {some(totals)}")
        if len(fresh) < len(placed):
            notes.append(f"columns listed under a later download: {len(placed) - len(fresh)}")
        findings.about[file.download.name] += notes
    hidden = (book.state[course.enrolled] == State.UNRELEASED).any(axis=0)
    if held := [
        book.entries[at].title for at in weeks if hidden[at] and book.entries[at].settings.released is None
    ]:
        findings.remarks.append(
            f"Marks that students may not see yet are left out: {some(held)}. "
            f"If they can see an item's, set released = true for it in {SETTINGS_FILE}."
        )
    first = min(
        (file.download.week or 0 for file in course.files if file.download.export.snapshot), default=0
    )
    lumped = [
        book.entries[at]
        for at, week in weeks.items()
        if week == first and (book.first_marked[:, at] == first).any()
    ]
    if first > 1 and len(titles := [entry.title for entry in lumped if not entry.settings.week]) > 1:
        findings.remarks.append(
            f"{some(titles)} count in week {first}, that of the first gradebook. "
            f"If some were due earlier, set their week in {SETTINGS_FILE}."
        )
    unknown = [title for title in course.settings.exports.items if book.catalogue.find(title) is None]
    if unknown and course.latest:
        findings.remarks.append(f"{SETTINGS_FILE} names items that no file has yet: {some(unknown)}.")


def _describe(book: Markbook, at: int, item: Item, week: int | None) -> str:
    entry = book.entries[at]
    top, whole = entry.maximum(item), entry.settings.counts_as
    counts = [
        f"{count:,} {words}"
        for state, words in COUNTED.items()
        if (count := (book.state[:, at] == state).sum())
    ]
    scale = "in percent" if item.percent else f"out of {top:g}" if top else "maximum not known"
    facts = [
        entry.signal,
        *([scale] if top or counts else []),
        f"counts as {whole}" if whole else f"week {week}" if week else "no week yet",
        *(counts or ["no marks yet"]),
    ]
    blank = f" (left blank: {some(word[:30] for word in item.words)})" if item.words else ""
    return f"{entry.title}: {', '.join(facts)}{blank}"
