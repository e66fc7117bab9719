"""The page between a message's button and its effect. It says what a press would do, and changes nothing."""

from dataclasses import replace

from bot.channels.envelope import STOP
from bot.channels.signed_links import Ticket
from bot.chat.ask import whole_number
from bot.letter import Button, Letter
from bot.replies import study
from bot.replies.reader import Reader
from bot.replies.students import consent_question
from bot.store.messages import Message
from bot.workflows.access import Actor
from bot.workflows.refusal import RefusedError
from bot.workflows.study.answering import rate
from bot.workflows.study.consent import research_question

LABELS = {"ack": "buttons.ack", "help": "buttons.help", "wrong": "buttons.wrong", STOP: "channels.stop"}
"""A message may be in a language that the student has changed since."""


def confirmation(actor: Actor, ticket: Ticket, message: Message | None) -> Letter:
    reader, (name, _, argument) = Reader.of(actor), (*ticket.action.split(":", 2), "", "")[:3]
    button = Button(reader.say(LABELS[name]) if name in LABELS else ticket.label, ticket.action)
    if name == "agree":
        question = consent_question(reader, actor.name)
        # The yes must be to the words on this page, which may have changed since the message.
        yes = question.buttons[0][0]._replace(label=ticket.label)
        return replace(question, buttons=[[yes], *question.buttons[1:]])
    if name == "rate":
        return _rating(actor, argument, button)
    values = {"action": name, "argument": argument, "label": button.label, "week": message and message.week}
    text = reader.say("channels.confirm", **values)
    if name == "research" and argument.startswith("yes"):
        text = f"{research_question(actor.session, actor.recipient).text}\n\n{text}"
    return Letter(text, [[button]])


def _rating(actor: Actor, argument: str, button: Button) -> Letter:
    """The question again, with the answer that was picked."""
    reader, (name, week, item, value) = Reader.of(actor), (*argument.split(".", 3), "", "", "")[:4]
    try:
        question = study.step(reader, rate(actor, name, whole_number(week), item, None))
    except RefusedError as refusal:
        return Letter(reader.explain(refusal))
    if not value:
        return question
    others = [[each for each in row if each.action != button.action] for row in question.buttons]
    return Letter(f"{question.text}\n\n{reader.say('visits.picked', value=value)}", [[button], *others])
