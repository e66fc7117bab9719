"""Staff's command and buttons for writing first."""

import json

from bot.chat import pending
from bot.chat.ask import Action, Ask
from bot.letter import Letter
from bot.replies import writing
from bot.replies.coursework import tag_of
from bot.replies.reader import BY_ENROLMENT, reference
from bot.workflows.courses.find_student import find_student
from bot.workflows.paging import PageWanted
from bot.workflows.refusal import RefusedError
from bot.workflows.writing.groups import Addressee, Group, find_group, group_sizes, split_off_addressee
from bot.workflows.writing.outcomes import writings
from bot.workflows.writing.sending import Proposal, propose, write

GROUPS_A_PAGE, RECENT = 8, 5


def _write(ask: Ask) -> Letter:
    """With no argument, the groups to choose from. Otherwise WHO, and perhaps the words."""
    if not ask.argument or ask.turns_page:
        return _groups(ask)
    if ask.argument.startswith(BY_ENROLMENT):
        return _compose(ask, *ask.student())
    return _compose(ask, *split_off_addressee(ask.actor, ask.argument))


def _groups(ask: Ask) -> Letter:
    sizes, reader = list(group_sizes(ask.actor).items()), ask.reader
    page = ask.page(GROUPS_A_PAGE).among(len(sizes))
    buttons = [
        [reader.button("staff.group_button", "write_group", tag_of(str(group)), group=group, size=size)]
        for group, size in sizes[page.offset : page.offset + page.size]
    ]
    history = [reader.button("staff.writings_button", "written")]
    return reader.letter("staff.write_to_whom", [*buttons, reader.page_buttons(page, "write"), history])


def _write_group(ask: Ask) -> Letter:
    """The argument is a group's tag, as its name may not fit a button, and perhaps the words."""
    tag, _, text = ask.argument.partition(" ")
    if not (tagged := [group for group in group_sizes(ask.actor) if tag_of(str(group)) == tag]):
        raise RefusedError("staff.group_gone")
    return _compose(ask, tagged[0], text)


def _compose(ask: Ask, to: Addressee, text: str) -> Letter:
    if text:
        return _ask_to_confirm(ask, to, propose(ask.actor, to, text))
    if not isinstance(to, Group):
        student = find_student(ask.actor, to)
        pending.expect(ask.actor, "write", reference(student))
        return ask.reader.letter("staff.type_the_message", group=None, name=student.label)
    group = find_group(ask.actor, to)
    pending.expect(ask.actor, "write_group", tag_of(str(group)))
    return ask.reader.letter("staff.type_the_message", group=group, name="")


def _ask_to_confirm(ask: Ask, to: Addressee, found: Proposal, *, changed: bool = False) -> Letter:
    pending.keep(
        ask.actor, pending.UNCONFIRMED, f"{found.fingerprint} {json.dumps([to, found.content.text])}"
    )
    send = ask.reader.button("staff.send_button", "send_writing", found.fingerprint, count=len(found.reached))
    return writing.proposal(ask.reader, found, [[send]], changed=changed)


def _send(ask: Ask) -> Letter:
    """The argument is the fingerprint of what was shown."""
    fingerprint, _, kept = (pending.peek(ask.actor, pending.UNCONFIRMED) or "").partition(" ")
    if not kept or fingerprint != ask.argument:
        raise RefusedError("staff.writing_lapsed")
    pending.take(ask.actor, pending.UNCONFIRMED)
    stored, text = json.loads(kept)
    to = Group(*stored) if isinstance(stored, list) else stored
    if isinstance(result := write(ask.actor, to, text, fingerprint), Proposal):
        return _ask_to_confirm(ask, to, result, changed=True)
    return ask.reader.letter("staff.writing_queued", writing=result)


def _written(ask: Ask) -> Letter:
    return writing.history(ask.reader, writings(ask.actor, PageWanted(size=RECENT))[0])


ACTIONS = (
    Action("write", _write, command=True),
    Action("write_group", _write_group),
    Action("send_writing", _send),
    Action("written", _written),
)
