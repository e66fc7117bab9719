"""The commands and buttons by which staff answer questions about the files, and confirm new marks."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from bot.chat import pending
from bot.chat.ask import Action, Ask, Reply, whole_number
from bot.letter import Later, Letter
from bot.replies.course import marks, questions
from bot.replies.reader import TYPED
from bot.workflows.courses.marks import confirm_marks, review_marks
from bot.workflows.courses.questions import Answered, IdQuestions, answer, identify, open_questions
from bot.workflows.courses.reading import Job, Open
from bot.workflows.courses.who_is_who import ID_KEY
from bot.workflows.refusal import RefusedError
from engine.course.confirmation import KEY, Acceptance, Aspect, Change, typed_number
from engine.errors import InputError

T = TypeVar("T")


def later(ask: Ask, job: Job[T], present: Callable[[T], Reply]) -> Letter:
    """A reply that waits for the worker."""
    return Letter("", later=Later(job, present, ask.reader.explain))


def _questions(ask: Ask) -> Letter:
    if isinstance(found := open_questions(ask.actor), IdQuestions):
        return questions.next_question(ask.reader, found)
    return later(ask, found, lambda still: marks.next_open(ask.reader, still))


def _answer(ask: Ask) -> Reply:
    """The argument is TAG.CHOICE; or TAG.typed and then perhaps a number; or an id question's KEY ANSWER."""
    head, _, typed = ask.argument.partition(" ")
    if head.startswith(ID_KEY):
        return questions.identified(ask.reader, identify(ask.actor, head, typed))
    tag, _, picked = head.partition(".")
    if picked == TYPED:
        try:
            typed_number(typed)
        except InputError:
            pending.expect(ask.actor, "answer", head)
            return ask.reader.letter("staff.type_the_number")

    def present(result: Answered) -> Reply:
        done = ask.reader.letter("staff.answered", question=result.question.text, answer=result.choice.label)
        return [replace(done, in_place=True), marks.next_open(ask.reader, result.left, answered=True)]

    return later(ask, answer(ask.actor, tag, typed if picked == TYPED else whole_number(picked)), present)


def _marks(ask: Ask) -> Letter:
    """With no argument, the confirmation. Else an item to change, or a whole change as at the terminal."""
    if Change.looks_typed(ask.argument):
        return _confirming(ask, KEY, None, Change.typed(ask.argument))

    def present(found: Open) -> Letter:
        if not ask.argument:
            return marks.confirmation(ask.reader, found.confirmation)
        if ask.argument == marks.CHANGE:
            return marks.items_to_change(ask.reader, found.confirmation)
        if not found.confirmation.still_stands(KEY, [Change(ask.argument, Aspect.VISIBLE)]):
            raise RefusedError("marks.changed_since")
        return marks.changes_to(ask.reader, found.confirmation.find(ask.argument))

    return later(ask, review_marks(ask.actor), present)


def _confirm(ask: Ask) -> Letter:
    key, _, reply = ask.argument.partition(" ")
    if key == KEY or reply not in list(Acceptance):
        raise RefusedError("staff.question_gone")
    return _confirming(ask, key, Acceptance(reply))


def _change(ask: Ask) -> Letter:
    """The argument is an item's tag, an aspect's name, and then perhaps a value."""
    tag, name, value = (*ask.argument.split(" ", 2), "", "")[:3]
    if name not in Aspect.__members__:
        raise RefusedError("staff.question_gone")
    if (aspect := Aspect[name]).takes_value and not value:
        pending.expect(ask.actor, "change", f"{tag} {name}")
        return ask.reader.letter("marks.type_the_value", aspect=aspect)
    return _confirming(ask, KEY, None, Change(tag, aspect, value))


def _confirming(ask: Ask, key: str, reply: Acceptance | None, *changes: Change) -> Letter:
    job = confirm_marks(ask.actor, key, reply, changes)
    return later(ask, job, lambda result: marks.confirmed(ask.reader, result))


ACTIONS = (
    Action("marks", _marks, command=True),
    Action("confirm", _confirm),
    Action("change", _change),
    Action("questions", _questions, command=True),
    Action("answer", _answer),
)
