"""What staff do in the chat, from a terminal. Each command runs the same action as its chat twin."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.options import CourseArgument, Format, FormatOption, WeekOption
from bot.cli.output import print_table, printable, remark
from engine.errors import InputError

if TYPE_CHECKING:
    from bot.store.work import Runtime

app = typer.Typer()
Name = Annotated[str, typer.Argument(metavar="STUDENT", help="A student's id, or enough of their name.")]
Text = Annotated[str, typer.Argument(metavar="TEXT")]
Chart = Annotated[Path | None, typer.Option(metavar="FILE", help="Save the chart as a PNG file.")]
Undo = Annotated[bool, typer.Option("--undo", help="Take it back.")]


def runtime() -> "Runtime":
    from bot.config import read_config
    from bot.runtime.bootstrap import new_runtime

    return new_runtime(read_config())


def act(
    course: Path, name: str, argument: str = "", student: str | None = None, save: Path | None = None
) -> None:
    from bot.chat.actions import BY_ROLE, perform
    from bot.cli.terminal import at_terminal
    from bot.workflows.courses.find_student import find_student, reference
    from bot.workflows.outputs import Outputs

    outputs = Outputs([(save, ".csv" if name == "report" else ".png")], reads=[course])
    with at_terminal(runtime(), course) as asker:
        if student is not None:
            argument = f"{reference(find_student(asker, student)[0].id)} {argument}"
        letters = perform(asker, BY_ROLE["staff", name], argument)
    for letter in letters:
        print(printable(letter.text))
        if save and letter.make_attachment:
            outputs.write({save: letter.make_attachment().content})
            remark(f"Saved {save}.")
    if save and not any(letter.make_attachment for letter in letters):
        raise InputError(f"There is nothing to save yet, so {save} was not written.")


@app.command()
def status(
    course: CourseArgument,
    week: Annotated[int | None, typer.Option(min=1, metavar="K", help="One week. By default, all.")] = None,
    form: FormatOption = Format.table,
) -> None:
    """What became of each student's message, and when they acknowledged it."""
    from bot.workflows.access import Asker
    from bot.workflows.courses.open import stored_course
    from bot.workflows.views.channel_faults import fault_lines
    from bot.workflows.views.deliveries import deliveries
    from engine.course.settings import read_settings

    settings = read_settings(course)
    with runtime().reading() as work:
        run = stored_course(work.session, settings)
        found = deliveries(work.session, run, week) if run else []
        for line in fault_lines(Asker(work, run, "en")) if run else ():
            remark(line)
    if not found:
        remark(f"{f'Week {week} has not' if week else 'No week has'} been drafted or sent yet.")
    rows = (
        (
            row.student_id,
            row.week,
            row.state,
            row.acknowledged_at and row.acknowledged_at.isoformat(timespec="seconds"),
        )
        for row in found
    )
    print_table(("student_id", "week", "state", "acknowledged_at"), rows, form)


@app.command()
def draft(course: CourseArgument, week: WeekOption = None) -> None:
    """Draft a week without sending it, and print its digest."""
    from bot.cli.terminal import at_terminal
    from bot.workflows.access import audited
    from bot.workflows.courses.find_student import draft_of
    from bot.workflows.courses.open import open_course
    from bot.workflows.views.digest import changes_in, digest
    from bot.workflows.week.drafting import draft_week
    from bot.workflows.week.stage import mark_draft_seen

    week = draft_week(runtime(), open_course(runtime(), course), week)
    with at_terminal(runtime(), course) as asker:
        audited(asker, "draft")
        made = draft_of(asker.work, asker.course, week)
        assert made is not None
        mark_draft_seen(asker.work, asker.course, made)
        print(printable(digest(asker, made, changes_in(asker.work, asker.course, made)).text))


@app.command()
def digest(course: CourseArgument) -> None:
    """Where the newest draft stands: /status in the chat."""
    act(course, "status")


@app.command()
def atrisk(course: CourseArgument) -> None:
    """Who the newest draft warns, and why."""
    act(course, "atrisk")


