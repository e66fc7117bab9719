"""Choosing what each student's message will say, before it is put into words."""

import zlib
from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.course.gradebook import Progress
from engine.course.settings import CourseSettings
from engine.course.signals import NAMES, POSITION
from engine.course.table import WeeklyTable
from engine.feedback.content.facts import (
    CAN_CATCH_UP,
    FAIR_PERCENT,
    IMPROVEMENTS,
    RECENT_WEEKS,
    Conduct,
    Fact,
    Quote,
)
from engine.feedback.content.news import last_verdicts
from engine.feedback.content.outlook import Ahead, Outlook
from engine.feedback.levels import IS_COUNT, IS_MARK, Flags, Floats, Numbers
from engine.feedback.week import Told, Verdict

SITUATIONS = (
    "silent",
    "talk",
    "setback",
    "final",
    "first",
    "quiet",
    "recovering",
    "plain",
    "slipping",
    "again",
    "active",
    "mixed",
    "usual",
)
MOST_STEPS = 3
FEWER_STEPS = 2
"""The most pieces of advice for a student who is not warned."""
SILENT_WEEKS = 4
"""By then the same steps have been suggested three times, so the student is handed to staff."""
# Signals that say much the same, of which a message names one.
OVERLAPS = (("clicks", "content_views"), ("discussion", "forum_activity"))
# Settles the order where the model sees no difference, as for a student with almost no risk to lose.
PRIORITY = ("practical", "quiz", "attendance", "clicks", "video", "content_views", "discussion", "reflection")
TIE_BREAK = np.array([PRIORITY.index(name) if name in PRIORITY else len(PRIORITY) for name in NAMES]) * 1e-5
STILL_USEFUL_AT_THE_END = np.isin(NAMES, CAN_CATCH_UP) & (np.array(NAMES) != "attendance")


class Outline(NamedTuple):
    verdict: Verdict
    situation: str
    told: bool
    """Whether the student really got an earlier message, so that this one may speak of it."""
    turn: int
    """Picks among the wordings of each phrase. It goes up by one every teaching week."""
    praise: list[Fact]
    advice: list[Fact]
    reasons: list[Fact]
    recent: tuple[int, ...] = ()
    """The weeks in which one missing or failed item is worth a step, however good the week's mean mark."""
    ahead: Ahead = Ahead()
    material: Quote | None = None
    """The title and link of something that the student has not opened."""


class Cohort(NamedTuple):
    """What is known of the students who get feedback, in one order."""

    student_ids: list[str]
    verdicts: NDArray[np.str_]
    """Students by weeks."""
    enrolled: Flags
    """Students by weeks."""
    gains: Floats
    eligible: Flags
    told: Sequence[Sequence[Told]]
    outlook: Outlook
    good_marks: Flags
    """Over the term, for a course with no weights."""
    bad_marks: Flags
    """Some recent work is missing or failed."""
    handed_in: Flags
    """Some recent work is waiting for its mark."""


def teaching_weeks(settings: CourseSettings, week: int) -> Flags:
    return ~np.isin(np.arange(1, week + 1), settings.breaks)


def recent_weeks(week: int) -> tuple[int, ...]:
    """Marks often come a week or two late."""
    return tuple(range(max(week - RECENT_WEEKS, 0) + 1, week + 1))


def is_final(settings: CourseSettings, week: int) -> bool:
    return not teaching_weeks(settings, settings.weeks)[week:].any()


