"""Where the study joins the weekly run."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from sqlmodel import col, select

from bot.letter import Attachment, Letter
from bot.store.people import NOTHING, RESEARCHER, STUDENT, CourseRun, Enrolment
from bot.store.study import Answer, consent_of, locked_design
from bot.store.work import Runtime, Work
from bot.workflows.access import Action, Asker
from bot.workflows.study.answering import RATE, rate, unfinished
from bot.workflows.study.arms import give_arms
from bot.workflows.study.calls import make_calls
from bot.workflows.study.consent import RESEARCH, clear_holder, question, research
from engine.course.settings import CourseSettings

if TYPE_CHECKING:
    import pandas as pd


def _report(asker: Asker, _: str) -> Letter:
    if locked_design(asker.session, asker.course.id) is None:
        raise asker.refusal("study.no_arms")
    attach = partial(_report_page, asker.work.runtime, asker.course.id)
    return Letter(asker.say("study.report"), make_attachment=attach)


def _report_page(runtime: Runtime, course_id: int) -> Attachment:
    from bot.workflows.study.results import report_page

    return Attachment("study-report.html", report_page(runtime, course_id).encode())


ACTIONS: tuple[Action, ...] = (
    Action(RESEARCH, STUDENT, research, command=True, studies_only=True),
    Action(RATE, STUDENT, rate, studies_only=True),
    Action("report", RESEARCHER, _report, command=True, studies_only=True),
)


def roster_changed(work: Work, course: CourseRun, students: "pd.DataFrame") -> None:
    """Give an arm to those who have none. Drawing lots waits for the first `study assign`."""
    design = course.settings.study
    if design and (design.method != "individual" or locked_design(work.session, course.id)):
        give_arms(work, course, students)


def treatments_unstored(settings: CourseSettings, students: "pd.DataFrame") -> Mapping[str, str]:
    """Each student's treatment as the roster alone implies it, for a preview before anything is stored."""
    from engine.study.assignment import assign

    treatments = dict.fromkeys(students.index, NOTHING)
    # Lots that are not yet drawn could put anyone in the control arm.
    if (design := settings.study) and design.method != "individual":
        treatments |= {
            student: design.arms[arm].treatment for student, arm in assign(design, students, {}).items()
        }
    return treatments


def agreed(asker: Asker) -> list[Letter]:
    """What follows a student's consent to messages."""
    if asker.course.settings.study is None:
        return []
    consent = consent_of(asker.session, asker.student.id)
    return unfinished(asker) if consent and consent.version else [question(asker)]


def revoked(work: Work, enrolment: Enrolment) -> None:
    """What follows the revoking of a student's link."""
    clear_holder(work, enrolment)


def advance(work: Work, course: CourseRun) -> None:
    """Queue whatever questionnaires and reminders are due."""
    make_calls(work, course)


def personal_data(asker: Asker) -> dict[str, object]:
    """What the study holds on a student, for their own eyes."""
    consent = consent_of(asker.session, asker.student.id)
    if consent is None:
        return {}
    answers = asker.session.exec(
        select(Answer).where(Answer.enrolment_id == asker.student.id).order_by(col(Answer.id))
    )
    hidden = {"id", "enrolment_id"}
    return {
        "research_consent": consent.model_dump(mode="json", exclude=hidden),
        "questionnaire_answers": [answer.model_dump(mode="json", exclude=hidden) for answer in answers],
    }
