"""Getting into the staff console from the server, and letting teachers in."""

from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.options import CourseArgument, Format, FormatOption
from bot.cli.printing.output import print_table, remark
from engine.errors import InputError

if TYPE_CHECKING:
    from bot.store.work import Work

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


@app.command()
def teachers(
    invite: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Let them make courses, and mail them a link.")
    ] = None,
    remove: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Stop them making courses. Those that they have go on."),
    ] = None,
    language: Annotated[str, typer.Option(help="Of the invitation: en or zh.")] = "en",
    form: FormatOption = Format.table,
) -> None:
    """Invite a teacher to make courses in the console, or list those who may."""
    from bot.cli.terminal import runtime
    from bot.phrases import say
    from bot.workflows.refusal import RefusedError
    from bot.workflows.setup import teachers as workflow
    from engine.course.settings import LANGUAGES

    if invite is not None and remove is not None:
        raise InputError("Give either --invite or --remove.")
    if language not in LANGUAGES:
        raise InputError(f"--language is {' or '.join(LANGUAGES)}.")
    try:
        with runtime().work() as work:
            if invite is not None:
                _invite(work, invite, language)
            elif remove is not None:
                kept = workflow.remove_teacher(work, remove)
                remark(f"{remove} can make no more courses.")
                if kept:
                    remark(
                        f"They still belong to {', '.join(kept)}. To end that: headway staff COURSE --remove"
                    )
            else:
                print_table(workflow.Listed._fields, workflow.teachers(work), form)
    except RefusedError as refused:
        raise InputError(say(None, refused.reason, "en", **refused.facts)) from None


def _invite(work: "Work", email: str, language: str) -> None:
    from bot.channels.email import EMAIL
    from bot.replies.course.setup import welcome_teacher
    from bot.workflows.joining.signing_in import new_link
    from bot.workflows.setup.teachers import INVITATION_LIFE, invite_teacher

    address, life = invite_teacher(work, email), f"It works once, for {INVITATION_LIFE.days} days."
    if EMAIL.missing(work.runtime.config):
        print(new_link(work, address, life=INVITATION_LIFE))
        remark(f"E-mail is not set up, so give this link to {address.handle} yourself. {life}")
    else:
        welcome_teacher(work, address, language)
        remark(f"`headway serve` mails {address.handle} a link to sign in. {life}")
