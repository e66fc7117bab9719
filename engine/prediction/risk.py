"""Each student's risk and verdict, week by week, and what would lower the risk most."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from engine.course.settings import CourseSettings
from engine.course.signals import NAMES
from engine.course.table import WeeklyTable
from engine.course.timetable import worded_at
from engine.prediction.calibration import PULL, PULL_AFTER_FINETUNING, Doubles, Limits, shifts, sigmoid
from engine.prediction.inputs import Inputs
from engine.prediction.model import Model
from engine.prediction.pass_chance import Prospects
from engine.prediction.term import Flags, Floats, Term
from engine.standing.checks import ledger_of
from engine.standing.setbacks import setbacks

VERDICTS = np.array(["unsure", "warning", "encouragement"], object)
UNSURE, WARNING, ENCOURAGEMENT = range(3)
WARN_FROM, ENCOURAGE_BELOW = 0.5, 0.35
KEEP_UNTIL = 0.42
"""A verdict once given stands until the risk crosses this, so that it does not flip on a hair."""
WEEKS_OF_EVIDENCE = 2
NO_EVIDENCE_RISK = 0.3
MOSTLY_ARITHMETIC = 0.333
"""From this share of the grade decided, a mean under the pass mark is a warning."""
EARLIER_BY = 0.2
"""By then each of the three cuts is this much lower, since the marks themselves show how close it is."""


@dataclass(frozen=True, eq=False)
class Risks:
    """Students by weeks. A week's column uses only what was known by the end of that week."""

    risk: Doubles
    """The chance of not passing. NaN where the student was not enrolled."""
    verdict: NDArray[np.object_]
    """One of "warning", "encouragement" and "unsure"."""
    gains: Doubles
    """Students by signals, if asked for: how far the last risk falls if one signal were typical of passes."""


def assess(
    table: WeeklyTable,
    settings: CourseSettings,
    model: Model,
    with_gains: bool = False,
    now: datetime | None = None,
    if_encouraged: Flags | bool = True,
) -> Risks:
    """`now` is the local time that the last week is judged at, by default that of its message.

    Each gain takes a pass through the network. `if_encouraged`, students by signals, says which are wanted
    of a student who turns out to be encouraged. The rest are 0.
    """
    term = Term.of(table, settings)
    inputs = model.inputs(term)
    logits = model.logits(inputs)
    shift = _toward_usual_rate(table, settings, model, logits, inputs.weeks)
    taught = unlimited = sigmoid(logits + shift[:, None])
    limits = Limits.of(term)
    if model.card.method.calibrates:
        taught = limits.apply(taught, inputs.weeks)
    known = ~np.isnan(term.values)[:, model.heeded].all(axis=1)
    evidence = (known & term.teaching[:, None]).cumsum(axis=0)
    prior = settings.expected_fail_rate or model.card.fail_rate or NO_EVIDENCE_RISK
    risk = np.where(evidence > 0, term.every_week(taught, prior), prior).clip(0.001, 0.999).round(4)
    prospects = weekly_prospects(table, settings, now)
    if prospects:
        risk = np.array([then.risk(row) for then, row in zip(prospects, risk, strict=True)])
        risk = risk.clip(0.001, 0.999).round(4)
    if settings.method.can_be_unsure:
        verdict = verdicts(risk, evidence + limits.idle >= WEEKS_OF_EVIDENCE, prospects)
        verdict[(verdict == ENCOURAGEMENT) & setbacks(table, settings)] = UNSURE
    else:
        verdict = np.where(risk >= WARN_FROM, WARNING, ENCOURAGEMENT)
    gains = np.zeros((len(table.students), len(NAMES)))
    if with_gains and len(taught) and term.enrolled[-1].any():
        wanted = ((verdict[-1] != ENCOURAGEMENT)[:, None] | if_encouraged) & ~np.isnan(term.values).all(
            axis=0
        ).T
        last = inputs.chain(len(taught) - 1)
        gains = _gains(model, last, unlimited[-1], float(shift[-1]), term.enrolled[-1], wanted)
    return Risks(
        np.where(term.enrolled, risk, np.nan).T, VERDICTS[np.where(term.enrolled, verdict, UNSURE).T], gains
    )


