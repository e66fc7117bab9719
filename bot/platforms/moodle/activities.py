"""The activities on a Moodle course's page: who can see each, and who has completed the materials."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from bot.platforms.fetching import enrolled
from bot.platforms.moodle import replies
from bot.platforms.moodle.api import MoodleApi
from engine.pulls.records import Material, Pull, key_of

MATERIALS = ("page", "resource", "url", "book", "folder", "imscp", "h5pactivity", "hvp", "scorm", "lesson")
DEADLINES = ("duedate", "timeclose", "deadline", "submissionend")
ABOUT_THE_PERSON = {"group", "grouping", "profile", "role", "cohort"}


@dataclass(frozen=True)
class Activity:
    module: replies.Module
    section: int
    week: int
    """Its section's number, or 0 in a subsection."""
    visible: bool

    @property
    def due(self) -> datetime | None:
        return next((date.timestamp for date in self.module.dates if date.dataid in DEADLINES), None)

    @property
    def restricted(self) -> bool:
        return bool(_rule(self.module).get("c"))

    def is_for(self, groups: set[int]) -> bool:
        """False if a restriction keeps it from a student in these groups, or may do so."""
        return _admits(_rule(self.module), groups)


def read_activities(api: MoodleApi, now: datetime) -> dict[int, Activity]:
    """By course module id."""
    options = [{"name": "excludecontents", "value": 1}]
    sections = api.call(
        list[replies.CourseSection], "core_course_get_contents", courseid=api.course_id, options=options
    )
    return {
        module.id: Activity(
            module,
            section.id,
            0 if section.component else section.section,
            module.visible and not _opens_later(_rule(module), now),
        )
        for section in sections
        for module in section.modules
    }


def read_materials(
    api: MoodleApi,
    course: replies.Course,
    activities: dict[int, Activity],
    restricted_sections: Collection[int],
    pull: Pull,
) -> None:
    """What there is to read or watch, if Moodle tracks it, and when each student completed it."""
    tracked = {
        cmid: activity
        for cmid, activity in activities.items()
        if activity.module.modname in MATERIALS
        and activity.module.completion
        and activity.visible
        # Nobody may be told that they have not opened something that is closed to them.
        and not activity.restricted
        and activity.section not in restricted_sections
    }
    if not (tracked and course.enablecompletion):
        return
    calendar = api.call(
        replies.Events,
        "core_calendar_get_calendar_events",
        events={"courseids": [api.course_id]},
        options={"userevents": 0, "siteevents": 0},
    )
    expected = {
        (event.modulename, event.instance): event.timestart
        for event in calendar.events
        if event.eventtype == "expectcompletionon"
    }
    students = enrolled(pull)
    calls = [{"courseid": api.course_id, "userid": int(student)} for student in students]
    function = "core_completion_get_activities_completion_status"
    found = api.each(replies.Statuses, function, calls, "Completion")
    for student, reply in zip(students, found, strict=True):
        for status in reply.statuses if reply else ():
            if status.cmid in tracked and status.state and status.timecompleted:
                pull.completed[key_of(student, status.cmid)] = status.timecompleted
    for cmid, activity in tracked.items():
        module = activity.module
        material = Material(module.name, module.url, expected.get((module.modname, module.instance)))
        if not material.expected and course.format == "weeks" and course.startdate and activity.week:
            middle_of_its_week = course.startdate + timedelta(weeks=activity.week - 0.5)
            material = replace(material, expected=middle_of_its_week)
        pull.materials[str(cmid)] = material


def _rule(module: replies.Module) -> dict[str, Any]:
    """Its access restrictions: a tree of conditions `c`, joined by `op`."""
    with suppress(ValueError):
        if isinstance(rule := json.loads(module.availability or "{}"), dict):
            return rule
    return {}


def _conditions(rule: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for part in rule.get("c", ()):
        yield from _conditions(part) if "c" in part else [part]


def _opens_later(rule: dict[str, Any], now: datetime) -> bool:
    return rule.get("op") == "&" and any(
        part.get("type") == "date" and part.get("d") == ">=" and part.get("t", 0) > now.timestamp()
        for part in rule.get("c", ())
    )


def _admits(rule: dict[str, Any], groups: set[int]) -> bool:
    if not any(part.get("type") in ABOUT_THE_PERSON for part in _conditions(rule)):
        return True

    def meets(part: dict[str, Any]) -> bool:
        if "c" in part:
            return _admits(part, groups)
        if part.get("type") == "group":
            return part["id"] in groups if "id" in part else bool(groups)
        return part.get("type") not in ABOUT_THE_PERSON

    met = [meets(part) for part in rule["c"]]
    if rule.get("op") in ("&", "|"):
        return all(met) if rule["op"] == "&" else any(met)
    only_groups = all(part.get("type") == "group" for part in rule["c"])
    return only_groups and not (all(met) if rule.get("op") == "!&" else any(met))
