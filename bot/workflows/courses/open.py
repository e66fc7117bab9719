"""Tying a course folder to its record in the database."""

import re
import tomllib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import tomlkit
from sqlalchemy.orm import object_session
from sqlmodel import Session, col, select

from bot.store.database import insert_new
from bot.store.drafts import Draft
from bot.store.people import CourseRun
from bot.store.work import Runtime, Work
from bot.workflows.week.clock_leaps import correct_times, redate_uploads
from engine.course.calendar import Calendar
from engine.course.settings import SETTINGS_FILE, CourseSettings, read_settings
from engine.course.timetable import send_time
from engine.errors import InputError
from engine.files.fingerprint import fingerprint

NEEDED_TO_SEND = {"id": 'id = "biology-2027a"', "start": "start = 2027-01-25", "timezone": 'timezone = "UTC"'}
MOVED_START_DAYS = 28
NAMING_PEOPLE = ("aliases", "students", "staff", "files")
"""The keys of [exports] that can name a student."""
COURSE_FILES = ("course.*", "students.*", "weeks.*", "exports/*")


def stored_course(session: Session, settings: CourseSettings) -> CourseRun | None:
    return session.exec(select(CourseRun).where(CourseRun.code == settings.id)).first()


def lock_course(work: Work, course_id: int) -> CourseRun:
    """The course, which no other process may change until this work ends."""
    work.session.flush()
    return work.session.get_one(CourseRun, course_id, with_for_update={"key_share": True})


def open_course(runtime: Runtime, folder: Path) -> int:
    """Check that a course can send, and bring its record up to date with its folder."""
    settings = sendable_settings(folder)
    folder = folder.resolve()
    redate_uploads(folder, settings, runtime.clock())
    seen = fingerprint(folder)
    with runtime.work() as work:
        row = {"code": settings.id, "folder": str(folder), "settings_text": _text(folder)}
        insert_new(work.session, CourseRun, [row])
        course = stored_course(work.session, settings)
        assert course is not None
        refuse_twin(course, folder)
        course.folder = str(folder)
        reread_settings(work, course)
        correct_times(work, course)
        if course.seen_hash != seen:
            course.seen_hash, course.changed_at, course.problem = seen, None, ""
        return course.id


def course_on_record(runtime: Runtime, folder: Path) -> int:
    """The course that a folder stands for, however broken the folder is. If it is gone, the id does too."""
    place = folder.resolve()
    with runtime.reading() as work:
        courses = work.session.exec(select(CourseRun).order_by(col(CourseRun.id).desc())).all()
        by_code = {course.code: course for course in courses}
        if course := by_code.get(_written_id(place)):
            refuse_twin(course, place)
            return course.id
        course = next((course for course in courses if course.folder == str(place)), None)
        if course and not _reused(course):
            return course.id
        if not place.exists():
            if str(folder) in by_code:
                return by_code[str(folder)].id
            raise InputError(
                f"There is no folder {folder}, and no course was kept there. "
                f"Name the course by its id instead: {', '.join(by_code) or 'the database has none'}."
            )
    return open_course(runtime, folder)


def refuse_twin(course: CourseRun, folder: Path) -> None:
    """A course may move to another folder, but not while the first, even if broken, is still there."""
    first = Path(course.folder)
    with suppress(PermissionError):  # A folder that can't be looked into may well be there.
        if first == folder or not first.is_dir() or first.samefile(folder) or _reused(course):
            return
        names = [path.relative_to(first) for path in (*first.iterdir(), *first.glob("exports/*"))]
        if not any(name.match(pattern) for name in names for pattern in COURSE_FILES):
            return
    raise InputError(
        f"{folder / SETTINGS_FILE}: the id {course.code} already belongs to {course.folder}. "
        "Give this course an id of its own, or remove the other folder if this one replaces it."
    )


def _reused(course: CourseRun) -> bool:
    """Whether a course's folder now holds another course, and not just a slip in its id."""
    try:
        settings = read_settings(Path(course.folder))
    except (InputError, OSError):
        return False
    if settings.id in (None, course.code):
        return False
    session = object_session(course)
    other = stored_course(session, settings) if isinstance(session, Session) else None
    return settings.start != course.settings.start or bool(other and other.folder == course.folder)


def _written_id(folder: Path) -> str:
    """The id in a course.toml that may not parse."""
    try:
        text = (folder / SETTINGS_FILE).read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""
    found = re.search(r"""^[ \t]*id[ \t]*=[ \t]*["']([\w.-]+)["']""", text, re.MULTILINE)
    return found[1] if found else ""


def reread_settings(work: Work, course: CourseRun) -> None:
    """Take over course.toml, unless it now describes another run of the course."""
    folder = Path(course.folder)
    settings = sendable_settings(folder)
    path = folder / SETTINGS_FILE
    if settings.id != course.code:
        raise InputError(f'{path}: the id names this run for good. Put it back to "{course.code}".')
    assert settings.start is not None
    sent = select(Draft.id).where(Draft.course_id == course.id, col(Draft.released_at).is_not(None))
    moved = abs((settings.start - course.calendar.start).days) > MOVED_START_DAYS
    if moved and work.session.exec(sent.where(col(Draft.rehearsal).is_(False))).first():
        raise InputError(
            f"{path}: {course.code} began on {course.calendar.start} and has sent messages. "
            "A new term needs a new id: start it with headway rollover."
        )
    course.settings_text = _text(folder)


def sendable_settings(folder: Path) -> CourseSettings:
    settings = read_settings(folder)
    if missing := [key for key in NEEDED_TO_SEND if getattr(settings, key) is None]:
        examples = "; ".join(NEEDED_TO_SEND[key] for key in missing)
        raise InputError(
            f"{folder / SETTINGS_FILE}: to send messages, add {', '.join(missing)}, as in: {examples}"
        )
    if send_time(settings, 1) >= Calendar.of(settings).end(2):
        raise InputError(
            f"{folder / SETTINGS_FILE}: send_time is in the quiet hours of the week's last night, "
            "so nothing could ever be sent. Choose an earlier send_day or send_time."
        )
    return settings


def _text(folder: Path) -> str:
    return without_people((folder / SETTINGS_FILE).read_text(encoding="utf-8-sig"))


@lru_cache(maxsize=256)
def without_people(settings_text: str) -> str:
    """A course.toml as the database keeps it: with nothing that erasing a student would have to find."""
    settings = tomllib.loads(settings_text)
    exports = settings.get("exports", {})
    for key in NAMING_PEOPLE:
        exports.pop(key, None)
    for item in exports.get("items", {}).values():
        item.pop("excused", None)
        item.pop("hidden_from", None)
    for assessment in settings.get("syllabus", {}).get("assessments", {}).values():
        assessment.pop("extensions", None)
    return tomlkit.dumps(settings)
