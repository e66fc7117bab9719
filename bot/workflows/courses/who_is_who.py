"""Ids that have come to name someone else: the questions that staff are asked, and what each answer does.

Until the answer, an enrolment keeps its old name and takes nothing from the files, and the gate sends it
nothing. So whoever holds its link can only ever see what was theirs.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from sqlmodel import col, delete, select, update

from bot.outbox.gate import UNIDENTIFIED
from bot.store.drafts import Draft, Entry
from bot.store.messages import Message, State
from bot.store.people import CourseRun, Enrolment, Invitation
from bot.store.work import Work
from bot.workflows.courses.identity import Identity, Matching

ID_KEY = "ids:"
"""Begins the key of each of these questions."""
Answer = Literal["follow", "same", "replaced", "all_respelt"]
"""The people have the ids that they were found under; each id still names the same person; the id has gone
to a newcomer; or "same" for this and every other name that only looks respelt."""


@dataclass(frozen=True)
class Change:
    enrolment_id: int
    was: Identity
    holder: Identity | None
    """The roster's row under their old id."""
    found: Identity | None = None
    """The row that seems to be theirs."""


@dataclass(frozen=True)
class IdQuestion:
    kind: Literal["moved", "respelt", "renamed"]
    changes: tuple[Change, ...]
    answers: tuple[Answer, ...]
    """The first is the proposed one."""

    @property
    def key(self) -> str:
        """Different for any other change, so that no answer is taken for a question that was not seen."""
        return ID_KEY + hashlib.sha256(json.dumps(self.stored()["changes"]).encode()).hexdigest()[:10]

    def stored(self) -> dict[str, Any]:
        changes = [[each.enrolment_id, each.was, each.holder, each.found] for each in self.changes]
        return {"kind": self.kind, "changes": changes, "answers": self.answers}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        changes = (
            Change(number, Identity(*was), holder and Identity(*holder), found and Identity(*found))
            for number, was, holder, found in stored["changes"]
        )
        return cls(stored["kind"], tuple(changes), tuple(stored["answers"]))


def questions_from(
    matching: Matching, stored: Mapping[int, Identity], roster: Mapping[str, Identity]
) -> list[IdQuestion]:
    """One question for all the ids that changed hands, and one for each new name."""

    def change(number: int, found: str | None = None) -> Change:
        return Change(number, stored[number], roster.get(stored[number].student_id), roster.get(found or ""))

    questions = []
    if moved := tuple(change(number, found) for number, found in sorted(matching.moved.items())):
        questions.append(IdQuestion("moved", moved, ("follow", "same")))
    for_all: tuple[Answer, ...] = ("all_respelt",) if sum(matching.renamed.values()) > 1 else ()
    for number, respelt in sorted(matching.renamed.items()):
        questions.append(
            IdQuestion("respelt", (change(number),), ("same", "replaced", *for_all))
            if respelt
            else IdQuestion("renamed", (change(number),), ("replaced", "same"))
        )
    return questions


def open_id_questions(course: CourseRun) -> list[IdQuestion]:
    return [IdQuestion.from_stored(question) for question in course.id_questions]


def unidentified_names(course: CourseRun) -> list[str]:
    changes = (change for question in open_id_questions(course) for change in question.changes)
    return [change.was.name or change.was.student_id for change in changes]


def nobody_identified(work: Work, course: CourseRun, draft: Draft) -> bool:
    """Whether the draft leaves out the whole class, so that releasing it would only lose the week."""
    anyone = select(Entry.id).where(Entry.draft_id == draft.id).limit(1)
    return bool(course.id_questions) and work.session.exec(anyone).first() is None


def settle(work: Work, course: CourseRun, question: IdQuestion, answer: Answer) -> None:
    """Act on an answer to an open question. The course must be locked."""
    still_open = open_id_questions(course)
    settled = (
        [each for each in still_open if each.kind == "respelt"] if answer == "all_respelt" else [question]
    )
    course.id_questions = [each.stored() for each in still_open if each not in settled]
    changes = [change for each in settled for change in each.changes]
    if answer in ("follow", "replaced"):
        rows = {change.enrolment_id: change.found for change in changes}
    else:
        rows = {change.enrolment_id: change.holder for change in changes}
    give_identities(work, course, rows)
    # The files are the same, but now say something else.
    course.roster_hash = course.tried = ""
    unsent = (col(Draft.course_id) == course.id) & col(Draft.released_at).is_(None)
    work.session.exec(update(Draft).where(unsent).values(input_hash=""))


def give_identities(work: Work, course: CourseRun, rows: Mapping[int, Identity | None]) -> None:
    """Give each enrolment a roster's row, or None if they have left. Links, record and arm go with it."""
    session = work.session
    ours = session.exec(select(Enrolment).where(Enrolment.course_id == course.id))
    enrolments = [enrolment for enrolment in ours if enrolment.id in rows]
    old_ids = {enrolment.id: enrolment.student_id for enrolment in enrolments}
    for enrolment in enrolments:
        enrolment.student_id = None  # Two rows can't share an id, even for a moment.
    session.flush()
    for enrolment in enrolments:
        if row := rows[enrolment.id]:
            enrolment.sqlmodel_update(row._asdict() | {"name": row.name or enrolment.name})
        else:
            enrolment.student_id, enrolment.listed = f"{old_ids[enrolment.id]}-former-{enrolment.id}", False
            unused = (col(Invitation.enrolment_id) == enrolment.id) & col(Invitation.used_at).is_(None)
            session.exec(delete(Invitation).where(unused))
    new_ids = {old_ids[enrolment.id]: enrolment.student_id for enrolment in enrolments}
    for draft in session.exec(select(Draft).where(Draft.course_id == course.id)):
        leaves = [[new_ids.get(label, label), *rest] for label, *rest in draft.dendrogram["leaves"]]
        draft.dendrogram = draft.dendrogram | {"leaves": leaves}
    mark_identified(work, enrolments)


def mark_identified(work: Work, enrolments: Sequence[Enrolment]) -> None:
    """Let go what was kept back from them. It was written for them, before the roster changed."""
    for enrolment in (each for each in enrolments if each.unidentified):
        enrolment.unidentified = False
        work.session.exec(
            update(Message)
            .where(col(Message.enrolment_id) == enrolment.id, col(Message.state) == State.WITHHELD)
            .where(col(Message.reason) == UNIDENTIFIED)
            .values(state=State.QUEUED, reason="", not_before=work.now)
        )
