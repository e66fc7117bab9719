"""Telling staff that a channel is out of order, by whatever still works."""

import hashlib
from datetime import timedelta

from sqlmodel import col, select

from bot.outbox.faults import Fault, channel_faults
from bot.store.people import CourseRun, Enrolment, Link
from bot.store.work import Work
from bot.workflows.notices import notify_staff
from engine.course.timetable import is_quiet

BRIEF_OUTAGE = timedelta(minutes=5)
"""An outage that ends sooner is not worth a notice."""


def course_faults(work: Work, course: CourseRun) -> list[Fault]:
    """Of the channels that the course sends by, or that any of its staff and students are linked to."""
    faults = channel_faults(work)
    linked = select(Link.channel).join(Enrolment).where(Enrolment.course_id == course.id)
    also_used = work.session.exec(linked.where(col(Link.channel).in_(faults)).distinct()) if faults else ()
    used = {*course.settings.channels, *also_used}
    return [fault for name, fault in faults.items() if name in used]


def report_faults(work: Work, course: CourseRun) -> None:
    """Once for each cause, however often the channel comes and goes that day."""
    for fault in course_faults(work, course):
        running = course.calendar.week_at(work.now) <= course.settings.weeks
        lasting = fault.refused or work.now - fault.since >= BRIEF_OUTAGE
        if running and lasting and not is_quiet(course.settings, work.now):
            cause = hashlib.sha256(fault.cause.encode()).hexdigest()[:16] if fault.refused else "outage"
            key = f"fault:{fault.channel}:{fault.since:%Y%m%d}:{cause}"
            notify_staff(work, course, key, fault)
