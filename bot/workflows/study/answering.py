"""A student answering a questionnaire: one item at a time, taken up again wherever it was left."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sqlmodel import Session, col, select, update

from bot.store.messages import Message, Purpose, State
from bot.store.people import STUDENT, CourseRun
from bot.store.study import BOT, Answer, consents_to_research
from bot.workflows.access import Permit, allowed
from bot.workflows.refusal import RefusedError
from engine.errors import InputError
from engine.study.instrument import Instrument
from engine.study.schedule import Round, instrument_of, open_rounds


@dataclass(frozen=True)
class Step:
    """Where a student has got to in a questionnaire."""

    round: Round
    instrument: Instrument
    place: int | None
    """The item to show, counted from 0. None once all are answered."""
    lead: Literal["opening", "reminder", ""] = ""
    """Why they are shown it, if they did not ask."""


@dataclass(frozen=True)
class Sitting:
    """One student at one round."""

    session: Session
    enrolment_id: int
    round: Round
    instrument: Instrument

    def answers(self) -> dict[str, Answer]:
        found = select(Answer).where(
            Answer.enrolment_id == self.enrolment_id,
            Answer.questionnaire == self.round.name,
            Answer.week == self.round.week,
        )
        return {answer.item: answer for answer in self.session.exec(found)}

    def next_step(self, lead: Literal["opening", "reminder", ""] = "") -> Step:
        answered = self.answers()
        unanswered = (place for place, item in enumerate(self.instrument.ids) if item not in answered)
        return Step(self.round, self.instrument, next(unanswered, None), lead)


def instrument_for(course: CourseRun, name: str) -> Instrument:
    assert course.settings.study is not None
    return instrument_of(Path(course.folder), name, course.settings.study.questionnaires[name])


def unfinished(permit: Permit) -> list[Step]:
    """The next item of each open questionnaire."""
    steps = (sitting.next_step("opening") for sitting in _sittings(permit))
    return [step for step in steps if step.place is not None]


@allowed(STUDENT)
def rate(permit: Permit, name: str, week: int, item: str, value: int | None) -> Step:
    """Take an answer and go on to the next item. With no value on the item's scale, show that item again."""
    session, student = permit.session, permit.student
    if not consents_to_research(session, student.id):
        raise RefusedError("study.not_taking_part")
    sitting = next(
        (one for one in _sittings(permit) if (one.round.name, one.round.week) == (name, week)), None
    )
    if sitting is None or item not in sitting.instrument.ids:
        raise RefusedError("study.closed")
    if value is None or not 1 <= value <= sitting.instrument.points:
        return Step(sitting.round, sitting.instrument, sitting.instrument.ids.index(item))
    earlier = sitting.answers().get(item)
    answer = Answer(
        enrolment_id=student.id,
        questionnaire=name,
        week=week,
        item=item,
        value=value,
        source=BOT,
        at=permit.work.now,
    )
    session.add(earlier.sqlmodel_update(answer.model_dump(exclude={"id"})) if earlier else answer)
    # A reminder still in the outbox would ask for what they have just given.
    session.exec(
        update(Message)
        .where(
            col(Message.enrolment_id) == student.id,
            col(Message.purpose) == Purpose.QUESTIONNAIRE,
            col(Message.state) == State.QUEUED,
            col(Message.topic) == name,
            col(Message.week) == week,
        )
        .values(state=State.WITHHELD, reason="answered")
    )
    return sitting.next_step()


def _sittings(permit: Permit) -> list[Sitting]:
    if permit.work.runtime.preview or not consents_to_research(permit.session, permit.student.id):
        return []
    sittings = []
    for current in open_rounds(permit.course.settings, permit.work.now):
        try:
            instrument = instrument_for(permit.course, current.name)
        except InputError:
            continue  # The researcher is told when the round is called. It is nothing for a student to read.
        sittings.append(Sitting(permit.session, permit.student.id, current, instrument))
    return sittings
