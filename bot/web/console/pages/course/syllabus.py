"""The syllabus as one form, and students' extensions."""

from bot.replies.course import syllabus as replies
from bot.replies.views import csv_file
from bot.store.people import STAFF
from bot.web.console.pages.course import syllabus_form
from bot.web.console.pages.course.frame import changing, show
from bot.web.console.results import Done, File, Later, Show
from bot.web.console.route import form, page
from bot.web.console.visit import Visit
from bot.workflows.syllabus import editing


def course_syllabus(visit: Visit) -> Later:
    def then(visit: Visit, view: editing.SyllabusView) -> Show:
        laid_out = syllabus_form.laid_out(view, visit.course.settings.syllabus)
        return show(visit, "syllabus", view=view, form=laid_out)

    return Later(editing.view_syllabus(visit.actor), then)


def save_syllabus(visit: Visit) -> Later:
    return changing(editing.change_syllabus(visit.actor, syllabus_form.changes_in(visit)), _saved)


def confirm_syllabus_dates(visit: Visit) -> Later:
    return changing(editing.confirm_dates(visit.actor), _saved)


def syllabus_sheet(visit: Visit) -> Later:
    def then(_visit: Visit, view: editing.SyllabusView) -> File:
        return File(csv_file("syllabus.csv", list(map(str, view.table[0])), view.table[1:]))

    return Later(editing.view_syllabus(visit.actor), then)


def give_extension(visit: Visit) -> Later:
    until = syllabus_form.deadline(visit.text("day"), visit.text("time")) or "none"
    job = editing.extend_deadline(visit.actor, visit.text("who"), visit.text("title"), until)
    return changing(job, lambda visit, extension: Done(replies.extended(visit.reader, extension).text))


def _saved(visit: Visit, _view: editing.SyllabusView) -> Done:
    return Done(visit.say("setup.saved"))


ROUTES = (
    page("/course/syllabus", course_syllabus, STAFF),
    form("/course/syllabus", save_syllabus, STAFF, largest=2**20),
    form("/course/syllabus/checked", confirm_syllabus_dates, STAFF),
    page("/course/syllabus/table", syllabus_sheet, STAFF),
    form("/course/syllabus/extension", give_extension, STAFF),
)