@app.command()
def student(course: CourseArgument, name: Name, chart: Chart = None) -> None:
    """One student's trend, reasons, past messages and contact notes."""
    act(course, "student", student=name, save=chart)


@app.command()
def clusters(course: CourseArgument, chart: Chart = None) -> None:
    """How the class divides by the way it studies."""
    act(course, "clusters", save=chart)


@app.command()
def approve(
    course: CourseArgument,
    force: Annotated[bool, typer.Option("--force", help="In spite of doubts and open questions.")] = False,
) -> None:
    """Let `serve` send the newest draft on time."""
    act(course, "approve", " anyway" if force else "")


@app.command()
def hold(course: CourseArgument) -> None:
    """Keep the newest draft from being sent."""
    act(course, "hold")


@app.command()
def skip(course: CourseArgument, name: Name, undo: Undo = False) -> None:
    """Leave one student out of this week's messages."""
    act(course, "unskip" if undo else "skip", student=name)


@app.command()
def note(course: CourseArgument, name: Name, text: Text) -> None:
    """Add a personal line to a student's message this week. "" removes it."""
    act(course, "note" if text.strip() else "unnote", text, name)


@app.command()
def acks(course: CourseArgument) -> None:
    """How the last delivery went, and which warned students are silent."""
    act(course, "acks")


@app.command()
def resend(course: CourseArgument, name: Name) -> None:
    """Queue again a message that failed, or may not have arrived."""
    act(course, "resend", student=name)


@app.command()
def requests(
    course: CourseArgument,
    handled: Annotated[
        str | None, typer.Option(metavar="STUDENT", help="Take this student off the list.")
    ] = None,
) -> None:
    """Students who wrote or asked for help, and have no answer yet."""
    act(course, "requests" if handled is None else "handled", student=handled)


@app.command()
def reply(course: CourseArgument, name: Name, text: Text) -> None:
    """Answer a student who has written."""
    act(course, "reply", _said(text), name)


@app.command()
def contact(course: CourseArgument, name: Name, text: Text) -> None:
    """Keep a contact note that only staff see."""
    act(course, "contact", _said(text), name)


@app.command()
def pause(course: CourseArgument) -> None:
    """Stop drafting and sending until `resume`."""
    act(course, "pause")


@app.command()
def resume(course: CourseArgument) -> None:
    """Go on after `pause` or `restore`."""
    act(course, "resume")


@app.command()
def report(
    course: CourseArgument,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save every student's weeks as CSV.")
    ] = None,
) -> None:
    """Warnings, deliveries and acknowledgements, week by week."""
    act(course, "report", save=out)


@app.command()
def staff(
    course: CourseArgument,
    remove: Annotated[int | None, typer.Option(metavar="NUMBER", help="End this member's access.")] = None,
) -> None:
    """Who has joined as staff or as a researcher."""
    act(course, "staff" if remove is None else "dismiss", f"{remove} sure")


@app.command()
def audit(course: CourseArgument, form: FormatOption = Format.table) -> None:
    """Every action that staff have taken."""
    from bot.cli.terminal import at_terminal
    from bot.workflows.views.deliveries import AUDIT_COLUMNS, audit_trail

    with at_terminal(runtime(), course) as asker:
        rows = audit_trail(asker.session, asker.course)
    print_table(AUDIT_COLUMNS, rows, form)


@app.command()
def rollover(
    course: CourseArgument,
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The next term's folder.")],
    start: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="The first day of its week 1."),
    ] = None,
) -> None:
    """Start next term's folder from this one's settings, with this term as its history."""
    from bot.workflows.courses.rollover import roll_over

    roll_over(course, new, start.date() if start else None)
    remark(
        f"Made {new}. Its course.toml has a new id, and no breaks or study{'' if start else ' or start'} yet."
    )
    remark(
        f"To learn from {course}, name its final grade as `outcome` under [exports] in its course.toml, "
        "or give its students.csv the columns `passed` and `grade`."
    )


def _said(text: str) -> str:
    if not text.strip():
        raise typer.BadParameter("TEXT is empty.")
    return text
