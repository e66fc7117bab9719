"""Deadlines and standings in words. Light to import, for reminders and students' commands as well."""

import math
from dataclasses import asdict
from datetime import date
from typing import Protocol

from babel.dates import format_date

from engine.feedback.typed_text import TITLE_BYTES, clipped, plain_number
from engine.standing.arithmetic import Standing
from engine.standing.due import Task


class Phrases(Protocol):
    """Such as a `Wording`."""

    def say(self, phrase: str, language: str = "en", /, **values: object) -> str: ...


def day_in_words(day: date, wording: Phrases, language: str) -> str:
    return format_date(day, wording.say("ahead.day_format", language), language)


def task_values(task: Task, wording: Phrases, language: str) -> dict[str, object]:
    """The variables of the phrase "ahead.task". `when` is such as "Tuesday 9 February at 23:59"."""
    day = day_in_words(task.deadline, wording, language)
    when = wording.say("ahead.when", language, day=day, time=f"{task.deadline:%H:%M}" if task.timed else "")
    return asdict(task) | {
        "title": clipped(task.title, TITLE_BYTES),
        "resit_of": clipped(task.resit_of, TITLE_BYTES),
        "group": clipped(task.group, TITLE_BYTES),
        "advice": " ".join(task.advice.split()),
        "when": when,
        "worth": plain_number(task.worth),
        "minimum": task.minimum and plain_number(task.minimum),
    }


def standing_values(standing: Standing) -> dict[str, float | None]:
    """`earned`, `decided` and `needed` as they are said: never rounded in the student's favour."""
    return {
        "earned": plain_number(math.floor(10 * standing.earned + 1e-6) / 10),
        "decided": plain_number(standing.decided),
        "needed": None if standing.needed is None else math.ceil(standing.needed - 1e-6),
    }
