"""The report of a fit, as one page."""

from engine.charts import svg
from engine.grades.fit import Fit
from engine.grades.reporting import figures
from engine.grades.reporting.remarks import remarks_on
from engine.grades.reporting.summary import Summary
from engine.wording import Wording


def render_report(fit: Fit, summary: Summary) -> str:
    return Wording().render(
        "pages/grades.html",
        summary=summary,
        remarks=remarks_on(summary),
        settings=fit.settings,
        leaf_sizes_tried=list(fit.selection.curves),
        error_curves=svg(figures.error_curves(fit)),
        importances=svg(figures.importances(summary)),
        forecast_against_actual=svg(figures.forecast_against_actual(fit)),
        training_curves=svg(figures.training_curves(fit, summary)),
    )
