"""Working out which course, and which role, a command or a typed line is meant for.

Each function's `language` is for someone who is in no course.
"""

from bot.chat import pending
from bot.chat.actions import ACTIONS, action_for, attempt, press
from bot.chat.coursework_actions import answer_what_if
from bot.chat.student_actions import write
from bot.letter import Letter
from bot.phrases import say
from bot.replies import digest, students
from bot.replies.reader import Reader
from bot.store.people import STAFF, STUDENT, Address
from bot.store.work import Work
from bot.workflows.access import Actor, actors_at
from bot.workflows.joining.preferences import chosen_among
from bot.workflows.joining.redeeming import NotJoined, redeem
from bot.workflows.joining.subscription import subscription

PARKED_LETTERS = 20_000


def command(work: Work, address: Address, name: str, argument: str, language: str = "en") -> list[Letter]:
    if not (theirs := actors_at(work, address)):
        return _to_stranger(language)
    chosen = chosen_among(theirs)
    anyone = chosen or theirs[0]
    pending.take(anyone, pending.AWAITED)
    if name in ("start", "help"):
        roles = {actor.role for actor in theirs}
        return [Reader.of(theirs[0]).letter("account.help", menu=menu(theirs), roles=roles)]
    if name == "course":
        return [_choose(anyone, theirs, "account.which_course", "switch")]
    if name == "language":
        return attempt(anyone, ACTIONS[anyone.role][name].run, argument.lower())
    able = [(actor, action) for actor in theirs if (action := action_for(actor, name)) and action.command]
    if not able:
        return [Reader.of(anyone).letter("account.unknown_command")]
    able = [(actor, action) for actor, action in able if action.needed and action.needed(actor)] or able
    if len(able) > 1 and not all(action.everywhere for _, action in able):
        able = [pair for pair in able if pair[0] is chosen] or able
        if len(able) > 1:
            return [_choose(anyone, [actor for actor, _ in able], "account.pick_course_first", "switch")]
    return [
        letter
        for actor, action in able
        for letter in attempt(actor, action.run, argument if action.typed or actor.role != STUDENT else "")
    ]


def start(work: Work, address: Address, code: str, name: str, language: str) -> list[Letter]:
    """Someone has opened an invitation."""
    if theirs := actors_at(work, address):
        pending.take(theirs[0], pending.AWAITED)
    result = redeem(work, address, code, name)
    if isinstance(result, NotJoined):
        return [Letter(say(result.course, f"account.{result.reason}", language))]
    actor, reader = result.actor, Reader.of(result.actor)
    if actor.role != STUDENT:
        welcome = reader.letter(
            f"account.welcome_{actor.role}", connected=bool(actor.course.settings.platform)
        )
        return [welcome, digest.status(reader, result.status)] if result.status else [welcome]
    if (now := subscription(actor)).left:
        return [reader.letter("student.has_left")]
    if now.receiving_here:
        return [reader.letter("student.already_agreed")]
    return [students.consent_question(reader, actor.name)]


def line(work: Work, address: Address, text: str, quoted: list[str], language: str = "en") -> list[Letter]:
    """Free text. `quoted` holds the actions of the buttons on the message that it answers, if any."""
    if not (theirs := actors_at(work, address)):
        return _to_stranger(language)
    parked = pending.peek(theirs[0], pending.PARKED)
    awaited = pending.take(theirs[0], pending.AWAITED)
    replies = [data for data in quoted if data.startswith("reply:")]
    # Only quoting a student's request answers them, and never when a private note is awaited.
    answers_request = len(replies) == 1 and any(data.startswith("handled:") for data in quoted)
    if target := (replies[0] if answers_request and (awaited or "reply:").startswith("reply:") else awaited):
        return press(work, address, f"{target} {text}")
    if not (as_student := [actor for actor in theirs if actor.role == STUDENT]):
        return [Reader.of(theirs[0]).letter("account.not_understood")]
    if text.casefold().strip(".!。！ ") in Reader.of(as_student[0]).say("student.stop_words").split():
        return command(work, address, "stop", "")
    quoted_enrolments = {number for data in quoted for number in data.split(":")[1:2]}
    meant = [
        actor for actor in as_student if str(actor.recipient.enrolment_id) in quoted_enrolments
    ] or theirs
    if len(meant) > 1:
        # A student's words must never reach another course's staff, so this is asked, not guessed.
        pending.keep(theirs[0], pending.PARKED, f"{parked[-PARKED_LETTERS:]}\n{text}" if parked else text)
        return [_choose(as_student[0], as_student, "account.for_which_course", "write")]
    return attempt(meant[0], lambda ask: answer_what_if(ask) or write(ask), text)


def attachment(work: Work, address: Address, caption: str, quoted: list[str], language: str) -> list[Letter]:
    """A picture, voice note or file that is no upload. Only a student's caption is passed on."""
    if not (theirs := actors_at(work, address)):
        return _to_stranger(language)
    reader = Reader.of(theirs[0])
    if any(actor.role != STUDENT for actor in theirs):
        return [reader.letter("account.not_a_file")]
    passed_on = line(work, address, reader.say("student.caption", text=caption), quoted) if caption else []
    return [*passed_on, reader.letter("student.only_text")]


def uploader(work: Work, address: Address) -> Actor | Letter | None:
    """The member of staff, in the course that a file is for; or the question of which course that is."""
    if not (staff := [actor for actor in actors_at(work, address) if actor.role == STAFF]):
        return None
    actor = staff[0] if len(staff) == 1 else chosen_among(staff)
    return actor or _choose(staff[0], staff, "account.pick_course_first", "switch")


def menu(theirs: list[Actor]) -> dict[str, str]:
    """These roles' commands and their descriptions, for /help and for a channel's own menu."""
    lines: dict[str, str] = {}
    language = theirs[0].language
    for role, actions in ACTIONS.items():
        for action in (action for action in actions.values() if action.command):
            able = (actor for actor in theirs if actor.role == role and action_for(actor, action.name))
            if any(action.listed is None or action.listed(actor.course.settings) for actor in able):
                lines.setdefault(action.name, say(None, f"menu.{role}_{action.name}", language))
    return lines | _common_menu(language, several_courses=len(theirs) > 1)


def default_menu(language: str) -> dict[str, str]:
    """What everyone sees until they have a menu of their own."""
    always = (each for each in ACTIONS[STUDENT].values() if not (each.studies_only or each.listed))
    lines = {each.name: say(None, f"menu.student_{each.name}", language) for each in always if each.command}
    return lines | _common_menu(language, several_courses=False)


def _common_menu(language: str, *, several_courses: bool) -> dict[str, str]:
    names = ("course", "language", "help") if several_courses else ("language", "help")
    return {name: say(None, f"menu.{name}", language) for name in names}


def _to_stranger(language: str) -> list[Letter]:
    return [Letter(say(None, "account.stranger", language))]


def _choose(speaker: Actor, among: list[Actor], phrase: str, action: str) -> Letter:
    buttons = [[Reader.of(actor).button("buttons.course", action, role=actor.role)] for actor in among]
    return Reader.of(speaker).letter(phrase, buttons)
