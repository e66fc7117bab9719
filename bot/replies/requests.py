"""Showing staff what students have asked."""

from bot.letter import Letter
from bot.replies.reader import Reader
from bot.store.people import Enrolment
from bot.workflows.requests.answering import OpenRequests
from bot.workflows.requests.passing_on import Request


def request(reader: Reader, found: Request) -> Letter:
    actions = ("reply", "student", "handled")
    text = reader.say("staff.request", student=found.student, name=found.name, request=found.contact)
    if found.late:
        text += "\n\n" + reader.say("channels.request_delayed", written=reader.local(found.contact.at))
    return Letter(text, [[reader.student_button(f"buttons.{name}", name, found.student) for name in actions]])


def open_requests(reader: Reader, found: OpenRequests) -> Letter:
    buttons = [
        [
            reader.student_button("buttons.reply_to", "reply", each.student),
            reader.student_button("buttons.handled", "handled", each.student),
        ]
        for each in found.waiting
    ]
    waiting = [(each.name, reader.local(each.since), each.latest) for each in found.waiting]
    buttons.append(reader.page_buttons(found.page, "requests"))
    return reader.letter("staff.requests", buttons, waiting=waiting, page=found.page)


def replied(reader: Reader, student: Enrolment) -> Letter:
    return reader.letter("staff.replied", name=student.label)


def handled(reader: Reader, student: Enrolment) -> Letter:
    return reader.toast("staff.handled", name=student.label)


def contact_noted(reader: Reader, student: Enrolment) -> Letter:
    return reader.letter("staff.contact_noted", name=student.label)


def resending(reader: Reader, student: Enrolment) -> Letter:
    return reader.letter("staff.resending", name=student.label)
