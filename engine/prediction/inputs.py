"""What the network sees: each signal's level and its standing in the class, lately and over the term."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from engine.course.signals import SIGNALS
from engine.prediction.term import COUNTS, MARKS, TRAITS, Flags, Floats, Term

MAX_STEPS = 12
MEASURES = 8
"""Level, share done, gap from the class and rank in it; each for the last step and for the term so far."""
CONTEXT = 2 * len(SIGNALS) + 6 + TRAITS
USUAL_LEVELS = np.where(COUNTS, np.float32(0.4), np.float32(0.65))
USUAL_LEVELS[MARKS] **= 2
RANK_BINS = 200
RANK_DOUBT = 6
"""A rank among this many classmates counts for half."""
CLASS_DOUBT = 10
"""What is said of the whole class is drawn toward the usual by this many imagined students."""


@dataclass(frozen=True, eq=False)
class Inputs:
    """One row for each week with teaching."""

    own: Floats
    """Rows by signals by measures by students. More is always better, and a blank is 0."""
    context: Floats
    """Rows by CONTEXT by students: what is known, how the class is doing and how far the course has run."""
    weeks: NDArray[np.intp]
    """Each row's week, from 0."""
    stride: int = 1
    """Rows to one step of the network. A row follows on from the one `stride` before it."""

    @property
    def ends(self) -> range:
        """The last row of each chain."""
        return range(max(len(self.weeks) - self.stride, 0), len(self.weeks))

    def chain(self, last: int) -> Self:
        """The rows that lead up to row `last`."""
        rows = slice(last % self.stride, last + 1, self.stride)
        return replace(self, own=self.own[rows], context=self.context[rows], weeks=self.weeks[rows], stride=1)

    def only(self, students: slice | Flags | NDArray[np.intp]) -> Self:
        return replace(self, own=self.own[..., students], context=self.context[..., students])


def class_relative(term: Term) -> Inputs:
    """A course of any length becomes at most MAX_STEPS steps, so that 52 weeks read like 10."""
    stride = max(1, math.ceil((term.length - len(set(term.breaks))) / MAX_STEPS))
    weeks = np.flatnonzero(term.teaching)
    students = term.enrolled.shape[1]
    own = np.zeros((len(weeks), len(SIGNALS), 2, MEASURES // 2, students), np.float32)
    context = np.zeros((len(weeks), CONTEXT, students), np.float32)

    present = np.flatnonzero(term.weights.any(axis=(0, 2)))
    # A large class goes one signal at a time, to save memory; a small one all at once, to save calls.
    for signals in present[:, None] if students > 1000 else [present]:
        for span, (weight, total, done) in enumerate(_spans(term, signals, stride)):
            known = (weight > 1e-4) & term.enrolled[weeks, None]
            divisor = np.maximum(weight, 1e-4)
            for position, measure in enumerate(_measures(total / divisor, done / divisor, known, signals)):
                own[:, signals, span, position] = measure * known
            context[:, 2 * signals + span] = known * 2 * weight / (weight + stride)
    for position, fact in enumerate(_class_facts(term), 2 * len(SIGNALS)):
        context[:, position] = fact[weeks]
    context[:, -TRAITS:] = term.traits
    return Inputs(own.reshape(len(weeks), len(SIGNALS), MEASURES, students), context, weeks, stride)


def _spans(term: Term, signals: NDArray[np.intp], stride: int) -> tuple[Floats, Floats]:
    """For the last step and for the term so far: the weight asked for, the total, and the weight done."""
    weights, values = term.weights[:, signals], np.nan_to_num(term.values[:, signals])
    done, counts = values > 0, COUNTS[signals]
    # Platforms count differently, so a count means something only beside the class's mean. Each week
    # levels off at 1, so that one burst cannot make up for weeks of absence.
    counted = values[:, counts]
    values[:, counts] = counted / (counted + _class_mean(counted, weights[:, counts] > 0) + 1e-6)
    # Squared, a good mark stands further from a weak one, and one missed piece costs less beside that.
    values[:, np.isin(signals, MARKS)] **= 2
    so_far = np.stack([weights, weights * values, weights * done]).cumsum(axis=1)[:, term.teaching]
    lately = so_far.copy()
    lately[:, stride:] -= so_far[:, :-stride]
    return lately, so_far


def _measures(
    level: Floats, done: Floats, known: Flags, signals: NDArray[np.intp]
) -> list[NDArray[np.floating]]:
    """Each is scaled to run from about -2 to 1."""
    classmates = np.maximum(known.sum(axis=2, keepdims=True, dtype=np.float32) - 1, 0)
    trust = classmates / (classmates + RANK_DOUBT)
    return [
        3 * (level - USUAL_LEVELS[signals, None]),
        2 * (done - 0.8),
        3 * (level - _class_mean(level, known)) * trust,
        3 * (_rank(level, known) - 0.5) * trust,
    ]


def _class_facts(term: Term) -> list[NDArray[np.floating]]:
    """By week: how far the course has run, and what hints at how many in this class will fail.

    Each student sees these of their classmates only, so that their own work cannot move the gates.
    """

    def among_classmates(trouble: Floats, known: Flags, usual: float) -> NDArray[np.floating]:
        trouble = trouble * known
        others = known.sum(axis=1, keepdims=True, dtype=np.float32) - known
        total = np.maximum(trouble.sum(axis=1, keepdims=True) - trouble, 0)
        return np.asarray(4 * (np.sqrt((total + CLASS_DOUBT * usual) / (others + CLASS_DOUBT)) - usual**0.5))

    elapsed = np.arange(1, len(term.values) + 1)[:, None] / term.length
    size = term.enrolled.sum(axis=1, keepdims=True)
    left = (np.maximum.accumulate(term.enrolled) & ~term.enrolled).sum(axis=1, keepdims=True)
    marks, marked = term.sums(MARKS).cumsum(axis=1)
    low_marks = ((0.6 - marks / np.maximum(marked, 1e-4)) / 0.4).clip(0, 1)
    seen = term.observed & term.teaching[:, None]
    weeks_seen = seen.cumsum(axis=0, dtype=np.float32)
    idleness = (seen & ~term.active).cumsum(axis=0, dtype=np.float32) / np.maximum(weeks_seen, 1)
    return [
        3 * (elapsed - 0.5),
        2 * np.exp(-5 * elapsed),
        RANK_DOUBT / (size + RANK_DOUBT),
        2 * np.tanh(3 * left / (size + left + CLASS_DOUBT) / (elapsed + 0.05)),
        among_classmates(low_marks, term.enrolled & (marked > 0), 0.1),
        among_classmates(idleness**2, term.enrolled & (weeks_seen > 0), 0.05),
    ]


def _class_mean(values: Floats, known: Flags) -> Floats:
    count = known.sum(axis=-1, keepdims=True, dtype=np.float32)
    return np.asarray((values * known).sum(axis=-1, keepdims=True) / np.maximum(count, 1))


def _rank(level: Floats, known: Flags) -> Floats:
    """The share of the class below each level, ties counting half. Counting into bins spares a sort."""
    groups = level.shape[0] * level.shape[1]
    bins = np.rint(level.clip(0, 1) * (RANK_BINS - 1)).astype(np.intp)
    bins += RANK_BINS * np.arange(groups).reshape(*level.shape[:2], 1)
    counts = np.bincount(bins[known], minlength=groups * RANK_BINS).reshape(groups, RANK_BINS)
    below = (counts.cumsum(axis=1) - counts / 2) / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return np.asarray(below.astype(np.float32).ravel()[bins])
