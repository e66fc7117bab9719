"""Every model, judged on the same repeated splits. Nothing is learnt from a split's test students."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from engine.grades.choices import FitSettings
from engine.grades.learners.blend import alone
from engine.grades.learners.published import Descent, train_published
from engine.grades.learners.sample import FOLDS, Floats, Mask, Positions, Sample, fill_gaps
from engine.grades.learners.selection import select
from engine.grades.learners.training import PARTS, train_default

Timer = Callable[[], float]
TREES_IN_A_SPLIT = 100
"""Each split searches again, with fewer trees than the final search."""


@dataclass(frozen=True)
class Estimate:
    """A mean over splits, with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class PublishedRun:
    descents: list[Descent]
    seconds: float
    """For one network."""


@dataclass(frozen=True, eq=False)
class Comparison:
    sample: Sample
    tests: Mask
    """Splits by rows: who was held out."""
    forecasts: dict[str, Floats]
    """For each model, splits by rows. NaN where the row was trained on."""
    helpful: list[Positions]
    """For each split, the selected columns whose importance was above zero."""
    published: dict[str, PublishedRun]

    def misses(self, model: str) -> Floats:
        return self.forecasts[model] - self.sample.grades

    def error(self, model: str) -> Estimate:
        estimate = self._estimate(self._errors(model))
        return Estimate(estimate.value, max(estimate.low, 0), estimate.high)

    def gain(self, model: str) -> Estimate:
        """How much of the error of guessing the mean the model removes."""
        guessing, own = self._errors("mean"), self._errors(model)
        left = own.mean() / guessing.mean()
        # The delta method for a ratio of two means.
        estimate = self._estimate(1 - left - (own - left * guessing) / guessing.mean())
        return Estimate(estimate.value, estimate.low, min(estimate.high, 1))

    def _errors(self, model: str) -> Floats:
        return np.asarray(np.nanmean(self.misses(model) ** 2, axis=1))

    def _estimate(self, values: Floats) -> Estimate:
        # Splits share training students, so the plain standard error is too small (Nadeau and Bengio, 2003).
        count, share = len(values), self.tests.mean()
        margin = stdtrit(count - 1, 0.975) * values.std(ddof=1) * math.sqrt(1 / count + share / (1 - share))
        mean = float(values.mean())
        return Estimate(mean, mean - float(margin), mean + float(margin))


def compare(sample: Sample, settings: FitSettings, timer: Timer) -> Comparison:
    tests = _splits(sample, settings)
    trainings = [sample.only(~test).filled() for test in tests]
    unseen = [
        fill_gaps(sample.inputs[test], part.typical) for test, part in zip(tests, trainings, strict=True)
    ]
    results: dict[str, list[Floats]] = {name: [] for name in ("mean", "default", *PARTS)}
    selections, helpful = [], []
    for number, (training, inputs) in enumerate(zip(trainings, unseen, strict=True)):
        trees = min(settings.most_trees, TREES_IN_A_SPLIT)
        selection = select(training, settings.leaf_sizes, trees, settings.seed + number)
        selections.append(selection.top(settings.top))
        helpful.append(selection.helpful(settings.top))
        default = train_default(training, selection, settings)
        results["mean"].append(np.full(len(inputs), training.grades.mean()))
        results["default"].append(default.predict(inputs))
        for name, part in zip(PARTS, default.parts, strict=True):
            results[name].append(part.predict(inputs))

    published = {}
    everything = [np.arange(len(sample.columns))] * len(tests)
    for name, columns in (("paper", selections), ("paper_all", everything)):
        start = timer()
        descents = train_published(trainings, columns, settings)
        published[name] = PublishedRun(descents, (timer() - start) / len(tests))
        results[name] = [
            alone(descent.network, training).predict(inputs)
            for descent, training, inputs in zip(descents, trainings, unseen, strict=True)
        ]

    forecasts = {name: np.full(tests.shape, np.nan) for name in results}
    for name, values in results.items():
        forecasts[name][tests] = np.concatenate(values)
    return Comparison(sample, tests, forecasts, helpful, published)


def _splits(sample: Sample, settings: FitSettings) -> Mask:
    random = np.random.default_rng(settings.seed)
    count = settings.splits or FOLDS * (3 if sample.students <= 200 else 2 if sample.students <= 1000 else 1)
    share = settings.test_share or settings.method.test_share
    if share:
        return np.array([sample.held_out(share, random) for _ in range(count)])
    return np.concatenate([sample.folds(random) for _ in range(math.ceil(count / FOLDS))])[:count]
