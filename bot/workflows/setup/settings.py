"""The settings that staff may change in a form. None of them names a file, a model or another course."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from bot.channels.registry import usual_channels, working_channels
from bot.config import Config
from bot.store.people import CourseRun
from bot.store.work import Work
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.courses.open import MOVED_START_DAYS, lock_course, reread_settings
from bot.workflows.refusal import DeniedError, RefusedError
from bot.workflows.week.drafts import last_released
from bot.workflows.week.redrafting import redraft_now
from engine.course.calendar import Calendar
from engine.course.confirmation import Put
from engine.course.settings import CourseSettings, Topic
from engine.course.timetable import send_time
from engine.folder.answers import answer

EDITABLE = (
    *("name", "contact", "language", "start", "weeks", "timezone", "breaks", "channels", "send_day"),
    *("send_time", "approval", "review_hours", "quiet_hours", "remind_after_hours", "reminder_time"),
)
NEEDED = ("name", "weeks", "start", "timezone")
YEARS = range(2000, 2100)


class Theme(NamedTuple):
    """Of one week, as typed."""

    theme: str
    keywords: str


def version_of(settings: CourseSettings) -> str:
    """Changes with anything that the form shows, so that a stale one undoes nobody's change."""
    shown = [getattr(settings, key) for key in (*EDITABLE, "topics")]
    return hashlib.sha256(repr(shown).encode()).hexdigest()[:16]


@allowed(*TEACHING, audit="settings")
def change_settings(
    permit: Permit, version: str, typed: Mapping[str, object], themes: Mapping[int, Theme]
) -> bool:
    """Writes only the keys that differ, and returns whether there were any."""
    work, course = permit.work, lock_course(permit.work, permit.course.id)
    reread_settings(work, course)
    if version != version_of(before := course.settings):
        raise RefusedError("setup.changed_meanwhile")
    topic_edits, topics = _retitled(before.topics, themes)
    after = checked_settings(work.runtime.config, before.model_copy(update={"topics": topics}), typed)
    if sent := last_released(work, course):
        if abs((Calendar.of(after).start - course.calendar.start).days) > MOVED_START_DAYS:
            raise RefusedError("setup.start_is_fixed")
        if after.weeks < min(sent.week, before.weeks):
            raise RefusedError("setup.too_few_weeks", week=sent.week)
    changed = (key for key in typed if getattr(after, key) != getattr(before, key))
    edits = [*(Put((key,), _as_written(getattr(after, key))) for key in changed), *topic_edits]
    if edits:
        write_settings(work, course, edits)
    else:
        permit.record_nothing()
    return bool(edits)


def write_settings(work: Work, course: CourseRun, edits: Sequence[Put]) -> None:
    """Into course.toml, which keeps its comments. They hold at once, and the week is drafted again."""
    answer(Path(course.folder), *edits, then=partial(reread_settings, work, course))
    redraft_now(work, course)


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


def _retitled(before: Mapping[int, Topic], themes: Mapping[int, Theme]) -> tuple[list[Put], dict[int, Topic]]:
    """The edits, and the topics that they leave. A week's link and advice stay."""
    edits: list[Put] = []
    topics = dict(before)
    for week, typed in themes.items():
        old = before.get(week, Topic())
        keywords = (
            old.keywords if typed.keywords == ", ".join(old.keywords) else tuple(_words(typed.keywords))
        )
        topics[week] = new = old.model_copy(update={"theme": typed.theme, "keywords": keywords})
        keys = [key for key in Theme._fields if getattr(new, key) != getattr(old, key)]
        if new.model_dump(exclude_defaults=True):
            edits += [Put(("topics", str(week), key), _as_written(getattr(new, key)) or None) for key in keys]
        else:
            del topics[week]
            edits += [Put(("topics", str(week)), None)] * (week in before)
    return edits, topics


def _words(typed: str) -> Iterator[str]:
    return filter(None, map(str.strip, re.split("[,;，；、]", typed)))


def _as_written(value: object) -> object:
    """As a person would write it in course.toml."""
    match value:
        case tuple():
            return list(map(_as_written, value))
        case time():
            return f"{value:%H:%M}"
        case float() if value.is_integer():
            return int(value)
    return value
