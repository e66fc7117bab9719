"""Students' requests, staff's replies, and notes that only staff see."""

from bot.store.people import STAFF
from bot.web.console.results import Done, Show
from bot.web.console.route import form, page
from bot.web.console.visit import Visit
from bot.workflows.refusal import RefusedError
from bot.workflows.requests import answering
from bot.workflows.requests import inbox as conversations

ON_A_PAGE = 20


def inbox(visit: Visit) -> Show:
    settled = bool(visit.text("settled"))
    found = conversations.inbox(visit.actor, visit.page(ON_A_PAGE), settled=settled)
    return Show("inbox.html", found=found, settled=settled)


def reply(visit: Visit) -> Done:
    student = answering.reply(visit.actor, _student_as_seen(visit), _words(visit))
    return Done(visit.say("staff.replied", name=student.label))


def mark_handled(visit: Visit) -> Done:
    student = answering.mark_handled(visit.actor, _student_as_seen(visit))
    return Done(visit.say("staff.handled", name=student.label))


def contact_note(visit: Visit) -> Done:
    student = answering.add_contact_note(visit.actor, visit.number("student"), _words(visit))
    return Done(visit.say("staff.contact_noted", name=student.label))


def _student_as_seen(visit: Visit) -> int:
    conversations.refuse_if_overtaken(visit.actor, visit.number("student"), visit.number("seen"))
    return visit.number("student")


def _words(visit: Visit) -> str:
    if not visit.text("text"):
        raise RefusedError("console.no_words")
    return visit.text("text")


ROUTES = (
    page("/inbox", inbox, STAFF),
    form("/students/{student}/reply", reply, STAFF),
    form("/students/{student}/handled", mark_handled, STAFF),
    form("/students/{student}/contact-note", contact_note, STAFF),
)
