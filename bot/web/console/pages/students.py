"""The class, its clusters, and one student."""

from functools import partial

from bot.letter import Attachment
from bot.replies import charts
from bot.store.people import STAFF
from bot.web.console.pages.selection import selection_in
from bot.web.console.results import File, Later, Show
from bot.web.console.route import page
from bot.web.console.visit import Visit
from bot.workflows.refusal import RefusedError
from bot.workflows.requests.inbox import conversation_with
from bot.workflows.syllabus.standing import student_work
from bot.workflows.views import class_list as lists
from bot.workflows.views.clusters import clusters, first_members
from bot.workflows.views.student import student_record
from engine.course.signals import SIGNALS


def class_list(visit: Visit) -> Show:
    return Show("class.html", found=lists.class_list(visit.actor, selection_in(visit), visit.page()))


def student_page(visit: Visit) -> Show:
    actor, number = visit.actor, visit.number("student")
    record = student_record(actor, number, recent=visit.course.settings.weeks)
    titles, scores = lists.scores_of(actor, record.student)
    return Show(
        "student.html",
        record=record,
        work=student_work(actor, number),
        scores=list(zip(titles, scores, strict=False)),
        conversation=conversation_with(actor, number),
        signals=SIGNALS,
    )


def clusters_page(visit: Visit) -> Show:
    try:
        found = clusters(visit.actor)
    except RefusedError:
        return Show("clusters.html", found=None)
    return Show("clusters.html", found=found, members=first_members(visit.actor))


def cluster_tree(visit: Visit) -> Later:
    def show(_visit: Visit, picture: Attachment) -> File:
        return File(picture, inline=True)

    found = clusters(visit.actor)
    if not found.clusters:
        raise RefusedError("staff.no_draft")
    return Later(
        partial(charts.dendrogram, visit.course.folder, visit.language, found.dendrogram, found.names), show
    )


ROUTES = (
    page("/class", class_list, STAFF),
    page("/class/clusters", clusters_page, STAFF),
    page("/class/clusters/tree", cluster_tree, STAFF),
    page("/students/{student}", student_page, STAFF),
)
