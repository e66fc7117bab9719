"""Commands that link a course to Moodle or Canvas."""

import re
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import parse_qs, urlsplit
from zoneinfo import ZoneInfo, available_timezones

import typer

from bot.cli.options import CourseArgument
from bot.cli.printing.output import printable, remark
from engine.errors import InputError

if TYPE_CHECKING:
    from bot.config import Config
    from bot.workflows.platforms.connecting import Credential
    from bot.workflows.platforms.pulling import PullJob

app = typer.Typer()


@dataclass(frozen=True)
class Found:
    """A course as its platform describes it."""

    name: str
    start: date
    weeks: int | None
    timezone: str
    credential: "Credential"


@app.command()
def connect(
    course: CourseArgument,
    url: Annotated[str, typer.Argument(metavar="URL", help="The address of the course's page.")],
) -> None:
    """Link a course to its page on Moodle or Canvas, and pull it. From then on, `serve` pulls by itself."""
    from bot.channels.registry import read_config
    from engine.course.confirmation import Edit
    from engine.course.settings import read_settings
    from engine.folder.answers import answer
    from engine.folder.new import new_id

    settings = read_settings(course)
    if settings.id and settings.start and settings.timezone:
        with _worded():
            credential = _ask_for_credential(read_config(), url)
    else:
        found = find_course(url, settings.start, settings.timezone, "Set {} in course.toml.")
        needed = {"id": new_id(settings.name), "start": found.start, "timezone": found.timezone}
        lacking = {key: value for key, value in needed.items() if getattr(settings, key) is None}
        answer(course, *(Edit((key,), value) for key, value in lacking.items()))
        remark("Added to course.toml: " + ", ".join(f"{key} = {value}" for key, value in lacking.items()))
        credential = found.credential
    connect_with(course, url, credential)
    remark(f"Connected. To see what was read: headway check {course}")


@app.command()
def pull(course: CourseArgument) -> None:
    """Fetch a connected course from its platform now."""
    from bot.cli.terminal import at_terminal
    from bot.workflows.platforms.pulling import begin_pull

    with at_terminal(course) as actor:
        job = begin_pull(actor)
    print(_run(job))


@app.command()
def disconnect(course: CourseArgument) -> None:
    """Remove a course's platform token from this machine. What was pulled stays."""
    from bot.cli.terminal import operating, runtime
    from bot.replies.reader import Reader
    from bot.workflows.courses.open import course_on_record
    from bot.workflows.platforms import connecting

    with operating(course_on_record(runtime(), course)) as actor:
        print(Reader.of(actor).say("platforms.disconnected", platform=connecting.disconnect(actor).platform))


def pull_before_draft(course: Path, *, even_if_drafted: bool = True) -> None:
    """If it fails, a week is drafted only if the last pull covers it."""
    from bot.cli.terminal import at_terminal
    from bot.workflows.platforms.pulling import begin_pull
    from bot.workflows.week.drafts import draft_of
    from engine.course.settings import read_settings
    from engine.course.timetable import week_due

    if not read_settings(course).platform:
        return
    try:
        with at_terminal(course) as actor:
            week = week_due(actor.course.settings, actor.work.now)
            if not even_if_drafted and week and draft_of(actor.work, actor.course, week):
                return
            job = begin_pull(actor)
        remark(_run(job))
    except InputError as error:
        remark(f"The course could not be pulled. {error}")


def is_address(typed: str) -> bool:
    """As opposed to a file's name."""
    return "://" in typed or (
        not Path(typed).exists() and bool(re.search(r"view\.php\?|\.\w+/courses/\d", typed))
    )


