"""Confirming new marks, and changing what Headway takes any marked item for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from bot.workflows.access import TEACHING, Actor, Permit, allowed
from bot.workflows.courses.reading import FolderReader, FromSummary, Job, Open
from bot.workflows.refusal import RefusedError
from engine.course.confirmation import Acceptance, Change, MarkedItem


@dataclass(frozen=True)
class MarksAnswered:
    items: tuple[MarkedItem, ...]
    """Those that the answer was about, as they are now."""
    left: Open


@allowed(*TEACHING, audit="marks")
def review_marks(permit: Permit) -> Job[Open]:
    return FromSummary(FolderReader.of(permit), FolderReader.open_in)


@allowed(*TEACHING, audit="confirm")
def begin_confirming(permit: Permit) -> FolderReader:
    """Enough for a front end that has read the folder itself."""
    return FolderReader.of(permit)


def confirm_marks(
    actor: Actor, key: str, reply: Acceptance | None, changes: Sequence[Change] = ()
) -> Job[MarksAnswered]:
    """`key` is that of the confirmation that staff saw. With no reply, only the changes are made."""
    return partial(_confirm, begin_confirming(actor), key, reply, tuple(changes))


def _confirm(
    reader: FolderReader, key: str, reply: Acceptance | None, changes: Sequence[Change]
) -> MarksAnswered:
    from engine.folder.answering import answer_marks

    course = reader.survey()
    seen = course.findings.confirmation
    if not seen.still_stands(key, changes):
        raise RefusedError("marks.changed_since")
    course = answer_marks(course, reply, changes, reader.sent_week)
    return MarksAnswered(course.findings.confirmation.after(seen, reply, changes), reader.open_in(course))
