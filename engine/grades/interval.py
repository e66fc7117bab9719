"""The range round a forecast, set by how far forecasts for unseen students missed (conformal prediction)."""

from dataclasses import dataclass

import numpy as np

from engine.grades.learners.sample import Floats
from engine.grades.result import Forecast


@dataclass(frozen=True, eq=False)
class Interval:
    line: Floats
    """Slope, intercept and floor of the usual size of a miss, by forecast: low ones tend to miss by more."""
    multiples: Floats
    """The range's two ends, as multiples of that usual miss."""

    def ends(self, forecasts: Floats, limits: Floats) -> Floats:
        """The low ends and the high ends, kept within the lowest and highest grade."""
        return np.asarray(
            np.clip(forecasts + self.multiples[:, None] * _usual(self.line, forecasts), *limits)
        )

    def around(self, forecasts: Floats, limits: Floats) -> list[Forecast]:
        rows = np.vstack([forecasts, self.ends(forecasts, limits)]).T
        return [Forecast(*row) for row in rows.round(2).tolist()]


def calibrate(forecasts: Floats, grades: Floats, students: int, coverage: float) -> Interval:
    """No forecast came from a model that trained on its student. A student may have several."""
    misses = grades - forecasts
    centred, sizes = forecasts - forecasts.mean(), abs(misses)
    slope = centred @ sizes / (centred @ centred or 1)
    line = np.array([slope, sizes.mean() - slope * forecasts.mean(), sizes.mean() / 2 or 1])
    # Each tail is set a little further out, by what so few students leave unknown.
    tail = max(0, ((1 - coverage) / 2 * (students + 1) - 0.5) / students)
    low, high = np.quantile(misses / _usual(line, forecasts), [tail, 1 - tail], method="hazen")
    return Interval(line, np.array([min(low, 0), max(high, 0)]))


def _usual(line: Floats, forecasts: Floats) -> Floats:
    return np.asarray(np.maximum(line[0] * forecasts + line[1], line[2]))
