"""Computing a week and storing it as a draft. This runs in the worker."""

import hashlib
import json
from collections import defaultdict
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlmodel import col, delete, select

from bot.letter import dump_buttons
from bot.phrases import say
from bot.store.database import insert_new
from bot.store.drafts import Adjustment, Draft, Entry
from bot.store.people import FEEDBACK, NEUTRAL, NOTHING, CourseRun, Enrolment, Recipient
from bot.store.work import Runtime, Work
from bot.workflows.backup.stand_ins import restore_doubts
from bot.workflows.courses.open import lock_course
from bot.workflows.courses.roster import roster_mark, sync_roster
from bot.workflows.privacy.erasure import Mentions, erased_mentions, forgotten_among
from bot.workflows.syllabus.known import reading_mark
from bot.workflows.syllabus.reminder_choices import to_be_offered
from bot.workflows.syllabus.renewing import store_coursework
from bot.workflows.views.hidden_arms import verdict_counts
from bot.workflows.week.drafts import draft_of, earlier_draft
from bot.workflows.week.history import ClassHistory
from bot.workflows.week.planning import PlannedWeek, plan_course, treatments_of
from bot.workflows.week.recall_history import recall
from bot.workflows.week.release import WeeklyMessage, release
from bot.workflows.week.review import put_note
from engine.course.calendar import Calendar
from engine.course.timetable import send_time, waking, week_due
from engine.feedback.typed_text import greeting_name
from engine.feedback.week import StudentPlan
from engine.files.fingerprint import fingerprint
from engine.folder.load import Course, load_course
from engine.standing.checks import MISTAKE

JUMP_STUDENTS, JUMP_SHARE = 5, 0.15


def draft_week(runtime: Runtime, course_id: int, week: int | None) -> int:
    """Draft a week, by default the last that the files cover, and return its number.

    A released week is left alone. So is a draft, with its approval, when the files give just the same again.
    """
    while (drafted := _try_to_draft(runtime, course_id, week)) is None:
        pass
    return drafted


def _try_to_draft(runtime: Runtime, course_id: int, week: int | None) -> int | None:
    """None, with nothing stored, if who is who or anyone's arm changed while the week was being computed."""
    sync_roster(runtime, course_id)
    with runtime.reading() as work:
        run = work.session.get_one(CourseRun, course_id)
        folder = Path(run.folder)
        mark = reading_mark(run, input_hash := fingerprint(folder))
    course = load_course(folder, week)
    week = course.table.week
    with runtime.reading() as work:
        run = work.session.get_one(CourseRun, course_id)
        places = _places(work, course_id)
        past = recall(work.session, run, week, course.table.students.index)
        ids = _enrolment_ids(work, course_id)
        offered = to_be_offered(work, run, course.settings)
        late = _late_moment(work, course)
        work.session.expunge(run)
    if fingerprint(folder) != input_hash or run.roster_hash != roster_mark(runtime, input_hash):
        # The files changed after the roster was read, so these ids may name other people.
        return None
    if course.latest:
        store_coursework(runtime, course_id, course, mark)
    planned = plan_course(course, past, now=late)
    rows = _entries(runtime, run, course, planned, past, ids, offered)
    erased = erased_mentions(run, course.people, past.forgotten)
    questions = map(asdict, planned.findings.questions)
    unidentified = [say(run, "identity.doubt", run.settings.language)] if run.id_questions else []
    facts = {
        "doubts": [*unidentified, *map(erased.hidden, planned.findings.doubts)],
        "questions": [question for question in questions if not erased.found_in(question["text"])],
        "newly_marked": list(planned.findings.newly_marked),
        "clusters": [asdict(cluster) for cluster in planned.plan.clusters],
        "dendrogram": asdict(planned.plan.dendrogram),
        "mistakes": [erased.hidden(line) for line in planned.findings.remarks if line.startswith(MISTAKE)],
    }
    content = hashlib.sha256(json.dumps(facts).encode())
    for row in sorted(rows, key=lambda row: int(row["enrolment_id"])):
        content.update(repr(row).encode())

    with runtime.work() as work:
        run = lock_course(work, course_id)
        if any(places.get(number, place) != place for number, place in _places(work, course_id).items()):
            return None
        draft = draft_of(work, run, week)
        if draft is None:
            draft = Draft(course_id=course_id, week=week, rehearsal=runtime.preview)
            work.session.add(draft)
        if draft.released_at:
            return week
        draft.input_hash = input_hash
        until = planned.plan.good_until
        draft.good_until = until and run.calendar.moment(until.date(), until.time())
        draft.model_hash, draft.templates_hash = planned.plan.model_hash, planned.plan.templates_hash
        if draft.content_hash != content.hexdigest():
            draft.sqlmodel_update(facts | {"content_hash": content.hexdigest()})
            # Someone may have asked to be forgotten while the week was being computed.
            if gone := forgotten_among(work.session, run, planned.names):
                Mentions({who: [planned.names[who]] for who in gone}).take_out_of(draft)
            _revise(work, run, draft, rows)
            if week in run.lost_weeks and not draft.rehearsal:
                release(work, run, draft)
    return week


