"""A class as a list that staff search, filter and sort: by its marks, or by a week's messages."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sqlalchemy import ColumnElement, Select, and_, exists, false, select, true
from sqlmodel import col, func

from bot.outbox.audience import in_audience, is_current_student, not_needed
from bot.outbox.queue import weekly_key_sql
from bot.store.coursework import Coursework
from bot.store.drafts import Adjustment, Draft, Entry
from bot.store.messages import Contact, Message, Purpose, State
from bot.store.people import STUDENT, Enrolment
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.paging import Page, PageWanted
from bot.workflows.syllabus.known import reading_of, syllabus_of
from bot.workflows.views.hidden_arms import visible_in
from bot.workflows.views.singled_out import changed, needing
from bot.workflows.week.drafts import draft_of, drafts, has_messages, present_draft
from bot.workflows.week.stage import Stage, has_expired, mark_draft_seen, stage_of
from bot.workflows.writing.outcomes import OUTCOME
from engine.feedback.week import VERDICTS
from engine.names import folded, name_words

if TYPE_CHECKING:
    from engine.standing.arithmetic import Standing
    from engine.standing.student import Result


@dataclass(frozen=True)
class Selection:
    words: str = ""
    group: str = ""
    """One of the names in `_group`. By default, every present student."""
    title: str = ""
    """Of the assessment, for the groups "missed" and "failed"."""
    section: str = ""
    cluster: int = 0
    order: str = "risk"
    """Or "name", "mean", or the title of an assessment. Those who most need help come first."""
    reverse: bool = False


@dataclass(frozen=True)
class ClassRow:
    student: Enrolment
    entry: Entry | None
    """None if they are not scored, or a study hides them. It then hides their marks too."""
    reachable: bool
    scores: Sequence[float | None] = ()
    results: "dict[str, Result] | None" = None
    """By title, where there is a syllabus."""
    standing: "Standing | None" = None

    @property
    def detail(self) -> dict[str, Any]:
        return dict(json.loads(self.entry.detail)) if self.entry else {}


@dataclass(frozen=True)
class ClassList:
    draft: Draft | None
    titles: list[str]
    pass_mark: float | None
    sections: Sequence[str]
    rows: list[ClassRow]
    total: int
    page: Page


@dataclass(frozen=True)
class MessageRow:
    student: Enrolment
    entry: Entry
    reachable: bool
    skipped: bool | None
    note: str | None
    state: str | None
    """Of the message, or why it was withheld. None until the week has been released."""
    acknowledged: bool
    spared: bool
    """They hear only when something needs attention, and here nothing does."""

    @property
    def detail(self) -> dict[str, Any]:
        return dict(json.loads(self.entry.detail))


@dataclass(frozen=True)
class MessageList:
    draft: Draft
    stage: Stage
    expired: bool
    editable: bool
    weeks: Sequence[int]
    """All that have a draft, newest first."""
    rows: list[MessageRow]
    total: int
    page: Page


@allowed(*TEACHING, audit="class")
def class_list(permit: Permit, selection: Selection, wanted: PageWanted) -> ClassList:
    work, course, run = permit.work, permit.course, permit.session.connection().execute
    draft, reading = present_draft(work, course), reading_of(work, course)
    titles, ours = reading.titles if reading else [], col(Enrolment.course_id) == course.id
    present = is_current_student(work, course)
    listed = ours & (col(Enrolment.role) == STUDENT) & ~present if selection.group == "left" else present
    students = _students(draft).where(listed)
    marked = _with_marks(students, permit)
    ranked = marked if selection.order in ("mean", *titles) else students
    ids, total, page = _page_of(permit, draft, ranked, selection, wanted, titles)
    columns: list[Any] = [Enrolment, Entry, in_audience(work, course), Coursework]
    shown: Select[Any] = select(*columns).select_from(Enrolment)
    shown = _with_marks(shown.outerjoin(Entry, _own_entry(draft)), permit).where(col(Enrolment.id).in_(ids))
    found = sorted(permit.session.exec(shown), key=lambda row: ids.index(row[0].id))  # type: ignore[call-overload]
    sections = select(col(Enrolment.section)).where(ours, col(Enrolment.section) != "").distinct()
    return ClassList(
        draft,
        titles,
        syllabus_of(reading).pass_mark,
        sorted(run(sections).scalars()),
        _class_rows(permit, found),
        total,
        page,
    )


@allowed(*TEACHING)
def scores_of(permit: Permit, student: Enrolment) -> tuple[list[str], Sequence[float | None]]:
    """The titles of the course's marked work, and one student's scores."""
    reading, draft = reading_of(permit.work, permit.course), present_draft(permit.work, permit.course)
    theirs = _with_marks(_students(draft), permit).with_only_columns(col(Coursework.scores))
    ours = theirs.where(col(Enrolment.id) == student.id, col(Enrolment.course_id) == permit.course.id)
    return reading.titles if reading else [], permit.session.connection().scalar(ours) or ()


@allowed(*TEACHING, audit="preview")
def message_list(permit: Permit, week: int, selection: Selection, wanted: PageWanted) -> MessageList | None:
    """Of the present draft, unless a week is named. None if it has no messages."""
    work, course = permit.work, permit.course
    present = present_draft(work, course)
    draft = draft_of(work, course, week) if week else present
    if draft is None or not has_messages(work, draft):
        return None
    permit.record(draft)
    mark_draft_seen(work, course, draft)
    students = select(col(Enrolment.id)).join(Entry, _own_entry(draft))
    ids, total, page = _page_of(permit, draft, students, selection, wanted, in_text=True)
    columns: list[Any] = [Enrolment, Entry, in_audience(work, course), Adjustment.skipped, Adjustment.note]
    shown = (
        select(*columns, OUTCOME, col(Message.acknowledged_at).is_not(None), not_needed())
        .select_from(Enrolment)
        .join(Entry, _own_entry(draft))
        .outerjoin(Adjustment, _own_adjustment(draft))
        .outerjoin(Message, _own_message(draft))
        .where(col(Enrolment.id).in_(ids))
    )
    rows = [MessageRow(*row) for row in permit.session.exec(shown)]  # type: ignore[call-overload]
    return MessageList(
        draft,
        stage_of(work, course, draft),
        has_expired(work, draft),
        draft is present and not draft.released_at,
        permit.session.connection().scalars(drafts(work, course.id).with_only_columns(col(Draft.week))).all(),
        sorted(rows, key=lambda row: ids.index(row.student.id)),
        total,
        page,
    )


def _own_entry(draft: Draft | None) -> ColumnElement[bool]:
    return visible_in(draft) & (col(Entry.enrolment_id) == Enrolment.id) if draft else false()


def _own_adjustment(draft: Draft) -> ColumnElement[bool]:
    return and_(col(Adjustment.draft_id) == draft.id, col(Adjustment.enrolment_id) == Enrolment.id)


def _own_message(draft: Draft) -> ColumnElement[bool]:
    return false() if draft.rehearsal else col(Message.key) == weekly_key_sql(Enrolment.id, draft.week)


def _students(draft: Draft | None) -> Select[Any]:
    return select(col(Enrolment.id)).outerjoin(Entry, _own_entry(draft))


def _with_marks(students: Select[Any], permit: Permit) -> Select[Any]:
    visible = col(Entry.id).is_not(None) if permit.course.settings.study else true()
    theirs = (col(Coursework.enrolment_id) == Enrolment.id) & ~col(Enrolment.unidentified)
    return students.outerjoin(Coursework, theirs & visible)


def _page_of(
    permit: Permit,
    draft: Draft | None,
    students: Select[Any],
    selection: Selection,
    wanted: PageWanted,
    titles: Sequence[str] = (),
    *,
    in_text: bool = False,
) -> tuple[list[int], int, Page]:
    """The enrolments on one page, and how many there are in all."""
    run = permit.session.connection().execute
    students = students.where(_group(permit, draft, selection))
    if selection.section:
        students = students.where(col(Enrolment.section) == selection.section)
    if selection.cluster:
        students = students.where(col(Entry.cluster) == selection.cluster)
    ordered = students.order_by(*_order(selection, titles))
    if words := name_words(selection.words):
        # No database here compares names without their accents.
        named = run(ordered.add_columns(col(Enrolment.name), col(Enrolment.student_id))).all()
        ids = [row[0] for row in named if all(map(folded(f"{row[1]} {row[2]}").__contains__, words))]
        if in_text and not ids:
            typed = (col(Entry.text).icontains(word, autoescape=True) for word in selection.words.split()[:9])
            ids = list(run(ordered.where(*typed)).scalars())
        page = wanted.among(len(ids))
        return ids[page.offset : page.offset + page.size], len(ids), page
    total = run(students.with_only_columns(func.count(col(Enrolment.id)))).scalar_one()
    page = wanted.among(total)
    return list(run(ordered.offset(page.offset).limit(page.size)).scalars()), total, page


def _group(permit: Permit, draft: Draft | None, selection: Selection) -> ColumnElement[bool]:
    work, course, name = permit.work, permit.course, selection.group
    groups = {
        "": true(),
        "left": true(),
        "not_reached": ~in_audience(work, course),
        "waiting": exists().where(col(Contact.enrolment_id) == Enrolment.id, col(Contact.open)),
    }
    if draft and name not in groups:
        adjusted = exists().where(_own_adjustment(draft))
        sent = select(col(Message.enrolment_id)).where(
            col(Message.course_id) == course.id,
            col(Message.purpose) == Purpose.FEEDBACK,
            col(Message.week) == draft.week,
            col(Message.state) == State.SENT,
        )
        among = col(Enrolment.id).in_
        groups = {
            **{verdict: col(Entry.verdict) == verdict for verdict in VERDICTS},
            **changed(work, course, draft),
            "out_of_reach": needing("out_of_reach"),
            "vanished": needing("silent"),
            "missed": needing("missed", selection.title),
            "failed": needing("failed", selection.title),
            "skipped": adjusted.where(col(Adjustment.skipped)),
            "noted": adjusted.where(col(Adjustment.note) != ""),
            "acknowledged": among(sent.where(col(Message.acknowledged_at).is_not(None))),
            "unacknowledged": among(sent.where(col(Message.acknowledged_at).is_(None))),
            "undelivered": ~among(sent),
        }
        # Even whether a hidden student had a message would tell of their arm.
        return groups.get(name, false()) & col(Entry.id).is_not(None)
    return groups.get(name, false())


def _order(selection: Selection, titles: Sequence[str]) -> list[Any]:
    key: Any = col(Entry.risk)
    descending = selection.reverse
    if selection.order == "name":
        key = func.lower(Enrolment.name)
    elif selection.order == "mean":
        key = col(Coursework.mean)
    elif selection.order in titles:
        key = col(Coursework.scores)[titles.index(selection.order)].as_float()
    else:
        descending = not descending
    return [(key.desc() if descending else key.asc()).nulls_last(), col(Enrolment.id)]


def _class_rows(
    permit: Permit, found: Sequence[tuple[Enrolment, Entry | None, bool, Coursework | None]]
) -> list[ClassRow]:
    stored = {str(student.student_id): work.record for student, _, _, work in found if work and work.record}
    records, standings = {}, {}
    if stored:
        # The service loads numpy only for a course that has a syllabus.
        import numpy as np

        from engine.standing.student import Record, ledger_from

        records = {who: Record.from_json(json.loads(record)) for who, record in stored.items()}
        syllabus = syllabus_of(reading_of(permit.work, permit.course))
        now = None if syllabus.unchecked else permit.course.calendar.local(permit.work.now)
        exact = np.array([record.exact for record in records.values()])
        listed = ledger_from(records, syllabus, now, {}).standings.listed(exact)
        standings = dict(zip(records, listed, strict=True))
    rows = []
    for student, entry, reachable, work in found:
        record = records.get(str(student.student_id))
        results = record and {result.title: result for result in record.results}
        standing = standings.get(str(student.student_id))
        rows.append(ClassRow(student, entry, reachable, work.scores if work else (), results, standing))
    return rows
