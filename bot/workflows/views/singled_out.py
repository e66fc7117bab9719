"""The students whom a draft singles out. Each condition is true of a visible Entry and its Enrolment."""

import json

from sqlalchemy import ColumnElement, and_, false
from sqlalchemy.orm import aliased
from sqlmodel import col, select

from bot.outbox.audience import in_audience
from bot.store.drafts import Draft, Entry
from bot.store.messages import Contact, Message
from bot.store.people import FEEDBACK, CourseRun
from bot.store.work import Work
from bot.workflows.week.drafts import earlier_draft
from bot.workflows.week.follow_up import unanswered_warning

WORSE_BY = 0.1
WARNED = col(Entry.verdict) == "warning"


def changed(work: Work, course: CourseRun, draft: Draft) -> dict[str, ColumnElement[bool]]:
    """Since the draft before. The names are the fields of the digest's `Changes`."""
    earlier, before = earlier_draft(work, draft), aliased(Entry)
    warned_before = select(before.enrolment_id).where(
        col(before.draft_id) == (earlier.id if earlier else 0),
        col(before.treatment) == FEEDBACK,
        col(before.verdict) == "warning",
    )
    was_warned = col(Entry.enrolment_id).in_(warned_before)
    risen = warned_before.where(
        col(before.enrolment_id) == Entry.enrolment_id, col(Entry.risk) >= before.risk + WORSE_BY
    )
    return {
        "new": WARNED & ~was_warned,
        "worse": WARNED & risen.exists(),
        "recovered": (col(Entry.verdict) == "encouragement") & was_warned,
        "silent": WARNED & _silent(work, course, draft.week),
        "unreachable": WARNED & ~in_audience(work, course),
    }


def needing(kind: str, title: str = "") -> ColumnElement[bool]:
    """One of the pairs in `Entry.attention`."""
    return col(Entry.attention).contains(json.dumps([kind, title], ensure_ascii=False), autoescape=True)


def _silent(work: Work, course: CourseRun, week: int) -> ColumnElement[bool]:
    """They were warned in both of the last two weeks sent, and neither answered nor wrote."""
    sent = select(Draft.week, Draft.released_at).where(
        Draft.course_id == course.id,
        Draft.week < week,
        col(Draft.released_at).is_not(None),
        ~col(Draft.rehearsal),
    )
    last_two = work.session.exec(sent.order_by(col(Draft.week).desc()).limit(2)).all()
    if len(last_two) < 2:
        return false()
    wrote = select(Contact.enrolment_id).where(Contact.kind == "text", col(Contact.at) >= last_two[1][1])
    among = col(Entry.enrolment_id).in_
    both = (
        among(select(Message.enrolment_id).where(unanswered_warning(course, each))) for each, _ in last_two
    )
    return and_(~among(wrote), *both)
