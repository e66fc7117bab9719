"""A weighted mean of models."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.grades.learners.forest import Forest
from engine.grades.learners.network import Networks
from engine.grades.learners.ridge import Ridge
from engine.grades.learners.sample import Floats, Sample, fill_gaps

Part = Networks | Forest | Ridge
STUDENTS_TO_A_POWER = 20
"""A part's say falls as a power of its error, and more students make a gap between errors more telling."""


@dataclass(frozen=True, eq=False)
class Blend:
    parts: tuple[Part, ...]
    shares: Floats
    typical: Floats
    """What stands in for a gap in each column."""
    limits: Floats
    """The lowest and highest grade in training. No forecast goes beyond them."""

    def predict(self, inputs: Floats) -> Floats:
        filled = fill_gaps(inputs, self.typical)
        forecasts = np.clip([part.predict(filled) for part in self.parts], *self.limits)
        return np.asarray(self.shares @ forecasts)


def blend(parts: Sequence[Part], unseen: Sequence[Floats], sample: Sample) -> Blend:
    """`unseen` has each part's forecasts for the sample's rows, made without training on the row."""
    errors = ((np.clip(unseen, *sample.limits) - sample.grades) ** 2).mean(axis=1) + 1e-12
    shares = (errors.min() / errors) ** (sample.students / STUDENTS_TO_A_POWER)
    return Blend(tuple(parts), shares / shares.sum(), sample.typical, sample.limits)


def alone(part: Part, sample: Sample) -> Blend:
    return Blend((part,), np.ones(1), sample.typical, sample.limits)