def outlines(cohort: Cohort, conduct: Conduct, settings: CourseSettings) -> list[Outline]:
    week = cohort.verdicts.shape[1]
    verdict = cohort.verdicts[:, -1]
    offsets = np.array([zlib.crc32(name.encode()) for name in cohort.student_ids], np.int64)
    turn = offsets + teaching_weeks(settings, week).sum()
    weight = cohort.gains.round(3) - TIE_BREAK
    short = _worth_saying(conduct, verdict)
    useful = STILL_USEFUL_AT_THE_END | (not is_final(settings, week))
    recent = recent_weeks(week)
    if settings.method.gives_all_advice:
        advice, recent = cohort.eligible & useful, ()
    else:
        advice = _advice(cohort, conduct, short & useful, weight)
    reasons = advice | _best(short & ~_with_overlaps(advice), weight, MOST_STEPS - advice.sum(axis=1))
    # Staff still want to know why a student with no plain shortfall is at risk.
    unexplained = (verdict != "encouragement") & ~reasons.any(axis=1)
    reasons |= _best(cohort.eligible & (cohort.gains >= 0.01), weight, 2 * unexplained)

    appeal = _appeal(conduct, turn)
    praise = _best(_praiseworthy(conduct, advice, verdict), appeal, 1 + (verdict == "encouragement"))
    silent = silent_students(cohort, conduct) & (not settings.method.gives_all_advice)
    praise &= ~(cohort.outlook.new_setback | cohort.outlook.out_of_reach)[:, None]
    situation = _situations(cohort, conduct, praise, advice, silent, settings)
    order = np.argsort(-weight, axis=1)
    return list(
        map(
            Outline,
            verdict.tolist(),
            situation,
            map(bool, cohort.told),
            turn.tolist(),
            conduct.strengths.listed(praise, np.argsort(-appeal, axis=1, kind="stable")),
            conduct.shortfalls.listed(advice, order),
            conduct.shortfalls.listed(reasons, order),
            repeat(recent),
            cohort.outlook.ahead,
        )
    )


def handed_in_lately(table: WeeklyTable) -> Flags:
    """Work that waits for its mark is in no signal yet, but shows that the student is there."""
    book = table.gradebook
    lately = np.array([(work.week or table.week) > table.week - SILENT_WEEKS for work in book.works], bool)
    return np.asarray((np.isin(book.progress, (Progress.HANDED_IN, Progress.WITHHELD)) & lately).any(axis=1))


def silent_students(cohort: Cohort, conduct: Conduct) -> Flags:
    warned = cohort.verdicts[:, -1] == "warning"
    return np.asarray(warned & (conduct.silent_weeks >= SILENT_WEEKS) & ~cohort.handed_in)


def _worth_saying(conduct: Conduct, verdict: NDArray[np.str_]) -> Flags:
    """The shortfalls, less the old and the slight ones of students who are doing well."""
    kind, value = conduct.shortfalls.kind, conduct.shortfalls.value
    slight = (kind == "gaps") | (kind == "low") & (IS_COUNT | (value >= FAIR_PERCENT))
    slight |= ~conduct.fresh & ~IS_MARK
    short = (kind != "") & ~(slight & (verdict == "encouragement")[:, None])
    # No activity on the whole site says all there is to say about its parts.
    silent = short[:, POSITION["clicks"]] & (kind[:, POSITION["clicks"]] == "none")
    short[np.ix_(silent, [POSITION[name] for name in ("content_views", "forum_activity")])] = False
    return np.asarray(short)


def told_if_encouraged(conduct: Conduct, settings: CourseSettings) -> Flags:
    """The signals that could be advice or a reason for a student who is doing well."""
    doing_well = np.full(len(conduct.fresh), "encouragement")
    return _worth_saying(conduct, doing_well) | settings.method.gives_all_advice


def _advice(cohort: Cohort, conduct: Conduct, short: Flags, weight: Floats) -> Flags:
    verdict = cohort.verdicts[:, -1]
    last, before_last = (_advised(cohort.told, back) for back in (1, 2))
    short = short & ~(last & ~conduct.fresh & (verdict == "encouragement")[:, None])
    short &= ~(conduct.told & (conduct.shortfalls.kind == "low"))
    advice = short & cohort.eligible
    # Where the whole class is behind, no comparison picks anything out, yet the facts still stand.
    needs_a_step = (verdict == "warning") | conduct.absent
    advice |= short & (needs_a_step & ~advice.any(axis=1))[:, None]
    # What was said twice running makes way for something new.
    return _best(
        advice, weight - (last & before_last), np.where(verdict == "warning", MOST_STEPS, FEWER_STEPS)
    )


def _advised(told: Sequence[Sequence[Told]], back: int) -> Flags:
    advised = np.zeros((len(told), len(NAMES)), bool)
    for row, messages in enumerate(told):
        if len(messages) >= back:
            advised[row] = [name in messages[-back].advice for name in NAMES]
    return advised


