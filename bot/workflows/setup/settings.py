"""The settings that staff may change in a form. None of them names a file, a model or another course."""

from collections.abc import Mapping

from pydantic import ValidationError

from bot.channels.registry import usual_channels, working_channels
from bot.config import Config
from bot.workflows.refusal import DeniedError, RefusedError
from engine.course.calendar import Calendar
from engine.course.settings import CourseSettings
from engine.course.timetable import send_time

EDITABLE = (
    *("name", "contact", "language", "start", "weeks", "timezone", "breaks", "channels", "send_day"),
    *("send_time", "approval", "review_hours", "quiet_hours", "remind_after_hours", "reminder_time"),
)
NEEDED = ("name", "weeks", "start", "timezone")
YEARS = range(2000, 2100)


def channel_choices(config: Config, course: CourseSettings | None) -> list[str]:
    """The course's own in their order, and then the others that this server can send by."""
    own = course.channels if course else ()
    return list(dict.fromkeys([*own, *(working_channels(config) or own or usual_channels(config))]))


def checked_settings(
    config: Config, before: CourseSettings | None, typed: Mapping[str, object]
) -> CourseSettings:
    """The settings with these keys changed. The values are as a form gives them."""
    if not typed.keys() <= set(EDITABLE):
        raise DeniedError
    values = {
        key: " ".join(value.split()) if isinstance(value, str) else value for key, value in typed.items()
    }
    try:
        settings = CourseSettings.model_validate((dict(before) if before else {}) | values)
    except ValidationError as error:
        # What no one key is blamed for is a break, a topic or a study's week that lies past the term.
        key = next(iter(error.errors()[0]["loc"]), "past_the_term")
        raise RefusedError("setup.bad_setting", key=key) from None
    faults = {
        **{key: getattr(settings, key) is None for key in NEEDED},
        "start": settings.start is None or settings.start.year not in YEARS,
        "channels": not set(settings.channels) <= set(channel_choices(config, before)),
    }
    if fault := next((key for key, found in faults.items() if found), None):
        raise RefusedError("setup.bad_setting", key=fault)
    if send_time(settings, 1) >= Calendar.of(settings).end(2):
        raise RefusedError("setup.bad_setting", key="never_sent")
    return settings