def find_course(url: str, start: date | None, timezone: str | None, remedy: str) -> Found:
    """`remedy` says how to give a setting that the platform does not, with {} for its name."""
    from bot.channels.registry import read_config
    from bot.workflows.platforms.connecting import describe

    with _worded():
        info, connection = describe(read_config(), url, _ask_for_credential(read_config(), url))
    timezone = timezone or info.timezone
    if timezone is None and sys.stdin.isatty():
        timezone = typer.prompt("The course's time zone, such as Europe/Dublin", err=True).strip()
    if timezone not in available_timezones():
        problem = (
            f'"{timezone}" is no time zone.' if timezone else "The platform does not give its time zone."
        )
        raise InputError(f"{problem} {remedy.format('timezone')} Use a name such as Europe/Dublin.")
    assert timezone is not None
    first, last = (
        moment and moment.astimezone(ZoneInfo(timezone)).date() for moment in (info.start, info.end)
    )
    if (start := start or first) is None:
        raise InputError(f"The platform does not say when the course begins. {remedy.format('start')}")
    weeks = ceil((last - start).days / 7) if last else 0
    return Found(info.name.strip()[:120], start, weeks if 1 <= weeks <= 52 else None, timezone, connection)


def connect_with(course: Path, url: str, credential: "Credential") -> None:
    from bot.cli.terminal import at_terminal
    from bot.workflows.platforms.connecting import begin_connect

    with at_terminal(course) as actor:
        job = begin_connect(actor, url, credential)
    print(_run(job))


def _ask_for_credential(config: "Config", url: str) -> "Credential":
    from pydantic import SecretStr

    from bot.platforms.moodle.api import browser_login_url
    from bot.workflows.platforms.connecting import MoodleLogin, Token
    from bot.workflows.platforms.sites import address_of, developer_key

    address = address_of(url)
    if config.platform_token:
        return Token(config.platform_token)
    if developer_key(config, address):
        return _authorise(config, url)
    if address.platform == "Canvas":
        remark(f"Make a token at {address.site}/profile/settings, under New Access Token.")
        return Token(SecretStr(_ask("Token", hidden=True)))
    remark(f"Sign in to {address.site} as a teacher of the course. The password is not kept.")
    if username := _ask("Username (or nothing, for single sign-on)", hidden=False):
        return MoodleLogin(username, SecretStr(_ask("Password", hidden=True)))
    remark("Open this in a private window, sign in, and copy the link that offers to launch the app:")
    remark(browser_login_url(address))
    return Token(SecretStr(_ask("That link, or a token", hidden=True)))


def _authorise(config: "Config", url: str) -> "Credential":
    from pydantic import SecretStr

    from bot.platforms.canvas.oauth import NO_REDIRECT
    from bot.workflows.platforms.connecting import CanvasCode, canvas_authorisation

    state = secrets.token_urlsafe()
    remark("Open this in a browser, sign in as a teacher of the course, and authorise Headway:")
    remark(canvas_authorisation(config, url, NO_REDIRECT, state))
    returned = parse_qs(
        urlsplit(_ask("Paste the whole address of the page that follows", hidden=False)).query
    )
    if returned.get("state") != [state] or "code" not in returned:
        raise InputError("That is not the address that Canvas gave after Authorize. Run this again.")
    return CanvasCode(SecretStr(returned["code"][0]), NO_REDIRECT)


def _ask(question: str, hidden: bool) -> str:
    try:
        typed: str = typer.prompt(
            question, "", show_default=False, hide_input=hidden and sys.stdin.isatty(), err=True
        )
    except typer.Abort:
        raise InputError("Nothing was entered. Without a terminal, set HEADWAY_PLATFORM_TOKEN.") from None
    return typed if hidden else typed.strip()


def _run(job: "PullJob") -> str:
    from bot.cli.printing.progress import progress_bars
    from bot.phrases import say

    with _worded(), progress_bars() as show:
        pulled = job(show) if sys.stderr.isatty() else job()
    return printable(say(None, "platforms.pulled", "en", pulled=pulled))


@contextmanager
def _worded() -> Iterator[None]:
    from bot.phrases import say
    from bot.workflows.refusal import RefusedError

    try:
        yield
    except RefusedError as refused:
        raise InputError(say(None, refused.reason, "en", **refused.facts)) from None
