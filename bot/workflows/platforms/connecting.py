"""Connecting a course to its page on Moodle or Canvas, and undoing that."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import tomlkit
from pydantic import SecretStr

from bot.config import Config
from bot.platforms.address import CourseAddress, PlatformName
from bot.platforms.canvas import oauth
from bot.platforms.connections import Connection, Connections, clean_token
from bot.platforms.errors import PlatformError, Trouble
from bot.platforms.fetching import CourseInfo, Progress, no_progress
from bot.platforms.moodle.api import log_in, token_in
from bot.platforms.registry import fetcher_for
from bot.store.work import Runtime
from bot.workflows.access import OPERATOR, TEACHING, Permit, allowed
from bot.workflows.courses.open import lock_course, reread_settings
from bot.workflows.platforms.pulling import Pulled, PullJob, course_by_id, fetch_and_save
from bot.workflows.platforms.sites import address_of, developer_key, listed_sites, open_site, refusing
from bot.workflows.refusal import RefusedError
from engine.course.confirmation import Edit
from engine.errors import InputError
from engine.folder.answers import answer


@dataclass(frozen=True)
class Token:
    """One copied from the platform, or the link at the end of Moodle's sign-in by browser."""

    token: SecretStr


@dataclass(frozen=True)
class MoodleLogin:
    """Exchanged for a token, and not kept."""

    username: str
    password: SecretStr


@dataclass(frozen=True)
class CanvasCode:
    """What Canvas sends back to `redirect_uri` once a teacher has agreed. It works once."""

    code: SecretStr
    redirect_uri: str


Credential = Token | MoodleLogin | CanvasCode | Connection
"""The last is what `describe` made of one of the others."""


@dataclass(frozen=True)
class Disconnected:
    platform: PlatformName | None
    """None if this machine had no token."""


@allowed(*TEACHING)
def check_address(permit: Permit, url: str) -> CourseAddress:
    """Refuses an address that this actor may not connect to. Its `platform` says what to ask them for."""
    address, sites = address_of(url), listed_sites(permit.work.runtime.config)
    # Otherwise anyone with a course could make the server call whatever it can reach.
    if permit.role != OPERATOR and address.origin not in sites:
        raise RefusedError("platforms.site_not_listed", sites=sites)
    return address


def canvas_authorisation(config: Config, url: str, redirect_uri: str, state: str) -> str:
    """Where to send a teacher for Canvas's OAuth. The caller checks `state` when they come back."""
    address = address_of(url)
    with refusing(address):
        return oauth.authorisation_url(_key(config, address), redirect_uri, state)


@allowed(*TEACHING, audit="connect")
def begin_connect(permit: Permit, url: str, credential: Credential) -> PullJob:
    """The job makes a first pull, and keeps the token only if that works."""
    address, course = check_address(permit, url), permit.course
    if permit.role != OPERATOR and address.platform == "Canvas" and isinstance(credential, Token):
        raise RefusedError("platforms.oauth_only")
    if Connections().folder.resolve().is_relative_to(course.folder):
        raise RefusedError("platforms.tokens_in_course", folder=str(Connections().folder))
    return partial(_connect, permit.work.runtime, course.id, address, credential)


def describe(config: Config, url: str, credential: Credential) -> tuple[CourseInfo, Connection]:
    """What the platform says of a course that has no folder yet. Staff must pass `listed_sites` first."""
    address = address_of(url)
    with refusing(address), open_site(config, address) as site:
        connection = _connection(config, address, credential)
        return fetcher_for(site, connection, developer_key(config, address)).course(), connection


@allowed(*TEACHING, audit="disconnect")
def disconnect(permit: Permit) -> Disconnected:
    """Remove the token, however broken the folder is. What was pulled stays."""
    course = lock_course(permit.work, permit.course.id)
    connection = Connections().get(course.code)
    Connections().remove(course.code)
    # Or staff would be asked to connect again.
    with suppress(InputError, OSError):
        answer(Path(course.folder), _without_platform, then=partial(reread_settings, permit.work, course))
    return Disconnected(connection.address.platform if connection else None)


def _connect(
    runtime: Runtime,
    course_id: int,
    address: CourseAddress,
    credential: Credential,
    progress: Progress = no_progress,
) -> Pulled:
    course, connections = course_by_id(runtime, course_id), Connections()
    with refusing(address), connections.pulling(course.code):
        connection, began = _connection(runtime.config, address, credential), runtime.clock()
        pulled = fetch_and_save(runtime, course, connection, progress)
        connections.put(course.code, connection.model_copy(update={"pulled_at": began}))
    answer(Path(course.folder), Edit(("platform",), address.url), then=partial(_reread, runtime, course_id))
    return pulled


def _connection(config: Config, address: CourseAddress, credential: Credential) -> Connection:
    match credential, address.platform:
        case Connection(url=address.url), _:
            return credential
        case Token(token), _:
            return Connection(url=address.url, token=clean_token(token_in(token.get_secret_value())))
        case MoodleLogin(username, password), "Moodle":
            with open_site(config, address) as site:
                issued = log_in(site, address, username.strip(), password.get_secret_value())
            return Connection(url=address.url, token=clean_token(issued))
        case CanvasCode(code, redirect_uri), "Canvas":
            with open_site(config, address) as site:
                issued = oauth.redeem_code(site, _key(config, address), code.get_secret_value(), redirect_uri)
            return Connection(url=address.url, token=clean_token(issued), oauth=True)
    raise PlatformError(Trouble.BAD_TOKEN)


def _key(config: Config, address: CourseAddress) -> oauth.DeveloperKey:
    if (key := developer_key(config, address)) is None:
        raise PlatformError(Trouble.NO_DEVELOPER_KEY)
    return key


def _reread(runtime: Runtime, course_id: int) -> None:
    with runtime.work() as work:
        reread_settings(work, lock_course(work, course_id))


def _without_platform(settings_text: str) -> str:
    document = tomlkit.parse(settings_text)
    document.pop("platform", None)
    return tomlkit.dumps(document)
