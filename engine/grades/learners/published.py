"""The network's training as published: min-max scaling, and plain gradient descent to an error goal."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.errors import InputError
from engine.grades.choices import FitSettings
from engine.grades.learners.network import Networks, Weights, backward, forward, initial_weights, scale
from engine.grades.learners.sample import Floats, Positions, Sample

GOALS = (0.1, 0.01, 0.001)
REACH = np.array([-100.0, 100.0])
"""Min-max scaling runs on in a straight line, far past the training range of -1 to 1."""


@dataclass(frozen=True, eq=False)
class Descent:
    network: Networks
    errors: Floats
    """The mean squared training error, with grades scaled from 0 to 1, after 0, 1, 2... epochs."""

    def epochs_to(self, goal: float) -> int | None:
        reached = np.flatnonzero(self.errors <= goal)
        return int(reached[0]) if len(reached) else None


def train_published(
    samples: Sequence[Sample], columns: Sequence[Positions], settings: FitSettings
) -> list[Descent]:
    """One network for each sample, on that sample's `columns`. All have equally many."""
    count, width, rows = len(samples), len(columns[0]), max(len(sample.grades) for sample in samples)
    inputs = np.zeros((count, width + 1, rows), np.float32)
    targets, shares = np.zeros((2, count, 1, rows), np.float32)
    knots, levels = np.zeros((2, count, width, 2))
    grade_scales = np.array([[sample.grades.min(), np.ptp(sample.grades) or 1] for sample in samples])
    for number, (sample, chosen) in enumerate(zip(samples, columns, strict=True)):
        values, own = sample.inputs[:, chosen], slice(len(sample.grades))
        half = np.ptp(values, axis=0)[:, None] / 2
        knots[number] = values.min(axis=0)[:, None] + half * (1 + REACH)
        levels[number] = REACH * (half > 0)
        inputs[number, :, own] = scale(values, knots[number], levels[number])
        targets[number, 0, own] = (sample.grades - grade_scales[number, 0]) / grade_scales[number, 1]
        shares[number, 0, own] = 1 / len(sample.grades)
    weights = initial_weights([count], width, settings.hidden, 0.5, np.random.default_rng(settings.seed))
    errors = _descend(weights, inputs, targets, shares, settings)
    return [
        Descent(
            Networks(
                chosen, knots[n], levels[n], *Weights(*(w[[n]] for w in weights)), grade_scale=grade_scales[n]
            ),
            errors[n][~np.isnan(errors[n])],
        )
        for n, chosen in enumerate(columns)
    ]


def _descend(
    final: Weights, inputs: np.ndarray, targets: np.ndarray, shares: np.ndarray, settings: FitSettings
) -> Floats:
    """Train `final` in place. Gives networks by epochs of training errors, NaN once a network has stopped."""
    errors = np.full((len(inputs), settings.epochs + 1), np.nan)
    running, weights = np.arange(len(inputs)), final
    for epoch in range(settings.epochs + 1):
        activity, outputs = forward(weights, inputs)
        misses = outputs - targets
        slope = misses * shares
        errors[running, epoch] = error = (slope @ misses.mT).ravel()
        if error.max() > 1e6:
            raise InputError(
                f"The network's error grows without end at a learning rate of {settings.learning_rate:g}. "
                "Lower --learning-rate."
            )
        going = (error > settings.goal) & (epoch < settings.epochs)
        if not going.all():
            for kept, current in zip(final, weights, strict=True):
                kept[running] = current
            if not going.any():
                break
            weights = Weights(*(array[going] for array in weights))
            running, inputs, targets, shares, activity, slope = (
                array[going] for array in (running, inputs, targets, shares, activity, slope)
            )
        for array, gradient in zip(weights, backward(weights, inputs, activity, slope), strict=True):
            array -= 2 * settings.learning_rate * gradient
    return errors
