"""What a student is told of their deadlines, their standing and their reminders."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from bot.letter import Button, Letter
from bot.replies.reader import NAME_ON_A_BUTTON, Reader
from bot.workflows.syllabus.reminder_choices import OwnReminders
from bot.workflows.syllabus.reminders import Reminder
from bot.workflows.syllabus.standing import Due, WhatIf
from engine.feedback.typed_text import TITLE_BYTES, clipped, plain_number

if TYPE_CHECKING:
    from engine.standing.due import Task
    from engine.standing.summary import Summary

ON, OFF = "on", "off"
FRESH = timedelta(hours=3)
"""Only records as new as this are the ground for saying that nothing is handed in."""
IN_FULL, MOST_LISTED, MOST_BUTTONS = 3, 15, 8
MARKS_OFFERED = ((30, 40, 50, 60), (70, 80, 90, 100))


@dataclass(frozen=True)
class _Phrases:
    """A reader's wording, in the form that the engine asks for."""

    reader: Reader

    def say(self, phrase: str, language: str = "en", /, **values: object) -> str:
        return self.reader.say(phrase, **values)


def tag_of(title: str) -> str:
    """Stands for a title in a button, which has no room for it."""
    return hashlib.sha256(title.encode()).hexdigest()[:10]


def reminder(reader: Reader, found: Reminder) -> Letter:
    tasks = found.tasks[:MOST_LISTED]
    buttons = [
        [reader.button("coursework.due_button", "due"), reader.button("buttons.help", "help")],
        [_switch(reader, to=False)],
    ]
    return reader.letter(
        "coursework.reminder",
        buttons,
        tasks=[_in_full(reader, task) for task in tasks],
        more=len(found.tasks) - len(tasks),
        work=[clipped(task.title, TITLE_BYTES) for task in tasks if not task.exam],
        **_freshness(reader, tasks, found.now),
    )


def due(reader: Reader, found: Due | None) -> Letter:
    from engine.feedback.deadlines import task_values

    if found is None:
        return reader.letter("coursework.no_dates")
    tasks = found.tasks[:MOST_LISTED]
    return reader.letter(
        "coursework.due",
        [[_switch(reader, to=True)]] if found.reminders is False else [],
        tasks=[_in_full(reader, task) for task in tasks[:IN_FULL]],
        later=[task_values(task, _Phrases(reader), reader.language) for task in tasks[IN_FULL:]],
        more=len(found.tasks) - len(tasks),
        to_hand_in=not all(task.exam for task in tasks),
    )


def standing(reader: Reader, summary: "Summary | None") -> Letter:
    if summary is None:
        return reader.letter("coursework.no_standing")
    marks = [
        {
            "title": clipped(line.title, TITLE_BYTES),
            "state": line.progress.name.lower(),
            "value": None if line.score is None else plain_number(line.score),
            "word": line.word,
        }
        for line in summary.lines
    ]
    return reader.letter(
        "coursework.standing",
        [[reader.button("coursework.what_if_button", "whatif")]] if summary.imaginable else [],
        marks=[mark for mark in marks if mark["state"] in ("marked", "no_mark", "excused")],
        awaited=_awaited(summary),
        outlook=_outlook(reader, summary, imagined=False),
        **_points(summary),
    )


def which_work(reader: Reader, titles: Sequence[str], mark: float | None = None) -> Letter:
    """With a mark, a press answers at once."""
    if not titles:
        return reader.letter("coursework.nothing_to_come")
    given = "" if mark is None else f" {mark:g}"
    buttons = [
        [reader.named_button(clipped(title, 2 * NAME_ON_A_BUTTON), "whatif", tag_of(title) + given)]
        for title in titles[:MOST_BUTTONS]
    ]
    return reader.letter("coursework.which_work", buttons, example=clipped(titles[0], TITLE_BYTES))


def which_mark(reader: Reader, title: str) -> Letter:
    return reader.letter("coursework.which_mark", _marks(reader, title), title=clipped(title, TITLE_BYTES))


def what_if(reader: Reader, found: WhatIf) -> Letter:
    marks = [(clipped(title, TITLE_BYTES), plain_number(mark)) for title, mark in found.marks.items()]
    return reader.letter(
        "coursework.what_if",
        _marks(reader, next(iter(found.marks))) if len(marks) == 1 else [],
        marks=marks,
        awaited=_awaited(found.then),
        outlook=_outlook(reader, found.then, imagined=True),
        **_points(found.then),
    )


def reminders(reader: Reader, found: OwnReminders) -> Letter:
    buttons = [[_switch(reader, to=not found.wanted)]] if found.sent or found.wanted else []
    return reader.letter("coursework.reminders", buttons, **vars(found))


def _switch(reader: Reader, *, to: bool) -> Button:
    state = ON if to else OFF
    return reader.button(f"coursework.{state}_button", "reminders", state)


def _marks(reader: Reader, title: str) -> list[list[Button]]:
    return [
        [reader.named_button(str(mark), "whatif", f"{tag_of(title)} {mark}") for mark in row]
        for row in MARKS_OFFERED
    ]


def _in_full(reader: Reader, task: "Task") -> str:
    from engine.feedback.deadlines import task_values

    return " ".join(reader.say("ahead.task", **task_values(task, _Phrases(reader), reader.language)).split())


def _freshness(reader: Reader, tasks: "Sequence[Task]", now: datetime) -> dict[str, str]:
    """`seen_at` is a time of today, and `seen_on` an earlier day. Neither, if the files can't tell."""
    from engine.feedback.deadlines import day_in_words

    moments = [task.seen_until for task in tasks if not task.exam]
    seen = None if None in moments else min(filter(None, moments), default=None)
    if seen and seen.date() < now.date():
        return {"seen_at": "", "seen_on": day_in_words(seen, _Phrases(reader), reader.language)}
    return {"seen_at": f"{seen:%H:%M}" if seen and now - FRESH <= seen <= now else "", "seen_on": ""}


def _awaited(summary: "Summary") -> list[str]:
    return [clipped(line.title, TITLE_BYTES) for line in summary.lines if line.awaited]


def _points(summary: "Summary") -> dict[str, float | None]:
    from engine.feedback.deadlines import standing_values

    assert summary.standing is not None
    return standing_values(summary.standing)


def _outlook(reader: Reader, summary: "Summary", *, imagined: bool) -> str:
    """It never says that a pass is out of reach, nor that one is certain."""
    own, pass_mark, needed = summary.standing, summary.pass_mark, _points(summary)["needed"]
    assert own is not None
    short = pass_mark is not None and own.earned < pass_mark and (needed is None or needed > 100)
    talk = short or own.out_of_reach or own.under_minimum
    return reader.say(
        "coursework.outlook",
        pass_mark=None if pass_mark is None else plain_number(pass_mark),
        needed=None if talk or summary.lost_work or not own.decided else needed,
        minimums=[(clipped(title, TITLE_BYTES), plain_number(mark)) for title, mark in summary.minimums],
        unmet=[
            (clipped(line.title, TITLE_BYTES), plain_number(line.minimum))
            for line in summary.lines
            if line.minimum and line.failed
        ],
        resits=[_in_full(reader, task) for task in summary.due if task.kind == "resit" and not imagined],
        awaited=_awaited(summary),
        talk=talk,
        imagined=imagined,
    )
