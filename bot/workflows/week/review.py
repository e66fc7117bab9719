"""What staff decide about a draft: approving it, holding it, and changing it for one student."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlmodel import select

from bot.phrases import say
from bot.store.drafts import Adjustment, Draft, Entry
from bot.store.people import FEEDBACK, CourseRun, Enrolment
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.courses.find_student import Who, student_meant
from bot.workflows.courses.open import lock_course
from bot.workflows.courses.who_is_who import nobody_identified, unidentified_names
from bot.workflows.notices import tell_colleagues
from bot.workflows.refusal import RefusedError, refuse_if_longer
from bot.workflows.views.hidden_arms import required_entry
from bot.workflows.week.drafts import current_draft, has_messages
from bot.workflows.week.history import with_note
from bot.workflows.week.stage import has_expired, stage_of
from engine.files.fingerprint import fingerprint

NOTE_BYTES = 450
"""With the longest wording, this fits the tightest channel."""


@dataclass(frozen=True)
class Version:
    """The draft as the actor last saw it, so that an old screen decides nothing about a newer draft."""

    week: int
    revision: int = 0
    """0 if it does not matter."""


@dataclass(frozen=True)
class Approved:
    week: int
    goes_at: datetime | None
    """None while the course is paused."""
    at_once: bool


@dataclass(frozen=True)
class NotApproved:
    """The draft has doubts or questions, or a colleague has held it since. Staff may approve it anyway."""

    draft: Draft
    held_since: bool


@dataclass(frozen=True)
class Adjusted:
    """One student's message, after staff changed it."""

    week: int
    student: Enrolment
    text: str
    skipped: bool
    has_note: bool
    replaced_note: bool = False


@allowed(*TEACHING, audit="approve")
def approve(permit: Permit, seen: Version | None = None, *, anyway: bool = False) -> Approved | NotApproved:
    work, course, draft = permit.work, permit.course, _open_draft(permit, seen)
    if not has_messages(work, draft):
        raise RefusedError("staff.nothing_to_approve", week=draft.week)
    if nobody_identified(work, course, draft):
        raise RefusedError("identity.waiting", names=unidentified_names(course))
    if stage_of(work, course, draft).name == "outdated":
        raise RefusedError("staff.outdated", week=draft.week)
    if has_expired(work, draft):
        raise RefusedError("staff.draft_expired")
    revision = seen.revision if seen else 0
    if draft.input_hash != fingerprint(Path(course.folder)) or 0 < revision < draft.drafted_revision:
        raise RefusedError("staff.draft_changed", problem=course.problem)
    held_since = draft.held and 0 < revision < draft.revision
    if (draft.doubts or draft.questions or held_since) and not anyway:
        return NotApproved(draft, held_since)
    record_approval(permit, draft, tell=not draft.approved_at)
    goes_at = stage_of(work, course, draft).goes_at
    return Approved(draft.week, goes_at, at_once=goes_at == work.now)


def record_approval(permit: Permit, draft: Draft, *, tell: bool) -> None:
    if tell:
        tell_colleagues(permit, "approve", week=draft.week)
    draft.approved_at, draft.held = permit.work.now, False


@allowed(*TEACHING, audit="hold")
def hold(permit: Permit, seen: Version | None = None) -> Version:
    draft = _open_draft(permit, seen)
    if not draft.held:
        draft.held, draft.approved_at, draft.revision = True, None, draft.revision + 1
        tell_colleagues(permit, "hold", week=draft.week)
    return Version(draft.week, draft.revision)


@allowed(*TEACHING, audit="skip")
def skip(permit: Permit, who: Who, seen: Version | None = None) -> Adjusted:
    return _adjust(permit, who, seen, skipped=True)


@allowed(*TEACHING, audit="unskip")
def unskip(permit: Permit, who: Who, seen: Version | None = None) -> Adjusted:
    return _adjust(permit, who, seen, skipped=False)


@allowed(*TEACHING, audit="note")
def begin_note(permit: Permit, who: Who) -> tuple[Enrolment, int]:
    """Before staff type a note: the student and the week that it would be for."""
    week = _open_draft(permit, None).week
    return student_meant(permit, who), week


@allowed(*TEACHING, audit="note")
def add_note(permit: Permit, who: Who, text: str, seen: Version | None = None) -> Adjusted:
    refuse_if_longer(text, NOTE_BYTES)
    return _adjust(permit, who, seen, note=" ".join(text.split()))


@allowed(*TEACHING, audit="unnote")
def remove_note(permit: Permit, who: Who, seen: Version | None = None) -> Adjusted:
    return _adjust(permit, who, seen, note="")


def put_note(course: CourseRun, entry: Entry, note: str) -> None:
    entry.text = entry.wording
    if note and entry.treatment == FEEDBACK:
        entry.text = with_note(entry.wording, say(course, "student.note", entry.language, note=note))


def _open_draft(permit: Permit, seen: Version | None) -> Draft:
    """The draft that can still be changed."""
    lock_course(permit.work, permit.course.id)
    draft = current_draft(permit)
    if seen and seen.week != draft.week:
        raise RefusedError("staff.old_button", week=seen.week)
    if draft.released_at:
        raise RefusedError("staff.already_sent", week=draft.week)
    return draft


def _adjust(
    permit: Permit, who: Who, seen: Version | None, *, skipped: bool | None = None, note: str | None = None
) -> Adjusted:
    student, draft = student_meant(permit, who), _open_draft(permit, seen)
    entry = required_entry(permit.work, draft, student)
    theirs = select(Adjustment).where(Adjustment.draft_id == draft.id, Adjustment.enrolment_id == student.id)
    change = permit.session.exec(theirs).first() or Adjustment(draft_id=draft.id, enrolment_id=student.id)
    permit.session.add(change)
    draft.revision += 1
    replaced = bool(note and change.note)
    if skipped is not None:
        change.skipped = skipped
    if note is not None:
        change.note = note
        put_note(permit.course, entry, note)
    return Adjusted(draft.week, student, entry.text, change.skipped, bool(change.note), replaced)
