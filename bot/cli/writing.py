"""Writing first, from a terminal."""

from typing import Annotated

import typer

from bot.cli.options import CourseArgument, Format, FormatOption
from bot.cli.printing.output import print_table, printable, remark
from engine.errors import InputError

app = typer.Typer()
WHO = (
    "A student's id or name; or all, warned, silent, section:NAME, cluster:NUMBER, "
    "missed:TITLE or failed:TITLE."
)


@app.command()
def write(
    course: CourseArgument,
    who: Annotated[str, typer.Argument(metavar="WHO", help=WHO)],
    text: Annotated[str, typer.Argument(metavar="TEXT")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Write to one student or a group. It asks first, unless WHO is a student's exact id."""
    from bot.cli.terminal import at_terminal, operating, runtime
    from bot.replies import writing
    from bot.replies.reader import Reader
    from bot.workflows.courses.open import open_course
    from bot.workflows.writing import sending
    from bot.workflows.writing.groups import MARKED_WORK, Group

    group = Group.typed(who)
    if group and group.kind in MARKED_WORK:
        from bot.workflows.syllabus.renewing import renew_coursework

        renew_coursework(runtime(), open_course(runtime(), course))
    with at_terminal(course, roster=True) as actor:
        found, reader = sending.propose(actor, group or who, text), Reader.of(actor)
    shown = printable(writing.proposal(reader, found).text)
    if not found.reached:
        if sending.ALREADY_WRITTEN not in found.left_out:
            raise InputError(shown)
        print(shown)
        return
    remark(shown + "\n")
    if not (yes or (group is None and who == found.members[0].student_id)):
        _confirm(reader.say("staff.send_button", count=len(found.reached)) + "?")
    with operating(reader.course.id) as actor:
        result = sending.write(actor, group or who, text, found.fingerprint)
    if isinstance(result, sending.Proposal):
        raise InputError(printable(writing.proposal(reader, result, changed=True).text))
    print(reader.say("staff.writing_queued", writing=result))


def _confirm(question: str) -> None:
    try:
        typer.confirm(question, abort=True, err=True)
    except typer.Abort:
        raise InputError("Nothing was sent. Answer y, or add --yes.") from None


@app.command()
def written(course: CourseArgument, form: FormatOption = Format.table) -> None:
    """What became of each copy of what staff have written."""
    from bot.cli.terminal import at_terminal
    from bot.workflows.writing.outcomes import writing_report, writings

    with at_terminal(course) as actor:
        rows = [
            (
                sent.writing.at.isoformat(timespec="seconds"),
                str(sent.group),
                copy.student.student_id,
                copy.outcome,
            )
            for sent in reversed(writings(actor)[0])
            for copy in writing_report(actor, sent.writing.id).copies
        ]
    print_table(("written_at", "group", "student_id", "state"), rows, form)
