"""The confirmation of new marks: what Headway takes them for, and what each answer writes to course.toml.

It is plain data, so that every front end shows the same thing and writes the same answers.
"""

import hashlib
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from engine.course.titles import pattern_of
from engine.errors import InputError
from engine.names import name_keys
from engine.short_list import some

if TYPE_CHECKING:
    # Every command imports this module, and `headway --help` should not wait for pydantic.
    from engine.course.export_settings import ScaleSettings

KEY = "marks"
TAG = "§"
"""Begins an item's tag. No title does."""
MOST_NAMED = 5
"""With more students than this who lack a mark, they are only counted."""
NOBODY = "nobody"
"""In place of students, it takes back all who were named before."""


class Edit(NamedTuple):
    setting: tuple[str, ...]
    """The path of a key in course.toml."""
    value: object


class Put(Edit):
    """Unlike an Edit, a list replaces the one that is there, and None takes the key out."""


class Acceptance(StrEnum):
    """The ways to accept. The first is the proposed one."""

    YES = "yes"
    ALIKE = "alike"
    """Yes, and later items with the same titles but for their numbers need no confirming."""
    NEVER_HIDES = "never-hides"
    """Yes, and in this course a mark can be seen as soon as it is given."""


class Aspect(StrEnum):
    """What staff can change about an item, in the words that they type."""

    HIDDEN = "hidden"
    VISIBLE = "visible"
    STILL_MARKING = "still marking"
    MARKING_OVER = "marking over"
    SEPARATE = "separate"
    OPTIONAL = "optional"
    LEAVE_OUT = "leave out"
    OUT_OF = "out of"
    WEEK = "week"
    COUNTS_AS = "counts as"
    STEPS = "steps"
    PASS = "pass"
    HIDDEN_FROM = "hidden from"
    EXCUSED = "excused"

    @property
    def takes_value(self) -> bool:
        return list(Aspect).index(self) >= list(Aspect).index(Aspect.OUT_OF)


CHANGE = re.compile(
    rf"\s*(.*\S)\s*[:：]\s*({'|'.join(sorted(Aspect, key=len, reverse=True))})(?:\s+(.*?))?\s*", re.I | re.S
)


@dataclass(frozen=True)
class Change:
    item: str
    """Its title, or its number in the confirmation, or its tag."""
    aspect: Aspect
    value: str = ""

    @staticmethod
    def looks_typed(text: str) -> bool:
        return CHANGE.fullmatch(text) is not None

    @classmethod
    def typed(cls, text: str) -> "Change":
        """From such as "Lab 3: out of 50"."""
        if found := CHANGE.fullmatch(text):
            change = cls(found[1], Aspect(found[2].lower()), found[3] or "")
            if bool(change.value) == change.aspect.takes_value:
                return change
        known = ", ".join(f"{aspect} ..." if aspect.takes_value else aspect for aspect in Aspect)
        raise InputError(f'Write a change as "Lab 3: out of 50". After the colon can stand: {known}.')


@dataclass(frozen=True)
class MarkedItem:
    """A piece of work that has marks, as Headway takes it."""

    title: str
    versions: tuple[str, ...]
    """The titles of all its columns."""
    columns: tuple[str, ...]
    """Those that an answer is about. A resit's marks are confirmed apart from the first sitting's."""
    week: int | None
    marked: int
    awaiting: int
    """Students whose mark is still to come: they handed it in, have more time, or their section has none."""
    unmarked: int
    """Students who count as 0 once marking is over."""
    maximum: float | None = None
    """None where the file gives percentages, or words."""
    highest: float | None = None
    """The highest mark, where the maximum is a guess from it."""
    scale_name: str = ""
    scale: "ScaleSettings | None" = None
    titled_by_file: bool = False
    """No file gives its title, so that is taken from a file's name."""
    marking_over: bool = False
    visible: bool = True
    visible_since: int | None = None
    guesses: tuple[Edit, ...] = ()
    """The maximum, scale and versions that were guessed, as a yes writes them."""
    unmarked_ids: tuple[str, ...] = ()
    """The first few of the `unmarked`."""
    hidden_from: int = 0
    excused: int = 0
    """Like `hidden_from`, how many students staff have named."""

    @property
    def tag(self) -> str:
        """Names it in a button, for only as long as it stays as staff saw it."""
        return TAG + _digest(self)

    @property
    def aspects(self) -> tuple[Aspect, ...]:
        """The changes that would make a difference."""
        idle = {
            Aspect.VISIBLE if self.visible else Aspect.HIDDEN,
            Aspect.MARKING_OVER if self.marking_over else Aspect.STILL_MARKING,
            *([Aspect.SEPARATE] if len(self.versions) == 1 else []),
            *([] if self.maximum or self.scale else [Aspect.OUT_OF]),
            *([] if self.scale and self.scale.steps else [Aspect.PASS]),
        }
        return tuple(aspect for aspect in Aspect if aspect not in idle)


