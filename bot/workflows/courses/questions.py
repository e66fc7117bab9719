"""Asking staff, by button, what the files cannot settle."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from bot.chat.pending import expect
from bot.letter import Letter
from bot.phrases import say
from bot.store.drafts import Draft
from bot.store.people import CourseRun
from bot.workflows.access import Asker, whole_number
from bot.workflows.courses.find_student import current_draft, present_draft
from bot.workflows.courses.open import lock_course
from bot.workflows.courses.who_is_who import ID_KEY, IdQuestion, open_id_questions, settle, unidentified_names
from engine.course.findings import Choice, Question
from engine.folder.answers import answer as write_answer

TYPED = "typed"
MOST_LISTED = 30


def questions(asker: Asker, _: str) -> Letter:
    return id_question(asker) if asker.course.id_questions else next_question(asker, current_draft(asker))


def worded(course: CourseRun, question: IdQuestion, language: str, most: int | None = None) -> Question:
    """Its choices write nothing to course.toml. Their values are answers for `settle`."""
    phrase = "identity.moved" if question.kind == "moved" else "identity.renamed"
    text = say(course, phrase, language, changes=question.changes, most=most or len(question.changes))
    choices = (
        Choice(say(course, f"identity.{name}", language, kind=question.kind), (), name)
        for name in question.answers
    )
    return Question(question.key, text, tuple(choices))


def id_question(asker: Asker) -> Letter:
    """The first open question about who is who."""
    first, *rest = open_id_questions(asker.course)
    question = worded(asker.course, first, asker.language, MOST_LISTED)
    buttons = [
        [asker.named_button(choice.label, "answer", f"{question.key} {choice.value}")]
        for choice in question.choices
    ]
    return Letter(asker.say("identity.ask", question=question.text, left=1 + len(rest)), buttons)


def identify(asker: Asker, argument: str) -> list[Letter]:
    """The argument is a question's key, and one of its answers."""
    course = lock_course(asker.work, asker.course.id)
    key, _, picked = argument.partition(" ")
    question = next((each for each in open_id_questions(course) if each.key == key), None)
    if question is None or picked not in question.answers:
        raise asker.refusal("staff.question_gone")
    place = question.answers.index(picked)
    settle(asker.work, course, question, question.answers[place])
    label = worded(course, question, asker.language, 1).choices[place].label
    saved = asker.say("identity.saved", answer=label, newcomers=picked in ("follow", "replaced"))
    letters = [Letter(saved, in_place=True)]
    draft = present_draft(asker.work, course)
    if course.id_questions:
        letters.append(id_question(asker))
    elif asker.address and draft and not draft.released_at:
        last = Letter(asker.say("staff.no_questions", answered=True))
        letters.append(next_question(asker, draft) if draft.questions else last)
    return letters


def with_id_questions(asker: Asker, letter: Letter) -> Letter:
    """A digest, followed by who gets nothing until staff say who is who."""
    if not (names := unidentified_names(asker.course)):
        return letter
    text = f"{letter.text}\n\n{asker.say('identity.waiting', names=names)}"
    return replace(
        letter, text=text, buttons=[*letter.buttons, [asker.button("identity.button", "questions")]]
    )


def next_question(asker: Asker, draft: Draft) -> Letter:
    unanswered = [question for question in draft.questions if not question.get("answered")]
    if not unanswered:
        return Letter(asker.say("staff.no_questions", answered=bool(draft.questions)))
    question = unanswered[0]
    tag = _tag(question)
    buttons = [
        [asker.named_button(choice["label"], "answer", f"{tag}.{number}")]
        for number, choice in enumerate(question["choices"], 1)
    ]
    if question["takes_number"]:
        buttons.append([asker.button("buttons.another_number", "answer", f"{tag}.{TYPED}")])
    return Letter(asker.say("staff.question", question=question["text"], left=len(unanswered)), buttons)


def answer(asker: Asker, argument: str) -> list[Letter]:
    """The argument is TAG.CHOICE, or TAG.typed and then perhaps the number. Or it is for `identify`."""
    if argument.startswith(ID_KEY):
        return identify(asker, argument)
    draft = current_draft(asker)
    head, _, typed = argument.partition(" ")
    tag, _, picked = head.partition(".")
    question = next((q for q in draft.questions if _tag(q) == tag and not q.get("answered")), None)
    if question is None:
        raise asker.refusal("staff.question_gone")
    if picked == TYPED and question["takes_number"]:
        try:
            number = float(typed.replace(",", "."))
        except ValueError:
            expect(asker, "answer", head)
            return [Letter(asker.say("staff.type_the_number"))]
        chosen = question["choices"][0] | {
            "label": typed,
            "value": int(number) if number.is_integer() else number,
        }
    elif 1 <= whole_number(picked) <= len(question["choices"]):
        chosen = question["choices"][int(picked) - 1]
    else:
        raise asker.refusal("staff.question_gone")
    folder = Path(asker.course.folder)
    write_answer(folder, Choice(**chosen | {"setting": tuple(chosen["setting"])}))
    # It stays on the draft, and so holds it, until the week is drafted again with the answer.
    draft.questions = [q | {"answered": True} if q is question else q for q in draft.questions]
    draft.content_hash = ""
    done = Letter(
        asker.say("staff.answered", question=question["text"], answer=chosen["label"]), in_place=True
    )
    return [done, next_question(asker, draft)]


def _tag(question: dict[str, Any]) -> str:
    """Short enough for a button, and different if the choices are."""
    return hashlib.sha256(json.dumps([question["key"], question["choices"]]).encode()).hexdigest()[:12]
