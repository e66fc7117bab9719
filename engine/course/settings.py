"""course.toml: what it may say, and reading it."""

import difflib
import re
import tomllib
from datetime import date, time
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, field_validator, model_validator

from engine.course.export_settings import ExportSettings
from engine.course.grade_settings import GradeSettings
from engine.course.recipe import RECIPES, Linkage, Recipe, RecipeName
from engine.course.section import Section
from engine.course.study_settings import StudySettings
from engine.course.syllabus import MOST_ADVICE_LETTERS, MOST_LINK_LETTERS, USUAL_PASS_MARK, Link, Syllabus
from engine.errors import InputError, reason_of

SETTINGS_FILE = "course.toml"
Language = Literal["en", "zh"]
LANGUAGES: tuple[Language, ...] = get_args(Language)
ChannelName = Literal["telegram", "email", "wecom"]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)


def _weekday(value: object) -> object:
    matches = [day for day in WEEKDAYS if len(str(value)) >= 3 and day.startswith(str(value).lower())]
    return matches[0] if matches else value


def _clock_time(value: object) -> object:
    if isinstance(value, int | float):
        raise ValueError('write a time of day, such as "10:00"')
    return value.zfill(5) if isinstance(value, str) else value


ClockTime = Annotated[time, BeforeValidator(_clock_time)]


class Topic(Section):
    theme: str = Field(
        "", description="What the week is about. Advice on discussion and reflection names it."
    )
    keywords: tuple[str, ...] = Field((), description="Words that a relevant forum post would use.")
    link: Link = Field("", max_length=MOST_LINK_LETTERS, description="The page with the week's materials.")
    advice: str = Field("", max_length=MOST_ADVICE_LETTERS, description="A line on how to go about the week.")


class CourseSettings(Section):
    name: str = Field(min_length=1, max_length=120, description="The course's name, as students know it.")
    weeks: int = Field(ge=1, le=52, description="Calendar weeks in the term, breaks included.")
    id: str | None = Field(
        None, pattern=r"^[\w.-]{1,64}$", description="Names this run of the course for good. Needed to send."
    )
    start: date | None = Field(None, description="The first day of week 1. Needed to send or read exports.")
    timezone: str | None = Field(None, description='Such as "Europe/Dublin". Needed to send.')
    platform: str | None = Field(
        None, description="The course's page on Moodle or Canvas. `headway connect` sets it."
    )
    breaks: tuple[int, ...] = Field((), description="Weeks with no teaching. They keep their numbers.")
    language: Language = Field("en", description="The language of messages, until a student picks another.")
    contact: str = Field("", max_length=200, description="The person that students are told to turn to.")

    recipe: RecipeName = Field(
        "default", description='"paper" selects the published training, clusters and feedback.'
    )
    model: str | None = Field(None, description="A model file, relative to the folder. Else the shipped one.")
    history: tuple[str, ...] = Field((), description="Folders of finished terms, relative to this one.")
    expected_fail_rate: float | None = Field(
        None, gt=0, lt=1, description="The share who usually do not pass, such as 0.1."
    )
    demographics: bool = Field(False, description="Lets training use age, gender and device.")
    clusters: int = Field(3, ge=1, le=12, description="How many groups to divide the class into.")
    linkage: Linkage | None = Field(
        None, description='How clusters merge. Else "ward", or "centroid" with the published recipe.'
    )

    channels: tuple[ChannelName, ...] = Field(
        ("telegram",), min_length=1, description="Ways to reach students, in order of preference."
    )
    send_day: Annotated[Weekday, BeforeValidator(_weekday)] | None = Field(
        None, description="The day that messages go out. Else the second day of the course's week."
    )
    send_time: ClockTime = Field(time(10), description="The local time that messages go out.")
    review_hours: float = Field(4, ge=0, le=96, description="How long staff have a draft before it sends.")
    approval: Literal["first", "required"] = Field(
        "first", description='"first": only the first draft waits for a yes. "required": every one does.'
    )
    quiet_hours: tuple[ClockTime, ClockTime] = Field(
        (time(21), time(8)), description="Nothing unasked goes to students between these local times."
    )
    remind_after_hours: float = Field(
        48,
        ge=0,
        le=120,
        description="When to ask again for an answer, unless they were encouraged. 0 is never.",
    )
    deadline_reminders: bool = Field(
        True, description="Reminds students of work on the day before it is due."
    )
    reminder_time: ClockTime = Field(time(17), description="The local time that deadline reminders go out.")

    topics: dict[int, Topic] = Field({}, description="Each week's theme and keywords, as [topics.3].")
    syllabus: Syllabus = Syllabus()
    exports: ExportSettings = ExportSettings()
    grades: GradeSettings = GradeSettings()
    study: StudySettings | None = None

    @property
    def method(self) -> Recipe:
        return RECIPES[self.recipe]

    @property
    def reminds(self) -> bool:
        """Whether the course is set to send deadline reminders."""
        return self.deadline_reminders and self.method.uses_syllabus

    @property
    def outcome_pass_mark(self) -> float:
        """Where the outcome column is cut."""
        marks = (self.exports.pass_mark, self.syllabus.pass_mark, USUAL_PASS_MARK)
        return next(mark for mark in marks if mark is not None)

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError('use a time zone name such as "Europe/Dublin" or "Asia/Shanghai"') from None
        return name

    @model_validator(mode="after")
    def _within_the_term(self) -> Self:
        for key, weeks in (("breaks", self.breaks), ("topics", self.topics)):
            for week in weeks:
                if not 1 <= week <= self.weeks:
                    raise ValueError(f"{key} names week {week}, but the course has weeks 1 to {self.weeks}")
        if self.study:
            self.study.check_term(self.weeks)
        return self


