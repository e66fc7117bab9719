"""Pulling from the stand-ins for Moodle and Canvas, and reading a term of saved pulls."""

from datetime import UTC, datetime, timedelta
from functools import partial

import numpy as np

from benchmarks.speed.late_course import NEW_EACH_WEEK, WEEKS, LateCourse
from benchmarks.speed.sites import Given, headway, new_site
from benchmarks.speed.tables import Row, Rows, Table
from benchmarks.speed.timing import timed
from engine.course.calendar import Calendar
from engine.course.settings import read_settings
from engine.files.fingerprint import PULLS_FOLDER
from engine.folder.new import create_course
from engine.pulls.records import Cell, Material, Member, Pull, Summary, Work, key_of
from engine.pulls.saved import CHANGE, Change, latest, read_changes, save_pull
from tests.support.platforms import FakeCanvas, FakeMoodle
from tests.support.platforms.course import START, ZONE, biology

MOST_REQUESTS, STUDENTS = 60, 300
SUMMARY = Summary("Moodle", "https://moodle.example.org/course/view.php?id=2")


def pulls(given: Given) -> Table:
    """Pulls, and a course with a saved pull for each day of 16 weeks."""
    return Table.by_size(given.sizes or (STUDENTS, 3000), partial(_pulls, given))


def _pulls(given: Given, students: int) -> Rows:
    for name, kind in (("Moodle", FakeMoodle), ("Canvas", FakeCanvas)) if students <= STUDENTS else ():
        with (
            kind(biology(students)) as platform,
            new_site(given, HEADWAY_PLATFORM_TOKEN=platform.token) as (site, _),
        ):
            create_course(site.course, "Biology", 12, START, ZONE.key)
            yield Row(f"`connect` to {name}", headway(site, f"connect course {platform.url}"))
            platform.course.cell("s04", "Lab 2").points = 11
            platform.requests.clear()
            yield Row(f"`pull` from {name}, with one new mark", headway(site, "pull course"))
            made = sum("analytics" not in request.path for request in platform.requests)
            work = f"Its requests to {name}" + ", besides activity" * (made < len(platform.requests))
            yield Row(work, made, str(MOST_REQUESTS), made <= MOST_REQUESTS)
    with new_site(given) as (site, _):
        course = LateCourse(site.course, students, given.seed)
        last = _save_term(course)
        pull, calendar = latest(read_changes(site.course)), Calendar.of(read_settings(site.course))
        pull.last_seen["1"] = taken = last + timedelta(hours=1)
        yield Row("Saving one more pull", timed(partial(save_pull, site.course, pull, taken, calendar)))
        yield Row("`draft`, after that", headway(site, "draft course"))
        yield Row("`standing`, after that", headway(site, "standing course --format csv"))


def _save_term(course: LateCourse) -> datetime:
    """Each day half the class is seen and completes something, and work is marked once it is due."""
    course.write(0)
    (folder := course.folder / PULLS_FOLDER).mkdir()
    random, previous, marks = np.random.default_rng(course.seed), None, course.marks
    for day in range(1, 7 * WEEKS + 1):
        taken = (course.start + timedelta(days=day, hours=6)).replace(tzinfo=UTC)
        new, material = Pull(SUMMARY), str(day * NEW_EACH_WEEK // 7)
        if previous is None:
            people = marks.students[["name", "given_name", "email"]].itertuples()
            new.members = {str(at): Member(*names, id=who) for at, (who, *names) in enumerate(people)}
            for at, (title, due) in enumerate(marks.due.items()):
                new.work[str(at)] = Work(
                    title, maximum=100, due=due.replace(tzinfo=UTC), tells_submission=True
                )
        new.materials[material] = Material(f"Topic {material}")
        for who in np.flatnonzero(random.random(course.students) < 0.5):
            seen = taken - timedelta(seconds=int(random.integers(86_400)))
            new.last_seen[str(who)] = new.completed[key_of(who, material)] = seen
        for at, (title, due) in enumerate(marks.due.items()):
            if (due := due.replace(tzinfo=UTC)) <= taken < due + timedelta(days=1):
                for who, points in enumerate(marks.marks[title].tolist()):
                    done = Cell("marked", points, handed_in=due - timedelta(hours=2))
                    new.cells[key_of(who, at)] = Cell("missing") if np.isnan(points) else done
        saved = CHANGE.dump_json(Change(1, taken, previous, new), exclude_defaults=True)
        (folder / f"{taken:%Y%m%dT%H%M%SZ}.json").write_bytes(saved)
        previous = taken
    return previous
