"""The simpler predictors that a backtest compares with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from torch import nn

from engine.course.signals import POSITION
from engine.prediction import published
from engine.prediction.calibration import Doubles, sigmoid
from engine.prediction.examples import FinishedTerm, silent
from engine.prediction.inputs import class_relative
from engine.prediction.model import run
from engine.prediction.network import on_arrays, one_thread
from engine.prediction.pass_chance import Prospects
from engine.prediction.published import PublishedNetwork, min_max, published_inputs
from engine.prediction.term import MARKS, Floats, Term

Baseline = Callable[[Term], Doubles]
"""A term so far in; the chance of not passing out, weeks by students."""
TOSS_UP = 0.499
"""The risk while nothing is known: just short of a warning."""


def marks_so_far(term: Term) -> Doubles:
    """The share of marks not earned. Before the first mark it is a toss-up."""
    marks = term.values[:, MARKS]
    total, count = np.nansum(marks, axis=1).cumsum(axis=0), (~np.isnan(marks)).sum(axis=1).cumsum(axis=0)
    return np.where(count > 0, 1 - total / np.maximum(count, 1), TOSS_UP)


def everyone_passes(term: Term) -> Doubles:
    """What an accuracy has to beat."""
    return np.zeros(term.enrolled.shape)


def weighted_total(prospects: Prospects) -> Doubles:
    """From the weighted mean so far: 1 at no marks, a half at the pass mark and 0 at full marks."""
    mean, pass_mark = prospects.mean, prospects.pass_mark
    with np.errstate(divide="ignore", invalid="ignore"):
        under, over = 1 - mean / pass_mark / 2, TOSS_UP * (100 - mean) / (100 - pass_mark)
    return np.where(prospects.under_pass_mark, under, np.nan_to_num(over, nan=TOSS_UP)).clip(0, 1)


def learners(seed: int) -> dict[str, Callable[[Sequence[FinishedTerm]], Baseline]]:
    """By name, what makes each baseline from a history. None is tuned."""
    regression = LogisticRegression(max_iter=1000)
    return {
        "Decision tree": partial(
            WeeklyClassifier, DecisionTreeClassifier(criterion="entropy", random_state=seed), _min_max_columns
        ),
        "Random forest": partial(
            WeeklyClassifier, RandomForestClassifier(random_state=seed), _min_max_columns
        ),
        "LSTM": partial(_recurrent, nn.LSTM, seed),
        "GRU": partial(_recurrent, nn.GRU, seed),
        "Logistic regression": partial(WeeklyClassifier, regression, _min_max_columns),
        "Logistic regression, class-relative": partial(WeeklyClassifier, regression, _relative_columns),
    }


@dataclass
class WeeklyClassifier:
    """A scikit-learn classifier for each week, trained on the history at the same point of its term."""

    estimator: Any
    columns: Callable[[Term], Floats]
    history: Sequence[FinishedTerm]
    _fitted: dict[float, Callable[[Floats], Doubles]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._past = [self.columns(finished.term) for finished in self.history]

    def __call__(self, term: Term) -> Doubles:
        weeks = enumerate(self.columns(term), 1)
        return np.array([self._at(week / term.length)(columns.T) for week, columns in weeks])

    def _at(self, elapsed: float) -> Callable[[Floats], Doubles]:
        if elapsed not in self._fitted:
            rows, outcomes = [], []
            for finished, columns in zip(self.history, self._past, strict=True):
                week = int(np.clip(round(elapsed * finished.term.length), 1, len(columns))) - 1
                scored = finished.term.enrolled[week] & ~np.isnan(finished.failed)
                rows.append(columns[week].T[scored])
                outcomes.append(finished.failed[scored])
            self._fitted[elapsed] = self._fit(np.concatenate(rows), np.concatenate(outcomes))
        return self._fitted[elapsed]

    def _fit(self, rows: Floats, failed: Floats) -> Callable[[Floats], Doubles]:
        if len(np.unique(failed)) < 2:
            return lambda new: np.full(len(new), float(failed.any()))
        fitted = clone(self.estimator).fit(rows, failed)
        return lambda new: np.asarray(fitted.predict_proba(new)[:, 1], float)


def _min_max_columns(term: Term) -> Floats:
    """Each signal and "any clicks", for the week and as a mean so far."""
    weekly = np.concatenate([min_max(term), term.values[:, [POSITION["clicks"]]] > 0], axis=1)
    so_far = weekly.cumsum(axis=0) / np.arange(1, len(weekly) + 1, dtype=np.float32)[:, None, None]
    return np.concatenate([weekly, so_far, np.tile(term.traits, (len(weekly), 1, 1))], axis=1)


def _relative_columns(term: Term) -> Floats:
    own = class_relative(term).own
    return term.every_week(own.reshape(len(own), own.shape[1] * own.shape[2], own.shape[3]), 0)


@one_thread()
def _recurrent(cell: type[nn.GRU] | type[nn.LSTM], seed: int, history: Sequence[FinishedTerm]) -> Baseline:
    """The published network without its pre-training."""
    torch.manual_seed(seed)
    network = PublishedNetwork(cell)
    published.train(network, published.examples_of(history), silent)
    forward = partial(on_arrays, network)
    return lambda term: term.every_week(sigmoid(run(forward, published_inputs(term))), TOSS_UP)