def read_settings(folder: Path) -> CourseSettings:
    path = folder / SETTINGS_FILE
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(
            f"{folder} has no {SETTINGS_FILE}. Start a course with: headway init {folder}"
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    return parse_settings(text, path)


@lru_cache(maxsize=1024)
def settings_in(text: str) -> CourseSettings:
    """For a text that is met again and again. It is parsed once."""
    return parse_settings(text, Path(SETTINGS_FILE))


def parse_settings(text: str, path: Path) -> CourseSettings:
    try:
        return CourseSettings.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}. {_syntax_hint(text, error)}") from None
    except ValidationError as error:
        raise InputError(f"{path}: {_explain(error)}") from None


def _syntax_hint(text: str, error: tomllib.TOMLDecodeError) -> str:
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
    if re.search(r"=\s*(\d{4}-\d\d-\d\d[T ]\d\d?:\d\d(?!:\d\d)|\d+[/.]\d+[/.]\d+)", line):
        return "Write a day as 2027-02-09, and a time with its seconds, as 2027-02-09T23:59:00."
    if re.search(r"=\s*[\d.]+\s*%", line):
        return "Write a number with no % sign, as in weight = 20."
    return 'Text needs plain double quotes, as in name = "Biology".'


def _explain(error: ValidationError) -> str:
    problem, reason = error.errors()[0], reason_of(error)
    key = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "missing":
        return f"{key} is missing. Add it."
    if problem["type"] == "extra_forbidden":
        name, known = str(problem["loc"][-1]), _keys(CourseSettings)
        if name in known:
            return (
                f"{name} does not belong in that table. Keys of the course itself go above the first [table]."
            )
        close = difflib.get_close_matches(name.lower(), known, 1)
        return f"unknown key {key}. " + (f"Did you mean {close[0]}?" if close else "Remove it.")
    return f"{key} = {problem['input']!r}: {reason}." if key else f"{reason}."


def _keys(annotation: Any) -> set[str]:
    """Every key of a section and of the sections inside it."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = annotation.model_fields
        return set(fields).union(*(_keys(field.annotation) for field in fields.values()))
    return set().union(*map(_keys, get_args(annotation)))
