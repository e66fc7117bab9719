"""Making a restored database safe to run: whatever may have been sent since the backup stays sent."""

from datetime import datetime

from sqlmodel import col, select, update

from bot.outbox.audience import has_left
from bot.outbox.gate import CURABLE
from bot.outbox.routing import WIPED
from bot.store.database import insert_new
from bot.store.drafts import Draft
from bot.store.messages import PASSING, WEEKLY, Attempt, Incoming, Message, State
from bot.store.people import STUDENT, Address, CourseRun, Enrolment, Link, Person
from bot.store.study import Call
from bot.store.work import Work
from bot.workflows.backup.stand_ins import RESTORED, add_stand_ins, restore_doubts
from bot.workflows.notices import tell_staff
from bot.workflows.week.drafts import draft_of, drafts
from bot.workflows.week.release import release
from engine.course.timetable import send_time, week_due
from engine.study.schedule import open_rounds


def doubt_outbox(work: Work, backed_up_at: datetime) -> int:
    """What was queued or in flight may have arrived. Returns how many such messages there are."""
    run = work.session.connection().execute
    unsettled = update(Message).where(col(Message.state).in_([State.QUEUED, State.SENDING]))
    run(unsettled.where(col(Message.purpose).in_(PASSING)).values(WIPED))
    count = run(
        unsettled.values(state=State.UNKNOWN, reason=RESTORED, claimed_until=None, in_doubt=True)
    ).rowcount
    run(update(Attempt).where(col(Attempt.outcome).is_(None)).values(outcome=State.UNKNOWN, reason=RESTORED))
    # A student who joined, agreed or came back after the backup was given these then.
    owed = col(Message.purpose).in_(WEEKLY) & col(Message.reason).in_(CURABLE)
    run(update(Message).where(owed, col(Message.expires_at) > backed_up_at).values(in_doubt=True))
    return count


def drop_staff_commands(work: Work) -> None:
    """Carried out again, a /resume or a resend would undo the restore's care. Students' presses are kept."""
    # What waited for a yes at the backup may have had it since, and its button is still in the chat.
    people = select(Address.person_id).join(Link).join(Enrolment).where(Enrolment.role != STUDENT)
    work.session.exec(update(Person).where(col(Person.id).in_(people)).values(pending=None))
    staff = select(Address.handle).join(Link).join(Enrolment).where(Enrolment.role != STUDENT)
    handles = set(work.session.exec(staff))
    for incoming in work.session.exec(select(Incoming).where(col(Incoming.handled_at).is_(None))).all():
        if any(handle in incoming.payload for handle in handles):
            incoming.handled_at, incoming.payload = work.now, ""


def doubt_course(work: Work, course: CourseRun, since: datetime, until: datetime) -> list[int]:
    """Take all that fell due between two moments as perhaps sent. Returns those weeks."""
    settings = course.settings
    released = {draft.week for draft in work.session.exec(drafts(work, course.id)) if draft.released_at}
    lost = [
        week
        for week in range(1, settings.weeks)
        if week not in released
        and week_due(settings, course.calendar.end(week)) == week
        and send_time(settings, week) <= until
        and course.calendar.end(week + 1) > since
    ]
    course.restored_at = max(until, course.restored_at or until)
    course.lost_weeks = sorted({*course.lost_weeks, *lost})
    students = work.session.exec(
        select(Enrolment).where(Enrolment.course_id == course.id, Enrolment.role == STUDENT)
    ).all()
    for week in lost:
        if draft := draft_of(work, course, week):
            release(work, course, draft)
        else:
            present = (each for each in students if not has_left(each, week))
            add_stand_ins(work, course, week, present)
    for draft in work.session.exec(drafts(work, course.id)).all():
        _doubt_draft(work, course, draft)
    _close_calls(work, course, since, until)
    return lost


def tell_of_restore(work: Work, course: CourseRun, backed_up_at: datetime, weeks: list[int]) -> None:
    """Staff of a term that was over by the backup have nothing to do, and are left in peace."""
    if course.calendar.week_at(backed_up_at) <= course.settings.weeks:
        key = f"restored:{work.now.timestamp()}"
        tell_staff(work, course, key, "restore.notice", when=backed_up_at, weeks=weeks)


def _doubt_draft(work: Work, course: CourseRun, draft: Draft) -> None:
    if draft.released_at:
        # Its reminders may have gone, and those not yet due would chase students whose answers were lost.
        draft.reminded_at = draft.reminded_at or work.now
    elif doubts := restore_doubts(course, draft.week):
        draft.doubts, draft.approved_at = list(dict.fromkeys([*draft.doubts, *doubts])), None


def _close_calls(work: Work, course: CourseRun, since: datetime, until: datetime) -> None:
    """The study's calls that fell due, and every reminder of a questionnaire that opened since the backup."""
    study = course.settings.study
    if study is None:
        return
    names = [
        current.call_name(turn)
        for current in open_rounds(course.settings, until)
        for turn, moment in enumerate(current.calls)
        if moment <= until or current.calls[0] > since
    ]
    insert_new(work.session, Call, [{"course_id": course.id, "name": name} for name in names])
    ours = (col(Call.course_id) == course.id) & col(Call.name).in_(names)
    work.session.exec(update(Call).where(ours).values(done=True))
