"""Telling staff what their decision about a draft has done."""

from bot.letter import Letter
from bot.replies.reader import ANYWAY, Reader
from bot.workflows.week.review import Adjusted, Approved, NotApproved, Version


def approval(reader: Reader, result: Approved | NotApproved) -> Letter:
    if isinstance(result, Approved):
        goes = result.goes_at and reader.local(result.goes_at)
        return reader.letter("staff.approved", week=result.week, goes=goes, now=result.at_once)
    version = f"{result.draft.week}.{result.draft.revision}"
    buttons = [
        [reader.button("buttons.approve_anyway", "approve", f"{version} {ANYWAY}")],
        [reader.button("buttons.hold", "hold", version)],
    ]
    return reader.letter("staff.approve_anyway", buttons, draft=result.draft, held_since=result.held_since)


def held(reader: Reader, version: Version) -> Letter:
    approve = reader.button("buttons.approve", "approve", f"{version.week}.{version.revision}")
    return reader.letter("staff.held", [[approve]], week=version.week)


def skipped(reader: Reader, result: Adjusted) -> Letter:
    undo = reader.student_button(
        "buttons.undo", "unskip" if result.skipped else "skip", result.student, result.week
    )
    return reader.letter(
        "staff.skipped", [[undo]], name=result.student.label, week=result.week, skipped=result.skipped
    )


def noted(reader: Reader, result: Adjusted) -> Letter:
    remove = reader.student_button("buttons.remove_note", "unnote", result.student, result.week)
    values = {"text": result.text, "skipped": result.skipped, "replaced": result.replaced_note}
    return reader.letter(
        "staff.noted", [[remove] if result.has_note else []], name=result.student.label, **values
    )


def paused(reader: Reader, _: None) -> Letter:
    return reader.letter("staff.paused", [[reader.button("buttons.resume", "resume")]])


def resumed(reader: Reader, was_paused: bool) -> Letter:
    return reader.letter(
        "staff.resumed", [[reader.button("buttons.status", "status")]], was_paused=was_paused
    )
