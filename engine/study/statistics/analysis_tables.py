"""An analysis as tables, and as JSON."""

import math
from dataclasses import asdict, astuple
from typing import Any

from engine.study.statistics.analysis import Analysis, Attrition
from engine.study.tables import Table, labels, table


def published_table(analysis: Analysis) -> Table:
    """The arms with their adjusted means, and the test on the first row."""
    effect = analysis.ancova.effect
    test = (effect.f, *effect.df, effect.p, effect.partial_eta_squared)
    columns = ("arm", "n", "mean", "sd", "adjusted_mean", "se", "interval", "f", "df1", "df2", "p")
    rows = [
        (
            arm.arm,
            arm.n,
            arm.mean,
            arm.sd,
            arm.adjusted_mean,
            arm.se,
            arm.interval,
            *([None] * 5 if place else test),
        )
        for place, arm in enumerate(analysis.ancova.arms)
    ]
    return table("ancova", [*columns, "partial_eta_squared"], rows, analysis.outcome)


def attrition_table(arms: tuple[Attrition, ...], outcome: str) -> Table:
    columns = (
        "arm",
        "students",
        "withdrawn",
        "missing_post",
        "missing_pre",
        "missing_pre_mean",
        "others_pre_mean",
    )
    return table("attrition", columns, map(astuple, arms), outcome)


def analysis_tables(analysis: Analysis) -> list[Table]:
    fit, outcome, words = analysis.ancova, analysis.outcome, labels()["terms"]
    columns = [
        "arm",
        "versus",
        "estimate",
        "se",
        "interval",
        "robust_interval",
        "class_interval",
        "p",
        "standardised",
    ]
    if fit.differences[0].class_interval is None:
        columns.remove("class_interval")
    differences = [[getattr(difference, key) for key in columns] for difference in fit.differences]
    sources: list[tuple[object, ...]] = [
        (words[name], term.sum_of_squares, term.df[0], term.f, term.p, term.partial_eta_squared)
        for name, term in (("covariate", fit.covariate), ("arm", fit.effect))
    ]
    sources.append((words["error"], fit.error_sum_of_squares, fit.effect.df[1], None, None, None))
    checks = [
        (words[name], *((test.f, *test.df, test.p) if test else [None] * 4))
        for name, test in (("equal_slopes", fit.equal_slopes), ("equal_variances", fit.equal_variances))
    ]
    return [
        published_table(analysis),
        table("differences", columns, differences, outcome),
        attrition_table(analysis.attrition, outcome),
        table(
            "sources", ("source", "sum_of_squares", "df", "f", "p", "partial_eta_squared"), sources, outcome
        ),
        table("checks", ("check", "f", "df1", "df2", "p"), checks, outcome),
    ]


def as_json(analysis: Analysis) -> Any:
    """The test of the arms at the top level, and null for whatever can't be computed."""
    fit = asdict(analysis.ancova)
    effect, arms = fit.pop("effect"), fit.pop("arms")
    arms = [arm | asdict(lost) for arm, lost in zip(arms, analysis.attrition, strict=True)]
    return _finite({"outcome": analysis.outcome, **effect, "arms": arms, **fit, "notes": analysis.notes})


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(part) for part in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
