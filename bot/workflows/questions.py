"""Asking staff, by button, what the files cannot settle."""

import hashlib
import json
from pathlib import Path
from typing import Any

from bot.delivery.letter import Letter
from bot.store.drafts import Draft
from bot.workflows.asker import Asker, whole_number
from bot.workflows.lookup import current_draft
from bot.workflows.pending import expect
from engine.course.findings import Choice
from engine.folder.answers import answer as write_answer

TYPED = "typed"


def questions(asker: Asker, _: str) -> Letter:
    return next_question(asker, current_draft(asker))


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
    """The argument is TAG.CHOICE, or TAG.typed and then perhaps the number."""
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
