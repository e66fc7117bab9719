"""The commands that let people into a course, and erase them from it."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.options import CourseArgument, Format, FormatOption
from bot.cli.output import print_table, printable, remark
from bot.cli.teaching import Name, runtime
from engine.errors import InputError

if TYPE_CHECKING:
    from bot.workflows.joining.staff import Invitee

app = typer.Typer()


@app.command()
def invite(
    course: CourseArgument,
    instructor: Annotated[
        bool, typer.Option("--instructor", help="Print a staff link, good for an hour.")
    ] = False,
    researcher: Annotated[bool, typer.Option("--researcher", help="Print a researcher's link.")] = False,
    staff_email: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Send digests and requests for help to this address."),
    ] = None,
    email: Annotated[bool, typer.Option("--email", help="Mail each student their own invitation.")] = False,
    wecom: Annotated[bool, typer.Option("--wecom", help="Send each student theirs on WeCom.")] = False,
    reissue: Annotated[
        str | None,
        typer.Option(metavar="STUDENT", help="Revoke this student's link and consent, and make a new link."),
    ] = None,
    mail_merge: Annotated[Path | None, typer.Option(metavar="FILE", help="Save unused links as CSV.")] = None,
    slips: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save QR slips to print, as HTML.")
    ] = None,
    form: FormatOption = Format.table,
) -> None:
    """Make each student's single-use link. Asking again gives the same links."""
    from bot.channels.telegram.bot_name import bot_username
    from engine.course.settings import read_settings

    for_staff = {"--researcher": researcher, "--instructor": instructor, "--staff-email": staff_email}
    sending = {"--email": email, "--wecom": wecom}
    printing = {"--format": form is not Format.table}
    for_students = sending | {"--reissue": reissue, "--mail-merge": mail_merge, "--slips": slips} | printing
    if (staff := _given(for_staff)) and (others := [*staff[1:], *_given(for_students)]):
        raise InputError(f"{staff[0]} goes by itself. Run invite again for {' and '.join(others)}.")
    if _given(sending) and _given(printing):
        raise InputError(f"{_given(sending)[0]} prints no table. Leave out --format.")
    settings = read_settings(course)
    if instructor and "telegram" not in settings.channels and runtime().config.telegram_token is None:
        raise InputError(f"{course} does not use Telegram. Add staff with --staff-email ADDRESS instead.")
    if instructor or researcher or ("telegram" in settings.channels and not staff):
        bot_username(runtime())
    if staff:
        _invite_staff(course, "researcher" if researcher else "staff", staff_email)
        return
    everyone = _invite_students(course, reissue, mail_merge, slips)
    if channels := ["email"] * email + ["wecom"] * wecom:
        _send_invitations(course, channels, [everyone[0].student_id] if reissue else None)
    else:
        print_table(("student_id", "name", "link"), ((s.student_id, s.name, s.link) for s in everyone), form)
        if used := sum(not invitee.link for invitee in everyone):
            remark(
                f"{used} of {len(everyone)} have opened their link. For a lost phone, use --reissue STUDENT."
            )


def _given(options: Mapping[str, object]) -> list[str]:
    return [name for name, value in options.items() if value is not None and value is not False]


def _invite_staff(course: Path, role: str, address: str | None) -> None:
    from bot.cli.terminal import at_terminal
    from bot.workflows.access import audited
    from bot.workflows.joining.invitations import staff_code, telegram_link
    from bot.workflows.joining.outreach import add_staff_mail

    with at_terminal(runtime(), course) as asker:
        audited(asker, "add_staff")
        if address is not None:
            add_staff_mail(asker.work, asker.course, address)
            remark(f"{address} will get this course's digests and requests for help.")
            return
        link = telegram_link(asker.work.runtime, staff_code(asker.work, asker.course, role))
    print(link)
    remark("It works once, within an hour, while `headway serve` runs. It opens students' data.")


def _invite_students(
    course: Path, reissue: str | None, merge: Path | None, slips: Path | None
) -> "list[Invitee]":
    from bot.cli.terminal import at_terminal
    from bot.workflows.access import audited
    from bot.workflows.courses.find_student import find_student
    from bot.workflows.joining import staff as enrolling
    from bot.workflows.joining.invitations import revoke
    from bot.workflows.outputs import Outputs

    outputs = Outputs([(merge, ".csv"), (slips, ".html")], reads=[course])
    with at_terminal(runtime(), course, roster=True) as asker:
        asker = audited(asker, "reissue" if reissue else "invite")
        chosen = None if reissue is None else [find_student(asker, reissue)[0]]
        if chosen:
            revoke(asker.work, chosen[0])
        everyone = enrolling.invitees(asker.work, asker.course, chosen)
    if not everyone:
        raise InputError(f"{course} has no students yet. Add students.csv, or put a gradebook in exports/.")
    waiting = [invitee for invitee in everyone if invitee.link]
    if merge:
        outputs.write({merge: enrolling.mail_merge(waiting).content})
    if slips:
        outputs.write({slips: enrolling.slips(asker.course, waiting)().content})
    return everyone


def _send_invitations(course: Path, channels: list[str], only: list[str] | None) -> None:
    from bot.cli.operate import deliver
    from bot.cli.terminal import at_terminal
    from bot.workflows.joining import outreach

    with at_terminal(runtime(), course) as asker:
        for channel in channels:
            queued = outreach.invite_directly(asker.work, asker.course, channel, only)
            remark(f"Sending {queued} invitations by {channel}.")
            for line in outreach.left_out(asker.work, asker.course, channel):
                remark(line)
    deliver(runtime(), asker.course.id)
    with runtime().reading() as work:
        for channel in channels:
            remark("\n".join(outreach.outcome(work, asker.course, channel)))


@app.command()
def forget(
    course: CourseArgument,
    name: Name,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Erase a student from the database for good, and list the files that still name them."""
    from bot.workflows.privacy import forgetting

    run = forgetting.course_to_erase_from(runtime(), course)
    student = forgetting.student_called(runtime(), run.id, name)
    if not yes:
        question = f"Erase {student.label} ({student.student_id}) from {run.code} for good?"
        typer.confirm(printable(question), abort=True, err=True)
    erased = forgetting.erase_students(runtime(), run.id, [student.id], course)
    remark(f"{student.label} is erased from the database. Backups still name them.")
    print_files_left(erased.files, run.folder)


def print_files_left(files: list[Path] | None, folder: str) -> None:
    if files is None:
        remark(f"{folder} could not be searched. If it is kept elsewhere, its files still name them.")
    elif files:
        remark("These files still name them. Edit, delete or archive them yourself:")
        print(printable("\n".join(map(str, files))))
    else:
        remark("No file names them.")
