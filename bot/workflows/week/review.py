"""What staff decide about a draft."""

from pathlib import Path

from sqlmodel import col, select, update

from bot.chat.pending import expect
from bot.letter import Letter
from bot.phrases import say
from bot.store.drafts import Adjustment, Draft, Entry
from bot.store.messages import Message, State
from bot.store.people import FEEDBACK, CourseRun, Enrolment
from bot.workflows.access import Asker, whole_number
from bot.workflows.courses.find_student import current_draft, find_student, reference, visible_entry
from bot.workflows.courses.open import lock_course
from bot.workflows.courses.who_is_who import nobody_identified, unidentified_names
from bot.workflows.notices import tell_colleagues
from bot.workflows.views.digest import has_messages
from bot.workflows.week.history import with_note
from bot.workflows.week.stage import standing
from engine.errors import InputError
from engine.folder.fingerprint import fingerprint

ANYWAY = "anyway"
NOTE_BYTES = 450
"""With the longest wording, this fits the tightest channel."""


def approve(asker: Asker, argument: str) -> Letter:
    """A button's argument is WEEK.REVISION. After it, ANYWAY overrides doubts."""
    version, _, override = argument.partition(" ")
    draft = _open_draft(asker, version)
    if not has_messages(asker.work, draft):
        raise asker.refusal("staff.nothing_to_approve", week=draft.week)
    if nobody_identified(asker.work, asker.course, draft):
        raise asker.refusal("identity.waiting", names=unidentified_names(asker.course))
    stage = standing(asker.work, asker.course, draft).stage
    if stage == "outdated":
        raise asker.refusal("staff.outdated", week=draft.week)
    revision = whole_number(version.partition(".")[2])
    if draft.input_hash != fingerprint(Path(asker.course.folder)) or 0 < revision < draft.drafted_revision:
        raise asker.refusal("staff.draft_changed", problem=asker.course.problem)
    held_since = draft.held and 0 < revision < draft.revision
    if (draft.doubts or draft.questions or held_since) and override != ANYWAY:
        version = f"{draft.week}.{draft.revision}"
        buttons = [
            [asker.button("buttons.approve_anyway", "approve", f"{version} {ANYWAY}")],
            [asker.button("buttons.hold", "hold", version)],
        ]
        text = asker.say("staff.approve_anyway", draft=draft, held_since=held_since)
        if asker.address is None:
            raise InputError(text)
        return Letter(text, buttons)
    if not draft.approved_at:
        tell_colleagues(asker, "approve", week=draft.week)
    draft.approved_at, draft.held = asker.work.now, False
    goes_at = standing(asker.work, asker.course, draft).goes_at
    goes = goes_at and asker.local(goes_at)
    text = asker.say("staff.approved", week=draft.week, goes=goes, now=goes_at == asker.work.now)
    return Letter(text)


def hold(asker: Asker, argument: str) -> Letter:
    draft = _open_draft(asker, argument)
    if not draft.held:
        draft.held, draft.approved_at, draft.revision = True, None, draft.revision + 1
        tell_colleagues(asker, "hold", week=draft.week)
    approve = asker.button("buttons.approve", "approve", f"{draft.week}.{draft.revision}")
    return Letter(asker.say("staff.held", week=draft.week), [[approve]])


def skip(asker: Asker, argument: str, skipped: bool = True) -> Letter:
    student, week = find_student(asker, argument)
    draft = _open_draft(asker, week)
    _adjust(asker, draft, student)[1].skipped = skipped
    other = "unskip" if skipped else "skip"
    undo = asker.button("buttons.undo", other, f"{reference(student.id)} {draft.week}")
    return Letter(asker.say("staff.skipped", name=student.label, week=draft.week, skipped=skipped), [[undo]])


def unskip(asker: Asker, argument: str) -> Letter:
    return skip(asker, argument, skipped=False)


def note(asker: Asker, argument: str) -> Letter:
    draft = _open_draft(asker)
    student, text = find_student(asker, argument, then_text=True)
    if not text:
        expect(asker, "note", reference(student.id))
        return Letter(asker.say("staff.type_the_note", name=student.label, week=draft.week))
    if len(text.encode()) > NOTE_BYTES:
        raise asker.refusal("staff.too_long", most=len(text.encode()[:NOTE_BYTES].decode(errors="ignore")))
    return _set_note(asker, draft, student, " ".join(text.split()))


def unnote(asker: Asker, argument: str) -> Letter:
    student, week = find_student(asker, argument)
    return _set_note(asker, _open_draft(asker, week), student, "")


def _set_note(asker: Asker, draft: Draft, student: Enrolment, text: str) -> Letter:
    entry, adjustment = _adjust(asker, draft, student)
    replaced, adjustment.note = bool(text and adjustment.note), text
    put_note(asker.course, entry, text)
    remove = asker.button("buttons.remove_note", "unnote", f"{reference(student.id)} {draft.week}")
    reply = asker.say(
        "staff.noted", name=student.label, text=entry.text, skipped=adjustment.skipped, replaced=replaced
    )
    return Letter(reply, [[remove] if text else []])


def put_note(course: CourseRun, entry: Entry, note: str) -> None:
    entry.text = entry.wording
    if note and entry.treatment == FEEDBACK:
        entry.text = with_note(entry.wording, say(course, "student.note", entry.language, note=note))


def pause(asker: Asker, _: str) -> Letter:
    course = lock_course(asker.work, asker.course.id)
    if not course.paused:
        course.paused = True
        tell_colleagues(asker, "pause")
    return Letter(asker.say("staff.paused"), [[asker.button("buttons.resume", "resume")]])


def resume(asker: Asker, _: str) -> Letter:
    course = lock_course(asker.work, asker.course.id)
    was_paused, course.paused = course.paused, False
    if was_paused:
        tell_colleagues(asker, "resume")
    put_off = (col(Message.course_id) == course.id) & (col(Message.state) == State.QUEUED)
    asker.session.exec(
        update(Message).where(put_off, col(Message.reason) == "paused").values(not_before=asker.work.now)
    )
    return Letter(
        asker.say("staff.resumed", was_paused=was_paused), [[asker.button("buttons.status", "status")]]
    )


def _open_draft(asker: Asker, version: str = "") -> Draft:
    """The draft that can still be changed. A button from another week changes nothing."""
    lock_course(asker.work, asker.course.id)
    draft = current_draft(asker)
    week = whole_number(version.partition(".")[0]) or draft.week
    if week != draft.week:
        raise asker.refusal("staff.old_button", week=week)
    if draft.released_at:
        raise asker.refusal("staff.already_sent", week=week)
    return draft


def _adjust(asker: Asker, draft: Draft, student: Enrolment) -> tuple[Entry, Adjustment]:
    entry = visible_entry(asker, draft, student)
    if entry is None:
        raise asker.refusal("staff.no_message_for", name=student.label, week=draft.week)
    theirs = select(Adjustment).where(Adjustment.draft_id == draft.id, Adjustment.enrolment_id == student.id)
    adjustment = asker.session.exec(theirs).first() or Adjustment(draft_id=draft.id, enrolment_id=student.id)
    asker.session.add(adjustment)
    draft.revision += 1
    return entry, adjustment
