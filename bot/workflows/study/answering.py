"""A questionnaire in the chat: one tap an item, taken up again wherever it was left."""

from dataclasses import dataclass, replace
from pathlib import Path

from sqlmodel import col, select, update

from bot.letter import Button, Letter
from bot.store.messages import Message, Purpose, State
from bot.store.people import CourseRun
from bot.store.study import BOT, Answer, consents_to_research
from bot.workflows.access import Asker
from engine.errors import InputError
from engine.study.instrument import Instrument, in_language
from engine.study.schedule import Round, instrument_of, open_rounds

RATE = "rate"
ROW = 6
"""The most buttons that sit side by side on a phone."""


@dataclass(frozen=True)
class Sitting:
    """One student at one round."""

    asker: Asker
    round: Round
    instrument: Instrument

    @property
    def key(self) -> str:
        """The start of the key of each message that calls them to it."""
        return f"questionnaire:{self.asker.student.id}:{self.round.name}:{self.round.week}:"

    def answers(self) -> dict[str, Answer]:
        found = select(Answer).where(
            Answer.enrolment_id == self.asker.student.id,
            Answer.questionnaire == self.round.name,
            Answer.week == self.round.week,
        )
        return {answer.item: answer for answer in self.asker.session.exec(found)}

    def next_place(self) -> int | None:
        answered = self.answers()
        return next((place for place, item in enumerate(self.instrument.ids) if item not in answered), None)

    def item(self, place: int, lead: str = "") -> Letter:
        """The item at a place. `lead` is "opening" or "reminder" for the first that they see."""
        instrument, language = self.instrument, self.asker.language
        text = self.asker.say(
            "study.item",
            lead=lead,
            title=in_language(instrument.title, language),
            number=place + 1,
            count=len(instrument.items),
            text=in_language(instrument.items[place].text, language),
            points=instrument.points,
            low=in_language(instrument.low, language),
            high=in_language(instrument.high, language),
            closes=self.asker.local(self.round.closes) if lead else "",
        )
        taps = [self._button(str(value), place, value) for value in range(1, instrument.points + 1)]
        half = len(taps) if len(taps) <= ROW else (len(taps) + 1) // 2
        rows = [taps[:half], taps[half:], self._back(place)]
        return Letter(text, [row for row in rows if row])

    def finished(self) -> Letter:
        text = self.asker.say("study.finished", title=in_language(self.instrument.title, self.asker.language))
        return Letter(text, [self._back(len(self.instrument.items))])

    def _back(self, place: int) -> list[Button]:
        return [self._button(self.asker.say("study.back"), place - 1)] if place else []

    def _button(self, label: str, place: int, value: int | str = "") -> Button:
        argument = f"{self.round.name}.{self.round.week}.{self.instrument.ids[place]}.{value}"
        return self.asker.named_button(label, RATE, argument)


def instrument_for(course: CourseRun, name: str) -> Instrument:
    assert course.settings.study is not None
    return instrument_of(Path(course.folder), name, course.settings.study.questionnaires[name])


def _sittings(asker: Asker) -> list[Sitting]:
    if asker.work.runtime.preview or not consents_to_research(asker.session, asker.student.id):
        return []
    sittings = []
    for current in open_rounds(asker.course.settings, asker.work.now):
        try:
            sittings.append(Sitting(asker, current, instrument_for(asker.course, current.name)))
        except InputError:
            continue  # The researcher is told when the round is called. It is nothing for a student to read.
    return sittings


def unfinished(asker: Asker) -> list[Letter]:
    """The next item of each open questionnaire."""
    places = [(sitting, sitting.next_place()) for sitting in _sittings(asker)]
    return [sitting.item(place, "opening") for sitting, place in places if place is not None]


def rate(asker: Asker, argument: str) -> Letter:
    """Take an answer and show the next item, or with no answer show that item again."""
    name, week, item, value = [*argument.split(".", 3), "", "", ""][:4]
    if not consents_to_research(asker.session, asker.student.id):
        raise asker.refusal("study.not_taking_part")
    sitting = next(
        (one for one in _sittings(asker) if (one.round.name, str(one.round.week)) == (name, week)), None
    )
    if sitting is None or item not in sitting.instrument.ids:
        raise asker.refusal("study.closed")
    if value not in map(str, range(1, sitting.instrument.points + 1)):
        return replace(sitting.item(sitting.instrument.ids.index(item)), in_place=True)

    earlier = sitting.answers().get(item)
    answer = Answer(
        enrolment_id=asker.student.id,
        questionnaire=name,
        week=sitting.round.week,
        item=item,
        value=int(value),
        source=BOT,
        at=asker.work.now,
    )
    asker.session.add(earlier.sqlmodel_update(answer.model_dump(exclude={"id"})) if earlier else answer)
    # A reminder still in the outbox would ask for what they have just given.
    asker.session.exec(
        update(Message)
        .where(
            col(Message.enrolment_id) == asker.student.id,
            col(Message.purpose) == Purpose.QUESTIONNAIRE,
            col(Message.state) == State.QUEUED,
            col(Message.key).startswith(sitting.key, autoescape=True),
        )
        .values(state=State.WITHHELD, reason="answered")
    )
    place = sitting.next_place()
    return replace(sitting.finished() if place is None else sitting.item(place), in_place=True)
