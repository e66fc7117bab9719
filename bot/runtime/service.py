"""The one place that puts the parts together: for `serve`, which stays, and for `send`, which exits."""

import asyncio
import contextlib
import logging
from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from sqlalchemy.exc import SQLAlchemyError
from sqlmodel import col, func, select

from bot.channels.channel import MisconfiguredError, SendError, UnreachableError
from bot.channels.registry import CHAT, no_channel, open_channels, require_channels
from bot.gc_tuning import spare_what_is_loaded
from bot.runtime.scheduler import LOOK_SECONDS, Scheduler
from bot.runtime.sender import Sender
from bot.runtime.worker import Worker
from bot.store.disk import lacks_room
from bot.store.locks import is_taken
from bot.store.messages import Message, State
from bot.store.people import CourseRun
from bot.store.presence import REAL, REHEARSAL, REHEARSING, Presence
from bot.store.work import Runtime
from bot.waiting import meanwhile, nap
from bot.web.app import open_port, serve_web
from bot.web.console import serving as console
from bot.web.health import Health, health_route
from bot.web.links import routes as pages
from bot.workflows.courses.open import open_course
from bot.workflows.joining.signing_in import remember_local_address
from bot.workflows.setup.hosting import hosted_courses
from engine.course.settings import read_settings
from engine.errors import InputError

log = logging.getLogger(__name__)

WEBHOOK_PATH = f"/{CHAT.name}"
RENEW_SECONDS = 2.0
REPORT_SECONDS = 20.0
STALL_SECONDS = 45.0
"""How long `send` waits for a running `serve` that gets nothing through."""


@dataclass(frozen=True)
class Options:
    listen: str | None = None
    webhook: bool = False
    paced: bool = True
    look_seconds: float = LOOK_SECONDS


async def serve(
    runtime: Runtime, folders: Sequence[Path], worker: Worker, stop: asyncio.Event, options: Options
) -> None:
    """Run the bot, the scheduler and the outbox until `stop` is set."""
    webhook_url = _webhook_url(runtime) if options.webhook else None
    async with contextlib.AsyncExitStack() as stack:
        presence = stack.enter_context(Presence(runtime))
        hosted = hosted_courses(runtime)
        course_ids, unopened = _open_courses(runtime, folders, others=bool(hosted))
        sender = await stack.enter_async_context(_sender(runtime, worker, paced=options.paced))
        await _refuse_wrong_token(sender)
        scheduler = Scheduler(runtime, worker, [*course_ids, *hosted], options.look_seconds)

        def health() -> Health:
            now = sender.health()
            failing = [*now.failing, "courses"] if unopened else now.failing
            return Health(now.role, failing, scheduler.stalled)

        routes = [health_route(runtime, health), *pages.routes(runtime)]
        routes += console.routes(runtime, worker.run, on_change=scheduler.look_now)
        if webhook_url and sender.listener:
            routes.append(sender.listener.webhook_route(WEBHOOK_PATH))
        console_only = no_channel(runtime.config)
        needs_pages = console_only or not folders or runtime.config.public_url is not None
        port = open_port(options.listen, needed=needs_pages)
        if port:
            remember_local_address(runtime, *port.getsockname()[:2])
        if console_only:
            log.warning("No channel is set up, so nothing is sent. For the console: headway console COURSE")
        if not (folders or hosted):
            log.info("There is no course yet. To let someone make one: headway teachers --invite ADDRESS")
        if runtime.preview:
            log.info("This is a rehearsal: staff get the drafts, and nothing unasked goes to a student.")
        await stack.enter_async_context(
            meanwhile(_take_in_new_courses(runtime, scheduler, options.look_seconds))
        )
        mending = _open_once_mended(runtime, unopened, scheduler, options.look_seconds)
        spare_what_is_loaded()
        async with meanwhile(_stay_present(presence), mending), asyncio.TaskGroup() as tasks:
            tasks.create_task(sender.stay(stop, webhook_url))
            if port:
                tasks.create_task(serve_web(routes, stack.enter_context(port), stop))
            async with meanwhile(_schedule(scheduler, sender)):
                await stop.wait()
    log.info("Stopped.")


async def _schedule(scheduler: Scheduler, sender: Sender) -> None:
    # A /hold sent while the service was down must be read before its week is released.
    await sender.up_to_date.wait()
    await scheduler.run()


async def check_sending(runtime: Runtime, folder: Path) -> None:
    """Refuse missing settings, a wrong token or a running rehearsal before anything is approved."""
    require_channels(runtime.config, read_settings(folder).channels)
    if is_taken(runtime, REHEARSAL):
        raise InputError(REHEARSING)
    async with _sender(runtime, Worker()) as sender:
        await _refuse_wrong_token(sender)


