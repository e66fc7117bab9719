"""This week: what needs staff, the draft's messages, and who got them."""

from dataclasses import replace

from bot.chat.ask import version
from bot.platforms.address import CourseAddress
from bot.replies import digest
from bot.replies import review as decisions
from bot.store.people import STAFF
from bot.web.console.guard import BACK
from bot.web.console.pages.selection import selection_in
from bot.web.console.results import Done, Show
from bot.web.console.route import form, page
from bot.web.console.visit import Visit
from bot.workflows.courses import pausing
from bot.workflows.platforms.status import platform_status, refusal
from bot.workflows.refusal import RefusedError
from bot.workflows.views.class_list import message_list
from bot.workflows.views.overview import overview
from bot.workflows.week import follow_up, review

MESSAGES_ON_A_PAGE = 25


def this_week(visit: Visit) -> Show:
    found = overview(visit.actor)
    faults = [digest.fault_line(visit.reader, fault) for fault in found.status.faults]
    if (platform := platform_status(visit.actor)) and platform.failure:
        problem = visit.explain(refusal(platform.failure, CourseAddress.parse(platform.url)))
        faults.append(problem)
    return Show("week.html", found=found, faults=faults)


def messages(visit: Visit) -> Show:
    selection = replace(selection_in(visit), order="risk")
    found = message_list(visit.actor, visit.number("week"), selection, visit.page(MESSAGES_ON_A_PAGE))
    return Show("messages.html", found=found)


def delivery(visit: Visit) -> Show:
    report = follow_up.last_delivery(visit.actor, visit.page())
    return Show("delivery.html", report=report)


def approve(visit: Visit) -> Done:
    result = review.approve(visit.actor, _seen(visit), anyway=bool(visit.text("anyway")))
    if isinstance(result, review.NotApproved):
        raise RefusedError("console.not_approved")
    return Done(decisions.approval(visit.reader, result).text, visit.url("this_week"))


def hold(visit: Visit) -> Done:
    return Done(
        decisions.held(visit.reader, review.hold(visit.actor, _seen(visit))).text, visit.url("this_week")
    )


def resume(visit: Visit) -> Done:
    return Done(decisions.resumed(visit.reader, pausing.resume(visit.actor)).text)


def skip(visit: Visit) -> Done:
    change = review.unskip if visit.text("undo") else review.skip
    result = change(visit.actor, visit.number("student"), _seen(visit))
    return Done(decisions.skipped(visit.reader, result).text, _at_message(visit))


def note(visit: Visit) -> Done:
    """An empty note takes the earlier one away."""
    result = review.add_note(visit.actor, visit.number("student"), visit.text("text"), _seen(visit))
    return Done(
        visit.say("console.noted", name=result.student.label, kept=result.has_note), _at_message(visit)
    )


def resend(visit: Visit) -> Done:
    student = follow_up.resend(visit.actor, visit.number("student"), visit.number("message"))
    return Done(visit.say("staff.resending", name=student.label))


def _seen(visit: Visit) -> review.Version:
    if (seen := version(visit.text("version"))) is None:
        raise RefusedError("staff.no_draft")
    return seen


def _at_message(visit: Visit) -> str | None:
    """The same place in the list, with the same message open."""
    student = visit.number("student")
    if (back := visit.addresses.page_at(visit.text(BACK), visit.sent)) is None:
        return None
    return f"{visit.addresses.url_of(back, open=student)}#student-{student}"


ROUTES = (
    page("/week", this_week, STAFF),
    page("/week/messages", messages, STAFF),
    page("/week/delivery", delivery, STAFF),
    form("/week/approve", approve, STAFF),
    form("/week/hold", hold, STAFF),
    form("/week/resume", resume, STAFF),
    form("/students/{student}/skip", skip, STAFF),
    form("/students/{student}/note", note, STAFF),
    form("/students/{student}/resend", resend, STAFF),
)
