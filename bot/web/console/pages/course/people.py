"""Inviting students and colleagues, and removing them."""

from bot.channels.email import EMAIL
from bot.channels.registry import CHAT, ROSTER_COLUMNS, working_channels
from bot.replies import joining
from bot.replies.course.setup import welcome_member
from bot.store.people import STAFF
from bot.web.console.pages.course.frame import show
from bot.web.console.results import Done, File, Later, Show
from bot.web.console.route import form, page
from bot.web.console.visit import Visit
from bot.workflows.joining import staff, student_links
from bot.workflows.refusal import RefusedError
from bot.workflows.setup import class_list


def course_people(visit: Visit) -> Show:
    working = working_channels(visit.work.runtime.config)
    return show(
        visit,
        "people",
        found=class_list.joining(visit.actor, visit.text("q"), visit.text("state"), visit.page(25)),
        team=staff.team(visit.actor),
        writers=[name for name in working if name in ROSTER_COLUMNS],
        by_mail=EMAIL.name in working,
        by_chat=CHAT.name in working,
    )


def invite_class(visit: Visit) -> Done:
    return Done(visit.say("setup.invited", result=class_list.invite(visit.actor, visit.text("channel"))))


def download_links(visit: Visit) -> File:
    return File(joining.mail_merge(student_links.unused_links(visit.actor)))


def download_slips(visit: Visit) -> Later:
    slips = joining.slips(visit.course, student_links.unused_links(visit.actor))
    return Later(slips, lambda _, made: File(made))


def renew_student_link(visit: Visit) -> Done:
    student, _ = student_links.reissue(visit.actor, visit.number("student"))
    return Done(visit.say("setup.link_revoked", name=student.label))


def remove_student(visit: Visit) -> Done:
    student = class_list.set_left(visit.actor, visit.number("student"), left=True)
    return Done(visit.say("setup.student_removed", name=student.label))


def restore_student(visit: Visit) -> Done:
    student = class_list.set_left(visit.actor, visit.number("student"), left=False)
    return Done(visit.say("setup.student_restored", name=student.label))


def invite_colleague(visit: Visit) -> Done:
    address = staff.add_staff_mail(visit.actor, visit.text("email"), name=visit.text("colleague"))
    welcome_member(visit.work, visit.course, address, STAFF, visit.actor.name)
    return Done(visit.say("setup.colleague_invited", address=address.handle))


def colleague_link(visit: Visit) -> Done:
    if CHAT.name not in working_channels(visit.work.runtime.config):
        raise RefusedError("setup.bad_setting", key="channels")
    return Done(visit.say("staff.staff_link", link=staff.member_link(visit.actor)))


def remove_colleague(visit: Visit) -> Done:
    return Done(joining.removed(visit.reader, staff.remove_member(visit.actor, visit.number("member"))).text)


ROUTES = (
    page("/course/people", course_people, STAFF),
    form("/course/people/invite", invite_class, STAFF),
    form("/course/people/links", download_links, STAFF),
    form("/course/people/slips", download_slips, STAFF),
    form("/course/people/students/{student}/revoke", renew_student_link, STAFF),
    form("/course/people/students/{student}/remove", remove_student, STAFF),
    form("/course/people/students/{student}/restore", restore_student, STAFF),
    form("/course/people/colleagues", invite_colleague, STAFF),
    form("/course/people/colleagues/link", colleague_link, STAFF),
    form("/course/people/colleagues/{member}/remove", remove_colleague, STAFF),
)
