"""The confirmation of new marks, with a button for each answer and each change."""

from dataclasses import replace

from bot.letter import Letter
from bot.replies.course.questions import next_question
from bot.replies.reader import NAME_ON_A_BUTTON, Reader
from bot.workflows.courses.marks import MarksAnswered
from bot.workflows.courses.questions import FileQuestions
from bot.workflows.courses.reading import Open
from engine.course.confirmation import Confirmation, MarkedItem
from engine.folder.confirmation_text import item_text, question_text

CHANGE = "change"
MOST_ITEMS = 24
"""With a button each."""


def confirmation(reader: Reader, found: Confirmation) -> Letter:
    change = [reader.button("marks.change", "marks", CHANGE)] if found.items or found.settled else []
    if not found.items:
        return reader.letter("marks.none_waits", [change])
    replies = [
        [reader.button(f"marks.{reply.name.lower()}", "confirm", f"{found.key} {reply}")]
        for reply in found.replies
    ]
    return reader.letter(
        "marks.ask", [replies[0], change, *replies[1:]], question=question_text(found, reader.say)
    )


def items_to_change(reader: Reader, found: Confirmation) -> Letter:
    items = (*found.items, *found.settled[::-1])[:MOST_ITEMS]
    buttons = [[reader.named_button(item.title[: 2 * NAME_ON_A_BUTTON], "marks", item.tag)] for item in items]
    return reader.letter("marks.which_item", buttons)


def changes_to(reader: Reader, item: MarkedItem) -> Letter:
    buttons = [
        [reader.button("marks.aspect", "change", f"{item.tag} {aspect.name}", aspect=aspect)]
        for aspect in item.aspects
    ]
    return Letter(item_text(item, reader.say), buttons, in_place=True)


def confirmed(reader: Reader, result: MarksAnswered) -> list[Letter]:
    saved = reader.letter("marks.saved", lines=[item_text(item, reader.say) for item in result.items])
    left = result.left
    return [
        replace(saved, in_place=True),
        *([next_open(reader, left)] if left.questions or left.confirmation.items else []),
    ]


def next_open(reader: Reader, found: Open, *, answered: bool = False) -> Letter:
    """Questions come first, as they hold the draft and may change what the marks are."""
    if found.confirmation.items and not found.questions:
        return confirmation(reader, found.confirmation)
    return next_question(reader, FileQuestions(found.questions, answered))
