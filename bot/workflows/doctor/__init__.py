"""Finding what would keep the service from working. It registers no course and writes to nobody."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from sqlmodel import col, select

from bot.store.people import CourseRun
from bot.store.work import Runtime
from bot.workflows.courses.open import sendable_settings
from bot.workflows.doctor.channels import check_channels
from bot.workflows.doctor.check import Check, Result
from bot.workflows.doctor.course import check_files, check_record, check_schedule, check_unregistered
from bot.workflows.doctor.machine import check_database, check_secrets, check_service
from bot.workflows.doctor.platform import check_platform
from bot.workflows.doctor.teachers import check_teachers
from engine.errors import InputError


def examine(runtime: Runtime, folders: Sequence[Path]) -> list[Check]:
    """With no folders, the courses that the database knows."""
    database = check_database(runtime)
    readable = database.result is Result.ok
    checks = [*check_secrets(), database, *([check_service(runtime)] if readable else [])]
    if readable and not folders:
        checks.extend(check_teachers(runtime))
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
        checks.append(check_files(folder, settings))
        checks.extend(check_platform(runtime, folder, settings))
        if readable:
            checks.extend(check_record(runtime, folder, settings))
        elif database.result is Result.fault:
            checks.append(check_schedule(settings, runtime.clock()))
        else:
            checks.extend(check_unregistered(runtime, folder, settings))
    return [*asyncio.run(check_channels(runtime, wanted)), *checks]


def _running_folders(runtime: Runtime) -> list[Path]:
    with runtime.reading() as work:
        courses = work.session.exec(select(CourseRun).order_by(col(CourseRun.id)))
        return [Path(c.folder) for c in courses if c.calendar.week_at(work.now) <= c.settings.weeks]
