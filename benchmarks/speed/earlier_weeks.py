"""The database of a course that has sent a message to everyone in each week so far."""

from sqlalchemy import literal
from sqlmodel import col, insert, select, update

from bot.store.drafts import Draft, Entry
from bot.store.messages import Message, State
from bot.store.people import CourseRun
from bot.store.work import Work
from bot.workflows.week.release import release
from tests.support.serving import Site


def send_earlier_weeks(site: Site, present_week: int) -> None:
    """Each is a copy of the last week that the files cover. The present one is left undrafted."""
    drafting = site.run("draft", site.course)
    assert not drafting.returncode, drafting.stderr
    with site.runtime.work() as work:
        course, latest = (work.session.exec(select(table)).one() for table in (CourseRun, Draft))
        latest.week = 0
        for week in range(1, present_week):
            ended = course.calendar.end(week)
            draft = _copied(work, latest, week)
            release(work, course, draft)
            draft.approved_at = draft.released_at = draft.reported_at = draft.reminded_at = ended
            sent = update(Message).where(col(Message.week) == week).values(state=State.SENT, sent_at=ended)
            work.session.exec(sent)
        work.session.delete(latest)


def _copied(work: Work, draft: Draft, week: int) -> Draft:
    work.session.add(copy := Draft(**draft.model_dump(exclude={"id"}) | {"week": week}))
    work.session.flush()
    names = [name for name in Entry.model_fields if name not in ("id", "draft_id")]
    rows = select(literal(copy.id), *(getattr(Entry, name) for name in names))
    work.session.exec(insert(Entry).from_select(["draft_id", *names], rows.where(Entry.draft_id == draft.id)))
    return copy
