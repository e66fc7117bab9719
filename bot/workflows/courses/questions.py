"""Asking staff what the files cannot settle, and acting on their answers."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from bot.store.drafts import Draft
from bot.store.people import CourseRun
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.courses.open import lock_course
from bot.workflows.courses.reading import FolderReader, FromSummary, Job, Open
from bot.workflows.courses.who_is_who import Answer, IdQuestion, open_id_questions, settle
from bot.workflows.refusal import RefusedError
from bot.workflows.week.drafts import present_draft
from engine.course.findings import Choice, Question


@dataclass(frozen=True)
class FileQuestions:
    unanswered: tuple[Question, ...]
    had_any: bool


@dataclass(frozen=True)
class IdQuestions:
    """The open questions about who is who. There is at least one."""

    unanswered: list[IdQuestion]


@dataclass(frozen=True)
class Answered:
    question: Question
    choice: Choice
    left: Open


@dataclass(frozen=True)
class Identified:
    question: IdQuestion
    answer: Answer
    left: IdQuestions | FileQuestions | None
    """None if nothing else waits for staff."""


def file_questions(draft: Draft) -> FileQuestions:
    return FileQuestions(tuple(map(_question, draft.questions)), bool(draft.questions))


def id_questions(course: CourseRun) -> IdQuestions | None:
    return IdQuestions(open_id_questions(course)) if course.id_questions else None


@allowed(*TEACHING, audit="questions")
def open_questions(permit: Permit) -> IdQuestions | Job[Open]:
    """Who is who comes first, as the other answers may depend on it. The rest needs no draft."""
    return id_questions(permit.course) or FromSummary(FolderReader.of(permit), FolderReader.open_in)


@allowed(*TEACHING, audit="answer")
def answer(permit: Permit, tag: str, reply: int | str) -> Job[Answered]:
    """`reply` is a choice's place, from 1, or what was typed. The draft waits until it is made again."""
    return partial(_answer, FolderReader.of(permit), tag, reply)


def _answer(reader: FolderReader, tag: str, reply: int | str) -> Answered:
    from engine.folder.answering import record

    course = reader.survey()
    question = next((each for each in course.findings.questions if each.tag == tag), None)
    if question is None or (isinstance(reply, int) and not 1 <= reply <= len(question.choices)):
        raise RefusedError("staff.question_gone")
    choice = question.choices[reply - 1] if isinstance(reply, int) else question.chosen(reply)
    return Answered(question, choice, reader.open_in(record(course, [choice])))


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


def _question(stored: dict[str, Any]) -> Question:
    choices = (Choice(**choice | {"setting": tuple(choice["setting"])}) for choice in stored["choices"])
    return Question(stored["key"], stored["text"], tuple(choices), stored["takes_number"])