def _praiseworthy(conduct: Conduct, advice: Flags, verdict: NDArray[np.str_]) -> Flags:
    kind = conduct.strengths.kind
    # Coming back deserves a word even while there are earlier weeks to make up.
    making_up = (conduct.shortfalls.kind == "gaps") & _improved(conduct)
    clash = _with_overlaps(advice) & ~making_up
    faint = (kind == "fair") & (verdict != "encouragement")[:, None]
    return np.asarray((kind != "") & ~faint & ~clash & ~conduct.absent[:, None])


def _appeal(conduct: Conduct, turn: NDArray[np.int64]) -> Floats:
    """A change for the better comes first and mere activity last. The rest take turns."""
    rotation = (np.arange(len(NAMES)) * 4 + turn[:, None] * 2) % len(NAMES) / len(NAMES)
    fair = conduct.strengths.kind == "fair"
    return np.asarray(rotation + 0.5 * IS_MARK - IS_COUNT + 2 * _improved(conduct) - 3 * fair)


def _improved(conduct: Conduct) -> Flags:
    return np.isin(conduct.strengths.kind, IMPROVEMENTS)


def _situations(
    cohort: Cohort, conduct: Conduct, praise: Flags, advice: Flags, silent: Flags, settings: CourseSettings
) -> list[str]:
    week = cohort.verdicts.shape[1]
    verdict = cohort.verdicts[:, -1]
    taught = cohort.enrolled & teaching_weeks(settings, week)
    previous = (taught[:, :-1] * np.arange(1, week)).max(axis=1, initial=0)
    told = last_verdicts(cohort.told)
    modelled = np.where(previous > 0, cohort.verdicts[np.arange(len(verdict)), previous - 1], "")
    before = np.where(told != "", told, modelled)
    warned, encouraged = verdict == "warning", verdict == "encouragement"
    praised = (praise & (conduct.strengths.kind != "fair")).any(axis=1)
    outlook = cohort.outlook
    troubled = outlook.in_trouble | cohort.bad_marks & ~outlook.doing_well
    doing_well = np.where(outlook.has_standing, outlook.doing_well, cohort.good_marks & ~troubled)
    better_mark = (IS_MARK & ~np.isin(conduct.strengths.kind, ("", "fair"))).any(axis=1)
    behind = ((conduct.shortfalls.kind != "") & np.isin(NAMES, CAN_CATCH_UP)).any(axis=1)
    # A change of verdict alone may be the model's doing, so each claim needs a fact of the student's too.
    conditions = {
        "silent": silent,
        "talk": outlook.out_of_reach,
        "setback": outlook.new_setback,
        "final": np.full(len(verdict), is_final(settings, week)),
        "first": (before == "") & ~(encouraged & ~praised),
        "quiet": conduct.absent & ~warned,
        "recovering": (before == "warning") & ~warned & better_mark & ~conduct.slipped & ~outlook.in_trouble,
        "plain": (warned & ~behind) | (encouraged & (~praised | troubled)),
        "slipping": (before == "encouragement")
        & ~encouraged
        & conduct.slipped
        & ~_improved(conduct).any(axis=1),
        "again": (told == "warning") & warned,
        # Taking part shows nothing of how well it is going.
        "active": encouraged & ~doing_well,
        "mixed": encouraged & advice.any(axis=1),
    }
    situations: list[str] = np.select(list(conditions.values()), list(conditions), "usual").tolist()
    return situations


def _best(candidates: Flags, weight: Floats, count: Numbers) -> Flags:
    """Each student's `count` weightiest candidates, of which no two overlap."""
    weight = np.where(candidates, weight, -np.inf)
    for pair in OVERLAPS:
        first, second = (POSITION[name] for name in pair)
        lighter = np.where(weight[:, first] >= weight[:, second], second, first)
        weight[np.arange(len(weight)), lighter] = -np.inf
    place = np.argsort(np.argsort(-weight, axis=1, kind="stable"), axis=1)
    return np.asarray(np.isfinite(weight) & (place < count[:, None]))


def _with_overlaps(chosen: Flags) -> Flags:
    chosen = chosen.copy()
    for pair in OVERLAPS:
        columns = [POSITION[name] for name in pair]
        chosen[:, columns] = chosen[:, columns].any(axis=1, keepdims=True)
    return chosen
