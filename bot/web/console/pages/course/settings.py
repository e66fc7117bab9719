"""The form that makes a course, and the one that changes its settings."""

from datetime import date, timedelta
from functools import cache
from zoneinfo import available_timezones

from bot.channels.registry import usual_channels
from bot.store.people import STAFF
from bot.web.console.pages.course.frame import show
from bot.web.console.results import Done, Show
from bot.web.console.route import TEACHER, form, page
from bot.web.console.visit import Visit
from bot.workflows.setup import settings
from bot.workflows.setup.hosting import ASKED_FOR, make_course
from engine.course.settings import WEEKDAYS

A_MONDAY = date(2027, 1, 25)
"""A page names a weekday, in its language, from a date."""


def new_course(visit: Visit) -> Show:
    config = visit.work.runtime.config
    choices = settings.channel_choices(config, None)
    return Show("course/new.html", zones=_zones(), channels=choices, chosen=usual_channels(config))


def make_new_course(visit: Visit) -> Done:
    made = make_course(visit.work, visit.user.address, _typed(visit, ASKED_FOR), visit.text("own_name"))
    return Done(visit.say("setup.made"), visit.url("course_files", course=made.code))


def course_settings(visit: Visit) -> Show:
    now = visit.course.settings
    return show(
        visit,
        "settings",
        settings=now,
        version=settings.version_of(now),
        zones=sorted({*_zones(), now.timezone or "UTC"}),
        channels=settings.channel_choices(visit.work.runtime.config, now),
        weekdays={name: A_MONDAY + timedelta(days=at) for at, name in enumerate(WEEKDAYS)},
    )


def save_settings(visit: Visit) -> Done:
    weeks = range(1, visit.course.settings.weeks + 1)
    typed = _typed(visit, settings.EDITABLE) | {
        "send_day": visit.text("send_day") or None,
        "quiet_hours": (visit.text("quiet_from"), visit.text("quiet_until")),
        "breaks": [week for week in weeks if visit.text(f"break-{week}")],
    }
    themes = {
        week: settings.Theme(visit.text(f"theme-{week}"), visit.text(f"keywords-{week}")) for week in weeks
    }
    changed = settings.change_settings(visit.actor, visit.text("version"), typed, themes)
    return Done(visit.say("setup.saved" if changed else "setup.unchanged"))


def _typed(visit: Visit, keys: tuple[str, ...]) -> dict[str, object]:
    course = visit.course.settings if visit.actors else None
    offered = settings.channel_choices(visit.work.runtime.config, course)
    channels = [name for name in offered if visit.text(f"channel-{name}")]
    return {key: channels if key == "channels" else visit.text(key) for key in keys}


@cache
def _zones() -> list[str]:
    return sorted(name for name in available_timezones() if name == "UTC" or _is_a_place(name))


def _is_a_place(zone: str) -> bool:
    return "/" in zone and not zone.startswith(("Etc/", "SystemV/"))


ROUTES = (
    page("/new-course", new_course, TEACHER),
    form("/new-course", make_new_course, TEACHER),
    page("/course/settings", course_settings, STAFF),
    form("/course/settings", save_settings, STAFF),
)
