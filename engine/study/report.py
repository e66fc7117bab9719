"""A study's results: every table, and the page that shows them."""

from collections import Counter
from dataclasses import dataclass, replace
from importlib.metadata import version

from engine.charts import svg
from engine.study import figures, record_tables
from engine.study.outcomes import Outcome, analyse_outcome, outcomes
from engine.study.record import StudyRecord
from engine.study.statistics.analysis import Analysis, attrition, class_caution, remark
from engine.study.statistics.analysis_tables import analysis_tables, attrition_table
from engine.study.statistics.ancova import NotEstimableError
from engine.study.tables import Table, shown
from engine.wording import Wording


@dataclass(frozen=True, eq=False)
class Finding:
    outcome: Outcome
    tables: list[Table]
    analysis: Analysis | None = None
    obstacle: str = ""
    """Why there is no analysis."""


@dataclass(frozen=True, eq=False)
class Results:
    record: StudyRecord
    flow: Table
    balance: Table
    delivery: Table
    findings: tuple[Finding, ...]
    questionnaires: Table
    accuracy: Table
    versions: Table

    @property
    def tables(self) -> list[Table]:
        analyses = [table for finding in self.findings for table in finding.tables]
        every = [
            self.flow,
            self.balance,
            self.delivery,
            *analyses,
            self.questionnaires,
            self.accuracy,
            self.versions,
        ]
        prefix = "Made-up data. " * self.record.made_up
        return [replace(table, title=prefix + table.title) for table in every if table.rows]


def results_of(record: StudyRecord) -> Results:
    return Results(
        record,
        record_tables.flow_table(record),
        record_tables.balance_table(record),
        record_tables.delivery_table(record),
        tuple(_finding(record, outcome) for outcome in outcomes(record)),
        record_tables.questionnaire_table(record),
        record_tables.accuracy_table(record),
        record_tables.versions_table(record),
    )


def _finding(record: StudyRecord, outcome: Outcome) -> Finding:
    try:
        analysis = analyse_outcome(record, outcome)
    except NotEstimableError as error:
        # A report is also wanted in the middle of the term.
        begun = outcome.students["post"].notna().any()
        lost = [attrition_table(attrition(outcome.students, record.arms), outcome.title)] if begun else []
        return Finding(outcome, lost, obstacle=str(error))
    return Finding(outcome, analysis_tables(analysis), analysis)


def render_report(results: Results) -> str:
    record = results.record
    sent_about = sorted(record.weeks.loc[record.weeks["sent"], "week"].unique())
    # A baseline week with nothing sent is a row of zeros, which only the saved table needs.
    first = min([record.design.baseline_weeks + 1, *sent_about])
    delivery = replace(results.delivery, rows=tuple(row for row in results.delivery.rows if row[0] >= first))
    return Wording().render(
        "pages/study.html",
        results=results,
        record=record,
        design=record.design,
        made_up=record.made_up,
        corrections=[remark("corrected", correction=each) for each in record.corrections],
        delivery=delivery,
        sent_about=sent_about,
        reminders=int(record.weeks["deadline_reminders"].sum()),
        written=Counter(
            record.written.loc[record.written["state"] == "sent", "student_id"].map(record.students["arm"])
        ),
        only_attention=Counter(record.students.loc[record.students["only_attention"], "arm"]),
        shown=shown,
        made_up_note=remark("made_up"),
        design_notes=class_caution(results.findings[0].outcome.students),
        most_points=figures.MOST_POINTS,
        plots={
            finding.outcome.name: [
                svg(draw(finding.analysis)) for draw in (figures.post_against_pre, figures.adjusted_means)
            ]
            for finding in results.findings
            if finding.analysis
        },
        acknowledgement=svg(figures.acknowledgement(results.delivery, record.arms)) if sent_about else None,
        accuracy=svg(figures.accuracy_by_week(results.accuracy)) if results.accuracy.rows else None,
        consents=record.students["consent_version"].value_counts().sort_index().to_dict(),
        software={name: version(name) for name in ("headway", "statsmodels")},
    )
