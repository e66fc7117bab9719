"""The table of every command and button, by role. The menu and /help come from it too."""

from collections.abc import Callable
from dataclasses import replace

from bot.chat import staff_actions, student_actions
from bot.chat.ask import Action, Ask, Reply, plain, whole_number
from bot.letter import Letter
from bot.phrases import say
from bot.replies import signing_in, study
from bot.replies.reader import SURE
from bot.store.people import RESEARCHER, STAFF, STUDENT, Address, Enrolment
from bot.store.work import Work
from bot.workflows.access import Actor, actors_at
from bot.workflows.joining.preferences import choose_course, choose_language
from bot.workflows.joining.signing_in import own_link
from bot.workflows.study.researcher import study_report
from engine.course.settings import LANGUAGES
from engine.errors import InputError


def _language(ask: Ask) -> Letter:
    if ask.argument not in LANGUAGES:
        names = {code: say(None, "account.own_name", code) for code in LANGUAGES}
        buttons = [ask.reader.named_button(name, "language", code) for code, name in names.items()]
        return ask.reader.letter("account.which_language", [buttons])
    choose_language(ask.actor, ask.argument)
    return Letter(replace(ask.reader, language=ask.argument).say("account.language_set"), in_place=True)


def _switch(ask: Ask) -> Letter:
    choose_course(ask.actor)
    return Letter(ask.reader.say("account.switched", role=ask.actor.role), in_place=True)


_EVERYONE = (Action("language", _language), Action("switch", _switch))
_CONSOLE = Action("console", plain(own_link, signing_in.own_link), command=True)
_OWN = {
    STAFF: (*staff_actions.ACTIONS, _CONSOLE),
    STUDENT: student_actions.ACTIONS,
    RESEARCHER: (
        Action("report", plain(study_report, study.report), command=True, studies_only=True),
        _CONSOLE,
    ),
}
ACTIONS = {role: {action.name: action for action in (*own, *_EVERYONE)} for role, own in _OWN.items()}


def action_for(actor: Actor, name: str) -> Action | None:
    action = ACTIONS[actor.role].get(name)
    return None if action and action.studies_only and not actor.course.settings.study else action


def attempt(actor: Actor, run: Callable[[Ask], Reply], argument: str) -> list[Letter]:
    """A refused action changes nothing, and its reason is the reply."""
    ask = Ask(actor, argument)
    try:
        with actor.session.begin_nested():
            reply = run(ask)
    except InputError as refusal:
        return [Letter(ask.reader.explain(refusal))]
    return reply if isinstance(reply, list) else [replace(reply, in_place=reply.in_place or ask.turns_page)]


def press(work: Work, address: Address, data: str, language: str = "en") -> list[Letter]:
    """A button, on any channel. Its data may be forged, so it counts only for the presser's own enrolment.

    `language` is for someone who is in no course.
    """
    name, number, argument = (*data.split(":", 2), "", "")[:3]
    theirs, enrolment_id = actors_at(work, address), whole_number(number)
    for actor in theirs:
        if actor.enrolment and actor.enrolment.id == enrolment_id and (action := action_for(actor, name)):
            return attempt(actor, action.run, argument)
    # A second tap on "Yes, erase my data" must not read as if the first had failed.
    erased = (name, argument) == ("forget", SURE) and not work.session.get(Enrolment, enrolment_id)
    phrase = "account.already_erased" if erased else "account.dead_button"
    return [Letter(say(None, phrase, theirs[0].language if theirs else language), toast=True)]
