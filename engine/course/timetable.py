"""When a week's messages go out."""

from datetime import datetime, timedelta

from engine.course.calendar import Calendar
from engine.course.settings import WEEKDAYS, CourseSettings


def waking(settings: CourseSettings, moment: datetime) -> datetime:
    """The moment itself, or the end of the quiet hours that it falls in."""
    calendar = Calendar.of(settings)
    local = moment.astimezone(calendar.zone)
    start, end = settings.quiet_hours
    time = local.time()
    if not (start <= time < end if start <= end else time >= start or time < end):
        return moment
    return max(moment, calendar.moment(local.date() + timedelta(days=time >= end), end))


def is_quiet(settings: CourseSettings, moment: datetime) -> bool:
    return waking(settings, moment) > moment


def send_time(settings: CourseSettings, week: int) -> datetime:
    """When the message about `week` is due, in the week after it."""
    calendar = Calendar.of(settings)
    first = calendar.first_day(week + 1)
    days = (WEEKDAYS.index(settings.send_day) - first.weekday()) % 7 if settings.send_day else 1
    return waking(settings, calendar.moment(first + timedelta(days=days), settings.send_time))


def week_due(settings: CourseSettings, moment: datetime) -> int | None:
    """The week whose message belongs to this moment: none about a break, and none after the term."""
    week = Calendar.of(settings).week_at(moment) - 1
    return week if 1 <= week < settings.weeks and week not in settings.breaks else None


def worded_at(settings: CourseSettings, week: int) -> datetime | None:
    """The local time that the message about `week` speaks from. None for a course with no start."""
    if settings.start is None:
        return None
    return send_time(settings, week).astimezone(Calendar.of(settings).zone).replace(tzinfo=None)
