"""Classes that might have been: a finished term, redrawn with another size, fail rate, length and signals.

One university's courses would otherwise teach the network that university's calendar and fail rate.
"""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from engine.course.signals import POSITION
from engine.prediction.term import COUNTS, MARKS, Flags, Floats, Term

STAND_INS = {"attendance": "clicks", "video": "content_views", "discussion": "forum_activity"}
"""What takes a published signal's place in a course that lacks it."""

# The chance of each change.
LOW_FAIL = 0.3
NO_LEAVERS = 0.15
SILENT_LEAVERS = 0.25
RETIME = 0.5
ALL_PRESENT = 0.1
LAPSES = 0.25
SWAP_MARKS = 0.25
SKIPPED_WORK = 0.3
OPTIONAL_WORK = 0.08
STAND_IN = 0.4
DROP = 0.2


def variant(term: Term, failed: Floats, random: Generator) -> tuple[Term, Floats]:
    """A class drawn from the term, and who in it did not pass."""
    chosen = _draw_class(failed, np.asarray(term.enrolled.any(axis=0)), random)
    values, enrolled = term.values[..., chosen], term.enrolled[:, chosen]
    offered = ~np.isnan(term.values).all(axis=2)
    values[~term.teaching] = np.nan
    if random.random() < NO_LEAVERS and enrolled[-1].any():
        # Some rosters hold only those who stayed to the end.
        stayed = enrolled[-1]
        values, enrolled, chosen = values[..., stayed], enrolled[:, stayed], chosen[stayed]
    elif random.random() < SILENT_LEAVERS:
        # Many courses never learn who has left: those students just do nothing.
        gone = np.maximum.accumulate(enrolled) & ~enrolled
        values[(offered & term.teaching[:, None])[:, :, None] & gone[:, None]] = 0
        enrolled = enrolled | gone
    if random.random() < RETIME:
        values, enrolled = _retime(values, enrolled, random)
    if random.random() < ALL_PRESENT:
        # Where everyone has to show up, a class without absentees still has its fails.
        counts = values[:, COUNTS]
        habit = random.uniform(0.1, 0.8) * random.lognormal(0, 0.6, counts.shape[-1])
        routine = _weekly_mean(counts) * habit * random.lognormal(0, 0.4, counts.shape)
        values[:, COUNTS] = counts + np.ceil(routine) * (random.random(counts.shape) < 0.97)
    if random.random() < LAPSES:
        # Anyone can lose one real week to illness. A month's total hides that.
        values *= (random.random(enrolled.shape) > random.uniform(0, 0.1))[:, None]
    if random.random() < SWAP_MARKS:
        values[:, MARKS] = values[:, MARKS[::-1]]
    values[:, MARKS] **= np.exp(random.normal(0, 0.2, (len(MARKS), 1))).astype(np.float32)
    if random.random() < SKIPPED_WORK:
        # Some work is optional or often late, and then a zero says less.
        marks = values[:, MARKS]
        skipped = random.random(marks.shape) < 0.5 * random.random((len(marks), len(MARKS), 1)) ** 3
        values[:, MARKS] = marks * ~skipped
    if random.random() < OPTIONAL_WORK:
        # Some is taken up by only a few, all term.
        values[:, random.choice(MARKS)] *= random.random(len(chosen)) < random.uniform(0.1, 0.5)
    if random.random() < STAND_IN:
        _stand_in(values, random)
    dropped = random.random(len(COUNTS)) < DROP
    if random.random() < 0.1:
        dropped[MARKS] = True
    if not np.isnan(values[:, ~dropped]).all():
        values[:, dropped] = np.nan
    return Term(values, enrolled, len(values), term.traits[:, chosen]), failed[chosen]


def _draw_class(failed: Floats, took_part: Flags, random: Generator) -> NDArray[np.intp]:
    size = random.integers(1, 20) if random.random() < 0.2 else random.integers(40, 200)
    odds = np.exp(-random.uniform(0, 2.5)) if random.random() < LOW_FAIL else 1
    chance = took_part * ((failed == 0) + float(odds) * (failed == 1))
    return np.asarray(random.choice(len(failed), size, p=chance / chance.sum()))


def _retime(values: Floats, enrolled: Flags, random: Generator) -> tuple[Floats, Flags]:
    """The same term in 4 to 26 weeks, with activity as thin and bursty as that of real weeks."""
    first = random.integers(2) if len(values) > 4 else 0
    length = random.integers(4, 27)
    source = first + ((np.arange(length) + random.random()) * (len(values) - first) / length).astype(int)
    values, enrolled = values[source], enrolled[source]
    if random.random() < 0.6:
        repeated = np.flatnonzero(source[:-1] == source[1:])
        values[repeated[:, None], MARKS] = np.nan
    counts = values[:, COUNTS]
    steadiness = random.uniform(1, 5)
    bursts = random.gamma(steadiness, 1 / steadiness, (length, 1, values.shape[2]))
    thinned = random.poisson(np.nan_to_num(counts) * bursts * random.uniform(0.1, 0.8))
    values[:, COUNTS] = np.where(np.isnan(counts), np.nan, thinned)
    return values, enrolled


def _stand_in(values: Floats, random: Generator) -> None:
    """Fill the published signals that the term lacks from its counts, which often then go."""
    for name, source in STAND_INS.items():
        if not np.isnan(values[:, POSITION[name]]).all():
            continue
        counts = values[:, POSITION[source]]
        share = counts / (_weekly_mean(counts) + 1e-6)
        if name == "attendance":
            sessions = random.integers(1, 8)
            came = random.binomial(sessions, np.tanh(np.nan_to_num(share) * random.uniform(1.5, 5)))
            values[:, POSITION[name]] = np.where(np.isnan(share), np.nan, came / sessions)
        else:
            # Without a habit of each student's own, these would leave attendance nothing to add.
            habit = random.uniform(0.8, 3) * random.lognormal(0, 1.1, counts.shape[-1])
            top = 1 if name == "video" else random.uniform(0.5, 1)
            noise = random.lognormal(0, 0.5, counts.shape)
            values[:, POSITION[name]] = top * np.tanh(share * habit * noise)
    if random.random() < 0.85:
        values[:, COUNTS] = np.nan


def _weekly_mean(counts: Floats) -> Floats:
    known = np.maximum((~np.isnan(counts)).sum(axis=-1, keepdims=True), 1)
    return np.asarray(np.nansum(counts, axis=-1, keepdims=True) / known)
