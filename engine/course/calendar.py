"""The course's weeks, as moments in time."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Self
from zoneinfo import ZoneInfo

from engine.course.settings import SETTINGS_FILE, CourseSettings
from engine.errors import InputError


@dataclass(frozen=True)
class Calendar:
    """Weeks are seven local days, numbered from 1. A break keeps its number, so naming one moves nothing."""

    start: date
    zone: ZoneInfo
    weeks: int

    @classmethod
    def of(cls, settings: CourseSettings) -> Self:
        if settings.start is None:
            raise InputError(f"{SETTINGS_FILE}: add the first day of week 1, as in start = 2027-01-25.")
        return cls(settings.start, ZoneInfo(settings.timezone or "UTC"), settings.weeks)

    def first_day(self, week: int) -> date:
        return self.start + timedelta(weeks=week - 1)

    def moment(self, day: date, at: time = time()) -> datetime:
        """A local time as UTC: the first of a repeated hour, or an hour later in a skipped one."""
        return datetime.combine(day, at, self.zone).astimezone(UTC)

    def local(self, moment: datetime) -> datetime:
        """A moment as the course's own clock shows it, and as files and the syllabus give times."""
        return moment.astimezone(self.zone).replace(tzinfo=None)

    def end(self, week: int) -> datetime:
        return self.moment(self.first_day(week + 1))

    def week_at(self, moment: datetime) -> int:
        """The week that a moment falls in: below 1 before the term, above `weeks` after it."""
        return self.week_of(self.local(moment))

    def week_of(self, local: datetime) -> int:
        """The same for a local time, as files give it. A whole column of times gives a column of weeks."""
        return (local - datetime.combine(self.start, time())) // timedelta(weeks=1) + 1
