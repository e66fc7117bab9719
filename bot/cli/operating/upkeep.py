"""Commands that keep the service in good order."""

import shlex
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import Format, FormatOption
from bot.cli.printing.output import print_table, printable, remark

app = typer.Typer()

MAY_BE_MISSING = (
    "What happened after the backup is missing, opt-outs and erasures included: a student who has since "
    "stopped their messages, left the study or been erased is back as they were, and so is any link or "
    "member of staff that was removed. Check for these before you resume."
)
PARTLY_KEPT = (
    "What happened after the backup is missing, but for the opt-outs, erasures, revoked links and removed "
    "staff that the replaced database knew of. Students whose link was replaced need a new one."
)


@app.command()
def doctor(
    courses: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[COURSE]...", help="By default, the running courses in the database."),
    ] = None,
    form: FormatOption = Format.table,
) -> None:
    """Check the token, database, courses and schedule. Exits 1 on a fault, and writes to nobody."""
    from bot.cli.terminal import runtime
    from bot.workflows.doctor import examine
    from bot.workflows.doctor.check import Check, Result

    checks = examine(runtime(), courses or [])
    print_table(Check._fields, checks, form)
    if any(check.result is Result.fault for check in checks):
        raise typer.Exit(1)


@app.command()
def backup(
    place: Annotated[
        str, typer.Argument(metavar="[FILE]", help="A new file, or a folder to put a dated one in.")
    ] = ".",
) -> None:
    """Save the database and every course's files in one archive. Safe while `serve` runs."""
    from bot.cli.terminal import runtime
    from bot.workflows.backup.create import back_up

    service, out = runtime(), Path(place)
    if out.is_dir() or place.endswith("/"):
        out /= f"headway-{service.clock():%Y%m%d-%H%M%S}.zip"
    made = back_up(service, out)
    print(printable(str(out)))
    for line in made.remarks:
        remark(line)
    remark(
        f"Saved the database and {made.files} files, for {', '.join(made.courses)}. "
        "It holds students' data and is not encrypted. Keep a copy somewhere safe, off this machine."
    )


@app.command()
def restore(
    archive: Annotated[Path, typer.Argument(metavar="FILE", help="Made by `headway backup`.")],
    into: Annotated[Path, typer.Option(metavar="FOLDER", help="Where the course folders go.")] = Path(),
    replace: Annotated[
        bool, typer.Option("--replace", help="Discard what the database holds; overwrite files that differ.")
    ] = False,
    stopped_at: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S%z"],
            metavar="TIME",
            help="When the old service stopped for good, if you are sure. Later weeks can then be sent.",
        ),
    ] = None,
) -> None:
    """Bring back a backup, with every course paused. No week is sent again."""
    from bot.cli.terminal import runtime
    from bot.workflows.backup import restore as workflow

    done = workflow.restore(
        runtime(), archive, into, replace=replace, stopped_at=stopped_at and stopped_at.astimezone()
    )
    remark(f"Restored the backup of {done.backed_up_at:%Y-%m-%d %H:%M} UTC. Every course is paused.")
    if done.unknown:
        remark(f"Messages that were on their way then, and are now unknown: {done.unknown}.")
    for course in done.courses:
        for week in course.lost_weeks:
            remark(
                f"{course.code}: week {week} may have gone out since. It is unknown, and is not sent again."
            )
        if course.withdrawn:
            remark(
                f"{course.code}: students who stay stopped, out of the study or erased: {course.withdrawn}."
            )
    remark(MAY_BE_MISSING if any(course.withdrawn is None for course in done.courses) else PARTLY_KEPT)
    for course in done.courses:
        print(printable(course.folder))
        remark(f"To go on with {course.code}: headway resume {shlex.quote(course.folder)}")
