"""The charts of a week's plan, drawn from what a draft stores."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from engine import charts
from engine.course.signals import SIGNALS, Signal
from engine.feedback.typed_text import clipped
from engine.feedback.week import Dendrogram
from engine.wording import Wording

LABEL_BYTES = 27
Series = Sequence[float | None]
Say = Callable[..., str]
LABEL_BYTES, TITLE_BYTES = 28, 52
WIDTH, TREE_WIDTH, ROW_HEIGHT = 6.4, 5.2, 1.5


class Node(NamedTuple):
    place: float
    height: float
    all_failing: bool


def trend_png(
    risks: Series,
    progress: Mapping[str, Series],
    title: str,
    language: str = "en",
    wording: Wording | None = None,
    labels: Mapping[str, str] | None = None,
) -> bytes:
    """For staff: a student's risk over the weeks, above their own values. `labels` are the course's own."""
    say = _labels(language, wording, labels)
    figure, axes = _panels(clipped(title, TITLE_BYTES), progress, say, with_risk=True)
    _plot(axes, say("risk"), risks, charts.RED, top=1)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return charts.png(figure)


def progress_png(progress: Mapping[str, Series], language: str, wording: Wording | None = None) -> bytes:
    """For a student: their own values, and nothing about risk or the class."""
    say = _labels(language, wording)
    return charts.png(_panels(say("progress"), progress, say, with_risk=False)[0])


def dendrogram_png(
    dendrogram: Dendrogram,
    names: Mapping[str, str] | None = None,
    language: str = "en",
    wording: Wording | None = None,
) -> bytes:
    """For staff: the merge tree. Students are shown by id, unless `names` has theirs."""
    return charts.png(dendrogram_figure(dendrogram, names or {}, language, wording, charts.can_draw))


def dendrogram_figure(
    dendrogram: Dendrogram,
    names: Mapping[str, str],
    language: str = "en",
    wording: Wording | None = None,
    legible: Callable[[str], bool] = bool,
) -> Figure:
    """The tree on its side, so that names read across. Predicted fails are red, and the cut is dashed."""
    say, leaves = _labels(language, wording), dendrogram.leaves
    height = 1.1 + max(len(leaves), 4) * (0.15 if len(leaves) > 30 else 0.2)
    figure = Figure(figsize=(TREE_WIDTH, height))
    axes = figure.add_axes((0.39, 0.4 / height, 0.6, 1 - 0.85 / height))
    figure.suptitle(say("dendrogram" if leaves else "nothing_yet"), y=1 - 0.12 / height, fontsize=11)
    places = {leaf: place for place, leaf in enumerate(_leaf_order(dendrogram))}
    reach = max([dendrogram.cut, *(distance for _, _, distance in dendrogram.merges)]) or 1

    nodes = [Node(places[leaf], 0, fails == size) for leaf, (_, size, fails) in enumerate(leaves)]
    lines, colours = [], []
    for left, right, distance in dendrogram.merges:
        pair = nodes[left], nodes[right]
        middle = (pair[0].place + pair[1].place) / 2
        nodes.append(Node(middle, distance, pair[0].all_failing and pair[1].all_failing))
        for node in pair:
            lines.append([(node.height, node.place), (distance, node.place), (distance, middle)])
            colours.append(charts.RED if node.all_failing else charts.MUTED)
    axes.add_collection(LineCollection(lines, colors=colours, linewidths=1.2))
    axes.axvline(dendrogram.cut, color=charts.INK, linestyle="--", linewidth=1)

    for leaf, (student_id, size, fails) in enumerate(leaves):
        name = names.get(student_id, "")
        label = clipped(name if name and legible(name) else student_id, LABEL_BYTES)
        axes.text(
            -0.015 * reach,
            places[leaf],
            label or say("group", students=size, fails=fails),
            color=charts.RED if 2 * fails >= size else charts.INK,
            ha="right",
            va="center",
            fontsize=8.5,
        )
    for number in sorted(set(dendrogram.clusters)):
        rows = [places[leaf] for leaf, cluster in enumerate(dendrogram.clusters) if cluster == number]
        axes.axhspan(min(rows) - 0.4, max(rows) + 0.4, color=charts.BLUE, alpha=0.07, linewidth=0)
        label = say("cluster", number=number)
        axes.text(
            1.38 * reach, float(np.mean(rows)), label, color=charts.BLUE, ha="right", va="center", fontsize=9
        )
    axes.set(xlim=(0, 1.4 * reach), ylim=(max(len(leaves), 1) - 0.4, -0.6), xticks=[], yticks=[])
    axes.set_xlabel(say("distance") + " →")
    return figure


def class_trend_figure(risks: Sequence[Series]) -> Figure:
    """For the preview page: the middle of the class's risks each week, and how widely they spread."""
    figure = charts.new_figure(5.2, 3)
    axes, say = figure.subplots(), _labels("en", None)
    values = np.array(risks, float)
    bands = np.full((5, values.shape[1]), np.nan)
    scored = ~np.isnan(values).all(axis=0)
    bands[:, scored] = np.nanquantile(values[:, scored], [0.1, 0.25, 0.5, 0.75, 0.9], axis=0)
    for low, high in ((0, 4), (1, 3)):
        weeks = np.arange(1, values.shape[1] + 1)
        axes.fill_between(weeks, bands[low], bands[high], color=charts.BLUE, alpha=0.14, linewidth=0)
    _plot(axes, "", bands[2].tolist(), charts.BLUE, top=1)
    axes.set(xlabel=say("week"), ylabel=say("risk"))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


