"""Planning a week from a course folder and what has happened so far. It stores nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from bot.channels.registry import read_config
from bot.workflows.week.history import ClassHistory, with_note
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
    withheld: Mapping[str, str]
    """As in `ClassHistory`."""


def plan_course(
    course: Course, past: ClassHistory, model_file: Path | None = None, now: datetime | None = None
) -> PlannedWeek:
    """Scores everyone, and words messages for those who get feedback. `now` is as in `plan_week`."""
    course = without_forgotten(course, past)
    table = course.table
    model = model_for(course.folder, course.settings, model_file)
    audience = Audience(feedback_audience(course, past), past.languages)
    plan = plan_week(table, course.settings, model, past.history, audience, Wording(course.folder), now)
    names = dict(zip(table.students.index, table.students["name"], strict=True))
    return PlannedWeek(course.settings, plan, course.findings, names, forecasts_for(course), past.withheld)


def preview_week(folder: Path, week: int | None = None, model_file: Path | None = None) -> PlannedWeek:
    """The week as teaching staff may see it, with their personal notes in place."""
    course = load_course(folder, week, assume_yes=True)
    past = history_of(course)
    planned = plan_course(course, past, model_file)
    wording = Wording(folder)
    students = tuple(
        replace(
            student, text=with_note(student.text, wording.say("student.note", student.language, note=note))
        )
        if (note := past.notes.get(student.student_id))
        else student
        for student in planned.plan.students
        if student.text
    )
    return replace(planned, plan=replace(planned.plan, students=students))


def without_forgotten(course: Course, past: ClassHistory) -> Course:
    if not past.forgotten:
        return course
    # An erased student is in no pull, which must not raise the question whether they have left.
    unasked = {f"left:{student_id}" for student_id in past.forgotten}
    questions = tuple(question for question in course.findings.questions if question.key not in unasked)
    table = course.table.only(~course.table.students.index.isin(past.forgotten))
    return replace(course, table=table, findings=replace(course.findings, questions=questions))


def forecasts_for(course: Course) -> Mapping[str, Forecast]:
    if not course.settings.history:
        return {}
    from engine.grades.running import forecast_course

    return forecast_course(course)


def treatments_of(course: Course, past: ClassHistory) -> Mapping[str, str]:
    """What each student gets about the table's last week. Until arms are stored, the roster implies them."""
    design = course.settings.study
    if design is None or past.assigned:
        return past.treatments
    from bot.workflows.study.arms import treatments_unstored

    treated = design.intervenes(course.table.week)
    return treatments_unstored(course.settings, course.table.students) if treated else {}


def feedback_audience(course: Course, past: ClassHistory) -> frozenset[str] | None:
    """Who gets feedback on the table's last week, and so whose risks staff may see. None is everyone."""
    if course.settings.study is None and not past.assigned:
        return None
    from bot.workflows.views.hidden_arms import staff_may_see

    return frozenset(
        who for who, treatment in treatments_of(course, past).items() if staff_may_see(treatment)
    )


def history_of(course: Course) -> ClassHistory:
    """Reads the database if there is one, and never creates it."""
    if course.settings.id is None:
        return ClassHistory()
    config = read_config()
    if config.database_is_unmade:
        return ClassHistory()
    from bot.store.work import read_only
    from bot.workflows.courses.open import stored_course
    from bot.workflows.week.recall_history import recall, withheld_from

    with read_only(config) as session:
        if (run := stored_course(session, course.settings)) is None:
            return ClassHistory()
        # Only in memory: the folder may be newer than the record.
        run.settings_text = (course.folder / "course.toml").read_text(encoding="utf-8-sig")
        past = recall(session, run, course.table.week, course.table.students.index)
        return replace(past, withheld=withheld_from(session, run, course.table.week))
