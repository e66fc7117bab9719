"""What staff do in the chat, from a terminal. Each command calls the same workflow as its chat twin."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from bot.cli.options import CourseArgument, Format, FormatOption, WeekOption
from bot.cli.platforms import pull_before_draft
from bot.cli.printing.output import print_table, printable, remark
from engine.errors import InputError

if TYPE_CHECKING:
    from bot.letter import Letter
    from bot.replies.reader import Reader
    from bot.workflows.access import Actor

R = TypeVar("R")
app = typer.Typer()
Name = Annotated[str, typer.Argument(metavar="STUDENT", help="A student's id, or enough of their name.")]
Text = Annotated[str, typer.Argument(metavar="TEXT")]
Chart = Annotated[Path | None, typer.Option(metavar="FILE", help="Save the chart as a PNG file.")]
Undo = Annotated[bool, typer.Option("--undo", help="Take it back.")]


def act(
    course: Path,
    workflow: "Callable[[Actor], R]",
    reply: "Callable[[Reader, R], Letter]",
    save: tuple[Path | None, str] = (None, ""),
) -> None:
    """Run a workflow and print its reply. `save` is where the reply's file goes, and that file's suffix."""
    from bot.cli.terminal import at_terminal
    from bot.replies.reader import Reader
    from bot.workflows.outputs import Outputs

    outputs, (path, _) = Outputs([save], reads=[course]), save
    with at_terminal(course) as actor:
        letter = reply(Reader.of(actor), workflow(actor))
    print(printable(letter.text))
    if path and letter.make_attachment is None:
        raise InputError(f"There is nothing to save yet, so {path} was not written.")
    if path and letter.make_attachment:
        outputs.write({path: letter.make_attachment().content})
        remark(f"Saved {path}.")


@app.command()
def status(
    course: CourseArgument,
    week: Annotated[int | None, typer.Option(min=1, metavar="K", help="One week. By default, all.")] = None,
    form: FormatOption = Format.table,
) -> None:
    """What became of each student's message, and when they acknowledged it."""
    from bot.cli.terminal import runtime
    from bot.replies.digest import fault_line
    from bot.replies.reader import Reader
    from bot.workflows.access import operator
    from bot.workflows.courses.open import stored_course
    from bot.workflows.views.channel_faults import course_faults
    from bot.workflows.views.term import who_got_what
    from engine.course.settings import read_settings

    settings, found = read_settings(course), []
    with runtime().reading() as work:
        if run := stored_course(work.session, settings):
            found = who_got_what(actor := operator(work, run), week)
            for fault in course_faults(work, run):
                remark(fault_line(Reader.of(actor), fault))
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
    from bot.cli.terminal import runtime
    from bot.replies import digest as replies
    from bot.workflows.courses.open import open_course
    from bot.workflows.views.digest import digest_of_week
    from bot.workflows.week.drafting import draft_week

    pull_before_draft(course)
    drafted = draft_week(runtime(), open_course(runtime(), course), week)
    act(course, lambda actor: digest_of_week(actor, drafted), replies.digest)


@app.command()
def digest(course: CourseArgument) -> None:
    """Where the newest draft stands: /status in the chat."""
    from bot.replies import digest as replies
    from bot.workflows.views.digest import status

    act(course, status, replies.status)


@app.command()
def atrisk(course: CourseArgument) -> None:
    """Who the newest draft warns, and why."""
    from bot.replies import views
    from bot.workflows.views.at_risk import at_risk

    act(course, at_risk, views.at_risk)


@app.command()
def student(course: CourseArgument, name: Name, chart: Chart = None) -> None:
    """One student's trend, reasons, past messages and contact notes."""
    from bot.replies import views
    from bot.workflows.views.student import student_record

    act(course, lambda actor: student_record(actor, name), views.student_record, (chart, ".png"))


@app.command()
def clusters(course: CourseArgument, chart: Chart = None) -> None:
    """How the class divides by the way it studies."""
    from bot.replies import views
    from bot.workflows.views.clusters import clusters

    act(course, clusters, views.clusters, (chart, ".png"))


@app.command()
def approve(
    course: CourseArgument,
    force: Annotated[bool, typer.Option("--force", help="In spite of doubts and open questions.")] = False,
) -> None:
    """Let `serve` send the newest draft on time."""
    from bot.cli.terminal import at_terminal
    from bot.replies import review as decisions
    from bot.replies.reader import Reader
    from bot.workflows.week import review

    with at_terminal(course) as actor:
        result = review.approve(actor, anyway=force)
        text = decisions.approval(Reader.of(actor), result).text
        if isinstance(result, review.NotApproved):
            raise InputError(text)
    print(printable(text))


@app.command()
def hold(course: CourseArgument) -> None:
    """Keep the newest draft from being sent."""
    from bot.replies import review as decisions
    from bot.workflows.week import review

    act(course, review.hold, decisions.held)


