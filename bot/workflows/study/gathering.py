"""Gathering a study's record from the database and the course folder. Only those who consented are in it."""

import hashlib
import hmac
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Select, String, cast
from sqlmodel import Session, col, func, select

from bot.store.database import signing_key
from bot.store.drafts import Draft, Entry
from bot.store.messages import Contact, Message, Purpose, State, Writing
from bot.store.people import STUDENT, CourseRun, Enrolment, Forgotten
from bot.store.study import Answer, Consent, ConsentForm, Placement, locked_design
from bot.store.work import Runtime
from bot.workflows.privacy.erasure import forgotten_among
from bot.workflows.study.arms import check_unchanged, design_of
from bot.workflows.study.correction import corrections_of
from bot.workflows.views.deliveries import delivery_query
from bot.workflows.writing.outcomes import OUTCOME
from engine.course.study_settings import StudySettings, label_key
from engine.errors import InputError
from engine.folder.load import load_roster
from engine.study.measures import Marks, NotTakenError, read_measure
from engine.study.record import MADE_UP, Outside, StudyRecord, Version
from engine.study.schedule import instrument_of
from engine.study.statistics.analysis import remark
from engine.study.statistics.balance import TRAITS, traits_of

HASH_SHOWN = 12


@dataclass(frozen=True, eq=False)
class Gathered:
    record: StudyRecord
    folder: Path
    pseudonyms: "pd.Series[str]"
    """Of those who take part, by student_id."""


def gather(runtime: Runtime, course_id: int) -> Gathered:
    with runtime.work() as work:
        key = signing_key(work.session).encode()
    with runtime.reading() as work:
        session, course = work.session, work.session.get_one(CourseRun, course_id)
        folder, design = Path(course.folder), design_of(course.settings, course.folder)
        if (locked := locked_design(session, course_id)) is None:
            raise InputError(f"No student has an arm yet. Give them with: headway study assign {folder}")
        check_unchanged(course, locked)

        everyone = _enrolled(session, course)
        if everyone.empty:
            raise InputError(
                f"The students of {folder} are erased. Use the report and export that were saved."
            )
        students = everyone[everyone["arm"].notna() & everyone["agreed"].eq(True)].copy()
        students["pseudonym"] = [_pseudonym(key, course.code, student) for student in students.index]
        by_enrolment = students.set_index("enrolment_id")["pseudonym"]
        marks, not_taken = _marks(folder, design, everyone.index)
        forms = select(ConsentForm.version, ConsentForm.text).where(ConsentForm.course_id == course_id)
        corrections = corrections_of(session, course)
        record = StudyRecord(
            settings=course.settings,
            design=design,
            assigned_on=locked.at.astimezone(course.calendar.zone).date(),
            as_of=work.now.astimezone(course.calendar.zone).date(),
            unassigned=int(everyone["arm"].isna().sum()),
            outside=_outside(session, course, design, everyone),
            students=_participants(students, load_roster(folder), marks),
            weeks=_pseudonymous(_weeks(session, course), by_enrolment),
            answers=_pseudonymous(_answers(session, course), by_enrolment),
            instruments={
                name: instrument_of(folder, name, survey) for name, survey in design.questionnaires.items()
            },
            versions=_versions(session, course),
            consent_forms=dict(session.exec(forms).all()),
            measures={name: found.made_of for name, found in marks.items()},
            not_taken=not_taken,
            corrections=corrections,
            written=_pseudonymous(_written(session, course), by_enrolment),
            notes=(
                *([remark("made_up")] if students["version"].eq(MADE_UP).any() else []),
                *(remark("corrected", correction=each) for each in corrections),
                *_strangers(session, course, marks, everyone.index),
                *_partly_marked(marks, students.index),
            ),
        )
    return Gathered(record, folder, students["pseudonym"])


