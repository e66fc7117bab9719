"""A grown forest as plain arrays, so that applying it needs neither scikit-learn nor a pickle."""

from dataclasses import dataclass

import numpy as np

from engine.grades.learners.sample import Floats, Positions

ROWS_AT_ONCE = 500


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all the trees in one sequence. A leaf's children are itself."""

    roots: Positions
    children: Positions
    """Nodes by two: where to go at or below the threshold, and above it."""
    column: Positions
    threshold: Floats
    value: Floats

    def __post_init__(self) -> None:
        if (self.children < np.arange(len(self.children))[:, None]).any():
            raise ValueError("a branch leads back up its tree, so a descent would never end")

    def predict(self, inputs: Floats) -> Floats:
        # The thresholds were chosen between single-precision values.
        batches = np.array_split(inputs.astype(np.float32), len(inputs) // ROWS_AT_ONCE + 1)
        return np.concatenate([self.value[self._leaves(batch)].mean(axis=1) for batch in batches])

    def _leaves(self, inputs: np.ndarray) -> Positions:
        nodes = np.tile(self.roots, (len(inputs), 1))
        while True:
            above = np.take_along_axis(inputs, self.column[nodes], axis=1) > self.threshold[nodes]
            lower = self.children[nodes, above.astype(np.intp)]
            if np.array_equal(lower, nodes):
                return nodes
            nodes = lower
