"""Finding a course's drafts. A rehearsal has drafts of its own, and sees only those."""

from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from bot.store.drafts import Draft, Entry
from bot.store.people import NOTHING, CourseRun
from bot.store.work import Work
from bot.workflows.access import Permit
from bot.workflows.refusal import RefusedError
from engine.course.timetable import week_due


def drafts(work: Work, course_id: int) -> SelectOfScalar[Draft]:
    """Newest first."""
    ours = select(Draft).where(Draft.course_id == course_id, Draft.rehearsal == work.runtime.preview)
    return ours.order_by(col(Draft.week).desc())


def draft_of(work: Work, course: CourseRun, week: int) -> Draft | None:
    return work.session.exec(drafts(work, course.id).where(Draft.week == week)).first()


def present_draft(work: Work, course: CourseRun) -> Draft | None:
    """The draft that is due to go out, even if a later week has been drafted by hand. Else the newest."""
    week = week_due(course.settings, work.now)
    if week and (due := draft_of(work, course, week)) and not due.released_at:
        return due
    return work.session.exec(drafts(work, course.id).limit(1)).first()


def current_draft(permit: Permit) -> Draft:
    """The present draft, for a workflow that can't do without one."""
    if (draft := present_draft(permit.work, permit.course)) is None:
        raise RefusedError("staff.no_draft")
    permit.record(draft)
    return draft


def last_released(work: Work, course: CourseRun) -> Draft | None:
    released = drafts(work, course.id).where(col(Draft.released_at).is_not(None))
    return work.session.exec(released.limit(1)).first()


def earlier_draft(work: Work, draft: Draft) -> Draft | None:
    return work.session.exec(drafts(work, draft.course_id).where(Draft.week < draft.week).limit(1)).first()


def has_messages(work: Work, draft: Draft) -> bool:
    """False in a study's baseline weeks, unless staff must hear that ids have changed hands."""
    if work.session.get_one(CourseRun, draft.course_id).id_questions:
        return True
    some = select(Entry.enrolment_id).where(Entry.draft_id == draft.id, Entry.treatment != NOTHING)
    return work.session.exec(some.limit(1)).first() is not None
