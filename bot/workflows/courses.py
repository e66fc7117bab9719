"""Tying a course folder to its record in the database."""

from pathlib import Path

from sqlmodel import Session, col, select

from bot.store.database import insert_new
from bot.store.drafts import Draft
from bot.store.people import CourseRun
from bot.store.work import Runtime, Work
from engine.course.calendar import Calendar
from engine.course.settings import SETTINGS_FILE, CourseSettings, read_settings
from engine.course.timetable import send_time
from engine.errors import InputError
from engine.folder.fingerprint import fingerprint

NEEDED_TO_SEND = {"id": 'id = "biology-2027a"', "start": "start = 2027-01-25", "timezone": 'timezone = "UTC"'}
MOVED_START_DAYS = 28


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
    seen = fingerprint(folder)
    with runtime.work() as work:
        row = {"code": settings.id, "folder": str(folder), "settings_text": _text(folder)}
        insert_new(work.session, CourseRun, [row])
        course = stored_course(work.session, settings)
        assert course is not None
        refuse_twin(course, folder)
        course.folder = str(folder)
        reread_settings(work, course)
        if course.seen_hash != seen:
            course.seen_hash, course.changed_at, course.problem = seen, None, ""
        return course.id


def refuse_twin(course: CourseRun, folder: Path) -> None:
    """A course may move to another folder, but two folders can't share its id."""
    if course.folder != str(folder) and _has_id(Path(course.folder), course.code):
        raise InputError(
            f"{folder / SETTINGS_FILE}: the id {course.code} already belongs to {course.folder}. "
            "Give this course an id of its own, or remove the other folder if this one replaces it."
        )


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
    return (folder / SETTINGS_FILE).read_text(encoding="utf-8-sig")


def _has_id(folder: Path, code: str) -> bool:
    try:
        return read_settings(folder).id == code
    except InputError:
        return False
