"""Who is hidden from staff: in a study, every student who does not get feedback.

Their risks are stored for the researcher. A teacher who saw them would help, and so spoil the comparison.
Whatever shows staff a risk or a verdict takes it through here.
"""

from collections import Counter

from sqlalchemy import ColumnElement
from sqlmodel import col, func, select

from bot.store.drafts import Draft, Entry
from bot.store.people import FEEDBACK, Enrolment
from bot.store.work import Work
from bot.workflows.refusal import RefusedError


def staff_may_see(treatment: str) -> bool:
    return treatment == FEEDBACK


VISIBLE = col(Entry.treatment) == FEEDBACK
"""The same, of an Entry."""


def visible_in(draft: Draft) -> ColumnElement[bool]:
    return (col(Entry.draft_id) == draft.id) & VISIBLE


def visible_entry(work: Work, draft: Draft, student: Enrolment) -> Entry | None:
    return work.session.exec(select(Entry).where(visible_in(draft), Entry.enrolment_id == student.id)).first()


def required_entry(work: Work, draft: Draft, student: Enrolment) -> Entry:
    if (entry := visible_entry(work, draft, student)) is None:
        raise RefusedError("staff.no_message_for", name=student.label, week=draft.week)
    return entry


def verdict_counts(work: Work, draft: Draft) -> Counter[str]:
    counted = select(Entry.verdict, func.count()).where(visible_in(draft)).group_by(col(Entry.verdict))
    return Counter(dict(work.session.exec(counted).all()))


def by_risk(work: Work, draft: Draft, verdict: str, offset: int, limit: int) -> list[tuple[Entry, Enrolment]]:
    """Some of those with one verdict, highest risk first."""
    order = (col(Entry.risk).desc(), col(Entry.enrolment_id).desc())
    # The ids come from the index alone, so that the rows that are passed over are never read.
    ranked = select(Entry.id).where(visible_in(draft), Entry.verdict == verdict).order_by(*order)
    ids = work.session.exec(ranked.offset(offset).limit(limit)).all()
    rows = select(Entry, Enrolment).join(Enrolment).where(col(Entry.id).in_(ids))
    return list(work.session.exec(rows.order_by(*order)))
