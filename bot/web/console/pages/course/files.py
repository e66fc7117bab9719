"""The course's downloads: adding them, seeing how they were read, and taking one back."""

from bot.store.people import STAFF
from bot.web.console.pages.course.frame import changing, show
from bot.web.console.results import Done, Later, Show
from bot.web.console.route import form, page
from bot.web.console.visit import Visit
from bot.workflows.refusal import RefusedError
from bot.workflows.setup import files

MOST_MEGABYTES = 200
"""At one time. They pass through the memory of the service on their way to a worker."""


def course_files(visit: Visit) -> Show:
    kept, place = files.kept_files(visit.actor, visit.page())
    return show(visit, "files", files=kept, page=place, most=MOST_MEGABYTES)


def upload_files(visit: Visit) -> Later:
    if not (sent := visit.files("files")):
        raise RefusedError("setup.no_file")

    def read() -> list[files.Upload]:
        return [files.Upload(each.filename or "", each.file.read()) for each in sent]

    def told(visit: Visit, filed: files.Filed) -> Done:
        if not filed.reports:
            raise RefusedError("setup.filed", filed=filed)
        return Done(visit.say("setup.filed", filed=filed))

    return Later(
        read, lambda visit, uploads: changing(files.add_files(visit.actor, uploads), told), in_worker=False
    )


def remove_file(visit: Visit) -> Later:
    job = files.remove_upload(visit.actor, visit.text("file"))
    return changing(job, lambda visit, name: Done(visit.say("setup.file_removed", name=name)))


def files_as_read(visit: Visit) -> Later:
    return Later(files.how_read(visit.actor), lambda visit, found: show(visit, "files_read", found=found))


ROUTES = (
    page("/course/files", course_files, STAFF),
    form("/course/files", upload_files, STAFF, largest=MOST_MEGABYTES * 10**6),
    form("/course/files/remove", remove_file, STAFF),
    page("/course/files/read", files_as_read, STAFF),
)
