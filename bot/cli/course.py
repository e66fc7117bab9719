"""Commands that set up a course folder and show how it was read."""

import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import CourseArgument, Format, FormatOption, WeekOption
from bot.cli.platforms import connect_with, find_course, is_address
from bot.cli.printing.findings import command, print_lines, print_report, remark_assumed_yes
from bot.cli.printing.output import print_table, remark
from bot.cli.questions import check
from engine.course.confirmation import MarkedItem
from engine.errors import InputError
from engine.short_list import some

app = typer.Typer()
USUAL_WEEKS = 16


@app.command()
def init(
    course: CourseArgument,
    more: Annotated[list[Path] | None, typer.Argument(metavar="", hidden=True)] = None,
    downloads: Annotated[
        list[str] | None,
        typer.Option(
            "--from",
            metavar="FILES|URL",
            help="Downloads or folders of them to start from, or the course's page on Moodle or Canvas.",
        ),
    ] = None,
    name: Annotated[str | None, typer.Option(help="As students know it. By default, the folder's.")] = None,
    weeks: Annotated[
        int | None,
        typer.Option(
            min=1, max=52, help="Weeks in the term, breaks included. By default, the platform's or 16."
        ),
    ] = None,
    start: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The first day of week 1.")
    ] = None,
    timezone: Annotated[str | None, typer.Option(help="Such as Europe/Dublin.")] = None,
    language: Annotated[str, typer.Option(help="Of the messages: en or zh.")] = "en",
    contact: Annotated[str, typer.Option(help="The person that students are told to turn to.")] = "",
    channels: Annotated[
        str | None,
        typer.Option(
            metavar="LIST",
            help="telegram, email or wecom, with commas. Else it asks, or takes the first that is set up.",
        ),
    ] = None,
) -> None:
    """Make a commented course folder."""
    from engine.course.settings import SETTINGS_FILE
    from engine.folder.new import EXPORTS_FOLDER, create_course

    if more and not downloads:
        raise InputError(f"Name one course folder. To start from files: headway init {course} --from FILES")
    url = downloads[0] if downloads and is_address(downloads[0]) else None
    sources = [*map(Path, (downloads or ())[bool(url) :]), *(more or ())]
    if missing := [source for source in sources if not source.exists()]:
        raise InputError(f"{missing[0]} does not exist. Check its name and place.")
    chosen = _channels(channels)
    first_day = start.date() if start else None
    if url:
        found = find_course(url, first_day, timezone, "Give it with --{}.")
        name, weeks = name or found.name, weeks or found.weeks
        first_day, timezone = found.start, found.timezone
    details = (
        name or course.resolve().name,
        weeks or USUAL_WEEKS,
        first_day,
        timezone,
        language,
        contact,
        chosen,
    )

    def create(folder: Path) -> None:
        settings = folder / SETTINGS_FILE
        was_there = settings.exists()
        try:
            create_course(folder, *details)
        except OSError:
            if not was_there:  # Half a course.toml, as on a full disk, would refuse the next try.
                settings.unlink(missing_ok=True)
            raise

    if not (sources or url):
        create(course)
        remark(f"Made {course}. Put downloads in its {EXPORTS_FOLDER} folder and run: headway check {course}")
        return
    from engine.folder.uploads import start_from

    start_from(course, sources, create)
    remark(f"Made {course}. Look over its course.toml, above all weeks, start and timezone.\n")
    if url:
        try:
            connect_with(course, url, found.credential)
        except InputError as error:
            raise InputError(
                f"{error}\nThe course is made. Connect it with: {command('connect', course)} URL"
            ) from None
    check(course, everything=True)


def _channels(typed: str | None) -> list[str]:
    from bot.channels.registry import CHANNELS, CHAT, read_config, usual_channels

    known = ", ".join(CHANNELS)
    if typed is None:
        usual = usual_channels(read_config())
        if not sys.stdin.isatty():
            # The chat is what a course has when course.toml names none.
            return [] if usual == [CHAT.name] else usual
        typed = typer.prompt(
            f"How will students get their messages? One or more of {known}", usual[0], err=True
        )
    names = list(dict.fromkeys(typed.lower().replace("-", "").replace(",", " ").split()))
    if not names or not set(names) <= CHANNELS.keys():
        raise InputError(f"The channels are {known}. Name one or more, as in: --channels email")
    return names


@app.command()
def add(
    course: CourseArgument,
    files: Annotated[list[Path], typer.Argument(metavar="FILES...", help="Downloads, untouched.")],
) -> None:
    """Check downloads against a course, and file them under today's date."""
    from engine.exports.tables.read_tables import read_bytes
    from engine.folder.uploads import add_upload

    waiting: tuple[MarkedItem, ...] = ()
    for path in files:
        print_report(report := add_upload(course, path.name, read_bytes(path), datetime.now(UTC)))
        waiting = report.confirmation.items if report.confirmation else waiting
    if titles := some(item.title for item in waiting):
        print_lines(f"\nNo student hears of these marks until you confirm them: {titles}.")
    if report.questions:
        print_lines(f"\nOpen questions, which hold the draft: {report.questions}.")
    if waiting or report.questions:
        print_lines(f"See: {command('check', course)}")


@app.command()
def table(course: CourseArgument, week: WeekOption = None, form: FormatOption = Format.table) -> None:
    """Print the weekly table as it was read."""
    from engine.folder.load import load_course

    found = load_course(course, week, assume_yes=True)
    frame = found.table.to_frame()
    columns = [
        [int(value) if value.is_integer() else value for value in frame[name].round(4).tolist()]
        for name in frame.columns[2:]
    ]
    print_table(
        list(frame.columns), zip(frame["student_id"], frame["week"].tolist(), *columns, strict=True), form
    )
    for line in (*found.findings.doubts, *(question.text for question in found.findings.questions[:5])):
        remark(line)
    if questions := len(found.findings.questions):
        remark(
            f"Open questions: {questions}. What they concern is blank until you run: headway check {course}"
        )
    remark_assumed_yes(found.findings, course)
