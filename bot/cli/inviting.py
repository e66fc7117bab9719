"""The commands that let people into a course, and erase them from it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.operating.console import console
from bot.cli.options import CourseArgument, Format, FormatOption
from bot.cli.printing.output import print_table, printable, remark
from bot.cli.teaching import Name
from engine.errors import InputError
from engine.short_list import counted, some

if TYPE_CHECKING:
    from bot.store.people import CourseRun, Enrolment
    from bot.workflows.joining.outreach import InvitationsQueued
    from bot.workflows.joining.student_links import Invitee

app = typer.Typer()
MOST_NAMED = 10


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
    researcher_email: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Mail a researcher their link to the study's report."),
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
    from bot.channels.registry import CHAT, chat_link
    from bot.cli.terminal import runtime
    from engine.course.settings import read_settings

    for_staff: dict[str, object] = {
        "--researcher": researcher,
        "--instructor": instructor,
        "--staff-email": staff_email,
    }
    for_staff["--researcher-email"] = researcher_email
    sending = {"--email": email, "--wecom": wecom}
    printing = {"--format": form is not Format.table}
    for_students = sending | {"--reissue": reissue, "--mail-merge": mail_merge, "--slips": slips} | printing
    if (staff := _given(for_staff)) and (others := [*staff[1:], *_given(for_students)]):
        raise InputError(f"{staff[0]} goes by itself. Run invite again for {' and '.join(others)}.")
    if _given(sending) and _given(printing):
        raise InputError(f"{_given(sending)[0]} prints no table. Leave out --format.")
    settings = read_settings(course)
    role = "researcher" if researcher or researcher_email is not None else "staff"
    no_token = CHAT.missing(runtime().config)
    if (instructor or researcher) and CHAT.name not in settings.channels and no_token:
        option = "--researcher-email" if researcher else "--staff-email"
        if instructor:
            raise InputError(f"{course} does not use {CHAT.title}. Add staff with {option} ADDRESS instead.")
        console(course, researcher=True)
        remark(f"To let them sign in again by themselves, invite them with {option} ADDRESS.")
        return
    if _given(sending) and CHAT.name in settings.channels and no_token:
        wanted = ", ".join(json.dumps(option.removeprefix("--")) for option in _given(sending))
        raise InputError(
            f"{course} is set to send by {CHAT.title}, which needs {' and '.join(no_token)}. "
            f"To do without it, put this in its course.toml: channels = [{wanted}]"
        )
    if instructor or researcher or (CHAT.name in settings.channels and not staff):
        chat_link(runtime(), "")  # It may ask the service, which must happen before any transaction.
    if staff:
        _invite_staff(course, role, researcher_email if staff_email is None else staff_email)
        return
    everyone = _invite_students(course, reissue, mail_merge, slips)
    if channels := [option.removeprefix("--") for option in _given(sending)]:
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
    from bot.replies.course.setup import welcome_member
    from bot.workflows.joining.staff import add_staff_mail, member_link

    with at_terminal(course) as actor:
        if address is not None and role == "researcher":
            welcome_member(actor.work, actor.course, add_staff_mail(actor, address, role), role)
            remark(f"`headway serve` mails {address} a link to the study's report.")
            return
        if address is not None:
            add_staff_mail(actor, address)
            remark(f"{address} will get this course's digests and requests for help.")
            return
        link = member_link(actor, role)
    print(link)
    opens = "the study's report" if role == "researcher" else "students' data"
    remark(f"It works once, within an hour, while `headway serve` runs. It opens {opens}.")


def _invite_students(
    course: Path, reissue: str | None, merge: Path | None, slips: Path | None
) -> "list[Invitee]":
    from bot.cli.terminal import at_terminal
    from bot.replies import joining
    from bot.workflows.joining import student_links
    from bot.workflows.outputs import Outputs

    outputs = Outputs([(merge, ".csv"), (slips, ".html")], reads=[course])
    with at_terminal(course, roster=True) as actor:
        everyone = (
            student_links.class_links(actor)
            if reissue is None
            else [student_links.reissue(actor, reissue)[1]]
        )
    if not everyone:
        raise InputError(f"{course} has no students yet. Add students.csv, or put a gradebook in exports/.")
    waiting = [invitee for invitee in everyone if invitee.link]
    if merge:
        outputs.write({merge: joining.mail_merge(waiting).content})
    if slips:
        outputs.write({slips: joining.slips(actor.course, waiting)().content})
    return everyone


def _send_invitations(course: Path, channels: list[str], only: list[str] | None) -> None:
    from bot.cli.operating.serving import deliver
    from bot.cli.terminal import at_terminal, operating, runtime
    from bot.workflows.joining import outreach

    with at_terminal(course) as actor:
        for channel in channels:
            result = outreach.invite_directly(actor, channel, only)
            remark(f"Sending {counted(result.queued, 'invitation')} by {channel}.")
            for line in left_out_remarks(channel, result):
                remark(line)
    deliver(runtime(), actor.course.id)
    with operating(actor.course.id) as actor:
        for channel in channels:
            remark("\n".join(outcome_remarks(channel, outreach.invitation_outcomes(actor, channel))))


def left_out_remarks(channel: str, result: "InvitationsQueued") -> Iterator[str]:
    from bot.channels.registry import ROSTER_COLUMNS

    one = ROSTER_COLUMNS[channel].holds
    causes = {
        "is blank": result.blank,
        f"is not {one}": result.malformed,
        "is the same as another student's": result.shared,
    }
    for cause, students in causes.items():
        if students:
            why = f"{result.column} in students.csv {cause}"
            yield f"Not invited, as {why}: {_some(students)}. Correct it and invite again."


def outcome_remarks(channel: str, groups: "dict[tuple[str, str], list[Enrolment]]") -> Iterator[str]:
    from bot.outbox.gate import BLOCKED
    from bot.store.messages import State

    yield f"Invited by {channel} so far: {len(groups.pop((State.SENT, ''), []))}."
    for (state, reason), students in groups.items():
        cause = "There is no such recipient." if reason == BLOCKED else reason
        if state == State.FAILED:
            yield f"Not delivered: {_some(students)}. {cause} Put that right and invite again."
        elif state == State.UNKNOWN:
            yield f"May not have arrived: {_some(students)}. For another try, add --reissue STUDENT."
        elif state == State.QUEUED:
            yield f"Still waiting ({reason}): {_some(students)}. headway serve sends these."


def _some(students: "Sequence[Enrolment]") -> str:
    return some((student.student_id or "" for student in students), MOST_NAMED)


@app.command()
def forget(
    course: CourseArgument,
    name: Name,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Erase a student from the database for good, and list the files that still name them."""
    from bot.cli.terminal import operating, runtime
    from bot.workflows.courses.find_student import find_student
    from bot.workflows.privacy.forgetting import course_to_erase_from

    run = course_to_erase_from(runtime(), course)
    with operating(run.id) as actor:
        student = find_student(actor, name)
    if not yes:
        question = f"Erase {student.label} ({student.student_id}) from {run.code} for good?"
        typer.confirm(printable(question), abort=True, err=True)
    erase(run, course, {student.id}, f"{student.label} is erased from the database. Backups still name them.")


def erase(run: "CourseRun", course: Path, enrolment_ids: set[int], done: str) -> None:
    """Erase students, say `done`, and list the files that still name them."""
    from bot.cli.terminal import operating, runtime
    from bot.workflows.privacy.forgetting import erase_students, finish_erasure

    with operating(run.id) as actor:
        student_ids = erase_students(actor, enrolment_ids)
    files = finish_erasure(runtime(), run, course if course.is_dir() else Path(run.folder), student_ids)
    remark(done)
    if files is None:
        remark(f"{run.folder} could not be searched. If it is kept elsewhere, its files still name them.")
    elif files:
        remark("These files still name them. Edit, delete or archive them yourself:")
        print(printable("\n".join(map(str, files))))
    else:
        remark("No file names them.")
