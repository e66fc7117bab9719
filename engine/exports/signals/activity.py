"""Clicks, from logs that may overlap or leave gaps."""

from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.exports.course_files import CourseFiles, first_moment, log_reach
from engine.exports.export import ACTIONS, Action
from engine.exports.findings_builder import FindingsBuilder
from engine.exports.signals.days_active import pulled_activity
from engine.short_list import some

COUNTED = {
    "clicks": ACTIONS,
    "content_views": (Action.PAGE, Action.SLIDES),
    "forum_activity": (Action.FORUM, Action.POST),
}
Counts = tuple[frozenset[str], "pd.Series[float]"]
"""A log's activities, and its clicks by minute, student and action."""
WEEK_MINUTES = 7 * 24 * 60
QUIET_DAYS = 3
"""A gap this short before a log's first event is only a quiet weekend."""


def events_of(course: CourseFiles) -> pd.DataFrame | None:
    """student, week, action and count, for the weeks so far.

    Within one log every row counts. Where logs of the same activities overlap, the fullest count of each
    minute stands, which holds even if an activity was renamed or a spreadsheet dropped the seconds.
    """
    logs = [
        (
            file.download.export.places,
            rows.assign(week=course.weeks_of(rows["at"]), count=rows["count"].astype(float)),
        )
        for file, rows in course.each("events")
    ]
    logs = [(places, rows[rows["week"].between(1, course.week)]) for places, rows in logs]
    if len(logs) < 2:
        return logs[0][1] if logs else None
    start = first_moment(course.settings).to_datetime64()
    minutes = [(rows["at"].to_numpy() - start) // np.timedelta64(1, "m") for _, rows in logs]
    # Only the minutes that several logs have need comparing. In a term of cumulative logs those are few.
    logs_with = np.zeros(course.week * WEEK_MINUTES, np.intp)
    for minute in minutes:
        logs_with[minute] += 1
    counts, plain = [], []
    for (places, rows), minute in zip(logs, minutes, strict=True):
        shared = logs_with[minute] > 1
        plain.append(rows.loc[~shared, ["student", "week", "action", "count"]])
        student, action, count = (rows[name].to_numpy()[shared] for name in ("student", "action", "count"))
        key = (minute[shared] * len(course.students) + student) * len(ACTIONS) + action
        counts.append((places, pd.Series(count).groupby(key, sort=False).sum()))
    # Logs of one activity each are put together first, or a wider log would make them all overlap.
    single = [log for log in counts if len(log[0]) == 1]
    _, merged = _merged([log for log in counts if len(log[0]) != 1] + ([_merged(single)] if single else []))
    rest, action = np.divmod(merged.index.to_numpy(), len(ACTIONS))
    minute, student = np.divmod(rest, len(course.students))
    week = minute // WEEK_MINUTES + 1
    compared = pd.DataFrame({"student": student, "week": week, "action": action, "count": merged.to_numpy()})
    return pd.concat([*plain, compared], ignore_index=True)


def _merged(logs: list[Counts]) -> Counts:
    """Logs that share an activity overlap. Those that share none add up."""
    groups: list[tuple[frozenset[str], list[pd.Series[float]]]] = []
    for places, counts in logs:
        # A log that names no activity could be of any.
        shares = [not places or not others or not places.isdisjoint(others) for others, _ in groups]
        joined = list(compress(groups, shares))
        groups = [group for group, shared in zip(groups, shares, strict=True) if not shared]
        members = [member for _, members in joined for member in members]
        groups.append((places.union(*(others for others, _ in joined)), [*members, counts]))
    fullest = [pd.concat(members).groupby(level=0, sort=False).max() for _, members in groups]
    total = pd.concat(fullest).groupby(level=0, sort=False).sum() if len(fullest) > 1 else fullest[0]
    return frozenset[str]().union(*(places for places, _ in groups)), total


def activity_signals(course: CourseFiles, findings: FindingsBuilder) -> dict[str, NDArray[np.float64]]:
    if (pulled := pulled_activity(course)) and not _spanned(course)[0][-1]:
        clicks, source = pulled
        findings.sources |= {"clicks": source} if source else {}
        return {"clicks": clicks}
    if (events := events_of(course)) is None:
        return {}
    spanned, sure = _spanned(course)
    gaps = [week for week in np.flatnonzero(~spanned) + 1 if week not in course.settings.breaks]
    if course.week in gaps:
        findings.doubts.append(
            f"The course log does not span all of week {course.week}. Download it again, for all days."
        )
    if earlier := [week for week in gaps if week < course.week]:
        findings.remarks.append(f"No log spans week {some(earlier)}, so activity is blank there.")
    signals = {}
    for name, actions in COUNTED.items():
        rows = events[events["action"].isin([ACTIONS.index(action) for action in actions])]
        if len(rows) or name == "clicks":
            signals[name] = np.where(sure, np.nan_to_num(course.spread(rows, "count", "sum")), np.nan)
    return signals


def _spanned(course: CourseFiles) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The weeks that the logs span; and, by student, those in which the logs are sure who they are."""
    start = first_moment(course.settings)
    days = np.zeros((len(course.students) + 1, course.week * 7), dtype=bool)
    for file in course.files:
        download = file.download
        if download.export.events is not None and download.export.span:
            first = (download.export.span[0] - start).days
            whole_week = first < 7 or download.week == first // 7 + 1
            first = first - first % 7 if whole_week else first - QUIET_DAYS
            covered = np.ones(len(days), dtype=bool)
            covered[file.unsure] = False
            days[covered, max(first, 0) : max((log_reach(download) - start).days + 1, 0)] = True
    weeks = np.asarray(days.reshape(len(days), course.week, 7).all(axis=2))
    return weeks[-1], weeks[:-1]


def count_events(course: CourseFiles) -> pd.DataFrame:
    """Each student's published counts so far, for the kinds of event that the logs have."""
    if (events := events_of(course)) is None:
        return pd.DataFrame(index=course.students.index)
    counts = events.groupby(["student", "action"])["count"].sum().unstack(fill_value=0)
    counts = counts.reindex(range(len(course.students)), fill_value=0).astype(float)
    counts = counts.set_axis([ACTIONS[int(action)].value for action in counts.columns], axis=1)
    if Action.SLIDES in counts:
        counts[Action.PAGE.value] = counts.get(Action.PAGE.value, 0) + counts[Action.SLIDES.value]
    spanned, sure = _spanned(course)
    counts[(sure != spanned).any(axis=1)] = np.nan
    return counts.drop(columns=[Action.OTHER, Action.FORUM], errors="ignore").set_axis(course.students.index)
