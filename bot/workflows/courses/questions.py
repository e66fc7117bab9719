"""Asking staff what the files cannot settle, and acting on their answers."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bot.store.drafts import Draft
from bot.store.people import CourseRun
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.courses.open import lock_course
from bot.workflows.courses.who_is_who import Answer, IdQuestion, open_id_questions, settle
from bot.workflows.refusal import RefusedError
from bot.workflows.week.drafts import current_draft, present_draft
from engine.course.findings import Choice, Question
from engine.folder.answers import answer as write_answer


@dataclass(frozen=True)
class FileQuestions:
    """A draft's open questions."""

    unanswered: dict[str, Question]
    """By a tag, which is short and differs if the choices do."""
    had_any: bool


@dataclass(frozen=True)
class IdQuestions:
    """The open questions about who is who. There is at least one."""

    unanswered: list[IdQuestion]


@dataclass(frozen=True)
class Answered:
    question: Question
    choice: Choice
    left: FileQuestions


@dataclass(frozen=True)
class Identified:
    question: IdQuestion
    answer: Answer
    left: IdQuestions | FileQuestions | None
    """None if nothing else waits for staff."""


def file_questions(draft: Draft) -> FileQuestions:
    unanswered = {_tag(each): _question(each) for each in draft.questions if not each.get("answered")}
    return FileQuestions(unanswered, bool(draft.questions))


def id_questions(course: CourseRun) -> IdQuestions | None:
    return IdQuestions(open_id_questions(course)) if course.id_questions else None


@allowed(*TEACHING, audit="questions")
def open_questions(permit: Permit) -> IdQuestions | FileQuestions:
    """Who is who comes first, as the other answers may depend on it."""
    return id_questions(permit.course) or file_questions(current_draft(permit))


@allowed(*TEACHING)
def question_tagged(permit: Permit, tag: str) -> Question:
    return _unanswered(current_draft(permit), tag)


@allowed(*TEACHING, audit="answer")
def answer(permit: Permit, tag: str, choice: Choice) -> Answered:
    draft = current_draft(permit)
    question = _unanswered(draft, tag)
    if choice.setting not in (each.setting for each in question.choices):
        raise RefusedError("staff.question_gone")
    write_answer(Path(permit.course.folder), choice)
    # The question stays on the draft, and so holds it, until the week is drafted again with the answer.
    draft.questions = [each | {"answered": True} if _tag(each) == tag else each for each in draft.questions]
    draft.content_hash = ""
    return Answered(question, choice, file_questions(draft))


@allowed(*TEACHING, audit="answer")
def identify(permit: Permit, key: str, picked: str) -> Identified:
    """Answer a question about who is who."""
    course = lock_course(permit.work, permit.course.id)
    question = next((each for each in open_id_questions(course) if each.key == key), None)
    if question is None or picked not in question.answers:
        raise RefusedError("staff.question_gone")
    chosen = question.answers[question.answers.index(picked)]
    settle(permit.work, course, question, chosen)
    draft = present_draft(permit.work, course)
    others = (
        FileQuestions(file_questions(draft).unanswered, True) if draft and not draft.released_at else None
    )
    return Identified(question, chosen, id_questions(course) or others)


def _unanswered(draft: Draft, tag: str) -> Question:
    if (question := file_questions(draft).unanswered.get(tag)) is None:
        raise RefusedError("staff.question_gone")
    return question


def _question(stored: dict[str, Any]) -> Question:
    choices = (Choice(**choice | {"setting": tuple(choice["setting"])}) for choice in stored["choices"])
    return Question(stored["key"], stored["text"], tuple(choices), stored["takes_number"])


def _tag(stored: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps([stored["key"], stored["choices"]]).encode()).hexdigest()[:12]
