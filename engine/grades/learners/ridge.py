"""Ridge regression, written out because a preview cannot afford to import scikit-learn."""

from dataclasses import dataclass

import numpy as np

from engine.grades.learners.sample import Floats, Sample

PENALTIES = np.logspace(-2, 5, 29)


@dataclass(frozen=True, eq=False)
class Ridge:
    slopes: Floats
    intercept: Floats

    def predict(self, inputs: Floats) -> Floats:
        return np.asarray(inputs @ self.slopes + self.intercept)


def fit_ridge(sample: Sample) -> tuple[Ridge, Floats]:
    """The fit whose penalty has the least leave-one-out error, and its leave-one-out forecasts."""
    centre, mean = sample.inputs.mean(axis=0), sample.grades.mean()
    spread = np.where(np.ptp(sample.inputs, axis=0) > 0, sample.inputs.std(axis=0), np.inf)
    left, strengths, right = np.linalg.svd((sample.inputs - centre) / spread, full_matrices=False)
    projected = left.T @ (sample.grades - mean)
    kept = strengths**2 / (strengths**2 + PENALTIES[:, None])
    leverage = kept @ (left**2).T + 1 / len(left)
    misses = (sample.grades - mean - (kept * projected) @ left.T) / (1 - leverage)
    best = (misses**2).mean(axis=1).argmin()
    slopes = (strengths / (strengths**2 + PENALTIES[best]) * projected) @ right / spread
    return Ridge(slopes, np.array([mean - centre @ slopes])), sample.grades - misses[best]
