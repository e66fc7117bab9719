"""The research question and questionnaires, as a student sees them."""

from collections.abc import Callable, Sequence
from functools import partial

from bot.channels.registry import CHAT
from bot.letter import Attachment, Button, Letter
from bot.replies.reader import Reader
from bot.workflows.study.answering import Step
from bot.workflows.study.consent import ResearchAnswer, ResearchQuestion
from engine.study.instrument import in_language

ROW = 6
"""The most buttons that sit side by side on a phone."""


def prompts(reader: Reader, asked: Sequence[ResearchQuestion | Step]) -> list[Letter]:
    return [
        step(reader, each) if isinstance(each, Step) else research_question(reader, each) for each in asked
    ]


def research_question(reader: Reader, question: ResearchQuestion) -> Letter:
    so_far = "" if question.agreed is None else reader.say("study.standing", agreed=question.agreed)
    yes, no = ("study.stay", "study.withdraw") if question.agreed else ("study.take_part", "study.decline")
    buttons = [
        [reader.button(yes, "research", f"yes.{question.version}")],
        [reader.button(no, "research", "no")],
    ]
    # A chat shows the end of a long message, and a page or a mail its start.
    parts = (question.text, so_far) if reader.channel == CHAT.name else (so_far, question.text)
    return Letter("\n\n".join(parts).strip(), buttons)


def research_answer(reader: Reader, result: ResearchAnswer) -> list[Letter]:
    took_part = result.question.agreed
    if result.agreed and took_part:
        return [reader.toast("study.agreed")]
    outcome = reader.say(
        "study.agreed" if result.agreed else "study.withdrawn" if took_part else "study.declined"
    )
    # The wording stays in the chat as their copy, and the button is the way back where there are no commands.
    change = reader.button("study.change", "research", "show")
    text = f"{result.question.text}\n\n{outcome}" if reader.channel == CHAT.name else outcome
    return [Letter(text, [[change]], in_place=True), *prompts(reader, result.steps)]


def step(reader: Reader, at: Step) -> Letter:
    instrument, language = at.instrument, reader.language
    title = in_language(instrument.title, language)

    def button(label: str, place: int, value: int | str = "") -> Button:
        return reader.named_button(
            label, "rate", f"{at.round.name}.{at.round.week}.{instrument.ids[place]}.{value}"
        )

    place = len(instrument.items) if at.place is None else at.place
    back = [button(reader.say("study.back"), place - 1)] if place else []
    if at.place is None:
        return reader.letter("study.finished", [back], title=title)
    taps = [button(str(value), place, value) for value in range(1, instrument.points + 1)]
    half = len(taps) if len(taps) <= ROW else (len(taps) + 1) // 2
    return reader.letter(
        "study.item",
        [row for row in (taps[:half], taps[half:], back) if row],
        lead=at.lead,
        title=title,
        number=place + 1,
        count=len(instrument.items),
        text=in_language(instrument.items[place].text, language),
        points=instrument.points,
        low=in_language(instrument.low, language),
        high=in_language(instrument.high, language),
        closes=reader.local(at.round.closes) if at.lead else "",
    )


def report(reader: Reader, render: Callable[[], str]) -> Letter:
    return Letter(reader.say("study.report"), make_attachment=partial(_report_file, render))


def _report_file(render: Callable[[], str]) -> Attachment:
    return Attachment("study-report.html", render().encode())
