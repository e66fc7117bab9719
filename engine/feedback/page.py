"""The preview page: a week's plan as one file that staff can open anywhere."""

from collections import Counter
from collections.abc import Mapping

from engine import charts
from engine.course.findings import Findings
from engine.course.settings import CourseSettings
from engine.feedback.deadlines import standing_values
from engine.feedback.no_message import why_nobody
from engine.feedback.pictures import class_trend_figure, dendrogram_figure
from engine.feedback.week import StudentPlan, Verdict, WeekPlan
from engine.grades.result import Forecast
from engine.prediction.risk import ENCOURAGE_BELOW, KEEP_UNTIL, WARN_FROM
from engine.wording import Wording

ORDER = ("warning", "unsure", "encouragement")


def preview_page(
    plan: WeekPlan,
    students: list[StudentPlan],
    settings: CourseSettings,
    findings: Findings,
    names: Mapping[str, str],
    forecasts: Mapping[str, Forecast],
    wording: Wording,
    withheld: Mapping[str, str],
) -> str:
    """The page for some of a plan's students. `withheld` says, by id, why a message will not be sent."""
    students = sorted(students, key=lambda each: (ORDER.index(each.verdict), -each.risk, each.student_id))
    by_marks = bool(settings.syllabus.assessments)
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
            "explanation": explanation(student.verdict, student.risk, by_marks)
            if settings.method.can_be_unsure
            else "",
            "withheld": withheld.get(student.student_id, ""),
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
        why_nobody=why_nobody(settings, plan.week),
        cuts={"warn": 100 * WARN_FROM, "keep": 100 * KEEP_UNTIL},
    )


def explanation(verdict: Verdict, risk: float, by_marks: bool) -> str:
    """For a verdict that the risk alone would not give, the name of its explanation in the template."""
    if verdict == "warning" and risk < WARN_FROM:
        return "warned_on_marks" if by_marks else "still_warned"
    if verdict == "encouragement" and risk >= ENCOURAGE_BELOW:
        return "still_encouraged"
    if verdict != "unsure":
        return ""
    if risk >= WARN_FROM:
        return "too_early"
    if risk < ENCOURAGE_BELOW:
        return "too_early_or_marks" if by_marks else "too_early"
    return "just_under" if round(risk, 2) == WARN_FROM else ""


def _rounded(forecast: Forecast | None) -> list[float] | None:
    return None if forecast is None else [round(n, 1) for n in (forecast.grade, forecast.low, forecast.high)]
