"""The preview page: a week's plan as one file that staff can open anywhere."""

from collections import Counter
from collections.abc import Mapping

from engine import charts
from engine.course.findings import Findings
from engine.course.settings import CourseSettings
from engine.feedback.deadlines import standing_values
from engine.feedback.pictures import class_trend_figure, dendrogram_figure
from engine.feedback.week import StudentPlan, WeekPlan
from engine.grades.result import Forecast
from engine.wording import Wording


def preview_page(
    plan: WeekPlan,
    students: list[StudentPlan],
    settings: CourseSettings,
    findings: Findings,
    names: Mapping[str, str],
    forecasts: Mapping[str, Forecast],
    wording: Wording,
) -> str:
    """The page for some of a plan's students. Its script draws a few at a time, so any class is quick."""
    students = sorted(students, key=lambda student: (-student.risk, student.student_id))
    rows = [
        {
            "id": student.student_id,
            "name": names.get(student.student_id, ""),
            "verdict": student.verdict,
            "risk": round(student.risk, 3),
            "risks": student.risks,
            "cluster": student.cluster,
            "reasons": [reason.text for reason in student.reasons if reason.signal != "standing"],
            "standing": student.standing and standing_values(student.standing),
            "language": student.language,
            "text": student.text,
            "forecast": _rounded(forecasts.get(student.student_id)),
        }
        for student in students
    ]
    written = [student for student in plan.students if student.text]
    return wording.render(
        "pages/preview.html",
        course=settings.name,
        week=plan.week,
        weeks=settings.weeks,
        findings=findings,
        verdicts=Counter(student.verdict for student in written),
        clusters=plan.clusters,
        trend=written and charts.svg(class_trend_figure([student.risks for student in written])),
        dendrogram=written and charts.svg(dendrogram_figure(plan.dendrogram, names)),
        newly_marked=[
            (work.title, *([names.get(who) or who for who in ids] for ids in (work.missed, work.failed)))
            for work in plan.newly_marked
            if work.missed or work.failed
        ],
        students=rows,
    )


def _rounded(forecast: Forecast | None) -> list[float] | None:
    return None if forecast is None else [round(n, 1) for n in (forecast.grade, forecast.low, forecast.high)]
