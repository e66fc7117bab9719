"""Planning a week from a course folder and what has happened so far. It stores nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from bot.config import read_config
from bot.workflows.known import Known, with_note
from engine.course.findings import Findings
from engine.course.settings import CourseSettings
from engine.feedback.plan import plan_week
from engine.feedback.week import Audience, WeekPlan
from engine.folder.load import Course, load_course
from engine.grades.result import Forecast
from engine.prediction.model import model_for
from engine.wording import Wording


@dataclass(frozen=True)
class PlannedWeek:
    settings: CourseSettings
    plan: WeekPlan
    findings: Findings
    names: Mapping[str, str]
    forecasts: Mapping[str, Forecast]


def plan_course(course: Course, known: Known, model_file: Path | None = None) -> PlannedWeek:
    """Scores everyone, and words messages for those who get feedback."""
    course = without_forgotten(course, known)
    table = course.table
    model = model_for(course.folder, course.settings, model_file)
    audience = Audience(feedback_audience(course, known), known.languages)
    plan = plan_week(table, course.settings, model, known.history, audience, Wording(course.folder))
    names = dict(zip(table.students.index, table.students["name"], strict=True))
    return PlannedWeek(course.settings, plan, course.findings, names, forecasts_for(course))


def preview_week(folder: Path, week: int | None = None, model_file: Path | None = None) -> PlannedWeek:
    """The week as teaching staff may see it, with their personal notes in place."""
    course = load_course(folder, week, assume_yes=True)
    known = known_of(course)
    planned = plan_course(course, known, model_file)
    wording = Wording(folder)
    students = tuple(
        replace(
            student, text=with_note(student.text, wording.say("student.note", student.language, note=note))
        )
        if (note := known.notes.get(student.student_id))
        else student
        for student in planned.plan.students
        if student.text
    )
    return replace(planned, plan=replace(planned.plan, students=students))


def without_forgotten(course: Course, known: Known) -> Course:
    if not known.forgotten:
        return course
    return replace(course, table=course.table.only(~course.table.students.index.isin(known.forgotten)))


def forecasts_for(course: Course) -> Mapping[str, Forecast]:
    if not course.settings.history:
        return {}
    from engine.grades.running import forecast_course

    return forecast_course(course)


def treatments_of(course: Course, known: Known) -> Mapping[str, str]:
    """What each student gets about the table's last week. Until arms are stored, the roster implies them."""
    design = course.settings.study
    if design is None or known.assigned:
        return known.treatments
    from bot.workflows.study.hooks import treatments_unstored

    treated = design.intervenes(course.table.week)
    return treatments_unstored(course.settings, course.table.students) if treated else {}


def feedback_audience(course: Course, known: Known) -> frozenset[str] | None:
    """Who gets feedback on the table's last week, and so whose risks staff may see. None is everyone."""
    if course.settings.study is None and not known.assigned:
        return None
    from bot.store.people import FEEDBACK

    return frozenset(who for who, treatment in treatments_of(course, known).items() if treatment == FEEDBACK)


def known_of(course: Course) -> Known:
    """Reads the database if there is one, and never creates it."""
    if course.settings.id is None:
        return Known()
    config = read_config()
    if config.database_is_unmade:
        return Known()
    from bot.store.work import Runtime
    from bot.workflows.courses import stored_course
    from bot.workflows.recall import recall

    with Runtime(config).reading() as work:
        if (run := stored_course(work.session, course.settings)) is None:
            return Known()
        # Only in memory: the folder may be newer than the record.
        run.settings_text = (course.folder / "course.toml").read_text(encoding="utf-8-sig")
        return recall(work.session, run, course.table.week, course.table.students.index)
