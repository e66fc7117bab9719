"""Commands for whoever runs the service."""

import shlex
import signal
import sys
from collections.abc import Awaitable, Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.options import CourseArgument, WeekOption
from bot.cli.platforms import pull_before_draft
from bot.cli.printing.findings import command
from bot.cli.printing.output import remark
from engine.errors import InputError
from engine.short_list import some

if TYPE_CHECKING:
    import asyncio

    from bot.store.work import Runtime

app = typer.Typer()

OBJECTIONS = {
    "on_hold": "Staff put it on hold.",
    "break": "It is a break.",
    "not_ended": "It has not ended yet. Check start in course.toml.",
    "files_behind": (
        "The files end there, but week {ended} has ended. Add newer files, or name the week with --week."
    ),
    "later_week_sent": "A later week has been sent already.",
}
EXPLAINED = {
    "queued": "Those queued must wait. `headway serve` sends them when it may, or you can run this again.",
    "unknown": "Those unknown may have arrived, so they go again only on request: headway resend.",
    "failed": "Those that failed did not arrive. To see whose they are: headway acks.",
    "no consent": "Those with no consent have not said yes. They get it if they do so this week.",
    "not joined": "Those who have not joined get it if they join this week. Their links: headway invite.",
}


@app.command()
def serve(
    courses: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[COURSE]...", help="Course folders. Those made in the console need no naming."
        ),
    ] = None,
    preview: Annotated[
        bool,
        typer.Option("--preview", help="Rehearse: staff get the drafts, and students no weekly message."),
    ] = False,
    listen: Annotated[
        str | None,
        typer.Option(
            metavar="HOST:PORT", help="Where to serve pages and /health. By default, 127.0.0.1:8080."
        ),
    ] = None,
    webhook: Annotated[
        bool, typer.Option("--webhook", help="Have Telegram post updates to HEADWAY_PUBLIC_URL. Else, poll.")
    ] = False,
) -> None:
    """Run the bot, and draft and send each week, until stopped."""
    from bot.channels.registry import read_config
    from bot.runtime import service
    from bot.runtime.bootstrap import new_runtime
    from bot.runtime.logs import Discreet, DiscreetWorker, discreet_logs

    runtime = new_runtime(read_config(), preview=preview)
    # A thread that waits for the database gives up the interpreter, and by default waits 5 ms to get it back.
    sys.setswitchinterval(0.0005)
    options = service.Options(listen, webhook)
    with discreet_logs(Discreet(runtime.config)):
        until_stopped(
            lambda stop: service.serve(runtime, courses or [], DiscreetWorker(runtime.config), stop, options)
        )


@app.command()
def send(
    course: CourseArgument,
    week: WeekOption = None,
    force: Annotated[bool, typer.Option("--force", help="Send a draft that is held.")] = False,
    any_hour: Annotated[
        bool, typer.Option("--any-hour", help="Send in the quiet hours too, which may wake students.")
    ] = False,
) -> None:
    """Draft, approve and deliver one week, then exit. In quiet hours it is queued for the morning."""
    import asyncio

    from bot.cli import terminal
    from bot.runtime import service
    from bot.store.people import CourseRun
    from bot.workflows.courses.open import open_course
    from bot.workflows.requests.passing_on import follow_up_requests
    from bot.workflows.views.deliveries import tallies
    from bot.workflows.week.send_by_hand import draft_unless_released, waiting_for_morning

    runtime, named = terminal.runtime(), week is not None
    asyncio.run(service.check_sending(runtime, course))
    course_id = open_course(runtime, course)
    pull_before_draft(course, even_if_drafted=False)  # What staff have read is what goes.
    week = draft_unless_released(runtime, course_id, week)
    _release(course_id, week, named=named, force=force, any_hour=any_hour)
    try:
        deliver(runtime, course_id)
        if follow_up_requests(runtime, course_id):
            deliver(runtime, course_id)
    finally:
        with runtime.reading() as work:
            run = work.session.get_one(CourseRun, course_id)
            counted = tallies(work.session, run, week)
            morning = waiting_for_morning(work, run, week)
        counts = {"sent": 0} | {state.replace("_", " "): tally.students for state, tally in counted.items()}
        remark(f"Week {week}: {', '.join(f'{count} {state}' for state, count in counts.items())}.")
    if morning:
        counts.pop("queued", None)
        _explain_wait(runtime, course, week, morning)
    for state in (state for state in counts if state in EXPLAINED):
        remark(EXPLAINED[state])


def _release(course_id: int, week: int, **how: bool) -> None:
    from bot.cli.terminal import operating
    from bot.replies.reader import Reader
    from bot.workflows.week.send_by_hand import HeldError, send_now

    try:
        with operating(course_id) as actor:
            released = send_now(actor, week, **how)
    except HeldError as held:
        objections = [OBJECTIONS[each].format(ended=held.last_ended) for each in held.objections]
        questions = [f"Open question: {text}" for text in held.questions]
        reasons = "".join(f"\n- {reason}" for reason in (*objections, *held.doubts, *questions))
        raise InputError(
            f"Week {week} is held, and nothing was sent:{reasons}\nTo send it anyway, add --force."
        ) from None
    if released.lost:
        remark(f"Week {week} may have gone out before the restore.")
    if released.before:
        remark(f"Week {week} was released before. Nobody gets it twice.")
    if not released.has_messages:
        remark("The study gives nobody a message about this week.")
    if released.unconfirmed:
        remark(
            f"It goes without the marks that are not confirmed: {some(released.unconfirmed, 50)}. "
            f"See: {command('questions', actor.course.folder)}"
        )
    if released.left_out:
        remark(Reader.of(actor).say("identity.waiting", names=released.left_out))


def _explain_wait(runtime: "Runtime", course: Path, week: int, morning: datetime) -> None:
    from bot.store.locks import is_taken
    from bot.store.presence import REAL

    again = f"headway send {shlex.quote(str(course))} --week {week}"
    remark(f"It is quiet hours, so those queued wait until {morning:%a %H:%M %Z}.")
    if is_taken(runtime, REAL):
        remark("The running `headway serve` sends them then.")
    else:
        remark(
            f"No `headway serve` is running, so they will not go by themselves. After that time, run: {again}"
        )
    remark(f"To send them now, which may wake students: {again} --any-hour")


def deliver(runtime: "Runtime", course_id: int) -> None:
    """Deliver what is due in a course, or wait while a running `serve` does. Exits 1 if that is cut short."""
    import logging

    from bot.channels.channel import UnreachableError
    from bot.runtime import service
    from bot.runtime.logs import Discreet, discreet_logs

    def report(left: int) -> None:
        remark(f"Delivering: {left} to go.")

    try:
        with discreet_logs(Discreet(runtime.config), logging.ERROR):
            if not until_stopped(lambda stop: service.deliver_course(runtime, course_id, stop, report)):
                return
        trouble = "Stopped before the end."
    except UnreachableError as error:
        trouble = str(error)
    remark(f"Error: {trouble} What has not left stays queued: run this again, and nobody gets it twice.")
    raise typer.Exit(1)


def until_stopped(job: "Callable[[asyncio.Event], Awaitable[None]]") -> bool:
    """Run a job that winds up when its event is set by SIGTERM or Ctrl-C, and say whether it was."""
    import asyncio

    async def run() -> bool:
        stop, loop = asyncio.Event(), asyncio.get_running_loop()
        before = {
            number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
            for number in (signal.SIGINT, signal.SIGTERM)
        }
        try:
            await job(stop)
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
        return stop.is_set()

    return asyncio.run(run())
