"""The links that staff hand out to students, and replacing one that is lost or in the wrong hands."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlmodel import col, select

from bot.channels.registry import CHAT, chat_link
from bot.outbox.audience import is_current_student
from bot.store.people import CourseRun, Enrolment
from bot.store.work import Work
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.courses.find_student import Who, student_meant
from bot.workflows.joining.invitations import revoke, unused_codes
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
    whose = (
        is_current_student(work, course)
        if students is None
        else col(Enrolment.id).in_([one.id for one in students])
    )
    listed = select(Enrolment.id, Enrolment.student_id, Enrolment.name, Enrolment.email).where(whose)
    rows = work.session.exec(listed.order_by(col(Enrolment.id))).all()
    codes = unused_codes(work, course, [row[0] for row in rows])
    if CHAT.name in course.settings.channels:
        start = chat_link(work.runtime, "")
        links = {number: start + code for number, code in codes.items()}
    else:
        links = {number: invitation_url(work, code) for number, code in codes.items()}
    return [Invitee(who or "", name, email, links.get(number, "")) for number, who, name, email in rows]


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
