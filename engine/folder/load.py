"""Reading a whole course folder."""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from engine.course.calendar import Calendar
from engine.course.findings import Choice, Findings
from engine.course.settings import SETTINGS_FILE, CourseSettings
from engine.course.syllabus import Syllabus
from engine.course.table import WeeklyTable
from engine.errors import InputError, NotCoveredError
from engine.exports.findings_builder import FindingsBuilder
from engine.exports.marks.columns import score_columns
from engine.exports.marks.markbook import Markbook
from engine.exports.registry import DOWNLOADS, Download
from engine.exports.signals.activity import count_events
from engine.exports.signals.doubts import doubt_last_week
from engine.exports.signals.weekly_table import build_table
from engine.folder.contents import Contents, read_contents
from engine.folder.files_naming_student import find_files
from engine.folder.new import EXPORTS_FOLDER
from engine.folder.syllabus.from_files import report_on_syllabus, stated_syllabus


@dataclass(frozen=True, eq=False)
class Course:
    folder: Path
    settings: CourseSettings
    table: WeeklyTable
    findings: Findings
    assumes_yes: bool = False
    """The table has the marks that wait for confirmation, so nothing made from it may reach a student."""
    stated_syllabus: Syllabus = field(default_factory=Syllabus)
    """What the platform states, alone. It names no student."""
    latest: bool = True
    """It was read for the last week that the files cover."""

    @property
    def syllabus(self) -> Syllabus:
        """What the platform states, under what staff have set. `settings` holds the same."""
        return self.settings.syllabus

    @property
    def people(self) -> dict[str, tuple[str, str]]:
        """Each student's name and e-mail address, by id."""
        students = self.table.students
        called = zip(students["name"].tolist(), students["email"].tolist(), strict=True)
        return dict(zip(students.index.tolist(), called, strict=True))


def load_roster(folder: Path) -> pd.DataFrame:
    """The students, as in `WeeklyTable.students`. Works before the term has any data."""
    return roster_of(read_contents(folder))


def roster_of(contents: Contents) -> pd.DataFrame:
    students = _with_students(contents).after(0).students
    return _with_outcome(contents, students) if contents.settings.exports.outcome else students


def load_course(folder: Path, week: int | None = None, *, assume_yes: bool = False) -> Course:
    """The course as it was known after `week`: by default, the last week that its files cover.

    With `assume_yes`, the marks that wait for confirmation are read as proposed: for staff, and for training.
    """
    return _covering(read_contents(folder), week, assume_yes)


def load_present(folder: Path) -> Course:
    """All that the files know and students may be told, even before they cover a week."""
    contents = read_contents(folder)
    return _course(contents, contents.covered)


def load_weeks(
    folder: Path, weeks: Iterable[int] | None = None, *, assume_yes: bool = False
) -> Iterator[Course]:
    """The course as it was known after each week in turn, for a backtest. Its files are read once."""
    contents = read_contents(folder)
    for week in range(1, max(contents.covered, 1) + 1) if weeks is None else weeks:
        yield _covering(contents, week, assume_yes)


def survey(contents: Contents, week: int | None = None) -> Course:
    """What there is so far, even if that is no student, no week or no start date. It assumes a yes."""
    if week is not None:
        return _covering(contents, week, assume_yes=True)
    if not contents.lacks_start:
        return _course(contents, contents.covered, assume_yes=True)
    # To report on the files at all, they are read against the start that is proposed.
    first = min(span[0] for file in contents.class_list.files if (span := file.download.export.span))
    monday = pd.Timestamp(first).to_period("W").start_time.date()
    assumed = replace(
        contents,
        settings=contents.settings.model_copy(update={"start": monday}),
        findings=copy.deepcopy(contents.findings),
    )
    assumed.findings.ask(
        "start",
        f"When does week 1 begin? The files begin in the week of {monday}. "
        f"For another day, set start in {SETTINGS_FILE}.",
        Choice(f"Monday {monday}", ("start",), str(monday)),
    )
    return replace(_course(assumed, 0, assume_yes=True), settings=contents.settings)


def _with_students(contents: Contents) -> Contents:
    if contents.class_list.students.empty:
        questions = list(contents.findings.questions.values())
        advice = f"Put the gradebook in {contents.folder / EXPORTS_FOLDER}, or add students.csv."
        if any(len(file.download.export.people) for file in contents.class_list.files):
            advice = "Its files name only staff and test accounts. Add one that lists the class."
        raise NotCoveredError(
            f"{contents.folder} has no students yet. {questions[0].text if questions else advice}"
        )
    return contents


