"""The links that staff hand out to students, and replacing one that is lost or in the wrong hands."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.channels.registry import CHAT, chat_link
from bot.store.people import CourseRun, Enrolment
from bot.store.work import Work
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.courses.find_student import Who, student_meant
from bot.workflows.joining.invitations import current_students, revoke, student_codes
from bot.workflows.joining.outreach import invitation_url

HANDING_OUT = INVITE, SLIPS, REISSUE = "invite", "slips", "reissue"
"""The audit trail's actions that give a member of staff a copy of students' links."""


class Invitee(NamedTuple):
    student_id: str
    name: str
    email: str
    link: str
    """Empty once it has been used."""


def invitees(work: Work, course: CourseRun, students: Sequence[Enrolment] | None = None) -> list[Invitee]:
    students = current_students(work, course) if students is None else students
    codes = student_codes(work, course, students)
    if CHAT.name in course.settings.channels:
        start = chat_link(work.runtime, "")
        links = {student.id: start + code for student, code in codes}
    else:
        links = {student.id: invitation_url(work, code) for student, code in codes}
    return [Invitee(s.student_id or "", s.name, s.email, links.get(s.id, "")) for s in students]


@allowed(*TEACHING, audit=INVITE)
def class_links(permit: Permit) -> list[Invitee]:
    return invitees(permit.work, permit.course)


@allowed(*TEACHING, audit=SLIPS)
def unused_links(permit: Permit) -> list[Invitee]:
    return [invitee for invitee in invitees(permit.work, permit.course) if invitee.link]


@allowed(*TEACHING, audit=INVITE)
def link_of(permit: Permit, who: Who) -> tuple[Enrolment, Invitee]:
    student = student_meant(permit, who)
    return student, invitees(permit.work, permit.course, [student])[0]


@allowed(*TEACHING, audit=REISSUE)
def reissue(permit: Permit, who: Who) -> tuple[Enrolment, Invitee]:
    revoke(permit.work, student := student_meant(permit, who))
    return student, invitees(permit.work, permit.course, [student])[0]