def _pseudonym(key: bytes, course_code: str, student_id: str) -> str:
    # Keyed, since anyone could hash a list of ids. The letter stops a spreadsheet from reading a number.
    digest = hmac.new(key, f"pseudonym:{course_code}:{student_id}".encode(), hashlib.sha256)
    return "p" + digest.hexdigest()[:14]


def _frame(session: Session, query: Select[Any]) -> pd.DataFrame:
    result = session.connection().execute(query)
    return pd.DataFrame(result.all(), columns=list(result.keys()))


def _pseudonymous(rows: pd.DataFrame, by_enrolment: "pd.Series[str]") -> pd.DataFrame:
    kept = rows[rows["enrolment_id"].isin(by_enrolment.index)]
    return kept.assign(student_id=kept["enrolment_id"].map(by_enrolment)).drop(columns="enrolment_id")


def _enrolled(session: Session, course: CourseRun) -> pd.DataFrame:
    own = ("student_id", "arm", "treatment", "left_week", "listed", "stopped_at", "only_attention")
    query = (
        select(col(Enrolment.id).label("enrolment_id"), col(Enrolment.section).label("section_now"))
        .add_columns(*(getattr(Enrolment, name) for name in own))
        .add_columns(col(Placement.section), col(Placement.late), col(Consent.agreed), col(Consent.version))
        .select_from(Enrolment)
        .outerjoin(Placement)
        .outerjoin(Consent)
        .where(col(Enrolment.course_id) == course.id, col(Enrolment.role) == STUDENT)
    )
    return _frame(session, query).set_index("student_id")


def _outside(
    session: Session, course: CourseRun, design: StudySettings, everyone: pd.DataFrame
) -> dict[str, Outside]:
    erased = Counter(session.exec(select(Forgotten.arm).where(Forgotten.course_id == course.id)))
    declined = Counter(everyone.loc[everyone["agreed"].eq(False), "arm"])
    unanswered = Counter(everyone.loc[everyone["agreed"].isna(), "arm"])
    return {arm: Outside(erased[arm], declined[arm], unanswered[arm]) for arm in design.arms}


def _marks(folder: Path, design: StudySettings, known: pd.Index) -> tuple[dict[str, Marks], tuple[str, ...]]:
    marks, not_taken = {}, []
    for name, measure in (("pre", design.pre), ("post", design.post)):
        try:
            marks[name] = read_measure(folder, name, measure, known)
        except NotTakenError as error:
            not_taken.append(str(error))
    return marks, tuple(not_taken)


def _strangers(
    session: Session, course: CourseRun, marks: dict[str, Marks], known: pd.Index
) -> tuple[str, ...]:
    """A mistyped id would otherwise pass for a student who missed the test."""
    ids = {student for found in marks.values() for student in found.by_student.index.difference(known)}
    count = len(ids.difference(forgotten_among(session, course, ids)))
    return (remark("strangers", count=count),) if count else ()


def _partly_marked(marks: dict[str, Marks], taking_part: pd.Index) -> list[str]:
    counts = {name: int(found.partial.isin(taking_part).sum()) for name, found in marks.items()}
    return [remark("partly_marked", name=name, count=count) for name, count in counts.items() if count]


def _participants(students: pd.DataFrame, roster: pd.DataFrame, marks: dict[str, Marks]) -> pd.DataFrame:
    first, now = (students[name].fillna("").map(label_key) for name in ("section", "section_now"))
    # A section's name may be a teacher's.
    numbers = {name: str(number) for number, name in enumerate(sorted(set(first) - {""}), 1)}
    participants = students[["arm", "treatment"]].assign(
        section=first.map(numbers).fillna(""),
        left_week=students["left_week"].astype(float),
        withdrew=students["left_week"].notna() | ~students["listed"].astype(bool),
        stopped=students["stopped_at"].notna(),
        only_attention=students["only_attention"].astype(bool),
        joined_late=students["late"].eq(True),
        moved=(first != now) & (first != ""),
        consent_version=students["version"],
        passed=roster["passed"].reindex(students.index),
        **{
            name: marks[name].by_student.reindex(students.index) if name in marks else np.nan
            for name in ("pre", "post")
        },
    )
    participants = participants.join(traits_of(roster, TRAITS))
    return participants.set_axis(pd.Index(students["pseudonym"], name="student_id"))