def weekly_prospects(
    table: WeeklyTable, settings: CourseSettings, now: datetime | None = None
) -> list[Prospects]:
    """One for each week, or none if the course has no weights to go by."""
    ledger = ledger_of(table, settings, now)
    if not (settings.method.uses_syllabus and ledger.scheme.complete and table.gradebook.works):
        return []
    earlier = (ledger.up_to(week, worded_at(settings, week)) for week in range(1, table.week))
    return list(map(Prospects.of, chain(earlier, [ledger]), table.enrolled.T))


def _toward_usual_rate(
    table: WeeklyTable, settings: CourseSettings, model: Model, logits: Floats, weeks: NDArray[np.intp]
) -> Doubles:
    """What to add to each row's log odds."""
    rate = settings.expected_fail_rate or model.card.fail_rate
    if rate is None or not model.card.method.calibrates:
        return np.zeros(len(weeks))
    pull = PULL_AFTER_FINETUNING if model.card.finetuned_on and not settings.expected_fail_rate else PULL
    left = (table.students["left_week"].to_numpy(float) <= weeks[:, None] + 1).sum(axis=1)
    return pull * shifts(logits, table.enrolled.T[weeks], left, rate)


def _gains(
    model: Model, inputs: Inputs, risk: Doubles, shift: float, enrolled: Flags, wanted: Flags
) -> Doubles:
    """Each signal in turn is given the mean of the likely passes; a student no worse than that gains 0.

    The limits on a risk are left out, since they would hide the order of the reasons.
    """
    gains = np.zeros((len(risk), len(NAMES)))
    # Where hardly anyone is likely to pass, the best quarter stand in for those who are.
    passing = enrolled & (risk <= max(WARN_FROM, float(np.quantile(risk[enrolled], 0.25))))
    for signal in np.flatnonzero(inputs.own.any(axis=(0, 2, 3))):
        actual = inputs.own[:, signal].copy()
        # The published inputs can't tell a blank from the lowest value.
        known = actual.any(axis=1, keepdims=True) | (not model.card.method.class_relative)
        peers = known & passing
        count = peers.sum(axis=2, keepdims=True, dtype=np.float32)
        typical = (actual * peers).sum(axis=2, keepdims=True) / np.maximum(count, 1)
        inputs.own[:, signal] = np.where(known & (count > 0), typical, actual)
        behind = np.flatnonzero(
            enrolled & wanted[:, signal] & (inputs.own[:, signal] > actual).any(axis=(0, 1))
        )
        gains[behind, signal] = risk[behind] - sigmoid(model.logits(inputs, behind)[-1] + shift)
        inputs.own[:, signal] = actual
    return gains.clip(min=0).round(6)


def verdicts(risk: Doubles, enough_evidence: Flags, prospects: Sequence[Prospects]) -> NDArray[np.intp]:
    """Weeks by students."""
    found = np.zeros(risk.shape, np.intp)
    last = np.full(risk.shape[1], UNSURE)
    for week, now in enumerate(risk):
        decided, under = np.zeros(len(now)), np.zeros(len(now), bool)
        if prospects:
            decided, under = prospects[week].decided, prospects[week].under_pass_mark
        lower = EARLIER_BY * np.minimum(decided / MOSTLY_ARITHMETIC, 1)
        telling = decided >= MOSTLY_ARITHMETIC
        warn = (now >= np.where(last == WARNING, KEEP_UNTIL, WARN_FROM) - lower) | (under & telling)
        encourage = (now < np.where(last == ENCOURAGEMENT, KEEP_UNTIL, ENCOURAGE_BELOW) - lower) & ~under
        last = found[week] = np.select(
            [~(enough_evidence[week] | telling), warn, encourage], [UNSURE, WARNING, ENCOURAGEMENT]
        )
    return found
