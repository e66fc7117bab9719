"""Writing first: the form, the step that confirms it, and what became of it."""

from bot.replies.writing import cautions, student_copy
from bot.store.people import STAFF
from bot.web.console.results import Done, Show
from bot.web.console.route import form, page
from bot.web.console.visit import Visit
from bot.workflows.courses.find_student import find_student
from bot.workflows.refusal import RefusedError
from bot.workflows.week.follow_up import resend
from bot.workflows.writing import outcomes, sending
from bot.workflows.writing.groups import CLUSTER, Addressee, Group, group_sizes

RECENT = 10


def write(visit: Visit) -> Show:
    """A link can choose for staff, with `student`, `cluster` or `group`."""
    actor, sizes = visit.actor, group_sizes(visit.actor)
    chosen = Group(CLUSTER, visit.text("cluster")) if visit.text("cluster") else visit.text("group")
    student = find_student(actor, visit.number("student")) if visit.text("student") else None
    earlier, pages = outcomes.writings(actor, visit.page(RECENT))
    return Show(
        "write/form.html", sizes=sizes, chosen=str(chosen), student=student, earlier=earlier, page=pages
    )


def send_writing(visit: Visit) -> Show | Done:
    """Each step posts here, so that a refusal at any of them keeps what was typed."""
    if visit.text("edit"):
        return write(visit)
    to, text, seen = _addressee(visit), visit.text("text"), visit.text("seen")
    result = sending.write(visit.actor, to, text, seen) if seen else sending.propose(visit.actor, to, text)
    if not isinstance(result, sending.Proposal):
        return Done(to=visit.url("writing_page", writing=result.id))
    return Show(
        "write/confirm.html",
        proposal=result,
        changed=bool(seen),
        copy=student_copy(visit.reader, result.content).text,
        cautions=cautions(visit.reader, result),
    )


def _addressee(visit: Visit) -> Addressee:
    if visit.text("student"):
        return visit.number("student")
    group, name = Group.typed(visit.text("group")), visit.text("name")
    if bool(group) == bool(name):
        raise RefusedError("staff.group_or_student")
    return group or name


def writing_page(visit: Visit) -> Show:
    report = outcomes.writing_report(visit.actor, visit.number("writing"), visit.page())
    return Show("write/report.html", **vars(report))


def resend_writing(visit: Visit) -> Done:
    student = resend(visit.actor, visit.number("student"), visit.number("message"))
    return Done(visit.say("staff.resending", name=student.label))


ROUTES = (
    page("/write", write, STAFF),
    form("/write", send_writing, STAFF),
    page("/written/{writing}", writing_page, STAFF),
    form("/written/resend", resend_writing, STAFF),
)
