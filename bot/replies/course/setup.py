"""Inviting a teacher, a colleague or a researcher to the console."""

from bot.console_links import course_path
from bot.phrases import say
from bot.replies.signing_in import send_link
from bot.store.people import Address, CourseRun
from bot.store.work import Work
from bot.workflows.setup.teachers import INVITATION_LIFE


def welcome_teacher(work: Work, address: Address, language: str) -> None:
    text = say(None, "setup.teacher_invited", language, days=INVITATION_LIFE.days)
    send_link(work, address, language, text=text, life=INVITATION_LIFE)


def welcome_member(work: Work, course: CourseRun, address: Address, role: str, author: str = "") -> None:
    language = course.settings.language
    text = say(course, "setup.member_invited", language, role=role, author=author, days=INVITATION_LIFE.days)
    send_link(work, address, language, course_path(course.code), text=text, life=INVITATION_LIFE)
