"""The messages that the files and settings give now, whether or not a week is due. It stores nothing."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from sqlmodel import select

from bot.store.people import STUDENT, Enrolment
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.courses.reading import Job
from bot.workflows.refusal import without_folder
from bot.workflows.views.messages import READING_ORDER
from engine.errors import InputError, NotCoveredError

MOST_SHOWN = 10
"""Of each verdict."""


@dataclass(frozen=True)
class Sample:
    student_id: str
    name: str
    risk: float
    language: str
    text: str


@dataclass(frozen=True)
class Preview:
    week: int = 0
    """0 if the files cover no whole week, or can't be read."""
    counts: dict[str, int] = field(default_factory=dict)
    samples: dict[str, list[Sample]] = field(default_factory=dict)
    """By verdict, the highest risk first."""
    unconfirmed: tuple[str, ...] = ()
    """The marks that it takes as confirmed, though they are not."""
    questions: int = 0
    problem: str = ""


@allowed(*TEACHING, audit="try_week")
def begin_preview(permit: Permit) -> Job[Preview]:
    student = select(Enrolment.id).where(Enrolment.course_id == permit.course.id, Enrolment.role == STUDENT)
    if permit.session.exec(student.limit(1)).first() is None:
        permit.record_nothing()
    return partial(_preview, Path(permit.course.folder))


def _preview(folder: Path) -> Preview:
    from bot.workflows.week.planning import preview_week

    try:
        planned = preview_week(folder)
    except NotCoveredError:
        return Preview()
    except InputError as error:
        return Preview(problem=without_folder(str(error), folder))
    students = sorted(planned.plan.students, key=lambda student: -student.risk)
    samples = {
        verdict: [
            Sample(each.student_id, planned.names[each.student_id], each.risk, each.language, each.text)
            for each in students
            if each.verdict == verdict
        ][:MOST_SHOWN]
        for verdict in READING_ORDER
    }
    counts: dict[str, int] = Counter(student.verdict for student in students)
    findings = planned.findings
    return Preview(planned.plan.week, counts, samples, findings.newly_marked, len(findings.questions))
