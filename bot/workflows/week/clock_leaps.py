"""Putting right what was stamped while the machine's clock ran fast.

A stored time can also lie ahead because the clock is slow now. So nothing is redated unless the clock shows
a time within the course's term, and no upload or record of the past unless it lies beyond the term.
"""

import logging
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any

from sqlmodel import col, delete, select, update

from bot.outbox.queue import SHELF_LIFE
from bot.store.database import fact, set_fact
from bot.store.drafts import Draft
from bot.store.messages import PASSING, Contact, Message, Purpose, State
from bot.store.people import STUDENT, CourseRun, Enrolment, Invitation, Link, Person
from bot.store.work import Work
from engine.course.calendar import Calendar
from engine.course.settings import CourseSettings
from engine.files.fingerprint import UPLOAD_FOLDER

log = logging.getLogger(__name__)

MARGIN = timedelta(hours=1)
"""A time that lies less far ahead is left alone. It holds nothing up for long."""


def redate_uploads(folder: Path, settings: CourseSettings, now: datetime) -> None:
    """A download is dated by its upload, so one from the future would count for no week of this term."""
    if not _in_term(settings, now):
        return
    ahead = _beyond_term(settings, now).astimezone(UTC).strftime(UPLOAD_FOLDER)
    names = ((now + timedelta(seconds=later)).astimezone(UTC).strftime(UPLOAD_FOLDER) for later in count())
    for upload in sorted(folder.glob("exports/uploaded-[0-9]*Z")):
        if upload.name > ahead:
            with suppress(FileNotFoundError):  # Another process was first.
                upload.rename(next(path for path in map(upload.with_name, names) if not path.exists()))
                log.warning("%s was dated in the future, and is now dated today. Check the clock.", upload)


def correct_times(work: Work, course: CourseRun) -> None:
    """Note how far the clock has got. If it has gone back, free what waits for the time that it showed."""
    if course.changed_at and course.changed_at > work.now + MARGIN:
        course.changed_at = work.now
    name = f"latest_time:{course.id}"
    noted = fact(work.session, name)
    latest = datetime.fromisoformat(noted) if noted else None
    if latest is None or latest > work.now + MARGIN:
        if _in_term(course.settings, work.now):
            _redate_records(work, course)
            _free_messages(work, course)
        elif latest:
            return
    elif work.now < latest + MARGIN:
        return
    set_fact(work.session, name, work.now.isoformat())


def _in_term(settings: CourseSettings, now: datetime) -> bool:
    """With the weeks before it, in which students are invited."""
    return settings.start is not None and -4 <= Calendar.of(settings).week_at(now) <= settings.weeks + 1


def _beyond_term(settings: CourseSettings, now: datetime) -> datetime:
    return max(now + MARGIN, Calendar.of(settings).end(settings.weeks + 1))


def _redate_records(work: Work, course: CourseRun) -> None:
    """The times that a wait, a reminder or a limit is counted from."""

    def reset(column: Any, scope: Any, after: datetime, to: datetime | None = work.now) -> None:
        work.session.exec(update(column.class_).where(scope, column > after).values({column: to}))

    ahead, beyond = work.now + MARGIN, _beyond_term(course.settings, work.now)
    members = select(Enrolment.id).where(Enrolment.course_id == course.id)
    drafts = col(Draft.course_id) == course.id
    for column in (Draft.announced_at, Draft.seen_at, Draft.approved_at, Draft.released_at):
        reset(column, drafts, beyond)
    reset(Draft.reminded_at, drafts, beyond, None)
    for column in (Message.sent_at, Message.acknowledged_at):
        reset(column, Message.course_id == course.id, beyond)
    for column in (Link.linked_at, Link.agreed_at):
        reset(column, col(Link.enrolment_id).in_(members), beyond)
    reset(Contact.at, col(Contact.enrolment_id).in_(members), beyond)
    # These are meant to lapse within the hour.
    staff_links = (col(Invitation.course_id) == course.id) & (Invitation.role != STUDENT)
    reset(Invitation.expires_at, staff_links, ahead)
    reset(Person.pending_until, True, ahead)


def _free_messages(work: Work, course: CourseRun) -> None:
    # A reminder speaks of the day that it was written on. One for a day to come is written again then.
    reminders = (col(Message.course_id) == course.id) & (col(Message.purpose) == Purpose.DEADLINE)
    unsent = col(Message.state).in_([State.QUEUED, State.WITHHELD, State.EXPIRED])
    work.session.exec(delete(Message).where(reminders, unsent, col(Message.created_at) > work.now + MARGIN))
    ours = update(Message).where((col(Message.course_id) == course.id) | col(Message.course_id).is_(None))
    expired_early = ours.where(
        col(Message.state) == State.EXPIRED,
        col(Message.created_at) <= work.now,
        col(Message.expires_at) > work.now,
        col(Message.purpose).not_in(PASSING),  # Their text is gone.
    )
    work.session.exec(expired_early.values(state=State.QUEUED, reported=False))
    stamped_ahead = ours.where(
        col(Message.created_at) > work.now + MARGIN, col(Message.state).in_([State.QUEUED, State.WITHHELD])
    )
    work.session.exec(stamped_ahead.values(created_at=work.now, expires_at=work.now + SHELF_LIFE))
    # The gate puts off again those that must really wait, as for the end of quiet hours.
    waiting = ours.where(col(Message.state) == State.QUEUED, col(Message.not_before) > work.now)
    work.session.exec(waiting.values(not_before=work.now))
