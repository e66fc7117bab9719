"""The commands and buttons of students."""

from collections.abc import Callable
from dataclasses import replace

from bot.chat import coursework_actions, pending
from bot.chat.ask import Action, Ask, Reply, plain, whole_number
from bot.letter import Letter
from bot.replies import students, study
from bot.replies.reader import SURE
from bot.replies.writing import WRITE_BACK
from bot.workflows.access import Actor
from bot.workflows.joining import outreach, subscription
from bot.workflows.privacy.own_data import erase_own_data, own_data
from bot.workflows.refusal import RefusedError
from bot.workflows.requests.asking import ask_about_week, write_to_staff
from bot.workflows.study import answering, consent
from bot.workflows.views.student import own_progress
from bot.workflows.week.acknowledging import acknowledge


def _unless_left(run: Callable[[Ask], Reply]) -> Callable[[Ask], Reply]:
    """For a choice whose reply promises messages. It is kept, in case the class list is wrong."""

    def checked(ask: Ask) -> Reply:
        reply = run(ask)
        return ask.reader.letter("student.has_left") if subscription.subscription(ask.actor).left else reply

    return checked


def _weekly(ask: Ask) -> Letter:
    if ask.argument in (students.EVERY_WEEK, students.ONLY_ATTENTION):
        now = subscription.choose_weeks(ask.actor, ask.argument == students.ONLY_ATTENTION)
        return replace(students.which_weeks(ask.reader, now), in_place=True)
    return students.which_weeks(ask.reader, subscription.subscription(ask.actor))


def _agree(ask: Ask) -> Reply:
    to_reminders = ask.argument == students.WITH_REMINDERS
    return students.agreed(ask.reader, subscription.agree(ask.actor, to_reminders))


def _acknowledge(ask: Ask) -> Letter:
    acknowledge(ask.actor, whole_number(ask.argument))
    return ask.reader.toast("student.thanks")


def _help(ask: Ask) -> Letter:
    asked = ask_about_week(ask.actor, "help", whole_number(ask.argument))
    return ask.reader.letter("student.help_asked", heard=asked.heard)


def _wrong(ask: Ask) -> Letter:
    asked = ask_about_week(ask.actor, "wrong", whole_number(ask.argument))
    return ask.reader.letter("student.wrong_told", heard=asked.heard)


def write(ask: Ask) -> Reply:
    """A typed line. Someone who typed "yes" where a press was needed is offered the button."""
    letters = [ask.reader.letter("student.passed_on", heard=write_to_staff(ask.actor, ask.argument).heard)]
    if not subscription.subscription(ask.actor).agreed_on:
        letters.append(
            ask.reader.letter("student.not_signed_up", [[ask.reader.button("buttons.agree", "agree")]])
        )
    return letters


def _write_parked(ask: Ask) -> Letter:
    if (text := pending.take(ask.actor, pending.PARKED)) is None:
        raise RefusedError("account.write_again")
    return ask.reader.letter("student.passed_on", heard=write_to_staff(ask.actor, text).heard)


def _resume(ask: Ask) -> Letter:
    if subscription.resume(ask.actor):
        return ask.reader.letter("student.resumed")
    return students.consent_question(ask.reader, ask.actor.name)


def _has_stopped(actor: Actor) -> bool:
    return subscription.subscription(actor).stopped


def _forget(ask: Ask) -> Letter:
    if ask.argument != SURE:
        return students.forget_question(ask.reader)
    farewell = ask.reader.letter("student.forgotten")
    erase_own_data(ask.actor)
    return farewell


def _reach(ask: Ask) -> Letter:
    outreach.ask_for_invitation(ask.actor, ask.argument)
    return ask.reader.letter("channels.sending_there", channel=ask.argument)


def _research(ask: Ask) -> Reply:
    """The argument is "no", or "yes.VERSION". Anything else shows the question."""
    said, _, version = ask.argument.partition(".")
    answered = ask.argument == "no" or said == "yes"
    if answered and (result := consent.answer_research(ask.actor, said == "yes", version)):
        return study.research_answer(ask.reader, result)
    question, steps = consent.research_so_far(ask.actor)
    return study.prompts(ask.reader, [question] if ask.argument else [question, *steps])


def _rate(ask: Ask) -> Letter:
    """The argument is QUESTIONNAIRE.WEEK.ITEM.VALUE."""
    name, week, item, value = [*ask.argument.split(".", 3), "", "", ""][:4]
    step = answering.rate(ask.actor, name, whole_number(week), item, whole_number(value))
    return replace(study.step(ask.reader, step), in_place=True)


ACTIONS = (
    Action("agree", _unless_left(_agree)),
    Action("decline", plain(subscription.decline, students.declined)),
    Action("ack", _acknowledge),
    Action("help", _help),
    Action("wrong", _wrong),
    Action("write", _write_parked),
    Action(WRITE_BACK, lambda ask: ask.reader.letter("student.write_back")),
    *(
        replace(action, run=_unless_left(action.run)) if action.name == "reminders" else action
        for action in coursework_actions.ACTIONS
    ),
    Action("progress", plain(own_progress, students.progress), command=True),
    Action("stop", plain(subscription.stop, students.stopped), command=True, everywhere=True),
    Action("weekly", _unless_left(_weekly), command=True),
    Action("resume", _unless_left(_resume), command=True, everywhere=True, needed=_has_stopped),
    Action("mydata", plain(own_data, students.own_data), command=True, everywhere=True),
    Action("forget", _forget, command=True, everywhere=True),
    Action(
        "channels",
        plain(outreach.other_channels, students.other_channels),
        command=True,
        listed=lambda settings: len(settings.channels) > 1,
    ),
    Action("reach", _reach),
    Action("research", _research, command=True, studies_only=True),
    Action("rate", _rate, studies_only=True),
)
