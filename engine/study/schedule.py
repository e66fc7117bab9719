"""When each questionnaire opens, is chased and closes."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

from engine.course.calendar import Calendar
from engine.course.settings import CourseSettings
from engine.course.study_settings import StudySettings, Survey
from engine.course.timetable import send_time, waking
from engine.errors import InputError
from engine.study.instrument import Instrument, find_instrument, read_instrument

OPENING_DAY = 4
"""Days into the week: late enough to ask about it, and apart from the weekly message."""


@dataclass(frozen=True)
class Round:
    """One asking of one questionnaire."""

    name: str
    week: int
    calls: tuple[datetime, ...]
    """The opening, and then each reminder."""
    closes: datetime

    def call_name(self, turn: int) -> str:
        """Under which it is recorded that `calls[turn]` was made."""
        return f"{self.name}:{self.week}:{turn}"


def first_message_week(settings: CourseSettings, design: StudySettings) -> int:
    """The week that the first message is about. A round in that week still opens before it."""
    return next(week for week in count(design.baseline_weeks + 1) if week not in settings.breaks)


def open_rounds(settings: CourseSettings, now: datetime) -> list[Round]:
    if settings.study is None:
        return []
    calendar = Calendar.of(settings)
    first = first_message_week(settings, settings.study)

    def moment(week: int, days: int) -> datetime:
        day = calendar.first_day(week) + timedelta(days=OPENING_DAY + days)
        return waking(settings, calendar.moment(day, settings.send_time))

    def round_of(name: str, survey: Survey, week: int) -> Round:
        closes = moment(week, survey.open_days)
        if week <= first:
            # It is the covariate, which an answer given after a first warning would spoil.
            closes = min(closes, send_time(settings, first))
        calls = (moment(week, days) for days in (0, *survey.remind_after_days))
        return Round(name, week, tuple(call for call in calls if call < closes), closes)

    rounds = (
        round_of(name, survey, week)
        for name, survey in settings.study.questionnaires.items()
        for week in survey.weeks
        if survey.send and moment(week, 0) <= now
    )
    return [one for one in rounds if now < one.closes]


def instrument_of(folder: Path, name: str, survey: Survey) -> Instrument:
    """A course's questionnaire. One that the bot asks must have all its words."""
    path = folder / survey.file if survey.file else find_instrument(name, folder)
    instrument = read_instrument(path)
    if survey.send and (blank := instrument.unworded):
        raise InputError(
            f"{path}: {blank[0]} has no text, so students can't be asked. Fill in a copy and name it with "
            f'file = "{name}.toml" in [study.questionnaires.{name}], or set send = false there.'
        )
    return instrument
