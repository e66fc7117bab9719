"""The default recipe, on one set of training students."""

import numpy as np

from engine.grades.choices import FitSettings
from engine.grades.learners.blend import Blend, blend
from engine.grades.learners.regularised import train_regularised
from engine.grades.learners.ridge import fit_ridge
from engine.grades.learners.sample import Sample
from engine.grades.learners.selection import Selection

PARTS = ("networks_selected", "networks_all", "forest", "ridge")
"""The parts of the blend, in order."""


def train_default(sample: Sample, selection: Selection, settings: FitSettings) -> Blend:
    """`sample` has no gaps. No one kind of model wins on every class, so each has a say by its error."""
    random = np.random.default_rng(settings.seed)
    on_selected, first = train_regularised(sample, selection.top(settings.top), settings.hidden, random)
    on_all, second = train_regularised(sample, np.arange(len(sample.columns)), settings.hidden, random)
    ridge, third = fit_ridge(sample)
    parts = (on_selected, on_all, selection.forest, ridge)
    return blend(parts, (first, second, selection.unseen, third), sample)
