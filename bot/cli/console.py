"""Getting into the staff console from the server."""

from typing import Annotated

import typer

from bot.cli.options import CourseArgument
from bot.cli.output import remark

app = typer.Typer()


@app.command()
def console(
    course: CourseArgument,
    member: Annotated[
        str | None,
        typer.Option("--as", metavar="NAME", help="Make it for one of the staff, by name or e-mail address."),
    ] = None,
    researcher: Annotated[
        bool, typer.Option("--researcher", help="Sign in as a researcher, who sees the study's report.")
    ] = False,
) -> None:
    """Print a single-use link that signs in to the staff console."""
    from bot.cli.terminal import at_terminal
    from bot.store.people import RESEARCHER, STAFF
    from bot.workflows.joining.signing_in import link_for_member, local_link

    with at_terminal(course) as actor:
        role = RESEARCHER if researcher else STAFF
        url = link_for_member(actor, member) if member else local_link(actor, role)
    print(url)
    remark("It works once, for 15 minutes, while `headway serve` is running.")
