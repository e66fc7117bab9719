"""The back-propagation network: one hidden layer of sigmoid units, and a linear output.

The networks are so small that a step's cost is all overhead, so many are trained at once: every array of
weights may have leading axes, one network to each position.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.grades.learners.sample import Floats, Positions

Singles = NDArray[np.float32]


class Weights(NamedTuple):
    hidden: Singles
    """Units by inputs, the last input being the constant 1."""
    output: Singles
    """One by units."""
    bias: Singles
    """One by one."""


@dataclass(frozen=True, eq=False)
class Networks:
    """Networks whose outputs are averaged, with the scaling that they were trained on."""

    columns: Positions
    knots: Floats
    levels: Floats
    """Each column is scaled along the straight lines that take its `knots` to its `levels`."""
    hidden: Singles
    output: Singles
    bias: Singles
    grade_scale: Floats
    """The grade at an output of 0, and how much each unit of output adds."""

    def predict(self, inputs: Floats) -> Floats:
        scaled = scale(inputs[:, self.columns], self.knots, self.levels)
        _, outputs = forward(Weights(self.hidden, self.output, self.bias), scaled)
        return np.asarray(self.grade_scale[0] + self.grade_scale[1] * outputs.mean(axis=0, dtype=float)[0])


def scale(inputs: Floats, knots: Floats, levels: Floats) -> Singles:
    """Inputs by rows, as `forward` takes them."""
    columns = [np.interp(*line) for line in zip(inputs.T, knots, levels, strict=True)]
    return np.array([*columns, np.ones(len(inputs))], np.float32)


def initial_weights(
    networks: Sequence[int], inputs: int, units: int, spread: float, random: np.random.Generator
) -> Weights:
    """`spread` is the standard deviation of a hidden weight."""
    return Weights(
        random.normal(0, spread, (*networks, units, inputs + 1)).astype(np.float32),
        random.normal(0, units**-0.5, (*networks, 1, units)).astype(np.float32),
        np.zeros((*networks, 1, 1), np.float32),
    )


def forward(weights: Weights, inputs: Singles) -> tuple[Singles, Singles]:
    """The hidden units' activity, and the outputs."""
    # The logistic function, in the form that cannot overflow.
    activity = np.tanh((0.5 * weights.hidden) @ inputs)
    activity += 1
    activity *= 0.5
    return activity, weights.output @ activity + weights.bias


def backward(weights: Weights, inputs: Singles, activity: Singles, slope: Singles) -> Weights:
    """The gradient of a loss, given its `slope` at each output."""
    inner = 1 - activity
    inner *= activity
    inner *= slope
    return Weights(
        (inner @ inputs.mT) * weights.output.mT, slope @ activity.mT, slope.sum(axis=-1, keepdims=True)
    )
