"""The confirmation of new marks in words, the same in the chat and at the terminal."""

from engine.course.confirmation import Confirmation, MarkedItem, Reply
from engine.wording import Wording


def item_text(item: MarkedItem, wording: Wording, language: str = "en") -> str:
    steps = (
        ", ".join(f"{step} = {value:.3g}%" for step, value in item.scale.steps.items()) if item.scale else ""
    )
    text = wording.say("marks.item", language, item=item, steps=steps)
    return text.replace("。\n", "。").replace("\n", " ")


def question_text(confirmation: Confirmation, wording: Wording, language: str = "en") -> str:
    lines = [item_text(item, wording, language) for item in confirmation.items]
    return wording.say(
        "marks.question", language, lines=lines, files_hide_marks=confirmation.files_hide_marks
    )


def reply_text(reply: Reply, wording: Wording, language: str = "en") -> str:
    return wording.say(f"marks.{reply.name.lower()}", language)