async def deliver_course(
    runtime: Runtime, course_id: int, stop: asyncio.Event, report: Callable[[int], None]
) -> None:
    """Deliver what is due in a course, or wait while another process does. Raises UnreachableError.

    During a long delivery, `report` is told now and then how many messages are left.
    """

    async def keep_reporting() -> None:
        while True:
            await asyncio.sleep(REPORT_SECONDS)
            report((await asyncio.to_thread(_still_to_send, runtime))[course_id])

    async def delivered(sender: Sender) -> bool:
        if await asyncio.to_thread(is_taken, runtime, REHEARSAL):
            raise UnreachableError(REHEARSING)
        # A standby must get the sender's lock, as it also answers the chat and serves the other courses.
        served = await asyncio.to_thread(is_taken, runtime, REAL)
        return not served and await sender.deliver_course(course_id, stop)

    async with _sender(runtime, Worker()) as sender, meanwhile(keep_reporting()):
        before, progressed_at = None, monotonic()
        while not (stop.is_set() or await delivered(sender)):
            left = await asyncio.to_thread(_still_to_send, runtime)
            if not left[course_id]:
                return
            # Another course's messages may be ahead of these.
            if left != before:
                before, progressed_at = left, monotonic()
            elif monotonic() - progressed_at > STALL_SECONDS:
                raise UnreachableError("The running `headway serve` is getting nothing through. See its log.")
            await nap(stop, 0.5)


@contextlib.asynccontextmanager
async def _sender(runtime: Runtime, worker: Worker, *, paced: bool = True) -> AsyncIterator[Sender]:
    async with open_channels(runtime) as channels:
        sender = Sender(runtime, channels, worker, paced=paced)
        with contextlib.closing(worker), contextlib.closing(sender):
            yield sender


async def _refuse_wrong_token(sender: Sender) -> None:
    try:
        if sender.listener:
            await sender.listener.introduce()
    except MisconfiguredError as error:
        raise InputError(str(error)) from None
    except SendError:
        pass  # An outage is for the outbox to sit out, or to report.


async def _stay_present(presence: Presence) -> None:
    while True:
        await asyncio.sleep(RENEW_SECONDS)
        with contextlib.suppress(SQLAlchemyError):
            await asyncio.to_thread(presence.renew)


def _open_courses(
    runtime: Runtime, folders: Sequence[Path], *, others: bool
) -> tuple[list[int], dict[Path, str]]:
    """The courses to look at, and what is wrong with each new folder that could not be opened.

    A broken folder stops no other. If it has been served before, its staff are told at the next look.
    `others` says that there are courses to serve besides these.
    """
    course_ids: list[int] = []
    problems: list[str] = []
    unopened = {}
    for folder in folders:
        try:
            course_ids.append(_open(runtime, folder))
        except InputError as error:
            problems.append(str(error))
            with runtime.reading() as work:
                known = select(CourseRun.id).where(CourseRun.folder == str(folder.resolve()))
                course_id = work.session.exec(known.order_by(col(CourseRun.id).desc())).first()
            if course_id is None:
                unopened[folder] = str(error)
            else:
                course_ids.append(course_id)
    if folders and len(problems) == len(folders) and not others:
        raise InputError(problems[0])
    for problem in problems:
        log.warning("%s The other courses go on, and this one will once it is mended.", problem)
    return course_ids, unopened


def _open(runtime: Runtime, folder: Path) -> int:
    try:
        if not no_channel(runtime.config):
            require_channels(runtime.config, read_settings(folder).channels)
        return open_course(runtime, folder)
    except OSError as error:
        if lacks_room(error):
            raise
        raise InputError(f"{error.filename}: {error.strerror}.") from None


async def _open_once_mended(
    runtime: Runtime, unopened: dict[Path, str], scheduler: Scheduler, seconds: float
) -> None:
    """Takes each folder out of `unopened` as it hands its course to the scheduler."""
    while unopened:
        await asyncio.sleep(seconds)
        for folder, known_problem in list(unopened.items()):
            try:
                scheduler.add(await asyncio.to_thread(_open, runtime, folder))
            except InputError as error:
                if str(error) != known_problem:
                    unopened[folder] = str(error)
                    log.warning("%s", error)
            except Exception:
                log.exception("%s could not be opened. Trying again.", folder)
            else:
                del unopened[folder]
                log.info("%s is mended, and is now served.", folder)


async def _take_in_new_courses(runtime: Runtime, scheduler: Scheduler, seconds: float) -> None:
    """By way of the database, as another process may have served the form that made one."""
    while True:
        await asyncio.sleep(seconds)
        with contextlib.suppress(SQLAlchemyError, OSError):
            for course_id in await asyncio.to_thread(hosted_courses, runtime):
                scheduler.add(course_id)


def _webhook_url(runtime: Runtime) -> str:
    require_channels(runtime.config, [CHAT.name])
    if runtime.config.public_url is None:
        raise InputError(
            f"--webhook needs HEADWAY_PUBLIC_URL: the https:// address at which {CHAT.title} reaches us."
        )
    return runtime.config.public_url + WEBHOOK_PATH


def _still_to_send(runtime: Runtime) -> Counter[int | None]:
    """By course."""
    with runtime.reading() as work:
        unsettled = select(Message.course_id, func.count()).where(
            col(Message.state).in_([State.QUEUED, State.SENDING]), Message.not_before <= work.now
        )
        return Counter(dict(work.session.exec(unsettled.group_by(col(Message.course_id))).all()))
