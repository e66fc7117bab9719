"""Marks that Headway 0.1.0 has sent, which had no confirmation, count as confirmed."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from engine.course.confirmation import Edit, MarkedItem
from engine.errors import NotCoveredError
from engine.exports.marks.marking import NEARLY_ALL
from engine.folder.answers import answer
from engine.folder.contents import Contents, read_contents
from engine.folder.load import survey


def confirm_sent_marks(folder: Path, week: int, announced: Collection[str]) -> None:
    """`week` is the last that was sent, and `announced` are the titles that its digests called newly marked.

    A file for that week may have come after it was sent, so its items count only if they were announced.
    Canvas's never were: they went out unless the file showed them as unposted.
    """
    contents = read_contents(folder)
    then = _waiting(contents, week)
    canvas = any(file.download.export.kind == "Canvas gradebook" for file in contents.class_list.files)
    sent = {title: item for item in _waiting(contents, None) for title in item.columns if title in announced}
    earlier = {title for item in _waiting(contents, week - 1) for title in item.columns}
    for item in then:
        named = canvas or not set(item.versions).isdisjoint(announced)
        sent |= {title: item for title in item.columns if named or title in earlier}
    edits = []
    for title, item in sent.items():
        # A mark with no maximum, or in words, was left blank.
        if (
            item.visible
            and item.marked
            and item.highest is None
            and (item.scale is None or title in announced)
        ):
            over = item.marking_over and item.marked >= NEARLY_ALL * (item.marked + item.unmarked)
            since = min(item.week or week, week)
            said = {"visible": since, "marking_over" if over else "still_marking": since if over else week}
            edits.append(Edit(("exports", "confirmed", title), said))
    if edits:
        answer(folder, *edits)


def _waiting(contents: Contents, week: int | None) -> list[MarkedItem]:
    with suppress(NotCoveredError):
        if week is None or 1 <= week <= contents.settings.weeks:
            items = survey(contents, week).findings.confirmation.items
            return [item for item in items if week is None or (item.week or week + 1) <= week]
    return []
