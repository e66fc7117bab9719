"""Finding what would keep the service from working. It registers no course and writes to nobody."""

import asyncio
import os
import pkgutil
import shlex
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from pydantic import SecretStr
from sqlalchemy.exc import DBAPIError
from sqlmodel import col, func, select, text

from bot.delivery.channel import Channel, SendError
from bot.delivery.registry import CHANNELS, require_channels
from bot.delivery.telegram import TelegramChannel, plain_errors
from bot.store.database import parse_url, sqlite_file
from bot.store.locks import SENDER, is_taken
from bot.store.people import STAFF, CourseRun, Enrolment
from bot.store.presence import REHEARSAL
from bot.store.work import Runtime, Work
from bot.workflows.courses import refuse_twin, sendable_settings, stored_course
from bot.workflows.digest import reachable
from bot.workflows.lookup import present_draft
from bot.workflows.standing import coming_week, standing
from engine.course.calendar import Calendar
from engine.course.settings import CourseSettings
from engine.course.timetable import send_time
from engine.errors import InputError


class Result(StrEnum):
    ok = "ok"
    note = "note"
    fault = "fault"


class Check(NamedTuple):
    result: Result
    subject: str
    finding: str


def examine(runtime: Runtime, folders: Sequence[Path]) -> list[Check]:
    """With no folders, the courses that the database knows."""
    database = _database(runtime)
    readable = database.result is Result.ok
    checks = [database, *([_service(runtime)] if readable else [])]
    if readable and not folders:
        folders = _running_folders(runtime)
    if not folders and database.result is not Result.fault:
        checks.append(Check(Result.note, "courses", "None is running. To check one: headway doctor COURSE"))
    wanted: set[str] = set()
    for folder in folders:
        try:
            settings = sendable_settings(folder)
        except InputError as error:
            checks.append(Check(Result.fault, folder.resolve().name, str(error)))
            continue
        wanted.update(settings.channels)
        checks.append(_files(folder, settings))
        if readable:
            checks.extend(_record(runtime, folder, settings))
        elif database.result is Result.fault:
            checks.append(_schedule(settings, runtime.clock()))
        else:
            checks.extend(_unregistered(runtime, folder, settings))
    return [*asyncio.run(_channels(runtime, wanted)), *checks]


async def _channels(runtime: Runtime, wanted: set[str]) -> list[Check]:
    def begun(name: str) -> bool:
        own = (setting for setting in CHANNELS[name].needs if setting != "public_url")
        return any(getattr(runtime.config, setting) is not None for setting in own)

    names = [name for name in CHANNELS if name in wanted or begun(name)] or ["telegram"]
    # Mail and WeCom store a key when they are built. Their check must not need the real database, or make it.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        config = runtime.config.model_copy(update={"database_url": SecretStr(f"sqlite:///{scratch}/key.db")})
        return await asyncio.gather(*(_channel(replace(runtime, config=config), name) for name in names))


async def _channel(runtime: Runtime, name: str) -> Check:
    try:
        require_channels(runtime.config, [name])
        channel: Channel = pkgutil.resolve_name(CHANNELS[name].builder)(runtime)
        try:
            await channel.check()
            if isinstance(channel, TelegramChannel):
                return await _telegram(runtime, channel)
        finally:
            await channel.close()
    except (InputError, SendError) as error:
        return Check(Result.fault, name, str(error))
    return Check(
        Result.ok, name, f"The server accepts us. Students' links lead to {runtime.config.public_url}."
    )


async def _telegram(runtime: Runtime, channel: TelegramChannel) -> Check:
    with plain_errors():
        webhook = await channel.bot.get_webhook_info()
    if webhook.url and webhook.last_error_message and webhook.pending_update_count:
        return Check(
            Result.fault,
            "telegram",
            f"Telegram can't reach the webhook ({webhook.last_error_message}). Check that `headway serve "
            f"--webhook` runs, and that {runtime.config.public_url or 'HEADWAY_PUBLIC_URL'} leads to it.",
        )
    way = "by webhook" if webhook.url else "by polling"
    return Check(Result.ok, "telegram", f"The token is that of @{channel.bot.username}. Updates come {way}.")


