"""Choosing what each student's message will say, before it is put into words."""

import zlib
from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.course.settings import CourseSettings
from engine.course.signals import NAMES, POSITION
from engine.feedback.facts import CAN_CATCH_UP, FAIR_PERCENT, IMPROVEMENTS, Fact, Record
from engine.feedback.levels import IS_COUNT, IS_MARK, Flags, Floats, Numbers
from engine.feedback.week import Told, Verdict

SITUATIONS = (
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
"""The most for a student who is not warned."""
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
    """The weeks in which one missing item is worth a step, however good the week's mean mark."""


class Standing(NamedTuple):
    """What is known of the students who get feedback, in one order."""

    student_ids: list[str]
    verdicts: NDArray[np.str_]
    """Students by weeks."""
    enrolled: Flags
    """Students by weeks."""
    gains: Floats
    eligible: Flags
    told: Sequence[Sequence[Told]]


def teaching_weeks(settings: CourseSettings, week: int) -> Flags:
    return ~np.isin(np.arange(1, week + 1), settings.breaks)


def is_final(settings: CourseSettings, week: int) -> bool:
    return not teaching_weeks(settings, settings.weeks)[week:].any()


def outlines(standing: Standing, record: Record, settings: CourseSettings) -> list[Outline]:
    week = standing.verdicts.shape[1]
    verdict = standing.verdicts[:, -1]
    offsets = np.array([zlib.crc32(name.encode()) for name in standing.student_ids], np.int64)
    turn = offsets + teaching_weeks(settings, week).sum()
    weight = standing.gains.round(3) - TIE_BREAK
    short = _worth_saying(record, verdict)
    useful = STILL_USEFUL_AT_THE_END | (not is_final(settings, week))
    # Marks often come a week late.
    recent: tuple[int, ...] = (week - 1, week)
    if settings.method.gives_all_advice:
        advice, recent = standing.eligible & useful, ()
    else:
        advice = _advice(standing, record, short & useful, weight)
    reasons = advice | _best(short & ~_with_overlaps(advice), weight, MOST_STEPS - advice.sum(axis=1))
    # Staff still want to know why a student with no plain shortfall is at risk.
    unexplained = (verdict != "encouragement") & ~reasons.any(axis=1)
    reasons |= _best(standing.eligible & (standing.gains >= 0.01), weight, 2 * unexplained)

    appeal = _appeal(record, turn)
    praise = _best(_praiseworthy(record, advice, verdict), appeal, 1 + (verdict == "encouragement"))
    situation = _situations(standing, record, praise, advice, settings)
    order = np.argsort(-weight, axis=1)
    return list(
        map(
            Outline,
            verdict.tolist(),
            situation,
            map(bool, standing.told),
            turn.tolist(),
            record.strengths.listed(praise, np.argsort(-appeal, axis=1, kind="stable")),
            record.shortfalls.listed(advice, order),
            record.shortfalls.listed(reasons, order),
            repeat(recent),
        )
    )


def _worth_saying(record: Record, verdict: NDArray[np.str_]) -> Flags:
    """The shortfalls, less the old and the slight ones of students who are doing well."""
    kind, value = record.shortfalls.kind, record.shortfalls.value
    slight = (kind == "gaps") | (kind == "low") & (IS_COUNT | (value >= FAIR_PERCENT))
    slight |= ~record.fresh & ~IS_MARK
    short = (kind != "") & ~(slight & (verdict == "encouragement")[:, None])
    # No activity on the whole site says all there is to say about its parts.
    silent = short[:, POSITION["clicks"]] & (kind[:, POSITION["clicks"]] == "none")
    short[np.ix_(silent, [POSITION[name] for name in ("content_views", "forum_activity")])] = False
    return np.asarray(short)


def _advice(standing: Standing, record: Record, short: Flags, weight: Floats) -> Flags:
    verdict = standing.verdicts[:, -1]
    last, before_last = (_advised(standing.told, back) for back in (1, 2))
    short = short & ~(last & ~record.fresh & (verdict == "encouragement")[:, None])
    advice = short & standing.eligible
    # Where the whole class is behind, no comparison picks anything out, yet the facts still stand.
    needs_a_step = (verdict == "warning") | record.absent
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


def _praiseworthy(record: Record, advice: Flags, verdict: NDArray[np.str_]) -> Flags:
    kind = record.strengths.kind
    # Coming back deserves a word even while there are earlier weeks to make up.
    making_up = (record.shortfalls.kind == "gaps") & _improved(record)
    clash = _with_overlaps(advice) & ~making_up
    faint = (kind == "fair") & (verdict != "encouragement")[:, None]
    return np.asarray((kind != "") & ~faint & ~clash & ~record.absent[:, None])


def _appeal(record: Record, turn: NDArray[np.int64]) -> Floats:
    """A change for the better comes first and mere activity last. The rest take turns."""
    rotation = (np.arange(len(NAMES)) * 4 + turn[:, None] * 2) % len(NAMES) / len(NAMES)
    fair = record.strengths.kind == "fair"
    return np.asarray(rotation + 0.5 * IS_MARK - IS_COUNT + 2 * _improved(record) - 3 * fair)


def _improved(record: Record) -> Flags:
    return np.isin(record.strengths.kind, IMPROVEMENTS)


def _situations(
    standing: Standing, record: Record, praise: Flags, advice: Flags, settings: CourseSettings
) -> list[str]:
    week = standing.verdicts.shape[1]
    verdict = standing.verdicts[:, -1]
    taught = standing.enrolled & teaching_weeks(settings, week)
    previous = (taught[:, :-1] * np.arange(1, week)).max(axis=1, initial=0)
    told = np.array([messages[-1].verdict if messages else "" for messages in standing.told], str)
    modelled = np.where(previous > 0, standing.verdicts[np.arange(len(verdict)), previous - 1], "")
    before = np.where(told != "", told, modelled)
    warned, encouraged = verdict == "warning", verdict == "encouragement"
    praised = (praise & (record.strengths.kind != "fair")).any(axis=1)
    good_marks = (IS_MARK & ~np.isin(record.strengths.kind, ("", "fair"))).any(axis=1)
    behind = ((record.shortfalls.kind != "") & np.isin(NAMES, CAN_CATCH_UP)).any(axis=1)
    # A change of verdict alone may be the model's doing, so each claim needs a fact of the student's too.
    conditions = {
        "final": np.full(len(verdict), is_final(settings, week)),
        "first": (before == "") & ~(encouraged & ~praised),
        "quiet": record.absent & ~warned,
        "recovering": (before == "warning") & ~warned & praised & ~record.slipped,
        "plain": (warned & ~behind) | (encouraged & ~praised),
        "slipping": (before == "encouragement")
        & ~encouraged
        & record.slipped
        & ~_improved(record).any(axis=1),
        "again": (told == "warning") & warned,
        # Taking part shows nothing of how well it is going.
        "active": encouraged & ~good_marks,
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
