"""Who is in the class, and which of them each person in each file is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.course.findings import Choice
from engine.course.settings import CourseSettings
from engine.exports.findings_builder import FindingsBuilder
from engine.exports.identity.crossed_keys import uncross
from engine.exports.identity.directory import Directory
from engine.exports.identity.matcher import NOBODY, Matcher
from engine.exports.people import Person
from engine.exports.registry import Download, file_settings
from engine.exports.tables.students_csv import check_class_size, merge_rosters


@dataclass(frozen=True, eq=False)
class Matched:
    download: Download
    students: NDArray[np.intp]
    """Each person's position in the roster, or NOBODY."""
    unsure: NDArray[np.intp]
    """Students who may be in the file under a name that is not settled: it says nothing about them."""

    def rows(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Students' rows of one of the export's frames, with `student` for `person`."""
        student = np.append(self.students, NOBODY)[frame["person"].to_numpy()]
        rows = frame.drop(columns="person").assign(student=student)
        return (rows if (student >= 0).all() else rows[student >= 0]).reset_index(drop=True)


@dataclass(frozen=True, eq=False)
class ClassList:
    students: pd.DataFrame
    files: tuple[Matched, ...]
    """Those that belong to the course, earliest first."""
    directory: Directory
    refused: dict[str, str]
    """Why a file can't be this course's, by its name."""


def gather(
    folder: Path,
    downloads: Sequence[Download],
    roster: pd.DataFrame | None,
    known: dict[str, Person],
    settings: CourseSettings,
    findings: FindingsBuilder,
) -> ClassList:
    """`roster` is the whole class, if there is one. `known` students keep their ids."""
    uploads = [file.export.roster for file in downloads if file.export.roster is not None]
    directory = Directory(merge_rosters(uploads if roster is None else [roster, *uploads]))
    refused = {file.name: why for file in downloads if (why := _other_term(file, settings))}
    files = [file for file in downloads if file.name not in refused]
    files, crossed = uncross(files, _as_first_known(directory, known), settings, findings)
    matcher = Matcher(directory, settings, downloads)
    if roster is None:
        refused |= dict.fromkeys(matcher.admit(files, known), "it shares no students with the other files")
        files = [file for file in files if file.name not in refused]
    matcher.keep(known, add=roster is None)
    check_class_size(len(directory.ids), folder)

    order = [*range(len(directory.roster))]
    order += sorted(range(len(order), len(directory.ids)), key=directory.ids.__getitem__)
    position = np.append(np.argsort(order), NOBODY).astype(np.intp)
    matched = []
    for file, found in zip(files, matcher.identify(files), strict=True):
        students, unsure, why = matcher.account_for(folder, file, found, findings)
        if rows := crossed.get(file.name):
            unsure = sorted({*unsure, *students[rows].tolist()} - {NOBODY})
            students[rows] = NOBODY
        if why:
            refused[file.name] = why
        else:
            matched.append(Matched(file, position[students], position[unsure]))
    for name, why in refused.items():
        _set_aside(name, why, findings)
    return ClassList(directory.as_roster().iloc[order], tuple(matched), directory, refused)


def _as_first_known(directory: Directory, known: dict[str, Person]) -> Iterator[Person]:
    for student_id, student in zip(directory.ids, directory.students, strict=True):
        yield student._replace(id=student_id)
    yield from () if directory.ids else known.values()


def _other_term(file: Download, settings: CourseSettings) -> str:
    if settings.start is None or file_settings(file.name, settings).use:
        return ""
    start = pd.Timestamp(settings.start)
    first, last = file.export.span or (file.taken if file.export.marks is not None else None,) * 2
    if last and last < start - timedelta(weeks=8):
        return f"it ends on {last:%Y-%m-%d}, long before start = {settings.start}"
    if file.export.span and first and first > start + timedelta(weeks=settings.weeks + 8):
        return f"it begins on {first:%Y-%m-%d}, long after the term that has start = {settings.start}"
    return ""


def _set_aside(name: str, why: str, findings: FindingsBuilder) -> None:
    findings.attention[name].append(f"not used: {why}")
    findings.doubts.append(
        f"{name} looks like another course's file: {why}. Remove it, or say that it belongs."
    )
    findings.ask(
        f"belongs:{name}",
        f"Does {name} belong to this course? It is not used for now, as {why}.",
        Choice("No, leave it out", ("exports", "files", name, "use"), False),
        Choice("Yes, use it", ("exports", "files", name, "use"), True),
    )
