"""A student's commands and buttons for what is due, where they stand, and what a mark would do."""

import re
import unicodedata

from bot.chat.ask import Action, Ask, plain
from bot.letter import Letter
from bot.phrases import say
from bot.replies import coursework
from bot.replies.coursework import OFF, ON, tag_of
from bot.workflows.syllabus.reminder_choices import choose_reminders, own_reminders
from bot.workflows.syllabus.standing import own_due, own_standing, own_what_if
from engine.course.settings import LANGUAGES
from engine.course.titles import titles_meant

MARK = re.compile(r"(?<![\d.,])-?\d{1,4}(?:[.,]\d{1,2})?(?!\d)\s*(?:%|/\s*100|分)?")
LONGEST_QUESTION = 200


def _what_if(ask: Ask) -> Letter:
    """The argument is a button's TAG and perhaps MARK, or typed words such as "70 on the final"."""
    if (now := own_standing(ask.actor)) is None:
        return coursework.standing(ask.reader, None)
    tag, _, rest = ask.argument.partition(" ")
    if pressed := [title for title in now.imaginable if tag_of(title) == tag]:
        titles, mark = pressed, _mark(rest) if MARK.fullmatch(rest) else None
    else:
        titles, mark = _understood(ask, now.imaginable)
    if len(titles) != 1:
        return coursework.which_work(ask.reader, titles or now.imaginable, mark if titles else None)
    if mark is None:
        return coursework.which_mark(ask.reader, titles[0])
    return coursework.what_if(ask.reader, own_what_if(ask.actor, {titles[0]: mark}))


def answer_what_if(ask: Ask) -> Letter | None:
    """For a line that asks "what if I get 70 on the final?" and nothing else. Any other is for staff."""
    line = _plain(ask.argument)
    if len(line) > LONGEST_QUESTION or not line.startswith(tuple(_words(ask, "what_if_openings"))):
        return None
    now = own_standing(ask.actor)
    titles, mark = _understood(ask, now.imaginable) if now else ([], None)
    return _what_if(ask) if titles and mark is not None else None


def _understood(ask: Ask, titles: tuple[str, ...]) -> tuple[list[str], float | None]:
    """The titles that typed words may mean, and the mark. A title may have a number of its own."""
    line = _plain(ask.argument[:LONGEST_QUESTION])
    fillers = sorted(
        (*_words(ask, "what_if_openings"), *_words(ask, "what_if_fillers")), key=len, reverse=True
    )
    # Chinese has no spaces around its words.
    filler = "|".join(rf"\b{word}\b" if word.isascii() else word for word in map(re.escape, fillers))

    def meant(words: str) -> list[str]:
        bare = " ".join(re.sub(rf"{filler}|[?!,.。“”\"]", " ", words).split())
        return titles_meant(titles, words) or titles_meant(titles, bare)

    if found := meant(line):
        return found, None
    readings = [(meant(f"{line[: at.start()]} {line[at.end() :]}"), at[0]) for at in MARK.finditer(line)]
    readings = [(found, number) for found, number in readings if found]
    # In "5 on homework 7", either number could be the title's. Only the one after its word is.
    readings = [
        (found, number) for found, number in readings if any(_plain(title) in line for title in found)
    ] or readings
    return (readings[0][0], _mark(readings[0][1])) if len(readings) == 1 else ([], None)


def _words(ask: Ask, block: str) -> list[str]:
    """In every language, since people type in whichever they like."""
    lists = (say(ask.actor.course, f"coursework.{block}", language) for language in LANGUAGES)
    return [word.strip() for words in lists for word in words.split(",") if word.strip()]


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _mark(text: str) -> float:
    return float(re.split(r"[\s%/分]", text)[0].replace(",", "."))


def _reminders(ask: Ask) -> Letter:
    if (said := ask.argument.casefold()) in (ON, OFF):
        return coursework.reminders(ask.reader, choose_reminders(ask.actor, said == ON))
    return coursework.reminders(ask.reader, own_reminders(ask.actor))


ACTIONS = (
    Action("due", plain(own_due, coursework.due), command=True),
    Action("standing", plain(own_standing, coursework.standing), command=True),
    Action("whatif", _what_if, command=True, typed=True),
    Action("reminders", _reminders, command=True, typed=True),
)
