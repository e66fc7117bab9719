"""What staff are told of the syllabus: who needs a person, who missed or failed what, and its own names."""

import re
from collections.abc import Iterator

import numpy as np

from engine.course.gradebook import Gradebook, Progress
from engine.course.syllabus import Syllabus
from engine.course.titles import title_key
from engine.feedback.content.outlook import setbacks_of
from engine.feedback.levels import MARKS
from engine.feedback.messages import Writer
from engine.feedback.week import Handover, MarkedWork, Reason
from engine.standing.arithmetic import Standing
from engine.standing.ledger import Ledger

MOST_NAMES = 3


def own_names(gradebook: Gradebook, syllabus: Syllabus) -> dict[str, str]:
    """By signal, what the course calls the work behind it, such as "Homework / Midterm exam"."""
    groups = {gradebook.find(title): assessment.group for title, assessment in syllabus.assessments.items()}
    marked = (gradebook.progress >= Progress.MARKED).any(axis=0)
    names: dict[str, dict[str, str]] = {signal: {} for signal in MARKS}
    for at in np.flatnonzero(marked).tolist():
        work = gradebook.works[at]
        name = groups.get(at) or re.sub(r"(?<=\D\D)[\s#-]*\d.*", "", work.title)
        names.get(work.signal, {}).setdefault(title_key(name), name)
    return {
        signal: " / ".join([*own.values()][:MOST_NAMES]) + "…" * (len(own) > MOST_NAMES)
        for signal, own in names.items()
        if own
    }


def newly_marked(ledger: Ledger, student_ids: list[str], since: int) -> tuple[MarkedWork, ...]:
    """Each assessment with marks that came after week `since`, and whom those marks show to need help."""
    book, ids, found = ledger.book, np.array(student_ids, object), []
    for column, title in enumerate(ledger.scheme.titles):
        new, first = book.marked_in[:, column] > since, ledger.scheme.resits.get(column, column)
        # The gradebook may hold a resit's mark in its first sitting's place as well.
        for resit in (resit for resit, of in ledger.scheme.resits.items() if of == column):
            new &= book.title[:, column] != np.where(book.marked_in[:, resit], book.title[:, resit], "")
        marked = new & (book.progress[:, column] == Progress.MARKED)
        missed, failed = new & ledger.missed[:, column], marked & ledger.failed[:, first]
        if marked.any() or missed.any():
            found.append(MarkedWork(title, int(marked.sum()), tuple(ids[missed]), tuple(ids[failed])))
    return tuple(found)


def syllabus_reasons(
    ledger: Ledger,
    standings: list[Standing | None],
    handovers: list[Handover],
    writer: Writer,
) -> list[tuple[Reason, ...]]:
    """For each student, what goes before the reasons that the signals give."""
    book, setbacks = ledger.book, setbacks_of(ledger)
    with_setback = np.asarray(setbacks.any(axis=1)).tolist()

    def texts(row: int) -> Iterator[str]:
        if handovers[row]:
            yield writer.phrase(f"reasons.{handovers[row]}")
        for column in np.flatnonzero(setbacks[row]).tolist() if with_setback[row] else ():
            score = None if np.isnan(book.score[row, column]) else round(float(book.score[row, column]), 1)
            yield writer.phrase(
                "reasons.setback", title=book.title[row, column], value=score, word=book.word[row, column]
            )

    def reasons(row: int) -> Iterator[Reason]:
        yield from (Reason("syllabus", 0, text) for text in texts(row))
        if (standing := standings[row]) and standing.decided:
            yield Reason("standing", 0, writer.standing_for_staff(standing))

    return [tuple(reasons(row)) for row in range(len(handovers))]
