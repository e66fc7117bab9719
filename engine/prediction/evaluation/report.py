"""A backtest as one page."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from engine.charts import AMBER, BLUE, GREEN, INK, MUTED, PURPLE, RED, RULE, new_figure, svg
from engine.prediction.evaluation.backtest import Backtest
from engine.prediction.evaluation.scores import FEWEST
from engine.wording import Wording

BASELINE_STYLES = [(colour, line) for line in ("--", ":") for colour in (AMBER, GREEN, PURPLE, RED, MUTED)]


def render_report(result: Backtest) -> str:
    return Wording().render(
        "pages/backtest.html",
        result=result,
        verdict=result.verdict,
        fewest=FEWEST,
        warnings_chart=svg(_warnings(result)),
        auc_chart=svg(_by_week(result, "auc", "AUC")),
        accuracy_chart=svg(_by_week(result, "accuracy", "Accuracy")),
        calibration_chart=svg(_calibration(result)),
    )


def _warnings(result: Backtest) -> Figure:
    figure = new_figure(4.6, 3.4)
    axes = figure.subplots()
    weeks, counts = list(result.trust.weeks), result.trust.weeks.values()
    right = [count.warned_and_failed for count in counts]
    axes.bar(weeks, right, color=BLUE, label="Warned, and did not pass")
    axes.bar(
        weeks,
        [count.missed for count in counts],
        bottom=right,
        color=RULE,
        label="Not warned, and did not pass",
    )
    axes.bar(weeks, [-count.warned_and_passed for count in counts], color=AMBER, label="Warned, but passed")
    axes.axhline(0, color=INK, linewidth=0.8)
    axes.set(xlabel="Week", ylabel="Students")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(lambda students, _: f"{abs(students):,.0f}")
    figure.legend(loc="outside lower left")
    return figure


def _by_week(result: Backtest, measure: str, label: str) -> Figure:
    figure = new_figure(5.2, 4.4)
    axes = figure.subplots()
    styles = iter(BASELINE_STYLES)
    for model in dict.fromkeys(row.model for row in result.rows):
        rows = [row for row in result.rows if row.model == model and row.period == "week"]
        weeks = [row.weeks.start for row in rows]
        value, low, high = zip(*(row.measures[measure] for row in rows), strict=True)
        if model == result.audited:
            axes.plot(weeks, value, "o-", color=BLUE, label=model, zorder=3)
            axes.fill_between(weeks, low, high, color=BLUE, alpha=0.15, linewidth=0)
        else:
            colour, line = next(styles)
            axes.plot(weeks, value, line, color=colour, linewidth=1.4, label=model)
    axes.set(xlabel="Week", ylabel=label)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside lower center", ncols=2, fontsize="small")
    return figure


def _calibration(result: Backtest) -> Figure:
    figure = new_figure(4.6, 3.2)
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color=INK, linewidth=1)
    given = [band.mean_risk for band in result.calibration]
    shares = [band.failed for band in result.calibration]
    axes.vlines(given, [share.low for share in shares], [share.high for share in shares], BLUE, alpha=0.4)
    axes.plot(given, [share.value for share in shares], "o-", color=BLUE)
    axes.set(xlabel="Risk given", ylabel="Did not pass")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    return figure
