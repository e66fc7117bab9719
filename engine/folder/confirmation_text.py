"""The confirmation of new marks in words, the same in every front end."""

from typing import Protocol

from engine.course.confirmation import Confirmation, MarkedItem


class Say(Protocol):
    """Words a phrase in its reader's language, as `Wording.say` does in English."""

    def __call__(self, phrase: str, /, **values: object) -> str: ...


def item_text(item: MarkedItem, say: Say) -> str:
    worths = [f"{step} = {value:.3g}%" for step, value in item.scale.steps.items()] if item.scale else []
    return say("marks.item", item=item, worths=worths).replace("。\n", "。").replace("\n", " ")


def question_text(confirmation: Confirmation, say: Say) -> str:
    lines = [item_text(item, say) for item in confirmation.items]
    return say("marks.question", lines=lines, files_hide_marks=confirmation.files_hide_marks)
