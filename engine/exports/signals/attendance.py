"""Attendance, from registers and meetings."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.course.findings import Choice
from engine.exports.course_files import CourseFiles, first_moment
from engine.exports.findings_builder import FindingsBuilder

SESSION = ["at", "session"]
PRESENT_SHARE = 0.5
"""Of the time that the median attendee stayed."""
RESTART = pd.Timedelta(minutes=15)
"""A meeting that begins this soon after another, with the same people, is the same class."""
SHORTEST_CLASS = 10 * 60
"""If the median attendee stayed for fewer seconds, it was a false start or a test."""


def attendance_signals(course: CourseFiles, findings: FindingsBuilder) -> dict[str, NDArray[np.float64]]:
    registers: list[pd.DataFrame] = []
    meetings: dict[str, pd.DataFrame] = {}
    unsure = np.zeros((len(course.students), course.week), dtype=bool)
    for file, rows in course.each("presence"):
        download = file.download
        if download.export.span is None and len(rows):
            # A report with no times is of one meeting, in the week that it was downloaded for.
            if download.week is None:
                _ask_week(download.name, course.week, findings)
                continue
            rows = rows.assign(at=first_moment(course.settings) + pd.Timedelta(weeks=download.week - 1))
        rows = rows.assign(week=course.weeks_of(rows["at"]), timed=download.export.span is not None)
        rows = rows[rows["week"].between(1, course.week)]
        if download.export.source != "meeting":
            registers.append(rows)
        elif len(rows):
            meetings[f"{download.digest} {download.export.notes}"] = rows
        unsure[np.ix_(file.unsure, rows["week"].unique().astype(int) - 1)] = True
    values = np.full(unsure.shape, np.nan)
    if registers:
        latest = pd.concat(registers).drop_duplicates(["student", *SESSION], keep="last")
        values = course.spread(latest, "present", "mean")
    if meetings:
        met = _meetings(course, _attendees(list(meetings.values()), findings))
        met[(unsure & (met < 1)) | ~np.isnan(values).all(axis=0)] = np.nan
        if not np.isnan(met).all():
            findings.sources["attendance"] = "meeting"
        values = np.where(np.isnan(values), met, values)
    return {"attendance": values} if registers or meetings else {}


def _ask_week(name: str, week: int, findings: FindingsBuilder) -> None:
    findings.ask(
        f"date:{name}",
        f"{name} does not say when the meeting was. Which week was it in?",
        Choice(f"Week {week}", ("exports", "files", name, "week"), week),
        takes_number=True,
    )


def _attendees(reports: list[pd.DataFrame], findings: FindingsBuilder) -> pd.DataFrame:
    """meeting, student, week and present, for those who came to each class."""
    stays = pd.concat([rows.assign(report=at) for at, rows in enumerate(reports)], ignore_index=True)
    stays = stays.assign(until=stays["at"] + pd.to_timedelta(stays["seconds"], unit="s")).sort_values("at")
    stays["meeting"] = _classes(stays)
    # Someone who reconnects, or is on a second device, is still there only once.
    own = [stays["meeting"], stays["student"]]
    reached = stays["until"].groupby(own).cummax().groupby(own).shift()
    new = (stays["until"] - stays["at"].mask(reached > stays["at"], reached)).dt.total_seconds().clip(lower=0)
    came = new.groupby(own).sum().rename("seconds").reset_index()
    came["week"] = came["meeting"].map(stays.groupby("meeting")["week"].min())
    usual = came.groupby("meeting")["seconds"].transform("median")
    if brief := came["meeting"][usual < SHORTEST_CLASS].nunique():
        findings.remarks.append(f"Meetings in which most stayed under ten minutes are not counted: {brief}.")
    came["present"] = (came["seconds"] >= PRESENT_SHARE * usual).astype(float)
    return pd.DataFrame(came[usual >= SHORTEST_CLASS])


def _classes(stays: pd.DataFrame) -> "pd.Series[int]":
    """Which class each stay belongs to. A report has one a day, and a restarted one goes on in the next."""
    reached = stays["until"].groupby(stays["report"]).cummax().groupby(stays["report"]).shift()
    new_day = (stays["at"] > reached + RESTART) & (stays["at"].dt.normalize() > reached.dt.normalize())
    part = stays.groupby([stays["report"], new_day.groupby(stays["report"]).cumsum()], sort=False).ngroup()
    parts = stays.groupby(part).agg(
        start=("at", "min"), end=("until", "max"), who=("student", frozenset), timed=("timed", "all")
    )
    same_as, open_ones = {}, dict[int, tuple[pd.Timestamp, frozenset[int]]]()
    for number, start, end, who, timed in parts.itertuples():
        open_ones = {key: one for key, one in open_ones.items() if start <= one[0] + RESTART}
        alike = (
            key for key, (_, those) in open_ones.items() if 2 * len(who & those) >= min(len(who), len(those))
        )
        same_as[number] = first = next(alike, number) if timed else number
        if timed:
            until, those = open_ones.get(first, (end, who))
            open_ones[first] = max(end, until), who | those
    return part.map(same_as)


def _meetings(course: CourseFiles, rows: pd.DataFrame) -> NDArray[np.float64]:
    """A report lists only who came, and a meeting may be for one group or for whoever likes.

    So a missed meeting counts if most of the student's section came to it, and a week with none
    attended counts if a third of the section came to any.
    """
    meeting, numbers = pd.factorize(rows["meeting"], sort=True)
    present = np.full((len(course.students), len(numbers)), np.nan)
    present[rows["student"], meeting] = rows["present"]
    enrolled = course.enrolled[:, None]
    came = ~np.isnan(present)
    present[(course.share(came, enrolled) > 1 / 2) & ~came] = 0
    student, meeting = np.nonzero(~np.isnan(present))
    weeks = rows.groupby("meeting")["week"].min().to_numpy()[meeting]
    counted = pd.DataFrame({"student": student, "week": weeks, "present": present[student, meeting]})
    values = course.spread(counted, "present", "mean")
    came = ~np.isnan(course.spread(rows, "present", "max"))
    return np.where(np.isnan(values) & (course.share(came, enrolled) >= 1 / 3), 0, values)
