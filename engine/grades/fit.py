"""One whole fit: judge the recipe on held-out students, then train it on everyone."""

from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from engine.grades.choices import FitSettings
from engine.grades.comparison import Comparison, Timer, compare
from engine.grades.interval import calibrate
from engine.grades.learners.blend import alone
from engine.grades.learners.published import train_published
from engine.grades.learners.sample import Sample
from engine.grades.learners.selection import Selection, select
from engine.grades.learners.training import train_default
from engine.grades.model import About, GradeModel


@dataclass(frozen=True, eq=False)
class Fit:
    settings: FitSettings
    selection: Selection
    comparison: Comparison
    model: GradeModel


def fit(sample: Sample, settings: FitSettings, timer: Timer, week: int | None = None) -> Fit:
    """`timer` gives seconds, for the published comparison of training times."""
    # On arrays this small, a second thread spends its time waiting for the first.
    with threadpool_limits(1):
        comparison = compare(sample, settings, timer)
        whole = sample.filled()
        selection = select(whole, settings.leaf_sizes, settings.most_trees, settings.seed)
        if not settings.method.blends_forecasts:
            top = selection.top(settings.top)
            whole = replace(whole, columns=tuple(whole.columns[n] for n in top), inputs=whole.inputs[:, top])
            blend = alone(train_published([whole], [np.arange(len(top))], settings)[0].network, whole)
        else:
            blend = train_default(whole, selection, settings)
    split, row = np.nonzero(comparison.tests)
    forecasts = comparison.forecasts[settings.recipe][split, row]
    interval = calibrate(forecasts, sample.grades[row], len(set(sample.student[row])), settings.coverage)
    beats_mean = comparison.gain(settings.recipe).low > 0
    about = About(
        columns=whole.columns,
        lowest=whole.inputs.min(axis=0).tolist(),
        highest=whole.inputs.max(axis=0).tolist(),
        coverage=settings.coverage,
        beats_mean=beats_mean,
        week=week,
    )
    return Fit(settings, selection, comparison, GradeModel(about, blend, interval))
