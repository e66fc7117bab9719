"""Courses that are made in the console. Headway chooses their folders, and `serve` finds them by itself."""

import shutil
from collections.abc import Callable, Mapping
from datetime import date
from pathlib import Path

from platformdirs import user_data_path
from sqlmodel import col, select

from bot.channels.email import EMAIL
from bot.channels.registry import usual_channels
from bot.config import Config
from bot.store.database import sqlite_file
from bot.store.people import STAFF, Address, CourseRun, Enrolment
from bot.store.work import Runtime, Work
from bot.workflows.access import Permit, allowed, is_teacher, staff_actors_at
from bot.workflows.courses.open import without_people
from bot.workflows.courses.rollover import roll_over
from bot.workflows.joining.invitations import link
from bot.workflows.joining.staff import member_name
from bot.workflows.refusal import DeniedError, RefusedError
from bot.workflows.setup.settings import checked_settings
from bot.workflows.week.redrafting import redraft_now
from engine.course.settings import SETTINGS_FILE
from engine.folder.new import create_course, new_id

ASKED_FOR = ("name", "weeks", "start", "timezone", "language", "contact", "channels")
MOST_COURSES = 50
"""For one person. Each is looked at every few seconds."""


def courses_folder(config: Config) -> Path:
    if config.courses_folder:
        return config.courses_folder.resolve()
    database = sqlite_file(config.database_url.get_secret_value())
    home = database.parent if database else user_data_path("headway", appauthor=False)
    return (home / "courses").resolve()


def hosted_courses(runtime: Runtime) -> list[int]:
    """Without those whose folder the operator has taken away."""
    with runtime.reading() as work:
        hosted = select(CourseRun.id, CourseRun.folder).where(col(CourseRun.hosted))
        found = work.session.exec(hosted.order_by(col(CourseRun.id))).all()
    return [course_id for course_id, folder in found if Path(folder).is_dir()]


def make_course(work: Work, teacher: Address, typed: Mapping[str, object], own_name: str) -> CourseRun:
    """`typed` has the keys of ASKED_FOR. The teacher becomes its staff."""
    if not is_teacher(work, teacher):
        raise DeniedError
    config = work.runtime.config
    given = {"channels": usual_channels(config)} | {key: typed[key] for key in ASKED_FOR if key in typed}
    settings = checked_settings(config, None, given)
    details = {key: getattr(settings, key) for key in ASKED_FOR}
    return _host(
        work,
        teacher,
        member_name(own_name, teacher.handle),
        settings.name,
        lambda new, code: create_course(new, code=code, **details),
    )


@allowed(STAFF, audit="rollover")
def start_next_term(permit: Permit, typed_start: str) -> CourseRun:
    """Whoever asks is its only staff, as the rest of the team may change."""
    work, course = permit.work, permit.course
    start = checked_settings(work.runtime.config, course.settings, {"start": typed_start}).start
    assert isinstance(start, date) and permit.address is not None
    if start <= course.calendar.start:
        raise RefusedError("setup.start_too_early", start=course.calendar.start)
    return _host(
        work,
        permit.address,
        permit.name,
        course.settings.name,
        lambda new, code: roll_over(Path(course.folder), new, start, code),
    )


def _host(
    work: Work, owner: Address, owners_name: str, name: str, write: Callable[[Path, str], None]
) -> CourseRun:
    """`write` fills a new folder, and is given the course's id."""
    theirs = (actor.course for actor in staff_actors_at(work, owner))
    if sum(course.hosted and Path(course.folder).is_dir() for course in theirs) >= MOST_COURSES:
        raise RefusedError("setup.too_many_courses", most=MOST_COURSES)
    folder = courses_folder(work.runtime.config) / (code := new_id(name))
    folder.mkdir(mode=0o700, parents=True)
    try:
        write(folder, code)
        text = without_people((folder / SETTINGS_FILE).read_text(encoding="utf-8"))
        work.session.add(course := CourseRun(code=code, folder=str(folder), settings_text=text, hosted=True))
        work.session.flush()
        email = owner.handle if owner.channel == EMAIL.name else ""
        work.session.add(member := Enrolment(course_id=course.id, role=STAFF, name=owners_name, email=email))
        work.session.flush()
        link(work, member, owner)
        redraft_now(work, course)
    except BaseException:
        shutil.rmtree(folder)
        raise
    return course
