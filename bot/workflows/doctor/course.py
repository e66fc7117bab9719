"""Whether a course's files can be read, its people reached, and its next week sent."""

import os
import shlex
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from sqlmodel import col, func, select

from bot.channels.registry import CHAT
from bot.outbox.audience import in_audience
from bot.store.disk import is_full
from bot.store.people import CourseRun, Enrolment
from bot.store.work import Runtime, Work
from bot.workflows.courses.open import refuse_twin, stored_course
from bot.workflows.doctor.check import Check, Result
from bot.workflows.views.staff_reach import StaffReach, staff_reach
from bot.workflows.week.drafts import present_draft
from bot.workflows.week.stage import coming_week, stage_of
from engine.course.calendar import Calendar
from engine.course.settings import CourseSettings
from engine.course.timetable import send_time
from engine.errors import InputError
from engine.short_list import counted


def check_files(folder: Path, settings: CourseSettings) -> Check:
    from engine.feedback.check_overrides import rehearse
    from engine.folder.contents import read_contents
    from engine.folder.load import survey
    from engine.wording import Wording

    subject = f"{settings.id} files"
    try:
        wording = Wording(folder)
        wording.check()
        rehearse(wording, settings)
        if settings.model or settings.history:
            from engine.prediction.model import history_folders, model_for

            history_folders(folder, settings)
            model_for(folder, settings)
        found = survey(read_contents(folder))
    except InputError as error:
        return Check(Result.fault, subject, str(error))
    except OSError as error:
        return Check(
            Result.fault, subject, f"{error.filename}: {error.strerror}. Let Headway's user read it."
        )
    if is_full(folder):
        return Check(Result.fault, subject, f"The disk that holds {folder} is full. Free some space.")
    if not os.access(folder, os.W_OK):
        return Check(Result.fault, subject, f"Uploads can't be saved. Let Headway's user write to {folder}.")
    if not (students := len(found.table.students)):
        return Check(Result.note, subject, "No students yet. Add students.csv, or a gradebook in exports/.")
    reach = f"data to week {found.table.week}" if found.table.week else "no week's data yet"
    if found.findings.doubts or found.findings.questions:
        advice = f"A draft would hold itself. See why with: headway check {shlex.quote(str(folder))}"
        return Check(Result.note, subject, f"{counted(students, 'student')}, {reach}. {advice}")
    return Check(Result.ok, subject, f"{counted(students, 'student')}, {reach}.")


def check_unregistered(runtime: Runtime, folder: Path, settings: CourseSettings) -> Iterator[Check]:
    advice = _invite(str(folder), settings, staff=True)
    yield Check(Result.note, f"{settings.id} people", f"Nobody has joined. {advice}")
    yield check_schedule(settings, runtime.clock())
    yield _coming(settings, coming_week(settings, runtime.clock()), runtime.clock())


def check_record(runtime: Runtime, folder: Path, settings: CourseSettings) -> Iterator[Check]:
    with runtime.reading() as work:
        course = stored_course(work.session, settings)
        if course is None:
            yield from check_unregistered(runtime, folder, settings)
            return
        try:
            refuse_twin(course, folder.resolve())
        except InputError as error:
            yield Check(Result.fault, course.code, str(error))
            return
        yield _people(work, course, settings)
        yield check_schedule(settings, work.now)
        yield _next_send(work, course, settings)


def _people(work: Work, course: CourseRun, settings: CourseSettings) -> Check:
    reach = staff_reach(work, course)
    staff = reach.reachable
    students = work.session.exec(select(func.count(col(Enrolment.id))).where(in_audience(work, course))).one()
    subject, counts = (
        f"{course.code} people",
        f"{staff} of the staff and {students} of the students can be reached.",
    )
    if reach.is_fault or reach.blocked:
        finding = " ".join([counts, *_out_of_reach(course.folder, settings, reach)])
        return Check(Result.fault if reach.is_fault else Result.note, subject, finding)
    if staff and students:
        return Check(Result.ok, subject, counts)
    return Check(Result.note, subject, f"{counts} {_invite(course.folder, settings, staff=not staff)}")


