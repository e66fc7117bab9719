"""Changing one thing in the syllabus at a time, as staff type it or a form gives it. Light to import."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from engine.course.confirmation import Edit, Put
from engine.course.settings import SETTINGS_FILE
from engine.course.syllabus import Assessment, Group, moment_of
from engine.course.titles import title_key, titles_meant
from engine.errors import InputError
from engine.folder.answers import Amendment, with_edit
from engine.folder.syllabus.columns import OF_ASSESSMENTS, OF_GROUPS
from engine.short_list import some

if TYPE_CHECKING:
    from engine.folder.load import Course

ADD, REMOVE, HIDDEN, PASS_MARK = "add", "remove", "hidden", "pass_mark"
KEYS = (*OF_ASSESSMENTS, HIDDEN, *OF_GROUPS, ADD, REMOVE)
NONE = ("none", "无")
CHECKED = Edit(("syllabus", "unchecked"), False)
MOST_LETTERS = 1000


@dataclass(frozen=True)
class SyllabusChange:
    title: str
    """Enough of an assessment's title; a group's name for a key of OF_GROUPS; empty for the pass mark."""
    key: str
    """One of KEYS, or PASS_MARK."""
    value: str = ""
    """As it would stand in a table's cell. Empty takes the key out."""

    @classmethod
    def typed(cls, text: str) -> "SyllabusChange":
        """From such as "Essay: due 2027-03-05 17:00", "Essay: minimum none" or "pass mark 50"."""
        keys = "|".join(key.replace("_", "[ _]") for key in sorted(KEYS, key=len, reverse=True))
        text = " ".join(text.split())
        if len(text) > MOST_LETTERS:
            raise InputError(f"A change can have {MOST_LETTERS} letters at the most.")
        if found := re.fullmatch(r"pass[ _]mark[ :：=]+(.+)", text, re.I):
            title, key, value = "", PASS_MARK, found[1]
        elif found := re.fullmatch(rf"(.+?) ?[:：] ?({keys})(?:[ =]+(.*))?", text, re.I):
            title, key, value = found[1], found[2].lower().replace(" ", "_"), found[3] or ""
            value = value or ("yes" if key in ("exam", HIDDEN) else "")
        if not found or bool(value) == (key in (ADD, REMOVE)):
            known = ", ".join(key.replace("_", " ") for key in KEYS)
            raise InputError(
                'Write a change as "Essay: due 2027-03-05 17:00", or "pass mark 50". '
                f"After the colon can stand: {known}."
            )
        return cls(title, key, "" if value.casefold() in NONE else value)


def amendments(course: "Course", changes: Sequence[SyllabusChange]) -> Iterator[Amendment]:
    """What the changes write to course.toml. A title must be known, or be added by an earlier change."""
    from engine.folder.syllabus.table import typed_cell, validated

    book, syllabus = course.table.gradebook, course.syllabus
    listed = {book.find(title) for title in syllabus.assessments}
    titles = [*syllabus.assessments, *(work.title for at, work in enumerate(book.works) if at not in listed)]
    groups = {title_key(name): name for name in syllabus.groups}
    for change in changes:
        key, name = change.key, " ".join(change.title.split())
        if key not in (*KEYS, PASS_MARK):
            raise InputError(f"The syllabus has no {key[:80]}.")
        value = (
            typed_cell("exam" if key == HIDDEN else key, change.value, course.settings)
            if change.value
            else None
        )
        if key == PASS_MARK:
            yield _setting(("syllabus", key), value)
        elif key in OF_GROUPS:
            name = _one_of(list(groups.values()), name, "group", 'Start one as in "Lab 1: group Labs".')
            yield _setting(
                ("syllabus", "groups", name, OF_GROUPS[key]), validated(Group, OF_GROUPS[key], value)
            )
        elif key == ADD:
            same = [title for title in titles if title_key(title) == title_key(name)]
            titles += [] if same else [name]
            yield partial(_with_table, "assessments", [*same, name][0])
        elif key == REMOVE:
            yield _removal(course, assessment_meant(list(syllabus.assessments), name))
        else:
            title = assessment_meant(titles, name)
            if value and key == "resit_of":
                value = assessment_meant([other for other in titles if other != title], str(value))
            if value and key == "group":
                value = groups.setdefault(title_key(str(value)), str(value))
                yield partial(_with_table, "groups", value)
            yield partial(_with_table, "assessments", title)
            yield _setting(("syllabus", "assessments", title, key), validated(Assessment, key, value))


def extension(
    course: "Course", student_id: str, title: str, until: str
) -> tuple[str, date | None, Amendment]:
    """The whole title, the new deadline, and what to write. An empty `until` takes the extension back."""
    from engine.folder.syllabus.table import typed_cell
    from engine.standing.checks import within_term

    title = assessment_meant(list(course.syllabus.assessments), title)
    usual = course.syllabus.assessments[title].due
    deadline = None if until.casefold() in NONE else typed_cell("due", until, course.settings)
    if deadline and usual and moment_of(deadline) <= moment_of(usual):
        raise InputError(f'"{title}" is due on {usual:%Y-%m-%d} anyway. Give a later day or time.')
    if deadline and not within_term(moment_of(deadline), course.settings):
        raise InputError(f"{deadline:%Y-%m-%d} is outside the term. Check the date.")
    return title, deadline, _setting(("syllabus", "assessments", title, "extensions", student_id), deadline)


def assessment_meant(titles: Sequence[str], typed: str) -> str:
    return _one_of(titles, typed, "assessment", f'To make a new one, write "{typed[:80]}: add".')


def _one_of(names: Sequence[str], typed: str, kind: str, advice: str) -> str:
    found = titles_meant(names, typed)
    if len(found) > 1:
        raise InputError(f'"{typed[:80]}" could be {some(found, 12)}. Give the whole title.')
    if not found:
        raise InputError(
            f'No {kind} is called "{typed[:80]}". There are: {some(names, 12) or "none"}. {advice}'
        )
    return found[0]


def _removal(course: "Course", title: str) -> Amendment:
    if title_key(title) in map(title_key, course.stated_syllabus.assessments):
        raise InputError(
            f'The platform lists "{title}", so it would come back. Give it weight 0, or hide it.'
        )
    return _setting(("syllabus", "assessments", title), None)


def _setting(path: tuple[str, ...], value: object) -> Amendment:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return Put(path, value)


def _with_table(kind: str, name: str, text: str) -> str:
    """With an empty line for this group or assessment, if course.toml has none."""
    if name in tomllib.loads(text).get("syllabus", {}).get(kind, {}):
        return text
    return with_edit(text, Edit(("syllabus", kind, name), {}), Path(SETTINGS_FILE))