@dataclass(frozen=True)
class Confirmation:
    week: int = 0
    items: tuple[MarkedItem, ...] = ()
    """Those that wait for a yes."""
    settled: tuple[MarkedItem, ...] = field(default=(), repr=False)
    """The other items that have marks. They can still be changed."""
    files_hide_marks: bool = False
    """A gradebook shows that some marks are hidden, but not which."""
    never_hides: bool = False
    names: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Of the students, by id."""
    sent_week: int = 0
    """The last week whose messages have gone out. What is confirmed now is news in the next."""

    @property
    def key(self) -> str:
        """It changes with what is asked, so that a yes never covers an item that staff have not seen."""
        return f"{KEY}:{_digest(self.items)}"

    @property
    def replies(self) -> tuple[Acceptance, ...]:
        """Those that are worth offering."""
        numbered = any(pattern_of(title) != title for item in self.items for title in item.columns)
        offered = {
            Acceptance.YES: True,
            Acceptance.ALIKE: numbered and not self.files_hide_marks,
            Acceptance.NEVER_HIDES: not (self.never_hides or self.files_hide_marks),
        }
        return tuple(reply for reply in Acceptance if offered[reply])

    def accept(self, reply: Acceptance = Acceptance.YES) -> list[Edit]:
        edits = [edit for item in self.items for edit in self._accepting(item)]
        if reply is Acceptance.NEVER_HIDES:
            edits.append(Edit(("exports", "never_hides_marks"), True))
        if reply is Acceptance.ALIKE:
            patterns = {pattern_of(title) for item in self.items if item.visible for title in item.columns}
            said = {"visible": self.week, "marking_over": self.week}
            edits += [Edit(("exports", "confirmed", one), said) for one in sorted(patterns) if "#" in one]
        return edits

    def change(self, change: Change) -> list[Edit]:
        """Saying that an item is visible, or how far its marking is, also accepts the rest of its line."""
        item, value = self.find(change.item), change.value.strip()

        def each_column(key: str, to: object, titles: tuple[str, ...] = item.columns) -> list[Edit]:
            return [Edit(("exports", "items", title, key), to) for title in titles]

        match change.aspect:
            case Aspect.HIDDEN | Aspect.VISIBLE:
                return list(self._accepting(replace(item, visible=change.aspect is Aspect.VISIBLE)))
            case Aspect.STILL_MARKING | Aspect.MARKING_OVER:
                over = change.aspect is Aspect.MARKING_OVER
                return list(self._accepting(replace(item, marking_over=over)))
            case Aspect.SEPARATE:
                return each_column("separate", True, item.versions)
            case Aspect.OPTIONAL:
                return each_column("optional", True, item.versions)
            case Aspect.LEAVE_OUT:
                return each_column("use", False)
            case Aspect.OUT_OF:
                return each_column("maximum", typed_number(value))
            case Aspect.WEEK:
                return each_column("week", typed_number(value), item.versions)
            case Aspect.COUNTS_AS:
                other = self.find(value)
                if other is item:
                    raise InputError(f'Name the other item that "{item.title}" is a version of.')
                together = each_column("separate", False, (*item.versions, *other.versions))
                return [*together, *each_column("counts_as", other.title, item.versions)]
            case Aspect.STEPS | Aspect.PASS:
                scale = _changed_scale(item.scale, change.aspect, value)
                return [scale_edit(item.scale_name or item.title, scale)]
            case Aspect.HIDDEN_FROM | Aspect.EXCUSED:
                key = change.aspect.replace(" ", "_")
                if value.casefold() == NOBODY and value not in self.names:
                    return [Put(edit.setting, None) for edit in each_column(key, None)]
                ids = list(
                    map(self._student, [value] if value in self.names else re.split(r"\s*[,，]\s*", value))
                )
                return each_column(key, ids)

    def still_stands(self, key: str, changes: Sequence[Change] = ()) -> bool:
        """Whether what an answer refers to is as it was. The plain key stands for whatever waits."""
        tags = {item.tag for item in (*self.items, *self.settled)}
        return key in (KEY, self.key) and all(one.item in tags for one in changes if one.item.startswith(TAG))

    def after(
        self, seen: "Confirmation", reply: Acceptance | None, changes: Sequence[Change]
    ) -> tuple[MarkedItem, ...]:
        """The items that an answer to `seen` was about, as they are now."""
        about = (*(seen.items if reply else ()), *(seen.find(change.item) for change in changes))
        titles = {title for item in about for title in item.versions}
        return tuple(item for item in (*self.settled, *self.items) if not titles.isdisjoint(item.versions))

    def by_title(self, change: Change) -> Change:
        """The change without the numbers of items, which an earlier change may shift."""
        value = self.find(change.value).columns[0] if change.aspect is Aspect.COUNTS_AS else change.value
        return Change(self.find(change.item).columns[0], change.aspect, value)

    def within(self, seen: "Confirmation") -> "Confirmation":
        """Without any item that staff were not shown."""
        shown = {title for item in seen.items for title in item.columns}
        return replace(self, items=tuple(item for item in self.items if shown.issuperset(item.columns)))

    def find(self, name: str) -> MarkedItem:
        """By its title, one of its versions' titles, or its number among those that wait."""
        everything = (*self.items, *self.settled)
        for item in everything:
            if name == item.tag:
                return item
            if name.casefold().split() in (
                title.casefold().split() for title in (item.title, *item.versions)
            ):
                return item
        if name.isdecimal() and 1 <= int(name) <= len(self.items):
            return self.items[int(name) - 1]
        titles = some((item.title for item in everything), 12) or "none"
        raise InputError(f'No item with marks is called "{name}". There are: {titles}.')

    def _student(self, typed: str) -> str:
        if typed in self.names:
            return typed
        named = [one for one, name in self.names.items() if name_keys(name) & name_keys(typed)]
        if len(named) > 1:
            raise InputError(f'Several students are called "{typed}". Give the id: {some(named)}.')
        if not named:
            raise InputError(f'No student has the id or full name "{typed}". Put commas between students.')
        return named[0]

    def _accepting(self, item: MarkedItem) -> Iterator[Edit]:
        said, news = {"hidden": self.week}, max(self.week, self.sent_week + 1)
        if item.visible:
            yield from item.guesses
            said = {
                "visible": news if item.visible_since is None else item.visible_since,
                **({"marking_over": news} if item.marking_over else {"still_marking": self.week}),
            }
        for title in item.columns:
            yield Edit(("exports", "confirmed", title), said)


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:8]


