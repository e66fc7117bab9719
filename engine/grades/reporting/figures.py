"""The four published figures."""

import textwrap
import unicodedata

import numpy as np
from matplotlib.figure import Figure

from engine.charts import AMBER, BLUE, MUTED, new_figure
from engine.grades.fit import Fit
from engine.grades.reporting.summary import Summary

MOST_BARS = 20
MOST_POINTS = 600
TITLE_WIDTH = 54
GREY = "#b6c0cb"


def error_curves(fit: Fit) -> Figure:
    figure = new_figure()
    axes, selection = figure.subplots(), fit.selection
    # The first few trees' errors are so large that they would flatten the rest.
    first = min(10, len(selection.curves[selection.leaf_size]) // 2)
    for size, curve in selection.curves.items():
        width = 2.4 if size == selection.leaf_size else 1.1
        axes.plot(np.arange(first, len(curve)) + 1, curve[first:], linewidth=width, label=str(size))
    axes.plot(
        selection.trees,
        selection.curves[selection.leaf_size][selection.trees - 1],
        "o",
        color="black",
        markersize=7,
    )
    axes.set(xlabel="Trees", ylabel="Out-of-bag mean squared error")
    figure.legend(title="Leaf size", loc="outside right upper")
    return figure


def importances(summary: Summary) -> Figure:
    """Each title stands whole above its bar, since a gradebook's titles often differ in one word."""
    shown = summary.drivers[: max(MOST_BARS, len(summary.selected))]
    titles = [_lines(driver.column) for driver in shown]
    places = np.cumsum([len(lines) + 1.1 for lines in titles])
    figure = new_figure(4.6, 0.7 + 0.16 * places[-1])
    axes = figure.subplots()
    colours = [BLUE if driver.helps else GREY for driver in shown]
    axes.barh(places, [driver.importance for driver in shown], height=0.7, color=colours)
    for place, lines in zip(places, titles, strict=True):
        at = axes.get_yaxis_transform()
        axes.text(0, place - 0.4, "\n".join(lines), transform=at, va="bottom", fontsize=9, in_layout=False)
    axes.set(ylim=(places[-1] + 0.8, 0), yticks=[])
    axes.spines["left"].set_visible(False)
    axes.grid(axis="y", visible=False)
    axes.grid(axis="x")
    axes.set(xlabel="Rise in squared error when shuffled")
    return figure


def _lines(title: str) -> list[str]:
    wide = any(unicodedata.east_asian_width(letter) in "WF" for letter in title)
    return textwrap.wrap(title, TITLE_WIDTH // 2 if wide else TITLE_WIDTH)


def forecast_against_actual(fit: Fit) -> Figure:
    figure = new_figure(height=4)
    axes, comparison = figure.subplots(), fit.comparison
    rows = np.flatnonzero(comparison.tests.any(axis=0))
    rows = rows[:: len(rows) // MOST_POINTS + 1]
    first_split = comparison.tests.argmax(axis=0)[rows]
    chosen = (
        fit.settings.recipe,
        "Default" if fit.settings.method.blends_forecasts else "Published, selected",
    )
    for (model, label), colour in ((("paper_all", "Published, all columns"), AMBER), (chosen, BLUE)):
        forecasts = comparison.forecasts[model][first_split, rows]
        axes.plot(comparison.sample.grades[rows], forecasts, "o", color=colour, alpha=0.6, mew=0, label=label)
    limits = comparison.sample.limits
    axes.plot(limits, limits, color=MUTED, linewidth=1, linestyle="--")
    axes.set(xlabel="Actual", ylabel="Forecast")
    figure.legend(loc="outside upper left", ncols=2)
    return figure


def training_curves(fit: Fit, summary: Summary) -> Figure:
    figure = new_figure(height=4)
    axes = figure.subplots()
    for model, label, colour in (("paper_all", "All columns", AMBER), ("paper", "Selected", BLUE)):
        curves = [descent.errors for descent in fit.comparison.published[model].descents]
        epochs = np.unique(np.geomspace(1, max(2, *map(len, curves)) - 1, 200).round().astype(int))
        errors = np.median([curve.take(epochs, mode="clip") for curve in curves], axis=0)
        axes.plot(epochs, errors, color=colour, label=label)
    for goal in summary.training[0].goals:
        axes.axhline(goal.goal, color=MUTED, linewidth=1, linestyle="--")
    axes.set(xscale="log", yscale="log", xlabel="Epoch", ylabel="Training error")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    figure.legend(loc="outside upper left", ncols=2)
    return figure
