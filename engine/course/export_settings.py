"""The [exports] table of course.toml."""

import codecs
import re
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from engine.course.section import Section
from engine.course.signals import NAMES

Week = Annotated[int, Field(ge=1, le=52)]
DateOrder = Literal["day-first", "month-first"]
ItemSignal = Literal["practical", "quiz", "video"]


def _known_encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError:
        raise ValueError(f"{name} is no encoding; use one such as cp1252 or gb18030") from None


Encoding = Annotated[str, AfterValidator(_known_encoding)]


class ItemSettings(Section):
    week: Week | None = Field(None, description="The week that the item is due in.")
    maximum: float | None = Field(None, gt=0, description="What the item is marked out of.")
    signal: ItemSignal | None = Field(
        None, description="The signal it feeds. Else its type or title decides."
    )
    use: bool | None = Field(
        None, description="false leaves the column out; true keeps one that was taken for a total."
    )
    optional: bool = Field(False, description="A missing mark never counts as not done.")
    excused: tuple[str, ...] = Field((), description="The ids of students who need not do it.")
    hidden_from: tuple[str, ...] = Field((), description="The ids of students who can't see their mark.")
    section: str | None = Field(None, description="The only section that the item is set for.")
    counts_as: str | None = Field(
        None,
        description="The item that this is a version or resit of, or their common name. The best counts.",
    )
    renamed_to: str | None = Field(None, description="The title that the item has in later files.")
    separate: bool = Field(False, description="It is no version, resit or new title of another item.")
    marking_finished: bool | None = Field(
        None, description="Whether marking is over. Else the confirmation of its marks says."
    )
    released: bool | None = Field(None, description="Whether students may see the marks, whatever files say.")


class Confirmed(Section):
    """What staff have said of an item's marks. Each value is the week that they said it of."""

    visible: int | None = Field(None, ge=0, description="Students can see the marks.")
    hidden: int | None = Field(None, ge=0, description="They can't yet. It is asked again the week after.")
    marking_over: int | None = Field(None, ge=0, description="Whoever has no mark will not get one.")
    still_marking: int | None = Field(None, ge=0, description="More marks are to come.")


class ScaleSettings(Section):
    steps: dict[str, Annotated[float, Field(ge=0, le=100)]] = Field(
        {}, description="What each word is worth, out of 100. Numbers between two steps are interpolated."
    )
    passing: str = Field("", description="The lowest step that passes. Else the first that is worth 50.")
    blank: tuple[str, ...] = Field((), description="Words that are no mark, and are left blank.")

    def value_of(self, word: str) -> float | None:
        for step, value in self.steps.items():
            if step.casefold().split() == word.casefold().split():
                return value
        if (number := step_number(word)) is None:
            return None
        numbered = sorted(
            (at, value) for step, value in self.steps.items() if (at := step_number(step)) is not None
        )
        for (low, low_value), (high, high_value) in pairwise(numbered):
            if low <= number <= high and low < high:
                return low_value + (high_value - low_value) * (number - low) / (high - low)
        return None

    @model_validator(mode="after")
    def _passes_on_a_step(self) -> Self:
        if self.passing and self.value_of(self.passing) is None:
            raise ValueError(f"passing is {self.passing}, which is not one of the steps")
        return self


def step_number(step: str) -> float | None:
    """The number that a step such as "2,7" is."""
    return float(step.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d+)?", step) else None


class StudentSettings(Section):
    joined_week: Week | None = Field(None, description="The week that the student joined in.")
    left_week: Week | None = Field(None, description="The first week that the student was gone.")
    stays: bool = Field(False, description="Still enrolled, though the newest gradebook lacks them.")


class FileSettings(Section):
    week: Week | None = Field(None, description="The week that the file was downloaded at the end of.")
    use: bool | None = Field(
        None, description="false leaves the file out; true keeps one that looks like another course's."
    )
    complete: bool = Field(False, description="This gradebook lists the whole class, however many it lacks.")
    partial: bool = Field(False, description="This gradebook lists a part of the class. The rest stay.")
    go_by: Literal["id", "name"] | None = Field(
        None, description="Which is right in rows whose id and name are different students'."
    )
    beats_folder: bool | None = Field(
        None, description="Whether this upload or the folder's own table is right, where they disagree."
    )
    item: str | None = Field(None, description="The quiz or assignment that a one-item report is about.")
    class_list: bool = Field(
        False, description="The file only lists the class, whatever else it seems to hold."
    )
    encoding: Encoding | None = Field(
        None, description="Its encoding, if that is not the course's usual one."
    )