@app.command()
def skip(course: CourseArgument, name: Name, undo: Undo = False) -> None:
    """Leave one student out of this week's messages."""
    from bot.replies import review as decisions
    from bot.workflows.week import review

    act(course, lambda actor: (review.unskip if undo else review.skip)(actor, name), decisions.skipped)


@app.command()
def note(course: CourseArgument, name: Name, text: Text) -> None:
    """Add a personal line to a student's message this week. "" removes it."""
    from bot.replies import review as decisions
    from bot.workflows.week import review

    if text.strip():
        act(course, lambda actor: review.add_note(actor, name, text.strip()), decisions.noted)
    else:
        act(course, lambda actor: review.remove_note(actor, name), decisions.noted)


@app.command()
def acks(course: CourseArgument) -> None:
    """How the last delivery went, and which warned students are silent."""
    from bot.replies import views
    from bot.workflows.week import follow_up

    act(course, follow_up.last_delivery, views.delivery_report)


@app.command()
def resend(course: CourseArgument, name: Name) -> None:
    """Queue again a message that failed, or may not have arrived."""
    from bot.replies import requests as replies
    from bot.workflows.week import follow_up

    act(course, lambda actor: follow_up.resend(actor, name), replies.resending)


@app.command()
def requests(
    course: CourseArgument,
    handled: Annotated[
        str | None, typer.Option(metavar="STUDENT", help="Take this student off the list.")
    ] = None,
) -> None:
    """Students who wrote or asked for help, and have no answer yet."""
    from bot.replies import requests as replies
    from bot.workflows.requests import answering

    if handled is None:
        act(course, answering.open_requests, replies.open_requests)
    else:
        act(course, lambda actor: answering.mark_handled(actor, handled), replies.handled)


@app.command()
def reply(course: CourseArgument, name: Name, text: Text) -> None:
    """Answer a student who has written."""
    from bot.replies import requests as replies
    from bot.workflows.requests import answering

    said = _said(text)
    act(course, lambda actor: answering.reply(actor, name, said), replies.replied)


@app.command()
def contact(course: CourseArgument, name: Name, text: Text) -> None:
    """Keep a contact note that only staff see."""
    from bot.replies import requests as replies
    from bot.workflows.requests import answering

    said = _said(text)
    act(course, lambda actor: answering.add_contact_note(actor, name, said), replies.contact_noted)


@app.command()
def pause(course: CourseArgument) -> None:
    """Stop drafting and sending until `resume`."""
    from bot.replies import review as decisions
    from bot.workflows.courses import pausing

    act(course, pausing.pause, decisions.paused)


@app.command()
def resume(course: CourseArgument) -> None:
    """Go on after `pause` or `restore`."""
    from bot.replies import review as decisions
    from bot.workflows.courses import pausing

    act(course, pausing.resume, decisions.resumed)


@app.command()
def report(
    course: CourseArgument,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save every student's weeks as CSV.")
    ] = None,
) -> None:
    """Warnings, deliveries and acknowledgements, week by week."""
    from bot.replies import views
    from bot.workflows.views.term import term_report

    act(course, term_report, views.term_report, (out, ".csv"))


@app.command()
def staff(
    course: CourseArgument,
    remove: Annotated[int | None, typer.Option(metavar="NUMBER", help="End this member's access.")] = None,
) -> None:
    """Who has joined as staff or as a researcher."""
    from bot.replies import joining
    from bot.workflows.joining.staff import remove_member, team

    if remove is None:
        act(course, team, joining.team)
    else:
        act(course, lambda actor: remove_member(actor, remove), joining.removed)


@app.command()
def audit(course: CourseArgument, form: FormatOption = Format.table) -> None:
    """Every action that staff have taken."""
    from bot.cli.terminal import at_terminal
    from bot.workflows.views.term import AuditLine, audit_trail

    with at_terminal(course) as actor:
        lines = audit_trail(actor)
    print_table(AuditLine._fields, ((at.isoformat(timespec="seconds"), *rest) for at, *rest in lines), form)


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
    from engine.course.settings import read_settings

    roll_over(course, new, start.date() if start else None)
    remark(
        f"Made {new}. Its course.toml has a new id, and no breaks or study{'' if start else ' or start'} yet."
    )
    if read_settings(new).syllabus.unchecked:
        moved = "were moved with the start" if start else "are still the old term's"
        remark(f"The syllabus's deadlines {moved}. Check them, and its links: headway syllabus {new}")
    remark(
        f"To learn from {course}, name its final grade as `outcome` under [exports] in its course.toml, "
        "or give its students.csv the columns `passed` and `grade`."
    )


def _said(text: str) -> str:
    if not text.strip():
        raise typer.BadParameter("TEXT is empty.")
    return text.strip()
