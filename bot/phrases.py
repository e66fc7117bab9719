"""A course's wording. A broken override is reported by drafting, and silences nothing here."""

from functools import lru_cache
from pathlib import Path

from bot.channels.registry import CHAT
from bot.store.people import CourseRun, Recipient
from engine.errors import InputError
from engine.wording import Wording

_fixed: dict[tuple[str, str, str, str], str] = {}


@lru_cache(maxsize=256)
def _wording(folder: str | None, _version: str) -> Wording:
    return Wording(Path(folder) if folder else None)


def say(course: CourseRun | None, phrase: str, language: str, /, **values: object) -> str:
    """Commands are named as for a terminal, unless `chat` and `terminal` say otherwise."""
    shipped, values = _wording(None, ""), {"chat": False, "terminal": True, **values}
    if course is None:
        return shipped.say(phrase, language, **values)
    values = {"course": course.settings.name, "contact": course.settings.contact, **values}
    try:
        return _wording(course.folder, course.seen_hash).say(phrase, language, **values)
    except InputError:
        return shipped.say(phrase, language, **values)


def say_to(recipient: Recipient, phrase: str, /, **values: object) -> str:
    """`chat` and `terminal` tell the wording which commands to name. Any other reader has the console."""
    chat, terminal = recipient.channel == CHAT.name, recipient.channel is None
    return say(recipient.course, phrase, recipient.language, chat=chat, terminal=terminal, **values)


def fixed_phrase(course: CourseRun, phrase: str, language: str) -> str:
    """One that takes no values, such as a button's label. It is rendered once, and not for each student."""
    key = (course.folder, course.seen_hash, phrase, language)
    if key not in _fixed:
        _fixed[key] = say(course, phrase, language)
    return _fixed[key]


def render(path: str, language: str = "en", /, **values: object) -> str:
    """A page that carries signed links. It is always the shipped one, as its words come from `say`."""
    return _wording(None, "").render(path, language, **values)
