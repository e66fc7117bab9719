"""What a fit found, in the form that the report, the terminal and JSON all show."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.grades.comparison import Comparison, Estimate
from engine.grades.fit import Fit
from engine.grades.interval import calibrate
from engine.grades.learners.published import GOALS
from engine.grades.learners.training import PARTS
from engine.grades.screening import Screened
from engine.grades.table import GradeTable

MODELS = ("default", "networks_selected", "networks_all", "paper", "paper_all", "mean", "ridge", "forest")


@dataclass(frozen=True)
class Driver:
    column: str
    importance: float
    selected: bool
    selected_share: float
    """The share of splits that select it with an importance above zero, each on its own training students."""
    correlation: float
    """Spearman's, with the grade. Importance has no sign."""

    @property
    def helps(self) -> bool:
        """It is selected on merit, and not to make up the number."""
        return self.selected and self.importance > 0


@dataclass(frozen=True)
class Score:
    model: str
    mse: Estimate
    gain: Estimate
    """The share of the mean's squared error that it removes."""
    mean_miss: float
    largest_error: float
    smallest_error: float
    """Forecast less grade, each in the split where it is of middling size."""


@dataclass(frozen=True)
class Goal:
    goal: float
    reached: int
    """In how many splits."""
    epochs: int | None
    """The median of those."""


@dataclass(frozen=True)
class Training:
    model: str
    seconds: float
    goals: list[Goal]


@dataclass(frozen=True)
class Range:
    coverage: float
    measured_coverage: float | None
    mean_width: float


@dataclass(frozen=True)
class Summary:
    target: str
    recipe: str
    week: int | None
    rows: int
    students: int
    gaps: int
    inactive: int
    rows_left_out: dict[str, int]
    columns_left_out: dict[str, str]
    made_of_parts: bool
    selected: list[str]
    leaf_size: int
    trees: int
    drivers: list[Driver]
    splits: int
    test_share: float
    beats_mean: bool
    scores: list[Score]
    training: list[Training]
    shares: dict[str, float]
    range: Range

    def score(self, model: str) -> Score:
        return next(score for score in self.scores if score.model == model)


def summarise(table: GradeTable, screened: Screened, fit: Fit) -> Summary:
    sample, comparison, settings = screened.sample, fit.comparison, fit.settings
    drivers = _drivers(fit)
    goals = sorted({*GOALS, settings.goal}, reverse=True)
    parts = PARTS if settings.method.blends_forecasts else (settings.recipe,)
    return Summary(
        target=table.target,
        recipe=settings.recipe,
        week=table.week,
        rows=len(sample.grades),
        students=sample.students,
        gaps=int(np.isnan(sample.inputs).sum()),
        inactive=screened.inactive,
        rows_left_out=screened.rows_left_out,
        columns_left_out=screened.columns_left_out,
        made_of_parts=screened.made_of_parts,
        selected=[driver.column for driver in drivers if driver.selected],
        leaf_size=fit.selection.leaf_size,
        trees=fit.selection.trees,
        drivers=drivers,
        splits=len(comparison.tests),
        test_share=float(comparison.tests.mean()),
        beats_mean=fit.model.about.beats_mean,
        scores=[_score(comparison, model) for model in MODELS],
        training=[
            Training(
                name, run.seconds, [_goal(goal, [d.epochs_to(goal) for d in run.descents]) for goal in goals]
            )
            for name, run in comparison.published.items()
        ],
        shares=dict(zip(parts, fit.model.blend.shares.tolist(), strict=True)),
        range=_range(fit),
    )


def _drivers(fit: Fit) -> list[Driver]:
    sample, helpful = fit.comparison.sample, fit.comparison.helpful
    width = len(sample.columns)
    shares = np.bincount(np.concatenate(helpful), minlength=width) / len(helpful)
    correlations = pd.DataFrame(np.c_[sample.inputs, sample.grades]).corr("spearman").fillna(0).to_numpy()[-1]
    return [
        Driver(
            sample.columns[n],
            float(fit.selection.importance[n]),
            place < fit.settings.top,
            float(shares[n]),
            float(correlations[n]),
        )
        for place, n in enumerate(fit.selection.top(width))
    ]


def _score(comparison: Comparison, model: str) -> Score:
    misses = comparison.misses(model)

    def middling(rows: np.ndarray) -> float:
        return float(sorted(misses[np.arange(len(misses)), rows], key=abs)[len(misses) // 2])

    return Score(
        model,
        comparison.error(model),
        comparison.gain(model),
        float(np.nanmean(abs(misses))),
        middling(np.nanargmax(abs(misses), axis=1)),
        middling(np.nanargmin(abs(misses), axis=1)),
    )


def _goal(goal: float, epochs: list[int | None]) -> Goal:
    reached = [count for count in epochs if count is not None]
    return Goal(goal, len(reached), int(np.median(reached)) if reached else None)


def _range(fit: Fit) -> Range:
    """Each split's ranges are set without its test students, and then checked on them."""
    tests, sample = fit.comparison.tests, fit.comparison.sample
    forecasts, coverage = fit.comparison.forecasts[fit.settings.recipe], fit.settings.coverage
    inside = []
    for test, own in zip(tests, forecasts, strict=True):
        split, row = np.nonzero(tests & ~test)
        if len(row):
            interval = calibrate(
                forecasts[split, row], sample.grades[row], len(set(sample.student[row])), coverage
            )
            low, high = interval.ends(own[test], sample.only(~test).limits)
            inside.extend((low <= sample.grades[test]) & (sample.grades[test] <= high))
    low, high = fit.model.interval.ends(forecasts[tests], sample.limits)
    return Range(coverage, float(np.mean(inside)) if inside else None, float((high - low).mean()))
