"""What staff write first: the student's copy, and what staff are shown before and after."""

from bot.letter import Keyboard, Letter
from bot.phrases import fixed_phrase
from bot.replies.reader import Reader
from bot.store.messages import State
from bot.workflows.writing.outcomes import Sent, WritingReport
from bot.workflows.writing.sending import Proposal, Written

WRITE_BACK = "write_back"


def student_copy(reader: Reader, written: Written) -> Letter:
    label = fixed_phrase(reader.course, "buttons.reply", reader.language)
    return reader.letter("student.written", [[reader.named_button(label, WRITE_BACK)]], **vars(written))


def cautions(reader: Reader, found: Proposal) -> list[str]:
    """What staff should know before they say yes."""
    text = reader.say(
        "staff.writing_cautions",
        proposal=found,
        morning=found.morning and reader.local(found.morning),
        restored=found.restored_at and reader.local(found.restored_at),
        seen_until=found.seen_until and reader.say("common.moment", moment=found.seen_until),
    )
    return [line for line in text.splitlines() if line]


def proposal(reader: Reader, found: Proposal, buttons: Keyboard = (), *, changed: bool = False) -> Letter:
    copy = student_copy(reader, found.content).text
    values = {"proposal": found, "copy": copy, "cautions": cautions(reader, found), "changed": changed}
    return reader.letter("staff.writing_proposal", buttons if found.reached else (), **values)


def report(reader: Reader, found: WritingReport) -> Letter:
    resends = [
        [reader.student_button("buttons.resend", "resend", copy.student, copy.message_id)]
        for copy in found.copies
        if copy.can_resend
    ]
    unsent = [copy for copy in found.copies if copy.outcome != State.SENT]
    return reader.letter("staff.writing_report", resends, sent=found.sent, unsent=unsent)


def history(reader: Reader, found: list[Sent]) -> Letter:
    return reader.letter("staff.writings", writings=[(reader.local(each.writing.at), each) for each in found])
