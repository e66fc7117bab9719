"""The network's training by default: weight decay, early stopping, and an average of five networks."""

import numpy as np

from engine.grades.learners.network import Networks, Weights, backward, forward, initial_weights, scale
from engine.grades.learners.sample import FOLDS, Floats, Positions, Sample

DECAYS = np.array([0.04, 0.2, 0.8], np.float32)
MOST_EPOCHS = 300
PATIENCE = 80
RATE, MOMENTUM, MEMORY = 0.04, 0.9, 0.99
KNOTS = np.linspace(0, 1, 41)


def train_regularised(
    sample: Sample, columns: Positions, units: int, random: np.random.Generator
) -> tuple[Networks, Floats]:
    """The networks, and each row's forecast by the one that did not train on it.

    Each network holds out a different fifth of the students. One decay and one stopping epoch serve all
    five, since a fifth of a class is too few to choose them by.
    """
    values = sample.inputs[:, columns]
    knots = np.quantile(values, KNOTS, axis=0).T
    levels = np.array([_levels(*pair) for pair in zip(values.T, knots, strict=True)])
    inputs = scale(values, knots, levels)
    grade_scale = np.array([sample.grades.mean(), sample.grades.std() or 1])
    targets = ((sample.grades - grade_scale[0]) / grade_scale[1]).astype(np.float32)
    held = sample.folds(random)[:, None, :]
    shares = (~held / (~held).sum(axis=-1, keepdims=True)).astype(np.float32)
    decay = DECAYS[:, None, None, None] / len(targets)
    pulls = (decay, decay, 0 * decay)

    weights = initial_weights([len(DECAYS), FOLDS], len(columns), units, len(columns) ** -0.5, random)
    weights.bias[:] = -0.5 * weights.output.sum(axis=-1, keepdims=True)
    speeds, sizes = ([np.zeros_like(array) for array in weights] for _ in range(2))
    least, best_epoch = np.inf, 0
    for epoch in range(1, MOST_EPOCHS + 1):
        activity, outputs = forward(weights, inputs)
        unseen = (outputs * held).sum(axis=(1, 2))
        errors = ((unseen - targets) ** 2).mean(axis=1)
        if errors.min() < least:
            least, best_epoch = errors.min(), epoch
            best, forecasts = Weights(*(w[errors.argmin()].copy() for w in weights)), unseen[errors.argmin()]
        elif epoch - best_epoch > PATIENCE:
            break
        gradients = backward(weights, inputs, activity, (outputs - targets) * shares)
        # Adam. The output's bias only sets the mean, so it does not decay.
        for array, gradient, pull, speed, size in zip(weights, gradients, pulls, speeds, sizes, strict=True):
            gradient += pull * array
            speed += (1 - MOMENTUM) * (gradient - speed)
            size += (1 - MEMORY) * (gradient**2 - size)
            array -= RATE / (1 - MOMENTUM**epoch) * speed / (np.sqrt(size / (1 - MEMORY**epoch)) + 1e-8)
    return Networks(columns, knots, levels, *best, grade_scale), grade_scale[0] + grade_scale[1] * forecasts


def _levels(values: Floats, knots: Floats) -> Floats:
    """Half standard score and half rank, so that one student's thousand clicks do not flatten the rest."""
    if knots[0] == knots[-1]:
        return np.zeros_like(knots)
    ordered = np.sort(values)
    share_below = (ordered.searchsorted(knots) + ordered.searchsorted(knots, "right")) / (2 * len(values))
    mixed = np.clip((knots - values.mean()) / values.std(), -3, 3) + (share_below - 0.5) * 12**0.5
    return np.asarray(mixed / np.interp(values, knots, mixed).std())
