"""Answering what reading a course folder has left open: its questions, and the confirmation of new marks."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from engine.course.confirmation import Acceptance, Change, Edit
from engine.course.findings import Choice
from engine.folder.answers import answer
from engine.folder.contents import read_contents
from engine.folder.load import Course, survey


def record(course: Course, edits: Sequence[Choice | Edit]) -> Course:
    """Write answers and read the course again. Answers that it would not load with are not kept."""
    return _record(course, edits, lambda after: after)


def answer_marks(
    course: Course, reply: Acceptance | None, changes: Sequence[Change] = (), sent_week: int = 0
) -> Course:
    """Make the changes in turn, and then accept what still waits. With no reply, it goes on waiting.

    If any change is refused, none is kept. `sent_week` is the last week whose messages have gone out.
    """
    seen = course.findings.confirmation

    def step(now: Course, rest: Sequence[Change]) -> Course:
        confirmation = replace(now.findings.confirmation, sent_week=sent_week)
        if rest:
            return _record(now, confirmation.change(rest[0]), lambda after: step(after, rest[1:]))
        return record(now, confirmation.within(seen).accept(reply)) if reply else now

    return step(course, [seen.by_title(change) for change in changes])


def _record(course: Course, edits: Sequence[Choice | Edit], then: Callable[[Course], Course]) -> Course:
    def read_again() -> Course:
        return then(survey(read_contents(course.folder), None if course.latest else course.table.week))

    return answer(course.folder, *edits, then=read_again)
