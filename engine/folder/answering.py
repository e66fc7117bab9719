"""Answering what reading a course folder has left open: its questions, and the confirmation of new marks."""

from collections.abc import Sequence
from pathlib import Path

from engine.course.confirmation import Change, Edit, Reply
from engine.course.findings import Choice
from engine.folder.answers import answer
from engine.folder.contents import read_contents
from engine.folder.load import Course, survey


def record(folder: Path, edits: Sequence[Choice | Edit], week: int | None = None) -> Course:
    """Write answers and read the course again. Answers that it would not load with are not kept."""
    return answer(folder, *edits, then=lambda: survey(read_contents(folder), week))


def answer_marks(
    course: Course, reply: Reply | None, changes: Sequence[Change] = (), week: int | None = None
) -> Course:
    """Make the changes in turn, and then accept what still waits. With no reply, it goes on waiting.

    If any change is refused, none is kept.
    """
    seen = course.findings.confirmation
    titled = [seen.by_title(change) for change in changes]

    def rest() -> Course:
        after = answer_marks(survey(read_contents(course.folder), week), None, titled[1:], week)
        if reply is None:
            return after
        return record(course.folder, after.findings.confirmation.within(seen).accept(reply), week)

    if titled:
        return answer(course.folder, *seen.change(titled[0]), then=rest)
    return record(course.folder, seen.accept(reply), week) if reply else course
