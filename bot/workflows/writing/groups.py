"""The groups that staff can write to, and who is in each.

A group that says how students are doing holds nobody whom a study hides. The whole class, a section and
one student say nothing of that, so they reach every arm.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import compress
from typing import Any, NamedTuple, Self

from sqlmodel import col, select

from bot.outbox.audience import is_current_student
from bot.store import coursework
from bot.store.coursework import Coursework
from bot.store.drafts import Entry
from bot.store.messages import Contact, Message
from bot.store.people import CourseRun, Enrolment
from bot.store.work import Work
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.courses.find_student import Who, split_off_student, student_meant
from bot.workflows.refusal import RefusedError
from bot.workflows.requests.answering import FROM_STUDENT
from bot.workflows.syllabus.known import (
    gets_feedback,
    known_of,
    reading_of,
    submissions_as_of,
    syllabus_of,
    with_feedback,
)
from bot.workflows.views.hidden_arms import visible_in
from bot.workflows.week.drafts import last_released, present_draft
from bot.workflows.week.follow_up import unanswered_warning
from engine.course.titles import title_key

STUDENT, ALL, SECTION, CLUSTER = "student", "all", "section", "cluster"
WARNED, SILENT, MISSED, FAILED = "warned", "silent", "missed", "failed"
NAMED = (SECTION, CLUSTER, MISSED, FAILED)
BY_PERFORMANCE = (CLUSTER, WARNED, SILENT, MISSED, FAILED)
MARKED_WORK = (MISSED, FAILED)


class Group(NamedTuple):
    kind: str
    name: str = ""
    """Of the section, cluster or assessment."""

    def __str__(self) -> str:
        """As it is typed, such as "warned" or "missed:Lab 2"."""
        return f"{self.kind}:{self.name}" if self.name else self.kind

    @classmethod
    def typed(cls, text: str) -> Self | None:
        """None if the text names no kind of group, and so may be a student."""
        kind, colon, name = (part.strip() for part in text.replace("：", ":").partition(":"))
        is_group = kind.casefold() in (NAMED if colon else (ALL, WARNED, SILENT))
        return cls(kind.casefold(), name) if is_group else None


Addressee = Group | Who
Members = dict[Group, set[int]]
"""The ids of each group's enrolments."""


@allowed(*TEACHING, audit="groups")
def group_sizes(permit: Permit) -> dict[Group, int]:
    """Of every group that has anyone in it."""
    return {group: len(ids) for group, ids in _members(permit, _FINDERS).items()}


@allowed(*TEACHING)
def split_off_addressee(permit: Permit, line: str) -> tuple[Group | int, str]:
    """The group or student that begins a line, and the rest of the line."""
    words = line.split()
    if (first := Group.typed(words[0]) if words else None) is None:
        student, rest = split_off_student(permit, line)
        return student.id, rest
    known = {title_key(group.name) for group in _members(permit, [first.kind]) if group.kind == first.kind}
    # A title can have several words, and "Lab 2" must win over "Lab".
    for length in range(len(words), 0, -1):
        if (group := Group.typed(" ".join(words[:length]))) and title_key(group.name) in known:
            return group, "".join(line.split(None, length)[length:]).strip()
    return first, ""


def members_of(permit: Permit, to: Addressee) -> tuple[Group, set[int]]:
    """The group as the course spells it, and who is in it. It never guesses at a name."""
    if not isinstance(to, Group):
        return Group(STUDENT), {student_meant(permit, to).id}
    of_kind = {group: ids for group, ids in _members(permit, [to.kind]).items() if group.kind == to.kind}
    alike = (
        [to] if to in of_kind else [each for each in of_kind if title_key(each.name) == title_key(to.name)]
    )
    if len(alike) != 1:
        raise RefusedError("staff.empty_group", group=to, others=list(of_kind))
    return alike[0], of_kind[alike[0]]


@allowed(*TEACHING)
def find_group(permit: Permit, group: Group) -> Group:
    return members_of(permit, group)[0]


def _members(permit: Permit, kinds: Iterable[str]) -> Members:
    found: Members = {}
    for finder in dict.fromkeys(_FINDERS[kind] for kind in kinds):
        found |= finder(permit.work, permit.course)
    return {group: ids for group, ids in found.items() if ids}