def _database(runtime: Runtime) -> Check:
    address = runtime.config.database_url.get_secret_value()
    try:
        file = sqlite_file(address)
        if file and not file.exists():
            folder = next(folder for folder in file.absolute().parents if folder.exists())
            if not (folder.is_dir() and os.access(folder, os.W_OK)):
                raise InputError(f"{file} can't be made. Name a place for it in HEADWAY_DATABASE_URL.")
            return Check(Result.note, "database", f"There is none yet. `headway serve` will make {file}.")
        with runtime.reading() as work:
            sound = not file or work.session.scalar(text("PRAGMA quick_check(1)")) == "ok"
    except DBAPIError:
        sound = False
    except InputError as error:
        return Check(Result.fault, "database", str(error))
    if not sound:
        return Check(
            Result.fault, "database", f"{file} is damaged. Move it away, and run: headway restore FILE"
        )
    if file is None:
        url = parse_url(address)
        return Check(Result.ok, "database", f"PostgreSQL, {url.database} on {url.host or 'this machine'}.")
    if not os.access(file, os.W_OK):
        return Check(Result.fault, "database", f"{file} can't be written. Run Headway as its owner.")
    if os.name == "posix" and file.stat().st_mode & 0o077:
        return Check(Result.fault, "database", f"Others may read it. Run: chmod 600 {file}*")
    return Check(Result.ok, "database", f"SQLite, {file}.")


def _service(runtime: Runtime) -> Check:
    if is_taken(runtime, REHEARSAL):
        advice = "To send, restart `headway serve` without --preview."
        return Check(Result.note, "service", f"Rehearsing, so students get no weekly message. {advice}")
    # Not SERVE: a `serve` that started in this instant would be refused, while for SENDER it waits.
    if not is_taken(runtime, SENDER):
        return Check(Result.note, "service", "Not running. Start it with: headway serve COURSE")
    return Check(Result.ok, "service", "Running.")


def _running_folders(runtime: Runtime) -> list[Path]:
    with runtime.reading() as work:
        courses = work.session.exec(select(CourseRun).order_by(col(CourseRun.id)))
        return [Path(c.folder) for c in courses if c.calendar.week_at(work.now) <= c.settings.weeks]


def _files(folder: Path, settings: CourseSettings) -> Check:
    from engine.feedback.check_overrides import rehearse
    from engine.folder.contents import read_contents
    from engine.folder.load import survey
    from engine.wording import Wording

    subject = f"{settings.id} files"
    try:
        wording = Wording(folder)
        wording.check()
        rehearse(wording, settings)
        if settings.model or settings.history:
            from engine.prediction.model import history_folders, model_for

            history_folders(folder, settings)
            model_for(folder, settings)
        found = survey(read_contents(folder))
    except InputError as error:
        return Check(Result.fault, subject, str(error))
    except OSError as error:
        return Check(
            Result.fault, subject, f"{error.filename}: {error.strerror}. Let Headway's user read it."
        )
    if not os.access(folder, os.W_OK):
        return Check(Result.fault, subject, f"Uploads can't be saved. Let Headway's user write to {folder}.")
    if not (students := len(found.table.students)):
        return Check(Result.note, subject, "No students yet. Add students.csv, or a gradebook in exports/.")
    reach = f"data to week {found.table.week}" if found.table.week else "no week's data yet"
    if found.findings.doubts or found.findings.questions:
        advice = f"A draft would hold itself. See why with: headway check {shlex.quote(str(folder))}"
        return Check(Result.note, subject, f"{students} students, {reach}. {advice}")
    return Check(Result.ok, subject, f"{students} students, {reach}.")


def _unregistered(runtime: Runtime, folder: Path, settings: CourseSettings) -> Iterator[Check]:
    advice = _invite(str(folder), settings, staff=True)
    yield Check(Result.note, f"{settings.id} people", f"Nobody has joined. {advice}")
    yield _schedule(settings, runtime.clock())
    yield _coming(settings, coming_week(settings, runtime.clock()), runtime.clock())


