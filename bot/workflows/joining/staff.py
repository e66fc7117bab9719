"""What staff do about who is in the course: links to hand out, links to revoke, and the staff list."""

import io
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sqlmodel import col, delete, func, select

from bot.letter import Attachment, Letter
from bot.store.people import (
    RESEARCHER,
    STAFF,
    STUDENT,
    Address,
    Audit,
    CourseRun,
    Enrolment,
    Invitation,
    Link,
)
from bot.store.work import Work
from bot.workflows.access import SURE, Asker, whole_number
from bot.workflows.courses.find_student import find_student, reference
from bot.workflows.joining import outreach
from bot.workflows.joining.invitations import (
    current_students,
    revoke,
    staff_code,
    student_codes,
    telegram_link,
)
from engine.course.settings import CourseSettings
from engine.safe_csv import write_csv
from engine.wording import Wording


class Invitee(NamedTuple):
    student_id: str
    name: str
    email: str
    link: str
    """Empty once it has been used."""


def invitees(work: Work, course: CourseRun, students: Sequence[Enrolment] | None = None) -> list[Invitee]:
    students = current_students(work, course) if students is None else students
    codes = student_codes(work, course, students)
    if "telegram" in course.settings.channels:
        start = telegram_link(work.runtime, "")
        links = {student.id: start + code for student, code in codes}
    else:
        links = {student.id: outreach.invitation_url(work, course, student, code) for student, code in codes}
    return [Invitee(s.student_id or "", s.name, s.email, links.get(s.id, "")) for s in students]


def mail_merge(waiting: Sequence[Invitee]) -> Attachment:
    out = io.StringIO()
    write_csv(out, Invitee._fields, waiting)
    return Attachment("invitations.csv", out.getvalue().encode("utf-8-sig"))


def slips(course: CourseRun, waiting: Sequence[Invitee]) -> "partial[Attachment]":
    return partial(_slips, Path(course.folder), course.settings, waiting)


def _slips(folder: Path, settings: CourseSettings, waiting: Sequence[Invitee]) -> Attachment:
    import segno

    # Any mask scans. Choosing the best would take eight times as long.
    codes = [segno.make_qr(invitee.link, mask=0).svg_inline(omitsize=True, border=2) for invitee in waiting]
    wording, course, language = Wording(folder), settings.name, settings.language
    advice = wording.say(
        "student.slip",
        language,
        course=course,
        contact=settings.contact,
        telegram="telegram" in settings.channels,
    )
    page = wording.render(
        "pages/slips.html",
        course=course,
        language=language,
        advice=advice,
        slips=list(zip(waiting, codes, strict=True)),
    )
    return Attachment("invitation-slips.html", page.encode())


def invite(asker: Asker, argument: str) -> Letter:
    """With a name, that student's link. Otherwise everyone's, as a file."""
    if argument:
        student, _ = find_student(asker, argument)
        (invitee,) = invitees(asker.work, asker.course, [student])
        again = asker.button("buttons.reissue", "reissue", reference(student.id))
        return Letter(asker.say("staff.link", name=student.label, link=invitee.link), [[again]])
    everyone = invitees(asker.work, asker.course)
    waiting = [invitee for invitee in everyone if invitee.link]
    buttons = [
        [asker.button("buttons.slips", "slips")] if waiting else [],
        [asker.button("buttons.staff", "staff")],
    ]
    text = asker.say("staff.invitations", waiting=len(waiting), students=len(everyone))
    return Letter(text, buttons, attachment=mail_merge(waiting) if waiting else None)


def printable_slips(asker: Asker, _: str) -> Letter:
    waiting = [invitee for invitee in invitees(asker.work, asker.course) if invitee.link]
    return Letter(asker.say("staff.slips"), make_attachment=slips(asker.course, waiting))


def reissue(asker: Asker, argument: str) -> Letter:
    student, sure = find_student(asker, argument)
    if sure != SURE:
        yes = asker.button("buttons.reissue_sure", "reissue", f"{reference(student.id)} {SURE}")
        return Letter(asker.say("staff.reissue_question", name=student.label), [[yes]])
    revoke(asker.work, student)
    (invitee,) = invitees(asker.work, asker.course, [student])
    return Letter(asker.say("staff.reissued", name=student.label, link=invitee.link), in_place=True)


def members(asker: Asker) -> Sequence[Enrolment]:
    team = select(Enrolment).where(
        Enrolment.course_id == asker.course.id, col(Enrolment.student_id).is_(None)
    )
    return asker.session.exec(
        team.where(col(Enrolment.role).in_([STAFF, RESEARCHER])).order_by(col(Enrolment.id))
    ).all()


def staff(asker: Asker, _: str) -> Letter:
    team = members(asker)
    removable = [member for member in team if member.role == STAFF and member is not asker.enrolment]
    buttons = [
        [asker.button("buttons.remove", "dismiss", member.id, name=member.label[:30])] for member in removable
    ]
    return Letter(
        asker.say("staff.team", team=team), [[asker.button("buttons.add_staff", "add_staff")], *buttons]
    )


def add_staff(asker: Asker, _: str) -> Letter:
    link = telegram_link(asker.work.runtime, staff_code(asker.work, asker.course, STAFF))
    return Letter(asker.say("staff.staff_link", link=link))


def dismiss(asker: Asker, argument: str) -> Letter:
    """In the chat, staff can remove other staff. Only a terminal removes a researcher."""
    number, _, sure = argument.partition(" ")
    member = next((member for member in members(asker) if member.id == whole_number(number)), None)
    if member is None or member is asker.enrolment or (asker.address and member.role != STAFF):
        raise asker.refusal("staff.no_such_member")
    if sure != SURE:
        yes = asker.button("buttons.remove_sure", "dismiss", f"{member.id} {SURE}")
        return Letter(asker.say("staff.dismiss_question", name=member.label), [[yes]])
    text = asker.say("staff.dismissed", name=member.label)
    removal = remove_member(asker.work, member)
    remarks = asker.say("identity.links_after_removal", name=member.label, removal=removal)
    return Letter(f"{text}\n\n{remarks}".strip())


class Removal(NamedTuple):
    staff_links: int
    """Unused ones, which no longer work."""
    student_links: int
    """Unused ones that the member may have a copy of. They still work, since students hold them too."""


def remove_member(work: Work, member: Enrolment) -> Removal:
    """End a member's access. They may hold any unused staff or researcher link, so all are cancelled."""
    session = work.session
    unused = (
        (col(Invitation.course_id) == member.course_id)
        & col(Invitation.used_at).is_(None)
        & (col(Invitation.expires_at) > work.now)
    )
    actors = select(Address.channel + ":" + Address.handle).join(Link).where(Link.enrolment_id == member.id)
    fetched = select(Audit.id).where(
        Audit.course_id == member.course_id,
        col(Audit.actor).in_(actors),
        col(Audit.action).in_(("invite", "slips", "reissue")),
    )
    copied = select(func.count()).where(unused, Invitation.role == STUDENT, fetched.exists())
    student_links = session.exec(copied).one()
    cancelled = session.exec(delete(Invitation).where(unused, col(Invitation.role) != STUDENT))
    session.delete(member)
    return Removal(cancelled.rowcount, student_links)