def _covering(contents: Contents, week: int | None, assume_yes: bool) -> Course:
    folder, settings, covered = contents.folder, contents.settings, _with_students(contents).covered
    if week is not None and not 1 <= week <= settings.weeks:
        raise InputError(f"{folder} has weeks 1 to {settings.weeks}, so there is no week {week}.")
    if not covered:
        questions = _course(contents, 0).findings.questions
        advice = (
            f"A question about the files must be answered first: {questions[0].text}"
            if questions
            else "Once a week of the term has ended, add its downloads, or pull the course."
        )
        raise NotCoveredError(f"{folder}: the files do not cover a whole week yet. {advice}")
    if week is not None and week > covered:
        raise NotCoveredError(f"{folder}: the files end at week {covered}. Add newer exports.")
    return _course(contents, week or covered, week in (None, covered), assume_yes)


def _course(contents: Contents, week: int, latest: bool = True, assume_yes: bool = False) -> Course:
    findings = copy.deepcopy(contents.findings)
    files = contents.after(week, latest, assume_yes)
    table = build_table(files, findings)
    stated = stated_syllabus(files, table.gradebook)
    settings = contents.settings.model_copy(update={"syllabus": contents.settings.syllabus.over(stated)})
    report_on_syllabus(table, settings, findings)
    if contents.settings.exports.outcome:
        table = replace(table, students=_with_outcome(contents, table.students))
    if week:
        doubt_last_week(table, contents.settings, findings)
    have = {*table.signals, *_offered(contents)}
    earlier = {
        file.download.name: _is_earlier(file.download, contents, week) for file in contents.class_list.files
    }
    reports = (
        replace(
            file,
            notes=(*file.notes, *dict.fromkeys(findings.about.pop(file.name, ()))),
            attention=(*file.attention, *dict.fromkeys(findings.attention.pop(file.name, ()))),
            items=tuple(findings.items.pop(file.name, ())),
            earlier=earlier.get(file.name, False),
        )
        for file in contents.reports
    )
    found = Findings(
        tuple(reports),
        tuple(findings.questions.values()),
        tuple(findings.doubts),
        findings.confirmation,
        tuple(findings.remarks),
        tuple(f"For {signal}, download {what}." for signal, what in DOWNLOADS.items() if signal not in have),
    )
    return Course(contents.folder, settings, table, found, assume_yes, stated, latest)


def _is_earlier(download: Download, contents: Contents, week: int) -> bool:
    if download.week is None and download.export.span and contents.settings.start:
        return Calendar.of(contents.settings).week_of(download.export.span[1]) < week
    return download.week is not None and download.week < week


def _offered(contents: Contents) -> Iterator[str]:
    """The signals whose files are there, even if those give no value yet."""
    for export in (file.download.export for file in contents.class_list.files):
        yield from (item.signal for item in export.items if not (item.total or item.mention))
        if export.events is not None or export.visits is not None:
            yield "clicks"
        if export.presence is not None:
            yield "attendance"
        if export.posts is not None:
            yield from ("reflection",) if export.posts["journal"].all() else ("reflection", "discussion")


def _with_outcome(contents: Contents, students: pd.DataFrame) -> pd.DataFrame:
    exports = contents.settings.exports
    book = _scored_book(contents)
    if (at := book.catalogue.find(exports.outcome or "")) is None:
        return students
    grade = pd.Series(
        np.where(np.isnan(book.score[:, at]), book.points[:, at], book.score[:, at]), students.index
    )
    passed = (grade.round(6) >= contents.settings.outcome_pass_mark).astype(float).where(grade.notna())
    return students.assign(grade=students["grade"].fillna(grade), passed=students["passed"].fillna(passed))


def _scored_book(contents: Contents) -> Markbook:
    """Every column, scored by what files and course.toml say, and never by a guess."""
    book = Markbook(contents.after(0), FindingsBuilder())
    stated = book.score.copy()
    readings = score_columns(book, [[at] for at in range(len(book.entries))])
    guessed = [at for at, reading in readings.items() if reading.guessed]
    book.score[:, guessed] = stated[:, guessed]
    return book


def item_scores(folder: Path) -> pd.DataFrame:
    """Students by the titles of items and totals, out of 100. Those with no known maximum are left out."""
    book = _scored_book(read_contents(folder))
    scores = pd.DataFrame(book.score, book.course.students.index, [entry.title for entry in book.entries])
    return scores.dropna(axis=1, how="all")


def event_counts(folder: Path, week: int | None = None) -> pd.DataFrame:
    """Each student's counts up to a week, for those of the eleven published ones that the logs have."""
    contents = read_contents(folder)
    return count_events(contents.after(min(week or contents.covered, contents.covered)))


def files_naming(folder: Path, *student_ids: str) -> list[Path]:
    """The files in the folder that name any of the students, by id, e-mail, login or name."""
    return find_files(folder, set(student_ids))