def _record(runtime: Runtime, folder: Path, settings: CourseSettings) -> Iterator[Check]:
    with runtime.reading() as work:
        course = stored_course(work.session, settings)
        if course is None:
            yield from _unregistered(runtime, folder, settings)
            return
        try:
            refuse_twin(course, folder.resolve())
        except InputError as error:
            yield Check(Result.fault, course.code, str(error))
            return
        yield _people(work, course, settings)
        yield _schedule(settings, work.now)
        yield _next_send(work, course, settings)


def _people(work: Work, course: CourseRun, settings: CourseSettings) -> Check:
    members = select(func.count()).select_from(Enrolment).where(Enrolment.course_id == course.id)
    staff = work.session.exec(members.where(Enrolment.role == STAFF)).one()
    students = work.session.exec(
        members.where(col(Enrolment.student_id).is_not(None), reachable(course))
    ).one()
    subject, counts = (
        f"{course.code} people",
        f"{staff} of the staff and {students} of the students can be reached.",
    )
    if staff and students:
        return Check(Result.ok, subject, counts)
    return Check(Result.note, subject, f"{counts} {_invite(course.folder, settings, staff=not staff)}")


def _invite(folder: str, settings: CourseSettings, *, staff: bool) -> str:
    if "telegram" in settings.channels:
        option = " --instructor" if staff else ""
    else:
        option = " --staff-email ADDRESS" if staff else f" --{settings.channels[0]}"
    return f"Run: headway invite {shlex.quote(folder)}{option}"


def _schedule(settings: CourseSettings, now: datetime) -> Check:
    calendar, subject = Calendar.of(settings), f"{settings.id} schedule"
    week, due = calendar.week_at(now), send_time(settings, 1).astimezone(calendar.zone)
    if week > settings.weeks:
        return Check(
            Result.note, subject, "The term is over. If it is not, correct start or weeks in course.toml."
        )
    place = f"It is week {week} of {settings.weeks}" if week > 0 else f"Week 1 begins on {calendar.start}"
    return Check(
        Result.ok, subject, f"{place}. Messages go out on {due:%A}s at {due:%H:%M}, {calendar.zone}."
    )


def _next_send(work: Work, course: CourseRun, settings: CourseSettings) -> Check:
    subject, draft = f"{course.code} next send", present_draft(work, course)
    folder = shlex.quote(course.folder)
    if course.paused:
        return Check(Result.note, subject, f"None, as it is paused. To go on: headway resume {folder}")
    if course.problem:
        return Check(Result.fault, subject, f"The last draft failed: {course.problem}")
    where = standing(work, course, draft) if draft else None
    if draft is None or where is None or where.stage in ("released", "outdated"):
        after = max([draft.week if draft else 0, *course.lost_weeks])
        return _coming(settings, coming_week(settings, work.now, after), work.now)
    if where.goes_at:
        return Check(Result.ok, subject, f"Week {draft.week} goes out {_local(settings, where.goes_at)}.")
    wait = "a new draft, as the files changed" if where.stage == "stale" else "approval"
    return Check(Result.note, subject, f"Week {draft.week} waits for {wait}. See: headway digest {folder}")


def _coming(settings: CourseSettings, coming: tuple[int, datetime] | None, now: datetime) -> Check:
    subject = f"{settings.id} next send"
    if coming is None:
        return Check(Result.ok, subject, "None: the term has no more weekly messages.")
    week, due = coming
    if due <= now:
        advice = "It has no draft. It needs `headway serve`, and downloads made after the week ended."
        return Check(Result.note, subject, f"Week {week} was due {_local(settings, due)}. {advice}")
    return Check(
        Result.ok, subject, f"Week {week} is due {_local(settings, due)}, given that week's downloads."
    )


def _local(settings: CourseSettings, moment: datetime) -> str:
    return f"on {moment.astimezone(Calendar.of(settings).zone):%a %d %b %Y at %H:%M %Z}"