def _late_moment(work: Work, course: Course) -> datetime | None:
    """The local time to word a week as of, when it is that week's turn and its send time has passed."""
    settings, week = course.settings, course.table.week
    if week_due(settings, work.now) != week or work.now <= send_time(settings, week):
        return None
    return waking(settings, work.now).astimezone(Calendar.of(settings).zone).replace(tzinfo=None)


def _places(work: Work, course_id: int) -> dict[int, object]:
    """By enrolment, what decides whose message is theirs, and of which kind."""
    rows = select(Enrolment.id, Enrolment.student_id, Enrolment.unidentified, Enrolment.treatment)
    return {row[0]: row for row in work.session.exec(rows.where(Enrolment.course_id == course_id))}


def _enrolment_ids(work: Work, course_id: int) -> dict[str | None, int]:
    """Without the unidentified, since what the files say under their id may be about someone else."""
    pairs = select(Enrolment.student_id, Enrolment.id).where(Enrolment.course_id == course_id)
    return dict(work.session.exec(pairs.where(~col(Enrolment.unidentified))).all())


def _entries(
    runtime: Runtime,
    run: CourseRun,
    course: Course,
    planned: PlannedWeek,
    past: ClassHistory,
    ids: dict[str | None, int],
    offered: set[int],
) -> list[dict[str, Any]]:
    week, treatments = planned.plan.week, treatments_of(course, past)
    given_names = course.table.students["given_name"].fillna("").to_dict()
    attention: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for marked in planned.plan.newly_marked:
        for kind, students in (("missed", marked.missed), ("failed", marked.failed)):
            for who in students:
                attention[who].append((kind, marked.title))

    def entry(student: StudentPlan) -> dict[str, Any]:
        enrolment_id, treatment = ids[student.student_id], treatments.get(student.student_id, NOTHING)
        text, language = student.text, student.language
        if treatment == NEUTRAL:
            who = student.student_id
            name = greeting_name(who, planned.names[who], given_names[who])
            text = say(run, "study.neutral", language, given_name=name, week=week)
        message = WeeklyMessage(week, text, treatment == FEEDBACK and enrolment_id in offered)
        worded = runtime.compose(Recipient(run, language, enrolment_id, None), message)
        forecast = planned.forecasts.get(student.student_id)
        detail = {
            "reasons": [reason.text for reason in student.reasons],
            "risks": student.risks,
            "progress": dict(student.progress),
            "labels": planned.plan.labels,
            "forecast": forecast and vars(forecast),
            "good_until": student.good_until and student.good_until.isoformat(),
        }
        needs = [(student.handover, "")] * bool(student.handover) + attention.get(student.student_id, [])
        return {
            "enrolment_id": enrolment_id,
            "treatment": treatment if text else NOTHING,
            "risk": student.risk,
            "verdict": student.verdict,
            "cluster": student.cluster,
            "advice": " ".join(student.advice),
            "attention": json.dumps(needs, ensure_ascii=False) if needs else "",
            "record": json.dumps(student.record.marks(), ensure_ascii=False),
            "language": language,
            "wording": text,
            "text": text,
            "buttons": dump_buttons(worded.buttons),
            "detail": json.dumps(detail, ensure_ascii=False, separators=(",", ":")),
        }

    return [entry(student) for student in planned.plan.students if student.student_id in ids]


def _revise(work: Work, run: CourseRun, draft: Draft, rows: list[dict[str, Any]]) -> None:
    """New data voids the approval and restarts the review. Holds, exclusions and notes stay."""
    session = work.session
    draft.revision = draft.drafted_revision = draft.revision + 1
    draft.announced_at = draft.seen_at = draft.approved_at = None
    session.flush()
    session.exec(delete(Entry).where(col(Entry.draft_id) == draft.id))
    present = set(session.exec(select(Enrolment.id).where(Enrolment.course_id == run.id)))
    insert_new(
        session, Entry, [row | {"draft_id": draft.id} for row in rows if row["enrolment_id"] in present]
    )
    noted = (
        select(Entry, Adjustment.note)
        .join(Adjustment, col(Adjustment.enrolment_id) == Entry.enrolment_id)
        .where(Entry.draft_id == draft.id, Adjustment.draft_id == draft.id, Adjustment.note != "")
    )
    for entry, note in session.exec(noted).all():
        put_note(run, entry, note)
    draft.doubts = [*draft.doubts, *_jump(work, run, draft), *restore_doubts(run, draft.week)]


def _jump(work: Work, run: CourseRun, draft: Draft) -> list[str]:
    """A doubt, when far more are warned than in the last week that could tell."""
    earlier = earlier_draft(work, draft)
    if earlier is None:
        return []
    before, now = verdict_counts(work, earlier), verdict_counts(work, draft)
    was, warnings = before["warning"], now["warning"]
    if not before or warnings - was < max(JUMP_STUDENTS, JUMP_SHARE * sum(now.values())):
        return []
    return [say(run, "staff.jump", run.settings.language, was=was, now=warnings, week=earlier.week)]
