"""The messages of the present draft, as students would get them."""

from dataclasses import dataclass

from sqlmodel import select

from bot.outbox.audience import can_reach, spared
from bot.store.drafts import Adjustment, Draft, Entry
from bot.store.people import Enrolment
from bot.store.work import Work
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.courses.find_student import Who, student_meant
from bot.workflows.paging import Page, PageWanted
from bot.workflows.refusal import RefusedError
from bot.workflows.views.hidden_arms import by_risk, required_entry, verdict_counts
from bot.workflows.week.drafts import current_draft
from engine.feedback.week import VERDICTS

READING_ORDER = ("warning", "unsure", "encouragement")


@dataclass(frozen=True)
class DraftedMessage:
    week: int
    student: Enrolment
    verdict: str
    text: str
    skipped: bool
    reachable: bool
    released: bool
    spared: bool
    """They hear only when something needs attention, and here nothing does."""
    place: Page | None = None
    """Where it comes, when the whole class's are read in turn."""


@dataclass(frozen=True)
class Rehearsed:
    """What `serve --preview` shows staff at the moment that it would have sent."""

    week: int
    samples: list[tuple[str, str]]
    """A name and a text for each verdict."""


@allowed(*TEACHING, audit="preview")
def message_for(permit: Permit, who: Who) -> DraftedMessage:
    draft, student = current_draft(permit), student_meant(permit, who)
    return _drafted(permit, draft, required_entry(permit.work, draft, student), student)


@allowed(*TEACHING, audit="preview")
def message_at(permit: Permit, number: int) -> DraftedMessage:
    """Counting from 1, warnings first."""
    draft = current_draft(permit)
    counts = verdict_counts(permit.work, draft)
    place = PageWanted(number, 1).among(counts.total())
    offset = place.offset
    for verdict in READING_ORDER:
        if offset < counts[verdict]:
            return _drafted(permit, draft, *by_risk(permit.work, draft, verdict, offset, 1)[0], place)
        offset -= counts[verdict]
    raise RefusedError("staff.no_draft")


def rehearsed(work: Work, draft: Draft) -> Rehearsed:
    firsts = (row for verdict in VERDICTS for row in by_risk(work, draft, verdict, 0, 1))
    return Rehearsed(draft.week, [(student.label, entry.text) for entry, student in firsts])


def _drafted(
    permit: Permit, draft: Draft, entry: Entry, student: Enrolment, place: Page | None = None
) -> DraftedMessage:
    theirs = select(Adjustment.skipped).where(
        Adjustment.draft_id == draft.id, Adjustment.enrolment_id == student.id
    )
    skipped, reachable = (
        bool(permit.session.exec(theirs).first()),
        can_reach(permit.work, permit.course, student),
    )
    released = draft.released_at is not None
    return DraftedMessage(
        draft.week,
        student,
        entry.verdict,
        entry.text,
        skipped,
        reachable,
        released,
        spared(permit.work, permit.course, draft.week, student),
        place,
    )
