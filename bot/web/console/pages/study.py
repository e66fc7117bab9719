"""The researcher's one page."""

from bot.letter import Attachment
from bot.store.people import RESEARCHER
from bot.web.console.results import File, Later, Show
from bot.web.console.route import page
from bot.web.console.visit import Visit
from bot.workflows.refusal import RefusedError
from bot.workflows.study.researcher import study_report


def study(visit: Visit) -> Show:
    try:
        study_report(visit.actor)
    except RefusedError:
        return Show("study.html", ready=False)
    return Show("study.html", ready=True)


def report_of_study(visit: Visit) -> Later:
    def send(visit: Visit, report: str) -> File:
        file = Attachment(f"{visit.course.code}-study-report.html", report.encode())
        return File(file, inline=not visit.text("download"))

    return Later(study_report(visit.actor), send)


ROUTES = (page("/study", study, RESEARCHER), page("/study/report", report_of_study, RESEARCHER))
