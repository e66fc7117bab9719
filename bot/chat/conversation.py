"""Working out which course, and which role, a typed line is meant for."""

from bot.chat import pending
from bot.chat.actions import ACTIONS, action_for, askers, attempt, press
from bot.letter import Button, Letter
from bot.phrases import say
from bot.store.people import STAFF, STUDENT, Address, Person
from bot.store.work import Work
from bot.workflows.access import Action, Asker
from bot.workflows.joining.invitations import redeem
from bot.workflows.joining.subscription import question_if_unsigned
from bot.workflows.requests.answering import write_to_staff
from bot.workflows.week.release import catch_up
from engine.errors import InputError

PARKED_LETTERS = 20_000


def command(work: Work, address: Address, name: str, argument: str, language: str = "en") -> list[Letter]:
    """`language` is for someone who is in no course."""
    pending.take(work, address, pending.AWAITED)
    theirs = askers(work, address)
    if not theirs:
        return [Letter(say(None, "account.stranger", language))]
    anyone = _current(work, theirs) or theirs[0]
    if name in ("start", "help"):
        return [
            Letter(theirs[0].say("account.help", menu=menu(theirs), roles={_role(asker) for asker in theirs}))
        ]
    if name == "course":
        return [_choose(anyone, theirs, "account.which_course", "switch")]
    if name == "language" and (action := action_for(anyone, name)):
        return attempt(anyone, action, argument.lower())

    able = [(asker, action) for asker in theirs if (action := action_for(asker, name)) and action.command]
    if not able:
        return [Letter(anyone.say("account.unknown_command"))]
    able = [(asker, action) for asker, action in able if action.needed and action.needed(asker)] or able
    if len(able) > 1 and not all(action.everywhere for _, action in able):
        able = [pair for pair in able if pair[0] is _current(work, theirs)] or able
        if len(able) > 1:
            return [_choose(anyone, [asker for asker, _ in able], "account.pick_course_first", "switch")]
    # What a student types after a command is no argument: "/forget sure" must still ask.
    return [
        letter
        for asker, action in able
        for letter in attempt(asker, action, "" if action.role == STUDENT else argument)
    ]


def start(work: Work, address: Address, code: str, name: str, language: str) -> list[Letter]:
    pending.take(work, address, pending.AWAITED)
    return redeem(work, address, code, name, language)


def line(work: Work, address: Address, text: str, quoted: list[str], language: str = "en") -> list[Letter]:
    """Free text. `quoted` holds the actions of the buttons on the message that it answers, if any."""
    parked = pending.peek(work, address, pending.PARKED)
    awaited = pending.take(work, address, pending.AWAITED)
    replies = [data for data in quoted if data.startswith("reply:")]
    # Only quoting a student's request answers them, and never when a private note is awaited.
    answers_request = len(replies) == 1 and any(data.startswith("handled:") for data in quoted)
    if target := (replies[0] if answers_request and (awaited or "reply:").startswith("reply:") else awaited):
        return press(work, address, f"{target} {text}")
    theirs = askers(work, address)
    if not theirs:
        return [Letter(say(None, "account.stranger", language))]
    students = [asker for asker in theirs if _role(asker) == STUDENT]
    if not students:
        return [Letter(theirs[0].say("account.not_understood"))]
    if text.casefold().strip(".!。！ ") in students[0].say("student.stop_words").split():
        return command(work, address, "stop", "")
    meant = [
        asker for asker in students if any(data.split(":")[1:2] == [str(asker.student.id)] for data in quoted)
    ]
    if len(meant := meant or theirs) > 1:
        # A student's words must never reach another course's staff, so this is asked, not guessed.
        pending.keep(work, address, pending.PARKED, f"{parked[-PARKED_LETTERS:]}\n{text}" if parked else text)
        return [_choose(students[0], students, "account.for_which_course", "write")]
    try:
        return [write_to_staff(meant[0], text), *question_if_unsigned(meant[0])]
    except InputError as refusal:
        return [Letter(str(refusal))]


def set_blocked(work: Work, address: Address, blocked: bool) -> None:
    """Someone has blocked the bot, or can be reached again."""
    was_blocked, address.blocked_at = address.blocked_at, work.now if blocked else None
    if was_blocked and not blocked:
        for asker in askers(work, address):
            if _role(asker) == STUDENT:
                catch_up(work, asker.student.id)


def attachment(work: Work, address: Address, caption: str, quoted: list[str], language: str) -> list[Letter]:
    """A picture, voice note or file that is no upload. Only a student's caption is passed on."""
    theirs = askers(work, address)
    if not theirs:
        return [Letter(say(None, "account.stranger", language))]
    if any(_role(asker) != STUDENT for asker in theirs):
        return [Letter(theirs[0].say("account.not_a_file"))]
    dropped = Letter(theirs[0].say("student.only_text"))
    marked = theirs[0].say("student.caption", text=caption)
    return [*line(work, address, marked, quoted), dropped] if caption else [dropped]


def uploader(work: Work, address: Address) -> Asker | Letter | None:
    """The member of staff, in the course that a file is for; or the question of which course that is."""
    staff = [asker for asker in askers(work, address) if _role(asker) == STAFF]
    if not staff:
        return None
    asker = staff[0] if len(staff) == 1 else _current(work, staff)
    return asker or _choose(staff[0], staff, "account.pick_course_first", "switch")


def menu(theirs: list[Asker]) -> dict[str, str]:
    """These roles' commands and their descriptions, for /help and for Telegram's menu."""
    lines: dict[str, str] = {}
    language = theirs[0].language
    for action in ACTIONS:
        for asker in theirs:
            listed = action.listed is None or action.listed(asker.course.settings)
            if action.command and listed and action_for(asker, action.name) is action:
                lines.setdefault(action.name, describe(action, language))
    return lines | common_menu(language, several_courses=len(theirs) > 1)


def describe(action: Action, language: str) -> str:
    return say(None, f"menu.{action.role}_{action.name}", language)


def common_menu(language: str, *, several_courses: bool) -> dict[str, str]:
    names = ("course", "language", "help") if several_courses else ("language", "help")
    return {name: say(None, f"menu.{name}", language) for name in names}


def _role(asker: Asker) -> str:
    assert asker.enrolment is not None
    return asker.enrolment.role


def _current(work: Work, theirs: list[Asker]) -> Asker | None:
    assert theirs[0].address is not None
    chosen = work.session.get_one(Person, theirs[0].address.person_id).current_enrolment_id
    return next((asker for asker in theirs if asker.enrolment and asker.enrolment.id == chosen), None)


def _choose(speaker: Asker, among: list[Asker], phrase: str, action: str) -> Letter:
    def button(asker: Asker) -> Button:
        return asker.button("buttons.course", action, role=_role(asker))

    return Letter(speaker.say(phrase), [[button(asker)] for asker in among])