def _by_roster(work: Work, course: CourseRun) -> Members:
    students = select(Enrolment.id, Enrolment.section).where(is_current_student(work, course))
    rows = work.session.connection().execute(students).all()
    return {Group(ALL): {number for number, _ in rows}} | _grouped(SECTION, rows)


def _grouped(kind: str, rows: Iterable[tuple[int, Any]]) -> Members:
    """From each enrolment and its group's name, if it has one."""
    found = defaultdict(set)
    for number, name in rows:
        found[name].add(number)
    return {Group(kind, str(name)): found[name] for name in sorted(filter(None, found))}


def _by_draft(work: Work, course: CourseRun) -> Members:
    if (draft := present_draft(work, course)) is None:
        return {}
    entries = select(Entry.enrolment_id, Entry.verdict, Entry.cluster).join(Enrolment)
    entries = entries.where(visible_in(draft), is_current_student(work, course))
    rows = work.session.connection().execute(entries).all()
    warned = {number for number, verdict, _ in rows if verdict == "warning"}
    return {Group(WARNED): warned} | _grouped(CLUSTER, ((number, cluster) for number, _, cluster in rows))


def _by_silence(work: Work, course: CourseRun) -> Members:
    """Those whom the last week's warning reached, and who have neither answered it nor written since."""
    if (draft := last_released(work, course)) is None:
        return {}
    wrote = select(Contact.id).where(
        Contact.enrolment_id == Enrolment.id,
        col(Contact.kind).in_(FROM_STUDENT),
        col(Contact.at) >= Message.sent_at,
    )
    silent = select(Enrolment.id).join(Message).where(unanswered_warning(course, draft.week), ~wrote.exists())
    return {Group(SILENT): set(work.session.exec(silent.where(is_current_student(work, course))))}


def _by_marks(work: Work, course: CourseRun) -> Members:
    """Only what the files show for certain. Nobody has failed where no mark to reach is stated."""
    reading = reading_of(work, course)
    syllabus = syllabus_of(reading)
    if reading is None or syllabus.unchecked:
        return {}
    if not syllabus.assessments:
        return _by_gradebook(work, course, reading.titles, syllabus.pass_mark)
    from engine.standing.student import ledger_from

    visible = with_feedback(work, course, known_of(work, is_current_student(work, course)))
    found: Members = {}
    if not visible:
        return found
    records = {known.student.student_id or "": known.record for known in visible}
    ledger = ledger_from(records, syllabus, course.calendar.local(work.now), submissions_as_of(reading))
    for column, (title, assessment) in enumerate(syllabus.assessments.items()):
        has_bar = syllabus.pass_mark is not None or assessment.minimum is not None
        flags = (ledger.missed, ledger.failed & ~ledger.not_done)
        missed, failed = (compress(visible, each[:, column].tolist()) for each in flags)
        found[Group(MISSED, title)] = {known.student.id for known in missed if not known.uncertain}
        found[Group(FAILED, title)] = {known.student.id for known in failed if has_bar}
    return found


def _by_gradebook(work: Work, course: CourseRun, titles: list[str], pass_mark: float | None) -> Members:
    """With no syllabus there are no deadlines, so work is missed only once its marking is over."""
    found: Members = {Group(kind, title): set() for title in titles for kind in MARKED_WORK}
    rows = select(Enrolment, Coursework.scores).join(Coursework).where(~col(Enrolment.unidentified))
    for student, scores in work.session.exec(rows.where(is_current_student(work, course))):
        for title, score in zip(titles, scores, strict=True) if gets_feedback(work, course, student) else ():
            if score == coursework.MISSED:
                found[Group(MISSED, title)].add(student.id)
            elif score is not None and pass_mark is not None and score < pass_mark:
                found[Group(FAILED, title)].add(student.id)
    return found


_FINDERS: dict[str, Callable[[Work, CourseRun], Members]] = {
    ALL: _by_roster,
    SECTION: _by_roster,
    SILENT: _by_silence,
    WARNED: _by_draft,
    CLUSTER: _by_draft,
    MISSED: _by_marks,
    FAILED: _by_marks,
}
