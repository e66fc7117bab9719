"""Wording for one person, and the data that their buttons carry.

A button's data is ACTION:ENROLMENT:ARGUMENT. Buttons stay in people's chats and mailboxes for months, so
its form can't change. `bot/chat/ask.py` reads it.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

from bot.letter import Button, Keyboard, Letter
from bot.phrases import say_to
from bot.store.people import Enrolment, Recipient
from bot.workflows.access import Actor
from bot.workflows.paging import Page
from bot.workflows.refusal import RefusedError
from engine.errors import InputError

BY_ENROLMENT, PAGE_NUMBER = "§", "¶"
"""These begin an argument that is an enrolment's number, or a page's. Nobody types them by accident."""
SURE, ANYWAY, TYPED = "sure", "anyway", "typed"
"""These end an argument: to confirm what can't be undone, to override doubts, and to ask to type a value."""
NAME_ON_A_BUTTON = 30


def action_data(name: str, enrolment_id: int, argument: object = "") -> str:
    """It works only for an address that is linked to this enrolment."""
    return f"{name}:{enrolment_id}:{argument}"


def reference(student: Enrolment, *more: object) -> str:
    """The argument of a button that is about one student."""
    return " ".join(map(str, (f"{BY_ENROLMENT}{student.id}", *more)))


@dataclass(frozen=True)
class Reader(Recipient):
    @classmethod
    def of(cls, actor: Actor) -> Self:
        return cls(**vars(actor.recipient))

    def say(self, phrase: str, /, **values: object) -> str:
        return say_to(self, phrase, **values)

    def letter(self, phrase: str, buttons: Keyboard = (), /, **values: object) -> Letter:
        return Letter(self.say(phrase, **values), buttons)

    def toast(self, phrase: str, /, **values: object) -> Letter:
        return Letter(self.say(phrase, **values), toast=True)

    def explain(self, error: InputError) -> str:
        return self.say(error.reason, **error.facts) if isinstance(error, RefusedError) else str(error)

    def local(self, moment: datetime) -> str:
        return self.say("common.moment", moment=moment.astimezone(self.course.calendar.zone))

    def button(self, label: str, action: str, argument: object = "", /, **values: object) -> Button:
        """`label` is a phrase such as "buttons.agree"."""
        return self.named_button(self.say(label, **values), action, argument)

    def named_button(self, label: str, action: str, argument: object = "") -> Button:
        return Button(label, action_data(action, self.enrolment_id, argument))

    def student_button(self, label: str, action: str, student: Enrolment, *more: object) -> Button:
        return self.button(label, action, reference(student, *more), name=student.label[:NAME_ON_A_BUTTON])

    def page_buttons(self, page: Page, action: str) -> list[Button]:
        steps = (("buttons.previous", page.number - 1), ("buttons.next", page.number + 1))
        return [
            self.button(label, action, f"{PAGE_NUMBER}{to}") for label, to in steps if 1 <= to <= page.last
        ]
