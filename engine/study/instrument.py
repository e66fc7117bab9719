"""A questionnaire's definition: its items, their scale and their wording."""

import tomllib
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, StringConstraints, ValidationError, model_validator

from engine.course.section import Section
from engine.errors import InputError, reason_of
from engine.wording import SHIPPED

TOTAL = "total"
RESERVED = frozenset({"student_id", "enrolment_id", "id", "week", "value"})
"""These mean something else in a table of answers."""
FOLDER = "questionnaires"
Text = Annotated[
    dict[str, Annotated[str, StringConstraints(strip_whitespace=True, max_length=600)]],
    BeforeValidator(lambda value: {"en": value} if isinstance(value, str) else value),
]
"""One wording, or one for each language."""


def in_language(text: Text, language: str) -> str:
    return text.get(language) or next(filter(None, text.values()), "")


class Item(Section):
    id: str = Field(pattern=r"^[A-Za-z0-9_]{1,16}$", description="Its column in a file of answers.")
    text: Text = Field({}, description="The question or statement.")
    subscale: str = Field("", max_length=40, description="The subscale that it counts towards.")
    reversed: bool = Field(False, description="Whether the highest answer scores lowest.")


class Instrument(Section):
    title: Text = Field({}, description="What students see it called.")
    points: int = Field(ge=2, le=11, description="Answers run from 1 to this.")
    low: Text = Field({}, description="What 1 means.")
    high: Text = Field({}, description="What the highest answer means.")
    total: bool = Field(True, description="Whether all the items add up to one score, besides the subscales.")
    items: tuple[Item, ...] = Field(min_length=1, max_length=200, description="Each item, as [[items]].")

    @property
    def ids(self) -> list[str]:
        return [item.id for item in self.items]

    @property
    def scales(self) -> dict[str, list[str]]:
        """The items of each score."""
        scales = {TOTAL: self.ids} if self.total else {}
        for item in self.items:
            if item.subscale:
                scales.setdefault(item.subscale, []).append(item.id)
        return scales

    @property
    def unworded(self) -> list[str]:
        """The keys and items that need words before students can be asked."""
        texts = [("title", self.title), ("low", self.low), ("high", self.high)]
        texts += [(item.id, item.text) for item in self.items]
        return [name for name, text in texts if not any(text.values())]

    @model_validator(mode="after")
    def _scorable(self) -> Self:
        if len({name.casefold().replace("_", "") for name in self.ids}) < len(self.items):
            raise ValueError("two items have the same id. Rename one")
        if taken := RESERVED.intersection(name.casefold() for name in self.ids):
            raise ValueError(f"an item can't be called {min(taken)}. Rename it")
        if any(item.subscale == TOTAL for item in self.items):
            raise ValueError(f"a subscale can't be called {TOTAL}. Rename it")
        if not self.scales:
            raise ValueError("nothing is scored. Give the items subscales, or remove total = false")
        return self


def shipped_names() -> list[str]:
    return sorted(path.stem for path in (SHIPPED / FOLDER).glob("*.toml"))


def find_instrument(name: str, folder: Path | None = None) -> Path:
    """The definition of a shipped questionnaire, or a course's override of it."""
    if name not in shipped_names():
        raise InputError(
            f"No questionnaire called {name} is shipped: there are {' and '.join(shipped_names())}. "
            f'For your own, name its definition, as in file = "{name}.toml".'
        )
    relative = Path(FOLDER, f"{name}.toml")
    if folder and (override := folder / "templates" / relative).is_file():
        return override
    return SHIPPED / relative


def read_instrument(path: Path) -> Instrument:
    try:
        return Instrument.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the file's name and place.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}. A questionnaire is defined in TOML.") from None
    except ValidationError as error:
        place = " ".join(
            str(part + 1) if isinstance(part, int) else part for part in error.errors()[0]["loc"]
        )
        where = f"{path}, {place.replace('items ', 'item ')}" if place else path
        raise InputError(
            f"{where}: {reason_of(error)}. See an example: headway study questionnaire"
        ) from None