def scale_edit(name: str, scale: "ScaleSettings") -> Edit:
    steps = {step: typed_number(f"{value:.2f}") for step, value in scale.steps.items()}
    parts = {"steps": steps, "passing": scale.passing, "blank": list(scale.blank)}
    return Edit(("exports", "scales", name), {key: part for key, part in parts.items() if part})


def typed_number(text: str) -> int | float:
    """A number with a decimal point or comma. A whole one is written to course.toml as such."""
    if not re.fullmatch(r"\d{1,9}([.,]\d+)?", text.strip()):
        raise InputError(f'"{text}" is not a number.')
    number = float(text.replace(",", "."))
    return math.floor(number) if number.is_integer() else number


def _changed_scale(scale: "ScaleSettings | None", aspect: Aspect, value: str) -> "ScaleSettings":
    """Steps are typed lowest first, as "Fail, Pass, Merit" or with values, as "Fail = 0, Pass = 60"."""
    from engine.course.export_settings import ScaleSettings

    scale = scale or ScaleSettings()
    steps, passing = scale.steps, value
    if aspect is Aspect.STEPS:
        parts = [part.partition("=") for part in re.split(r"[;；，]|(?<!\d),|,(?!\d)", value) if part.strip()]
        if len(parts) < 2:
            raise InputError("Give the steps lowest first, as in: steps Fail, Pass, Merit")
        steps = {
            step.strip(): typed_number(worth) if worth else 100 * at / (len(parts) - 1)
            for at, (step, _, worth) in enumerate(parts)
        }
        passing = scale.passing if scale.passing in steps else ""
    changed = ScaleSettings.model_construct(steps=steps, passing=passing, blank=())
    if max(steps.values(), default=0) > 100:
        raise InputError("A step is worth 100 at the most.")
    if passing and changed.value_of(passing) is None:
        raise InputError(f'"{passing}" is not one of the steps: {some(steps, 12) or "there are none yet"}.')
    blank = tuple(word for word in scale.blank if changed.value_of(word) is None)
    return ScaleSettings(steps=steps, passing=passing, blank=blank)
