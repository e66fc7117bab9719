"""Commands for extensions and deadline reminders."""

from enum import StrEnum
from typing import Annotated

import typer

from bot.cli.options import CourseArgument
from bot.cli.printing.output import printable
from bot.cli.teaching import Name, act

app = typer.Typer()


class Switch(StrEnum):
    on = "on"
    off = "off"


@app.command()
def extend(
    course: CourseArgument,
    student: Name,
    title: Annotated[str, typer.Argument(metavar="ASSESSMENT", help="Enough of its title.")],
    until: Annotated[str, typer.Argument(metavar="DATE", help='Such as "2027-03-12 17:00", or "none".')],
) -> None:
    """Give one student a later deadline, or take it back."""
    from bot.cli.terminal import at_terminal
    from bot.replies.course.syllabus import extended
    from bot.replies.reader import Reader
    from bot.workflows.syllabus.editing import extend_deadline

    with at_terminal(course, roster=True) as actor:
        reader, job = Reader.of(actor), extend_deadline(actor, student, title, until)
    print(printable(extended(reader, job()).text))


@app.command()
def reminders(
    course: CourseArgument,
    switch: Annotated[Switch | None, typer.Argument(metavar="[on|off]", show_default=False)] = None,
) -> None:
    """Show the next deadline reminder and who would get it, or turn them on or off."""
    from bot.cli.terminal import runtime
    from bot.replies.course.syllabus import reminder_plan as reply
    from bot.workflows.courses.open import open_course
    from bot.workflows.syllabus.reminder_choices import reminder_plan, set_reminders

    if switch:
        # A file that can't be read must not stand in the way of turning them off.
        act(course, lambda actor: set_reminders(actor, switch is Switch.on), reply)
        return
    from bot.workflows.syllabus.renewing import renew_coursework

    renew_coursework(runtime(), open_course(runtime(), course))
    act(course, reminder_plan, reply)
