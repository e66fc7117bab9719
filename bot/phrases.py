"""A course's wording. A broken override is reported by drafting, and silences nothing here."""

from functools import lru_cache
from pathlib import Path

from bot.store.people import CourseRun
from engine.errors import InputError
from engine.wording import Wording


@lru_cache(maxsize=256)
def _wording(folder: str | None, _version: str) -> Wording:
    return Wording(Path(folder) if folder else None)


def say(course: CourseRun | None, phrase: str, language: str, /, **values: object) -> str:
    shipped = _wording(None, "")
    if course is None:
        return shipped.say(phrase, language, **values)
    values = {"course": course.settings.name, "contact": course.settings.contact, **values}
    try:
        return _wording(course.folder, course.seen_hash).say(phrase, language, **values)
    except InputError:
        return shipped.say(phrase, language, **values)


def render(path: str, /, **values: object) -> str:
    """A page that carries signed links. It is always the shipped one, as its words come from `say`."""
    return _wording(None, "").render(path, **values)
