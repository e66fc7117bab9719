"""The digest of a draft, and a course's status."""

from dataclasses import replace

from bot.letter import Letter
from bot.outbox.faults import Fault
from bot.replies.reader import Reader
from bot.workflows.views.digest import Digest, Outlook, Status
from bot.workflows.week.history import with_note


def status(reader: Reader, found: Status) -> Letter:
    if found.digest:
        letter = digest(reader, found.digest, asked=True)
    else:
        values = _outlook(reader, found.outlook)
        letter = reader.letter("staff.status_without_draft", baseline=found.baseline, **values)
        letter = _with_unidentified(reader, letter, found.outlook)
    faults = (fault_line(reader, fault) for fault in found.faults)
    return replace(letter, text="\n\n".join([letter.text, *faults]))


def digest(reader: Reader, found: Digest, *, asked: bool = False) -> Letter:
    draft, stage = found.draft, found.stage
    text = reader.say(
        "staff.digest",
        draft=draft,
        stage=stage.name,
        goes=stage.goes_at and reader.local(stage.goes_at),
        warnings=found.verdicts["warning"],
        encouragements=found.verdicts["encouragement"],
        unsure=found.verdicts["unsure"],
        skipped=found.skipped,
        notes=found.notes,
        spared=found.spared,
        changes=found.changes,
        overdue=found.overdue,
        expired=found.expired,
        in_study=reader.course.settings.study is not None,
        lost=draft.week in reader.course.lost_weeks,
        **_outlook(reader, found.outlook),
    )
    if singled_out := reader.say("staff.syllabus_digest", attention=found.attention, mistakes=draft.mistakes):
        text = with_note(text, singled_out)
    decisions = {"approve": stage.can_approve, "hold": stage.can_hold}
    others = {
        "acks": draft.released_at,
        # A new draft's first question follows its digest unasked.
        "questions": draft.questions and not draft.released_at and (asked or found.changes is None),
        "requests": found.outlook.requests,
    }
    version = f"{draft.week}.{draft.revision}"
    buttons = [
        [reader.button(f"buttons.{name}", name, version) for name, offered in decisions.items() if offered],
        [reader.button(f"buttons.{name}", name) for name in ("atrisk", "preview")],
        [reader.button(f"buttons.{name}", name) for name, offered in others.items() if offered],
        [reader.button("marks.confirm", "marks")] if draft.newly_marked and not draft.released_at else [],
    ]
    return _with_unidentified(reader, Letter(text, buttons), found.outlook)


def channel_fault(reader: Reader, fault: Fault) -> Letter:
    return Letter(fault_line(reader, fault, "faults.notice"))


def fault_line(reader: Reader, fault: Fault, phrase: str = "faults.status") -> str:
    channel = reader.say("faults.channel", channel=fault.channel)
    return reader.say(phrase, channel=channel, since=reader.local(fault.since), cause=fault.cause)


def _outlook(reader: Reader, outlook: Outlook) -> dict[str, object]:
    return vars(outlook) | {"next_time": outlook.next_time and reader.local(outlook.next_time)}


def _with_unidentified(reader: Reader, letter: Letter, outlook: Outlook) -> Letter:
    if not outlook.unidentified:
        return letter
    text = f"{letter.text}\n\n{reader.say('identity.waiting', names=outlook.unidentified)}"
    return Letter(text, [*letter.buttons, [reader.button("identity.button", "questions")]])
