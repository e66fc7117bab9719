"""Carrying over from a database that a restore replaces who has since opted out, or lost their access.

Only what that database records counts. A row that it merely lacks may be newer than it is.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import col, select

from bot.store.people import STUDENT, Audit, CourseRun, Enrolment, Forgotten
from bot.store.study import Consent
from bot.store.work import Work
from bot.workflows.joining.invitations import revoke
from bot.workflows.joining.staff import DISMISS
from bot.workflows.joining.student_links import REISSUE
from bot.workflows.privacy.erasure import Tokeniser, erase, tokeniser, tokens_of
from bot.workflows.study.consent import record_consent


@dataclass(frozen=True)
class Withdrawals:
    """Of one course. The dictionaries go by the enrolment's id."""

    enrolled: dict[int, Enrolment]
    declined: dict[int, Consent]
    erased: list[Forgotten]
    revocations: list[Audit]
    """The lines of the audit trail that replaced a student's link, or removed a member of staff."""
    team: set[int]
    token: Tokeniser
    """With the replaced database's key, which a backup may lack."""


def read_withdrawals(work: Work) -> dict[str, Withdrawals]:
    """By the course's code. The rows are detached, so they outlast their tables' contents."""
    session, found = work.session, {}
    revoking = select(Audit).where(col(Audit.action).in_((REISSUE, DISMISS)))
    for course in session.exec(select(CourseRun)).all():
        declined = (
            select(Consent).join(Enrolment).where(Enrolment.course_id == course.id, ~col(Consent.agreed))
        )
        found[course.code] = Withdrawals(
            {student.id: student for student in _students(work, course)},
            {consent.enrolment_id: consent for consent in session.exec(declined)},
            list(session.exec(select(Forgotten).where(Forgotten.course_id == course.id))),
            list(session.exec(revoking.where(Audit.course_id == course.id))),
            {member.id for member in _team(work, course)},
            tokeniser(session, course),
        )
    session.expunge_all()
    return found


def keep_withdrawals(work: Work, course: CourseRun, known: Withdrawals, since: datetime) -> int:
    """Apply to a restored course those made since its backup. Returns how many students that concerns."""
    kept, missing = set(), []
    revocations = [line for line in known.revocations if line.at >= since]
    reissued = {line.enrolment_id for line in revocations if line.action == REISSUE}
    if any(line.action == DISMISS for line in revocations):
        for member in _team(work, course):
            if member.id not in known.team:
                work.session.delete(member)
    for student in _students(work, course):
        later = known.enrolled.get(student.id)
        if later is None:
            missing.append(student)
        elif later.student_id == student.student_id or (later.name and later.name == student.name):
            if student.id in reissued:
                revoke(work, student)
            if later.stopped_at and later.stopped_at >= since:
                student.stopped_at = later.stopped_at
                kept.add(student.id)
            if (no := known.declined.get(student.id)) and no.at >= since:
                record_consent(work, student, False, no.version, no.source)
                kept.add(student.id)
    if erased := _erased_among(missing, known):
        erase(work, course, erased, tell_staff=True)
    return len(kept) + len(erased)


def _students(work: Work, course: CourseRun) -> list[Enrolment]:
    students = select(Enrolment).where(Enrolment.course_id == course.id, Enrolment.role == STUDENT)
    return list(work.session.exec(students))


def _team(work: Work, course: CourseRun) -> list[Enrolment]:
    members = select(Enrolment).where(Enrolment.course_id == course.id, Enrolment.role != STUDENT)
    return list(work.session.exec(members))


def _erased_among(students: list[Enrolment], known: Withdrawals) -> list[Enrolment]:
    """Two of the id, the address and the name must agree, unless the roster had only ids."""
    holders = defaultdict(list)
    for row in known.erased:
        for token in {row.token, row.email_token, row.name_token} - {""}:
            holders[token].append(row.id)

    def was_erased(student: Enrolment) -> bool:
        tokens = set(tokens_of(student, known.token).values()) - {""}
        agreeing = Counter(row for token in tokens for row in holders[token])
        return max(agreeing.values(), default=0) >= min(2, len(tokens))

    return list(filter(was_erased, students))
