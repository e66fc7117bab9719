"""Whether a course's platform can be read."""

import shlex
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from bot.phrases import say
from bot.platforms.connections import Connections
from bot.platforms.errors import PlatformError
from bot.platforms.registry import fetcher_for
from bot.store.work import Runtime
from bot.workflows.doctor.check import Check, Result
from bot.workflows.platforms.sites import developer_key, open_site
from bot.workflows.platforms.status import connection_of, refusal
from engine.course.calendar import Calendar
from engine.course.settings import CourseSettings

OVERDUE = timedelta(hours=26)


def check_platform(runtime: Runtime, folder: Path, settings: CourseSettings) -> Iterator[Check]:
    subject, course = f"{settings.id} platform", shlex.quote(str(folder))
    if (connection := connection_of(settings)) is None:
        if settings.platform:
            command = f"headway connect {course} {shlex.quote(settings.platform)}"
            yield Check(
                Result.fault, subject, f"This user has no token for it on this machine. Run: {command}"
            )
        elif Connections().get(settings.id or ""):
            yield Check(
                Result.note, subject, f"Its token is not used. Remove it: headway disconnect {course}"
            )
        return
    address, last = connection.address, connection.pulled_at
    when = f"on {last.astimezone(Calendar.of(settings).zone):%a %d %b %Y at %H:%M}" if last else "never"
    trouble = connection.failure and refusal(connection.failure, address)
    try:
        with open_site(runtime.config, address, sleep=lambda _: None) as site:
            fetcher_for(site, connection, developer_key(runtime.config, address)).course()
    except PlatformError as error:
        trouble = refusal(error, address)
    if trouble:
        problem = say(None, trouble.reason, "en", **trouble.facts)
        yield Check(Result.fault, subject, f"It was last pulled {when}. {problem}")
    elif last is None or runtime.clock() > last + OVERDUE:
        advice = f"`headway serve` pulls daily. To pull now: headway pull {course}"
        yield Check(Result.note, subject, f"{address.platform} was last pulled {when}. {advice}")
    else:
        yield Check(Result.ok, subject, f"{address.platform} answers, and was last pulled {when}.")