def _weeks(session: Session, course: CourseRun) -> pd.DataFrame:
    weeks = _frame(session, delivery_query(course).add_columns(col(Entry.cluster), col(Entry.advice)))
    sent, acknowledged = (pd.to_datetime(weeks[name], utc=True) for name in ("sent_at", "acknowledged_at"))
    asked = session.exec(
        select(Contact.enrolment_id, Contact.week, func.count())
        .join(Enrolment)
        .where(Enrolment.course_id == course.id, Contact.kind == "help")
        .group_by(col(Contact.enrolment_id), col(Contact.week))
    )
    requests = {(enrolment, week): count for enrolment, week, count in asked}
    # Exact times stay out: set beside `status`, they would tell who is who.
    return weeks.drop(columns=["name", "sent_at", "acknowledged_at"]).assign(
        sent=weeks["state"].eq(State.SENT),
        acknowledged=acknowledged.notna(),
        hours_to_acknowledge=((acknowledged - sent).dt.total_seconds() // 3600).clip(lower=0),
        help_requests=[
            requests.get(key, 0) for key in zip(weeks["enrolment_id"], weeks["week"], strict=True)
        ],
        deadline_reminders=_reminders(session, course, weeks),
    )


def _reminders(session: Session, course: CourseRun, weeks: pd.DataFrame) -> list[int]:
    """For each row of `weeks`. Those of a week that has no row, such as a break, go with the row before."""
    rows = list(zip(weeks["enrolment_id"], weeks["week"], strict=True))
    own_weeks = defaultdict(list)
    for enrolment, week in rows:
        own_weeks[enrolment].append(week)
    sent = select(Message.enrolment_id, col(Message.week)).where(
        Message.course_id == course.id, Message.purpose == Purpose.DEADLINE, Message.state == State.SENT
    )
    counts = Counter(
        (enrolment, max((each for each in own if each <= week), default=min(own)))
        for enrolment, week in session.exec(sent)
        if (own := own_weeks[enrolment])
    )
    return [counts[row] for row in rows]


def _written(session: Session, course: CourseRun) -> pd.DataFrame:
    """Neither the words nor a group's name, which could tell who is who."""
    query = (
        select(col(Message.enrolment_id), col(Writing.at), col(Writing.group_kind).label("group"))
        .add_columns(OUTCOME.label("state"))
        .join(Writing, cast(col(Writing.id), String) == Message.topic)
        .where(col(Message.course_id) == course.id, col(Message.purpose) == Purpose.WRITTEN)
    )
    copies = _frame(session, query.order_by(col(Message.id)))
    weeks = {moment: course.calendar.week_at(moment) for moment in set(copies["at"])}
    return copies.assign(week=copies["at"].map(weeks)).drop(columns="at")


def _answers(session: Session, course: CourseRun) -> pd.DataFrame:
    names = ("enrolment_id", "questionnaire", "week", "item", "value", "source")
    query = select(*(getattr(Answer, name) for name in names)).join(Enrolment)
    return _frame(session, query.where(Enrolment.course_id == course.id).order_by(col(Answer.id)))


def _versions(session: Session, course: CourseRun) -> tuple[Version, ...]:
    drafts = session.exec(
        select(Draft.week, Draft.model_hash, Draft.templates_hash)
        .where(Draft.course_id == course.id, ~col(Draft.rehearsal))
        .order_by(col(Draft.week))
    )
    return tuple(
        Version(week, model[:HASH_SHOWN], templates[:HASH_SHOWN]) for week, model, templates in drafts
    )
