"""The default network's arithmetic: a small ensemble of GRUs in which doing better cannot raise the risk.

Training does it on torch's tensors, for the gradients. A weekly prediction does it on NumPy's arrays,
as loading torch would take longer than all the rest of most classes' week.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Generic, TypeVar

import numpy as np

from engine.course.signals import SIGNALS
from engine.prediction.inputs import CONTEXT, MEASURES
from engine.prediction.term import Floats

MEMBERS = 3
UNITS = 24
SETTING = 12
"""Units that sum up the context."""
OWN = len(SIGNALS) * MEASURES
GATES = [len(SIGNALS), UNITS, UNITS, UNITS, 1]
SHAPES = {
    "context": (MEMBERS, SETTING, CONTEXT),
    "context_bias": (MEMBERS, SETTING, 1),
    "gates": (MEMBERS, sum(GATES), SETTING),
    "gate_bias": (MEMBERS, sum(GATES), 1),
    "own": (MEMBERS, UNITS, OWN),
    "recurrent": (MEMBERS, UNITS, UNITS),
    "direct": (MEMBERS, 1, OWN),
}
"""Of the weights, by name."""

Array = TypeVar("Array", bound=Any)


@dataclass(frozen=True)
class Library(Generic[Array]):
    """What NumPy and torch each have under a name of their own."""

    tanh: Callable[[Array], Array]
    sigmoid: Callable[[Array], Array]
    add_product: Callable[[Array, Array, Array], Array]
    """The first plus the matrix product of the other two, for each member."""
    move: Callable[[Array, Array, Array], Array]
    """From the first toward the second, by the third's share of the way."""
    repeat: Callable[[Array, tuple[int, ...]], Array]
    """To this shape, without a copy."""
    zeros: Callable[[tuple[int, ...]], Array]
    split: Callable[[Array, list[int], int], Sequence[Array]]
    """Into parts of these sizes, along an axis."""
    join: Callable[[list[Array], int], Array]


NUMPY = Library[Floats](
    np.tanh,
    lambda logits: 0.5 + 0.5 * np.tanh(0.5 * logits),
    lambda term, left, right: left @ right + term,
    lambda start, end, share: start + share * (end - start),
    np.broadcast_to,
    lambda shape: np.zeros(shape, np.float32),
    lambda whole, sizes, axis: np.split(whole, list(accumulate(sizes[:-1])), axis),
    np.concatenate,
)


def log_odds(library: Library[Array], weights: Mapping[str, Array], own: Array, context: Array) -> Array:
    """Of not passing: members by steps by students. `own` and `context` are as in `Inputs`.

    The gates read only the context, and every weight on the path of a student's own work is positive.
    So the state can only rise with that work, and the risk only fall, whatever the training data.
    """
    tanh, sigmoid, add_product = library.tanh, library.sigmoid, library.add_product
    students = own.shape[-1]
    state = library.zeros((MEMBERS, UNITS, students))
    reading = library.join([weights["own"], weights["direct"]], 1)
    steps = []
    for work, facts in zip(own, context, strict=True):
        for_each = library.repeat(facts, (MEMBERS, CONTEXT, students))
        setting = tanh(add_product(weights["context_bias"], weights["context"], for_each))
        gates = add_product(weights["gate_bias"], weights["gates"], setting)
        heed, shift, update, output, base = library.split(gates, GATES, 1)
        heeded = (work * (sigmoid(heed) * 2)[:, :, None]).reshape(MEMBERS, OWN, students)
        drive, direct = library.split(reading @ heeded, [UNITS, 1], 1)
        candidate = tanh(add_product(drive + shift, weights["recurrent"], state))
        state = library.move(state, candidate, sigmoid(update))
        steps.append(base - direct - (state * sigmoid(output)).sum(1)[:, None] * (12 / UNITS))
    return library.join(steps, 1)