def _labels(language: str, wording: Wording | None, own: Mapping[str, str] | None = None) -> Say:
    say = (wording or Wording()).say
    names = {key: clipped(name, LABEL_BYTES) for key, name in (own or {}).items() if charts.can_draw(name)}
    return lambda label, **values: names.get(label) or say(f"labels.{label}", language, **values)


def _leaf_order(dendrogram: Dendrogram) -> list[int]:
    under = [[leaf] for leaf in range(len(dendrogram.leaves))]
    for left, right, _ in dendrogram.merges:
        pair = sorted((under[left], under[right]), key=lambda side: dendrogram.clusters[side[0]])
        under.append(pair[0] + pair[1])
    return under[-1] if under else []


def _panels(title: str, progress: Mapping[str, Series], say: Say, with_risk: bool) -> tuple[Figure, Axes]:
    """One small chart for each signal that has a value. Also gives the first axes, kept free for the risk."""
    shown = [
        signal for signal in SIGNALS if any(value is not None for value in progress.get(signal.name, ()))
    ]
    columns = 1 if len(shown) <= 3 else 2 if len(shown) <= 6 else 3
    rows = max(with_risk + math.ceil(len(shown) / columns), 1)
    height = 0.7 + ROW_HEIGHT * rows
    # Fixed margins: having Matplotlib measure ten charts' labels would double the time to draw them.
    figure = Figure(figsize=(WIDTH, height))
    margins = {"left": 0.09, "right": 0.98, "top": 1 - 0.75 / height, "bottom": 0.5 / height}
    grid = figure.add_gridspec(rows, columns, hspace=0.65, wspace=0.36, **margins)
    figure.suptitle(title, x=0.02, y=1 - 0.12 / height, ha="left", fontsize=13)
    figure.supxlabel(say("week" if shown or with_risk else "nothing_yet"), y=0.06 / height, fontsize=10)
    if with_risk or not shown:
        figure.add_subplot(grid[0, :]).set_visible(with_risk)
    for place, signal in enumerate(shown):
        axes = figure.add_subplot(grid[with_risk + place // columns, place % columns])
        _plot_signal(axes, signal, say(signal.name), progress[signal.name])
    return figure, figure.axes[0]


def _plot_signal(axes: Axes, signal: Signal, label: str, series: Series) -> None:
    highest = max(value for value in series if value is not None)
    _plot(axes, label, series, charts.BLUE, top=signal.maximum or 2 * math.ceil(max(highest, 1) / 2))
    if signal.maximum in (1, 100):
        axes.yaxis.set_major_formatter(PercentFormatter(signal.maximum, decimals=0))


def _plot(axes: Axes, title: str, series: Series, colour: str, top: float) -> None:
    values = np.array(series, float)
    known = np.flatnonzero(~np.isnan(values))
    axes.plot(known + 1, values[known], marker="o", color=colour, clip_on=False, zorder=3)
    last = max(len(values), 1)
    weeks = MaxNLocator(12 if axes.get_position().width > 0.5 else 5, integer=True).tick_values(0, last)
    axes.set_xticks(sorted({1, *(int(week) for week in weeks if 1 <= week <= last)}))
    axes.set(xlim=(0.6, last + 0.4), ylim=(0, top), yticks=[0, top / 2, top])
    axes.tick_params(labelsize=8, length=0, pad=5)
    # A given height spares Matplotlib from measuring everything else to place the title.
    axes.set_title(title, y=1.04, fontsize=10)
