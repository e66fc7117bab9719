"""Putting an open question to staff, with a button for each answer."""

from dataclasses import replace

from bot.letter import Letter
from bot.replies.reader import TYPED, Reader
from bot.workflows.courses.questions import FileQuestions, Identified, IdQuestions
from bot.workflows.courses.who_is_who import IdQuestion
from engine.course.findings import Choice, Question

MOST_LISTED = 30


def next_question(reader: Reader, found: FileQuestions | IdQuestions) -> Letter:
    left = len(found.unanswered)
    if isinstance(found, IdQuestions):
        question = as_question(reader, found.unanswered[0], MOST_LISTED)
        buttons = [
            [reader.named_button(each.label, "answer", f"{question.key} {each.value}")]
            for each in question.choices
        ]
        return reader.letter("identity.ask", buttons, question=question.text, left=left)
    if not left:
        return reader.letter("staff.no_questions", answered=found.had_any)
    question = found.unanswered[0]
    tag = question.tag
    buttons = [
        [reader.named_button(choice.label, "answer", f"{tag}.{number}")]
        for number, choice in enumerate(question.choices, 1)
    ]
    if question.takes_number:
        buttons.append([reader.button("buttons.another_number", "answer", f"{tag}.{TYPED}")])
    return reader.letter("staff.question", buttons, question=question.text, left=left)


def identified(reader: Reader, result: Identified) -> list[Letter]:
    label = reader.say(f"identity.{result.answer}", kind=result.question.kind)
    saved = reader.letter("identity.saved", answer=label, newcomers=result.answer in ("follow", "replaced"))
    return [replace(saved, in_place=True), *([next_question(reader, result.left)] if result.left else [])]


def as_question(reader: Reader, question: IdQuestion, most: int | None = None) -> Question:
    """Its choices write nothing to course.toml. Their values are answers for the workflow `identify`."""
    phrase = "identity.moved" if question.kind == "moved" else "identity.renamed"
    text = reader.say(phrase, changes=question.changes, most=most or len(question.changes))
    choices = (
        Choice(reader.say(f"identity.{name}", kind=question.kind), (), name) for name in question.answers
    )
    return Question(question.key, text, tuple(choices))