class ColumnMapping(Section):
    file: str | None = Field(
        None,
        description='The file\'s name, as in "register*.xlsx". Else any unknown table with these columns.',
    )
    tab: str | None = Field(None, description="The workbook's tab. Else the first with the student column.")
    header_rows: int = Field(1, ge=1, le=3, description="How many rows the header takes up.")
    student: str = Field(description="The column with each student's id, login, e-mail or name.")
    week: str | None = Field(None, description="The column with each row's week number.")
    date: str | None = Field(None, description="The column with each row's date.")
    signals: dict[str, str] = Field(
        {}, description='Each signal\'s column, or its columns, as in attendance = "Week {week}" or "{date}".'
    )
    items: tuple[str, ...] = Field(
        (), description='Columns that each hold an item\'s marks, such as "Lab *".'
    )
    out_of: float | None = Field(None, gt=0, description="What marks are out of, if the file is silent.")
    item: str | None = Field(None, description="With one mark a row, the column with the item's title.")
    score: str | None = Field(None, description="With one mark a row, the column with the mark.")
    maximum: str | None = Field(None, description="The column with what each row's mark is out of.")
    post: str | None = Field(None, description="The column with the text of a forum post.")
    journal: str | None = Field(None, description="The column with the text of a reflective journal entry.")
    event: str | None = Field(
        None, description="In a log, with one click a row, the column with what was done."
    )
    context: str | None = Field(None, description="In a log, the column with the page or activity.")

    @property
    def columns(self) -> list[str]:
        """Those that are named outright, and not by a pattern."""
        named = (self.week, self.date, self.item, self.score, self.maximum, self.post, self.journal)
        return [header for header in (self.student, *named, self.event, self.context) if header]

    @field_validator("signals")
    @classmethod
    def _known_signals(cls, signals: dict[str, str]) -> dict[str, str]:
        if unknown := sorted(set(signals) - set(NAMES)):
            raise ValueError(f"{unknown[0]} is not a signal; use {', '.join(NAMES)}")
        return signals

    @model_validator(mode="after")
    def _reads_something(self) -> Self:
        if bool(self.item) != bool(self.score):
            raise ValueError("give item and score together")
        if self.event and not self.date:
            raise ValueError("give the date of each event")
        if not (self.signals or self.items or self.item or self.post or self.journal or self.event):
            raise ValueError("say what to read, with signals, items, item and score, post, journal or event")
        return self


class ExportSettings(Section):
    """How to read what the platform's files leave open."""

    items: dict[str, ItemSettings] = Field(
        {}, description='By title, as [exports.items."Lab 1"]. "Lab #" stands for Lab with any number.'
    )
    confirmed: dict[str, Confirmed] = Field({}, description="By title: the answers about new marks.")
    never_hides_marks: bool = Field(False, description="Students can see every mark as soon as it is given.")
    scales: dict[str, ScaleSettings] = Field(
        {},
        description="Words, letters and steps. A scale serves the item of its name, and any with its words.",
    )
    out_of: dict[str, Annotated[float, Field(gt=0)]] = Field(
        {}, description='What points in weeks.csv are out of, as in quiz = 10 or "quiz week 4" = 20.'
    )
    students: dict[str, StudentSettings] = Field({}, description="By id, as [exports.students.s042].")
    files: dict[str, FileSettings] = Field(
        {}, description='By path within exports/, as [exports.files."grades.csv"].'
    )
    aliases: dict[str, str] = Field(
        {}, description='Who a name, e-mail or "user 287" in a file is: a student\'s id, or "" if unknown.'
    )
    staff: tuple[str, ...] = Field((), description="Names, e-mails or ids of people who are not students.")
    date_order: dict[str, DateOrder] = Field(
        {}, description='How to read 03/04, by kind of file, as in "Zoom attendance" = "month-first".'
    )
    encoding: Encoding | None = Field(
        None, description='What files that are not in Unicode are in, such as "cp1252" or "gb18030".'
    )
    tabs: dict[str, Literal["resit", "separate", "leave out"]] = Field(
        {}, description='What a workbook\'s tab is, by its name, as in "Second sitting" = "resit".'
    )
    quiet_weeks: tuple[Week, ...] = Field((), description="Weeks that were quiet and yet not a break.")
    outcome: str | None = Field(None, description="The column with the final grade, for training.")
    pass_mark: float | None = Field(
        None, ge=0, le=100, description="The least outcome that passes. Else the syllabus's, or 50."
    )
    encoder: bool = Field(False, description="Judges reflection with the optional sentence encoder.")
    mappings: tuple[ColumnMapping, ...] = Field(
        (), description="How to read any other table, each as [[exports.mappings]]."
    )