def _out_of_reach(folder: str, settings: CourseSettings, reach: StaffReach) -> Iterator[str]:
    course = shlex.quote(folder)
    for name, channel in reach.blocked:
        if channel != CHAT.name:
            again = f"headway invite {course} --staff-email {shlex.quote(name)}"
            yield f"Mail to {name} bounced (once it works again: {again})."
        else:
            yield f"{name} has blocked the bot, and needs to unblock it."
    if reach.unseen_requests:
        requests = "1 request" if reach.unseen_requests == 1 else f"{reach.unseen_requests} requests"
        yield f"Nobody has seen {requests} from students (to read: headway requests {course})."
    if reach.unseen_week:
        yield f"Nobody has seen the draft of week {reach.unseen_week} (to read: headway digest {course})."
    if not (reach.reachable or reach.blocked):
        yield _invite(folder, settings, staff=True)


def _invite(folder: str, settings: CourseSettings, *, staff: bool) -> str:
    if CHAT.name in settings.channels:
        option = " --instructor" if staff else ""
    else:
        option = " --staff-email ADDRESS" if staff else f" --{settings.channels[0]}"
    return f"Run: headway invite {shlex.quote(folder)}{option}"


def check_schedule(settings: CourseSettings, now: datetime) -> Check:
    calendar, subject = Calendar.of(settings), f"{settings.id} schedule"
    week, due = calendar.week_at(now), send_time(settings, 1).astimezone(calendar.zone)
    if week > settings.weeks:
        return Check(
            Result.note, subject, "The term is over. If it is not, correct start or weeks in course.toml."
        )
    place = f"It is week {week} of {settings.weeks}" if week > 0 else f"Week 1 begins on {calendar.start}"
    return Check(
        Result.ok, subject, f"{place}. Messages go out on {due:%A}s at {due:%H:%M}, {calendar.zone}."
    )


def _next_send(work: Work, course: CourseRun, settings: CourseSettings) -> Check:
    subject, draft = f"{course.code} next send", present_draft(work, course)
    folder = shlex.quote(course.folder)
    if course.paused:
        return Check(Result.note, subject, f"None, as it is paused. To go on: headway resume {folder}")
    if course.problem:
        return Check(Result.fault, subject, f"The last draft failed: {course.problem}")
    stage = stage_of(work, course, draft) if draft else None
    if draft is None or stage is None or stage.name in ("released", "outdated"):
        after = max([draft.week if draft else 0, *course.lost_weeks])
        return _coming(settings, coming_week(settings, work.now, after), work.now)
    if stage.goes_at and not stage.unseen:
        return Check(Result.ok, subject, f"Week {draft.week} goes out {_local(settings, stage.goes_at)}.")
    waits = {"stale": "a new draft, as the files changed", "automatic": "a member of staff to see it"}
    wait = waits.get(stage.name, "approval")
    return Check(Result.note, subject, f"Week {draft.week} waits for {wait}. See: headway digest {folder}")


def _coming(settings: CourseSettings, coming: tuple[int, datetime] | None, now: datetime) -> Check:
    subject = f"{settings.id} next send"
    if coming is None:
        return Check(Result.ok, subject, "None: the term has no more weekly messages.")
    week, due = coming
    if due <= now:
        advice = "It has no draft. It needs `headway serve`, and downloads made after the week ended."
        return Check(Result.note, subject, f"Week {week} was due {_local(settings, due)}. {advice}")
    return Check(
        Result.ok, subject, f"Week {week} is due {_local(settings, due)}, given that week's downloads."
    )


def _local(settings: CourseSettings, moment: datetime) -> str:
    return f"on {moment.astimezone(Calendar.of(settings).zone):%a %d %b %Y at %H:%M %Z}"
