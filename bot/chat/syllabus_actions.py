"""Staff's commands and buttons for the syllabus, extensions and deadline reminders."""

import re
from functools import partial

from bot.chat.ask import Action, Ask
from bot.chat.question_actions import later
from bot.letter import Letter
from bot.replies.course import syllabus as replies
from bot.replies.coursework import OFF, ON
from bot.workflows.refusal import RefusedError
from bot.workflows.syllabus import editing
from bot.workflows.syllabus.reminder_choices import reminder_plan, set_reminders
from engine.folder.syllabus.changes import SyllabusChange

BEFORE_THE_DATE = re.compile(r"(.*\S)(?:: |(?<!\d)：|：(?!\d\d$)| until )\s*(.+)", re.IGNORECASE)
"""The last colon, other than that of a time."""


def _syllabus(ask: Ask) -> Letter:
    """The argument has a change on each line."""
    if changes := [SyllabusChange.typed(line) for line in ask.argument.splitlines() if line.strip()]:
        return later(
            ask, editing.change_syllabus(ask.actor, changes), partial(replies.syllabus_saved, ask.reader)
        )
    return later(ask, editing.view_syllabus(ask.actor), partial(replies.syllabus, ask.reader))


def _dates_checked(ask: Ask) -> Letter:
    return later(ask, editing.confirm_dates(ask.actor), partial(replies.syllabus_saved, ask.reader))


def _extend(ask: Ask) -> Letter:
    """The argument is NAME TITLE: DATE."""
    who, rest = ask.student_and_text() if ask.argument else ("", "")
    if (found := BEFORE_THE_DATE.fullmatch(" ".join(rest.split()))) is None:
        raise RefusedError("staff.how_to_extend")
    job = editing.extend_deadline(ask.actor, who, found[1], found[2])
    return later(ask, job, partial(replies.extended, ask.reader))


def _reminders(ask: Ask) -> Letter:
    said = ask.argument.casefold()
    plan = set_reminders(ask.actor, said == ON) if said in (ON, OFF) else reminder_plan(ask.actor)
    return replies.reminder_plan(ask.reader, plan)


ACTIONS = (
    Action("syllabus", _syllabus, command=True),
    Action("dates_checked", _dates_checked),
    Action("extend", _extend, command=True),
    Action("reminders", _reminders, command=True),
)
