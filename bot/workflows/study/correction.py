"""Giving the arms afresh after a slip in the design or the roster, while no student can have noticed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import TypeAdapter
from sqlmodel import Session, col, delete, select

from bot.store.drafts import Adjustment, Draft, Entry
from bot.store.messages import WEEKLY, Message, Purpose, State
from bot.store.people import NOTHING, CourseRun, Enrolment, Forgotten
from bot.store.study import Placement, in_batches, locked_design
from bot.store.work import Work
from bot.workflows.access import OPERATOR, Permit, allowed
from bot.workflows.courses.open import lock_course
from bot.workflows.courses.roster import id_questions_about
from bot.workflows.study.arms import arms_of, changes_to, design_of, enrolled, give_arms
from engine.errors import InputError
from engine.folder.load import load_roster
from engine.study.record import Correction

CORRECTIONS = TypeAdapter(tuple[Correction, ...])
LONGEST_REASON = 200
TREATED = (*WEEKLY, Purpose.DEADLINE)
NOT_DELIVERED = (State.QUEUED, State.WITHHELD, State.FAILED, State.EXPIRED)


@allowed(OPERATOR, audit="correct_arms")
def correct_arms(permit: Permit, reason: str) -> Correction:
    """Assign everyone by course.toml and the roster as they now stand, and keep a record of the change."""
    work, session, reason = permit.work, permit.session, " ".join(reason.split())
    if not 0 < len(reason) <= LONGEST_REASON:
        raise InputError(f"Say what was wrong, for the study's report, in up to {LONGEST_REASON} characters.")
    roster = load_roster(Path(permit.course.folder))
    course = lock_course(work, permit.course.id)
    design = design_of(course.settings, course.folder)
    if (locked := locked_design(session, course.id)) is None:
        raise InputError("No student has an arm yet, so there is nothing to correct. Leave out --correct.")
    if course.id_questions or id_questions_about(permit, roster):
        raise InputError(
            f"Some ids may now name someone else. Settle that first: headway check {course.folder}"
        )
    treated = select(Entry.id).where(Entry.draft_id == Draft.id, Entry.treatment != NOTHING).exists()
    drafted = session.exec(select(Draft).where(Draft.course_id == course.id, treated)).all()
    erased = session.exec(select(Forgotten).where(Forgotten.course_id == course.id)).all()
    # An erased student's messages are gone with them, so a released week may have reached one.
    unknowable = bool(erased) and any(draft.released_at and not draft.rehearsal for draft in drafted)
    if unknowable or not _withdraw_messages(work, course):
        raise InputError(
            "A weekly message has gone out, or may have, so the arms can no longer be corrected. "
            "Put the design back, or start afresh with a new course id."
        )

    students, changes = enrolled(session, course.id), changes_to(locked.settings, design)
    before = {who: (student.arm, student.treatment) for who, student in students.items()}
    old_arms = arms_of(students)
    for student in students.values():
        student.arm = student.treatment = None
    for ids in in_batches([student.id for who, student in students.items() if who in roster.index]):
        session.exec(delete(Placement).where(col(Placement.enrolment_id).in_(ids)))
    locked.settings_json = design.model_dump_json()
    if not give_arms(work, course, roster, afresh=True):
        raise InputError(
            "As corrected, the design would give no student an arm. Check its sections and the roster."
        )
    # Those who are no longer on the roster follow their arm, where it moved as a whole.
    follows = _whole_arms(old_arms, arms_of(students))
    for who in old_arms.keys() - set(roster.index):
        if arm := follows.get(old_arms[who]):
            students[who].arm, students[who].treatment = arm, design.arms[arm].treatment
    for row in erased:
        row.arm = follows.get(row.arm or "", row.arm)

    moved = [student for who, student in students.items() if (student.arm, student.treatment) != before[who]]
    if not (moved or changes):
        raise InputError("The arms are already as course.toml and the roster say. Put those right first.")
    _void(work, drafted, moved)
    course.tried = course.roster_hash = course.problem = ""
    correction = Correction(
        on=work.now.astimezone(course.calendar.zone).date(),
        reason=reason,
        changes=tuple(f"{key} from {then!r} to {now!r}" for key, then, now in changes),
        moved=len(moved),
        after_a_draft=bool(drafted),
    )
    locked.corrections_json = CORRECTIONS.dump_json((*corrections_of(session, course), correction)).decode()
    return correction


def corrections_of(session: Session, course: CourseRun) -> tuple[Correction, ...]:
    locked = locked_design(session, course.id)
    return CORRECTIONS.validate_json(locked.corrections_json) if locked else ()


def _withdraw_messages(work: Work, course: CourseRun) -> bool:
    """Whether that left none. Deleting comes first, so that a sender can't claim one after it was counted."""
    treated = (col(Message.course_id) == course.id) & col(Message.purpose).in_(TREATED)
    untouched = (
        col(Message.state).in_(NOT_DELIVERED) & ~col(Message.in_doubt) & (col(Message.parts_sent) == 0)
    )
    work.session.exec(delete(Message).where(treated, untouched))
    return work.session.exec(select(Message.id).where(treated).limit(1)).first() is None


def _whole_arms(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    """By old arm, the one arm that all of its students are now in."""
    went = defaultdict(set)
    for who in before.keys() & after.keys():
        went[before[who]].add(after[who])
    return {old: new.pop() for old, new in went.items() if len(new) == 1}


def _void(work: Work, drafts: Sequence[Draft], moved: Sequence[Enrolment]) -> None:
    """Empty the drafts that were made for the old arms. Each must be drafted and approved again."""
    ours = [draft.id for draft in drafts]
    work.session.exec(delete(Entry).where(col(Entry.draft_id).in_(ours)))
    for ids in in_batches([student.id for student in moved]):
        # A personal note would be feedback to someone who should now get none.
        theirs = col(Adjustment.draft_id).in_(ours) & col(Adjustment.enrolment_id).in_(ids)
        work.session.exec(delete(Adjustment).where(theirs))
    for draft in drafts:
        revision = draft.revision + 1
        blank = Draft(
            course_id=draft.course_id, week=draft.week, revision=revision, drafted_revision=revision
        )
        draft.sqlmodel_update(blank.model_dump(exclude={"id", "rehearsal", "held"}))
