"""The report's plots."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from engine.charts import MUTED, new_figure
from engine.study.statistics.analysis import Analysis
from engine.study.tables import Table, labels

MOST_POINTS = 600
MARKERS = "osD^vP"


def post_against_pre(analysis: Analysis) -> Figure:
    """Each arm's students, under the parallel lines that the model fits."""
    words, students = labels()["plots"], analysis.analysed
    figure = new_figure(5.2, 3.6)
    axes = figure.subplots()
    drawn = students.sample(min(len(students), MOST_POINTS), random_state=0)
    span = np.array([students["pre"].min(), students["pre"].max()])
    points = []
    for place, arm in enumerate(analysis.ancova.arms):
        own = drawn[drawn["arm"] == arm.arm]
        points += axes.plot(
            own["pre"], own["post"], MARKERS[place % len(MARKERS)], color=f"C{place}", alpha=0.55
        )
        fitted = arm.adjusted_mean + analysis.ancova.slope * (span - students["pre"].mean())
        axes.plot(span, fitted, color=f"C{place}")
    axes.legend(points, [arm.arm for arm in analysis.ancova.arms])
    axes.set(xlabel=words["before"], ylabel=words["after"])
    return figure


def adjusted_means(analysis: Analysis) -> Figure:
    arms = analysis.ancova.arms
    figure = new_figure(5.2, 3.6)
    axes = figure.subplots()
    for place, arm in enumerate(arms):
        reach = arm.interval[1] - arm.adjusted_mean
        axes.errorbar(place, arm.adjusted_mean, reach, fmt="o", color=f"C{place}", capsize=5, markersize=7)
    crowded = len(arms) * max(len(arm.arm) for arm in arms) > 48
    slant = {"rotation": 30, "ha": "right"} if crowded else {}
    axes.set_xticks(range(len(arms)), [arm.arm for arm in arms], minor=False, **slant)
    axes.set(xlim=(-0.6, len(arms) - 0.4), ylabel=labels()["plots"]["adjusted"])
    return figure


def acknowledgement(delivery: Table, arms: Sequence[str]) -> Figure:
    weeks = _frame(delivery).dropna(subset=["acknowledged_share"])
    figure = new_figure(6.4, 2.6)
    axes = figure.subplots()
    for place, arm in enumerate(arms):
        if len(own := weeks[weeks["arm"] == arm]):
            axes.plot(
                own["week"], own["acknowledged_share"], "o-", color=f"C{place}", label=arm, clip_on=False
            )
    axes.legend()
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(ylim=(0, 1), xlabel=labels()["plots"]["week"], ylabel=labels()["plots"]["acknowledged"])
    return figure


def accuracy_by_week(accuracy: Table) -> Figure:
    weeks = _frame(accuracy)
    figure = new_figure(6.4, 2.6)
    axes = figure.subplots()
    for key, colour in (("auc", "C2"), ("accuracy", "C3")):
        axes.plot(
            weeks["week"], weeks[key], "o-", color=colour, label=labels()["columns"][key][0], clip_on=False
        )
    axes.axhline(0.5, color=MUTED, linewidth=1, linestyle=":")
    axes.legend()
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(ylim=(0, 1), xlabel=labels()["plots"]["week"])
    return figure


def _frame(results: Table) -> pd.DataFrame:
    keys, rows = results.flat()
    return pd.DataFrame(rows, columns=keys)
