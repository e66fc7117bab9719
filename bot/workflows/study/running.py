"""Opening a study, and sizing and assigning its arms, from the command line."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from sqlalchemy import make_url
from sqlmodel import col, select

from bot.channels.registry import read_config
from bot.store.people import CourseRun, Enrolment
from bot.store.study import Consent, locked_design
from bot.store.work import Runtime, read_only
from bot.workflows.courses.open import lock_course, open_course, stored_course
from bot.workflows.courses.roster import sync_roster
from bot.workflows.privacy.erasure import forgotten_among
from bot.workflows.study.arms import arms_of, design_of, enrolled, give_arms
from engine.course.settings import read_settings
from engine.course.study_settings import StudySettings
from engine.errors import InputError
from engine.folder.load import load_roster
from engine.short_list import some
from engine.study.assignment import assign
from engine.study.measures import NotTakenError, read_measure
from engine.study.record import in_contrast_order
from engine.study.schedule import instrument_of
from engine.study.statistics.balance import TRAITS, balance, traits_of
from engine.study.statistics.power import Size, planned_sizes
from engine.study.tables import Table


@dataclass(frozen=True)
class Assigned:
    arms: dict[str, str]
    """By student_id."""
    balance: Table
    remarks: tuple[str, ...]


def open_study(runtime: Runtime, folder: Path) -> int:
    """The course's id, once its study is known to be sound and its enrolments are up to date."""
    design = design_of(read_settings(folder), folder)
    for name, survey in design.questionnaires.items():
        instrument_of(folder, name, survey)
    course_id = open_course(runtime, folder)
    sync_roster(runtime, course_id)
    with runtime.reading() as work:
        if work.session.get_one(CourseRun, course_id).id_questions:
            raise InputError(
                f"{folder}: some ids may now name someone else, whose arm and consent are not these. "
                f"Say who is who first: headway check {folder}"
            )
    return course_id


def require_recorded(folder: Path) -> None:
    """Results come from the database. In the wrong one, opening the course would make a study of nobody."""
    settings, config = read_settings(folder), read_config()
    design_of(settings, folder)
    if not config.database_is_unmade:
        with read_only(config) as session:
            if stored_course(session, settings):
                return
    url = make_url(config.database_url.get_secret_value())
    beside = [path for path in sorted(folder.glob("*.db")) if str(path.resolve()) != url.database]
    hint = f", such as sqlite:///{beside[0]}" if beside else ""
    raise InputError(
        f"The database {url.database}{f' on {url.host}' if url.host else ''} has no record of {folder}. "
        f"Set HEADWAY_DATABASE_URL to the one that the course ran with{hint}. "
        f"If the study has not begun, start with: headway study assign {folder}"
    )


def arm_sizes(folder: Path) -> dict[str, Size]:
    """The arms as they stand, or would if given today. It never creates a database."""
    settings, config = read_settings(folder), read_config()
    design, roster = design_of(settings, folder), load_roster(folder)
    earlier: dict[str, str] = {}
    if settings.id and not config.database_is_unmade:
        with read_only(config) as session:
            if course := stored_course(session, settings):
                roster = roster.drop(index=list(forgotten_among(session, course, roster.index)))
                earlier = arms_of(enrolled(session, course.id))
    return planned_sizes(design, roster, earlier)


def assign_arms(runtime: Runtime, folder: Path) -> Assigned:
    """Give an arm to everyone who has none. Run again, it changes nothing and shows the same."""
    course_id = open_study(runtime, folder)
    roster = load_roster(folder)
    with runtime.work() as work:
        course = lock_course(work, course_id)
        design = design_of(course.settings, folder)
        if give_arms(work, course, roster):
            course.tried = ""  # so that a week drafted without arms is drafted again
        if (locked := locked_design(work.session, course_id)) is None:
            raise InputError(f"{folder}: {_why_no_arms(design, roster)}")
        students = enrolled(work.session, course_id)
        arms = arms_of(students)
        declined = work.session.exec(
            select(Enrolment.student_id)
            .join(Consent)
            .where(Enrolment.course_id == course_id, ~col(Consent.agreed))
        ).all()
        arm = pd.Series(arms).drop(index=list(declined), errors="ignore")
        traits = _traits(folder, design, roster).reindex(arm.index)
        remarks = [
            f"Students with an arm: {len(arms)}. The design has been locked since {locked.at:%Y-%m-%d}."
        ]
        if armless := len(students) - len(arms):
            remarks.append(f"With no arm, and so with no weekly messages: {armless}.")
        if design.method != "individual":
            implied = assign(design, roster[roster.index.isin(list(arms))], {})
            if moved := sum(arms[student] != given for student, given in implied.items()):
                remarks.append(
                    f"Now listed under another arm, but kept in their first: {moved}. "
                    "If the first was a slip, see --correct."
                )
        return Assigned(arms, balance(traits, arm, in_contrast_order(design)), tuple(remarks))


def _traits(folder: Path, design: StudySettings, roster: pd.DataFrame) -> pd.DataFrame:
    with suppress(NotTakenError):
        roster = roster.assign(pre=read_measure(folder, "pre", design.pre, roster.index).by_student)
    return traits_of(roster, list(dict.fromkeys(("pre", *TRAITS, *design.stratify))))


def _why_no_arms(design: StudySettings, roster: pd.DataFrame) -> str:
    if design.method == "section" and (sections := sorted(set(roster["section"]) - {""})):
        found = some((f'"{section}"' for section in sections), 12)
        return f"no student is in a section that [study.arms] names. The class's sections are {found}."
    lacking = {"roster": "an arm", "section": "a section"}.get(design.method, "an id")
    return (
        f"no student of the roster has {lacking}. Add it to a students.csv of the whole class, "
        'or draw lots with assignment = "individual" under [study].'
    )
