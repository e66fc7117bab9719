"""From the syllabus to the fields of its form, and from those fields to changes.

The form carries what it showed as set. Only what differs from that is written. So a date that the platform
states goes on following the platform, and a colleague's change to another field is not undone.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime

from pydantic import TypeAdapter, ValidationError

from bot.web.console.visit import Visit
from bot.workflows.refusal import RefusedError
from bot.workflows.syllabus.editing import SyllabusView
from engine.course.syllabus import Assessment, Group, Syllabus
from engine.course.titles import title_key
from engine.folder.syllabus.changes import ADD, HIDDEN, PASS_MARK, REMOVE, SyllabusChange
from engine.folder.syllabus.columns import OF_ASSESSMENTS, OF_GROUPS

KEYS = (*OF_ASSESSMENTS, HIDDEN)
DEADLINES, SWITCHES = ("due", "late_until"), ("exam", HIDDEN)
SPARE_ROWS = 3
Cells = dict[str, str]


@dataclass(frozen=True)
class Row:
    name: str
    """Empty in a spare row."""
    cells: Cells
    ticked: bool = False
    """It is in the syllabus, or saving the form will put it there."""


@dataclass(frozen=True)
class Shown:
    """By name, the cells of what was in the syllabus."""

    pass_mark: str
    assessments: dict[str, Cells]
    groups: dict[str, Cells]
    offered: dict[str, Cells]
    """The work that was only proposed."""


@dataclass(frozen=True)
class Form:
    pass_mark: str
    assessments: list[Row]
    groups: list[Row]
    shown: str
    is_proposal: bool
    """Neither staff nor a platform has said what counts. A deadline in a download does not say so."""


_SHOWN = TypeAdapter(Shown)


def laid_out(view: SyllabusView, own: Syllabus) -> Form:
    """`own` is the part that staff have set."""
    now, proposed = view.syllabus, view.proposed
    weights = [work.weight for work in now.assessments.values()]
    weights += [group.weight for group in now.groups.values()]
    is_proposal = not own.assessments and not any(weights)
    works = [
        Row(title, _of_work(each), is_proposal or title in now.assessments)
        for title, each in proposed.assessments.items()
    ]
    groups = [Row(name, _of_group(each)) for name, each in proposed.groups.items()]
    shown = Shown(
        _cell(now.pass_mark),
        {title: _of_work(each) for title, each in now.assessments.items()},
        {name: _of_group(each) for name, each in now.groups.items()},
        {row.name: row.cells for row in works if row.name not in now.assessments},
    )
    works += [Row("", _of_work(Assessment()))] * SPARE_ROWS
    groups += [Row("", _of_group(Group()))] * SPARE_ROWS
    return Form(shown.pass_mark, works, groups, _SHOWN.dump_json(shown).decode(), is_proposal)


def changes_in(visit: Visit) -> list[SyllabusChange]:
    try:
        shown = _SHOWN.validate_json(visit.text("shown"))
    except ValidationError:
        raise RefusedError("setup.changed_meanwhile") from None
    works = {}
    for row, title in _named(visit, "title", KEYS):
        cells = {key: _typed(visit, key, row) for key in KEYS}
        if visit.text(f"counts-{row}"):
            works[title] = cells
        elif title in shown.offered and any(
            cells[key] not in ("", shown.offered[title].get(key)) for key in KEYS
        ):
            raise RefusedError("setup.not_ticked", title=title)
    # A resit or a group can be named only once what it refers to is there.
    changes = [SyllabusChange(title, ADD) for title in works if title not in shown.assessments]
    for title, cells in works.items():
        if all(cells[key] for key in DEADLINES) and _minute(cells["late_until"]) < _minute(cells["due"]):
            raise RefusedError("setup.closes_too_early", title=title)
        changes += _differences(title, shown.assessments.get(title, {}), cells)
    in_use = {title_key(cells["group"]) for cells in works.values()}
    for row, name in _named(visit, "group_name", OF_GROUPS):
        cells = {key: visit.text(f"{key}-{row}") for key in OF_GROUPS}
        differences = _differences(name, shown.groups.get(name, {}), cells)
        if differences and name not in shown.groups and title_key(name) not in in_use:
            raise RefusedError("setup.empty_group", name=name)
        changes += differences
    changes += [SyllabusChange(title, REMOVE) for title in shown.assessments if title not in works]
    return changes + _differences("", {PASS_MARK: shown.pass_mark}, {PASS_MARK: visit.text(PASS_MARK)})


def deadline(day: str, time: str) -> str:
    if time and not day:
        raise RefusedError("setup.time_without_day")
    return f"{day} {time}".strip()


def _minute(typed: str) -> str:
    """A deadline as text that sorts. A bare day lasts until its end."""
    return typed if " " in typed else f"{typed} 23:59"


def _named(visit: Visit, field: str, keys: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The number and the name of each row that has one. A row without one must have its `keys` empty."""
    seen = set()
    for row in (key.removeprefix(f"{field}-") for key in visit.sent.form if key.startswith(f"{field}-")):
        if name := visit.text(f"{field}-{row}"):
            if title_key(name) in seen:
                raise RefusedError("setup.named_twice", name=name)
            seen.add(title_key(name))
            yield row, name
        elif any(_typed(visit, key, row) for key in keys):
            raise RefusedError("setup.unnamed_row")


def _typed(visit: Visit, key: str, row: str) -> str:
    text = visit.text(f"{key}-{row}")
    if key in DEADLINES:
        return deadline(text, visit.text(f"{key}_time-{row}"))
    return _cell(bool(text)) if key in SWITCHES else text


def _differences(name: str, before: Mapping[str, str], after: Mapping[str, str]) -> list[SyllabusChange]:
    # An empty cell gives way to the platform, so a box that was unticked must say no.
    return [
        SyllabusChange(name, key, value or "no" * (key in SWITCHES))
        for key, value in after.items()
        if value != before.get(key, "")
    ]


def _of_work(assessment: Assessment) -> Cells:
    return {key: _cell(getattr(assessment, key)) for key in KEYS}


def _of_group(group: Group) -> Cells:
    return {"group_weight": _cell(group.weight), "drop_lowest": _cell(group.drop_lowest or None)}


def _cell(value: object) -> str:
    match value:
        case None | False:
            return ""
        case True:
            return "yes"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M}"
        case date():
            return value.isoformat()
        case float():
            return f"{value:g}"
    return str(value)
