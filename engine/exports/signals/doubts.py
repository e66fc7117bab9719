"""Signs, in the weekly table itself, that the last week's figures are not what they seem."""

import numpy as np
from numpy.typing import NDArray

from engine.course.findings import Choice
from engine.course.settings import CourseSettings
from engine.course.signals import POSITION
from engine.course.table import WeeklyTable
from engine.exports.findings_builder import FindingsBuilder

EVERY_WEEK = ("clicks", "content_views", "attendance", "video", "forum_activity")
"""Signals that a class shows week in, week out, surest first."""
SMALLEST_CLASS = 5
RECENT_WEEKS = 4
DROP = 0.4
"""Less than this share of the usual is a drop that no ordinary week shows."""


def doubt_last_week(table: WeeklyTable, settings: CourseSettings, findings: FindingsBuilder) -> None:
    week, enrolled = table.week, table.enrolled
    if week in (*settings.breaks, *settings.exports.quiet_weeks) or enrolled[:, -1].sum() < SMALLEST_CLASS:
        return
    if not (earlier := _ordinary_weeks(table, settings)[-RECENT_WEEKS:]):
        return
    values = table.values[enrolled[:, -1]][:, [*earlier, week - 1]]
    among = enrolled[enrolled[:, -1]][:, [*earlier, week - 1]]
    now, before = values[:, -1], values[:, -2]
    if np.array_equal(now, before, equal_nan=True) and len(np.unique(now[~np.isnan(now)])) > 10:
        findings.doubts.append(
            f"Every figure for week {week} is the same as for week {earlier[-1] + 1}, so they look copied. "
            "Add this week's own."
        )
        return
    name = next(
        (name for name in EVERY_WEEK if _usual(~np.isnan(values[..., POSITION[name]]), among) > 0.5), None
    )
    if name is None:
        return
    signal = values[..., POSITION[name]]
    filled, active = ~np.isnan(signal), signal > 0
    # A week may have no class or no video, but it always has clicks.
    if not filled[:, -1].any() and (name in ("attendance", "video") or findings.doubts):
        return
    if filled[:, -1].mean() < 0.7 * _usual(filled, among):
        findings.doubts.append(
            f"Week {week} has {name} for only {filled[:, -1].sum()} of {len(signal)} students. "
            "Add the rest of the week's figures."
        )
        if not filled[:, -1].any():
            _ask_about_break(week, f"Week {week} has no {name}.", findings)
        return
    usual = _usual(active, among)
    # Activity tails off in a term's last week.
    least = DROP * usual / (2 if week == settings.weeks else 1)
    silent = name == "clicks" and not (now > 0).any()
    if silent or (usual * len(signal) >= SMALLEST_CLASS and active[:, -1].mean() < least):
        share = active[:, -1].mean()
        who = f"Only {share:.0%} of the class show" if share else "Nobody in the class shows"
        facts = f"{who} any {name} in week {week}, against {usual:.0%} usually."
        findings.doubts.append(
            f"{facts} If it was a break, list it under breaks; else add a complete download."
        )
        _ask_about_break(week, facts, findings)
        return
    sections = table.students["section"].to_numpy()[enrolled[:, -1]]
    for section in sorted(set(sections) - set(sections[active[:, -1]])):
        members = sections == section
        if (
            members.sum() >= SMALLEST_CLASS
            and filled[members, -1].any()
            and _usual(active[members], among[members]) > 0.7
        ):
            facts = f"Nobody in section {section} shows any {name} in week {week}."
            findings.doubts.append(f"{facts} Add a download that has all sections.")
            right = Choice("The figures are right", ("exports", "quiet_weeks"), [week])
            findings.ask(
                f"quiet:{week}", f"{facts} Add the missing download, or are the figures right?", right
            )


def _ordinary_weeks(table: WeeklyTable, settings: CourseSettings) -> list[int]:
    """The earlier weeks that show what is usual, by position.

    A week that would itself have been doubted is not one, or a lasting silence would become the norm. A
    quiet week is, once staff have said that its figures are right, unless nobody did anything in it.
    """
    shown = (table.values[..., [POSITION[name] for name in EVERY_WEEK]] > 0).any(axis=2) & table.enrolled
    shares = shown.sum(axis=0) / np.maximum(table.enrolled.sum(axis=0), 1)
    weeks: list[int] = []
    for at in (at for at in range(table.week - 1) if at + 1 not in settings.breaks):
        usual = float(np.median(shares[weeks[-RECENT_WEEKS:]])) if weeks else 0
        if shares[at] >= DROP * usual or (shares[at] and at + 1 in settings.exports.quiet_weeks):
            weeks.append(at)
    # Weeks before anyone began say nothing about the weeks since.
    return [at for at in weeks if shares[at]] or weeks


def _usual(shown: NDArray[np.bool_], among: NDArray[np.bool_]) -> float:
    """The median share of students, over the weeks before the last."""
    return float(np.median((shown & among).sum(axis=0)[:-1] / np.maximum(among.sum(axis=0)[:-1], 1)))


def _ask_about_break(week: int, facts: str, findings: FindingsBuilder) -> None:
    findings.ask(
        f"break:{week}",
        f"{facts} Was it a break?",
        Choice("Yes, a break", ("breaks",), [week]),
        Choice("No, just a quiet week", ("exports", "quiet_weeks"), [week]),
    )
