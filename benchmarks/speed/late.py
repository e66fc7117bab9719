"""Week 16 of a course that has kept every download: its files, its draft, standing, reminders and console."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from sqlmodel import func, select, update

from benchmarks.speed.earlier_weeks import send_earlier_weeks
from benchmarks.speed.late_course import WEEKS, LateCourse
from benchmarks.speed.service import console_pages
from benchmarks.speed.sites import Given, Tutor, headway, join_class, new_site, revisions
from benchmarks.speed.tables import Goal, Row, Rows, Table, judged
from benchmarks.speed.timing import Cost, timed, wait_until
from bot.store.messages import Message, Purpose
from bot.store.people import CourseRun, Enrolment
from bot.workflows.syllabus.reminders import remind_of_deadlines, reminder_times
from tests.support.serving import Site

LOG, GRADEBOOK, DRAFT = "`add`, the week's log", "`add`, the week's gradebook", "`draft`, after that"
REDRAFT = "From saving a setting in the console to the new draft"
UNSEEN = "Console: `/marks`, on files that the service has not read yet"
GOALS = {
    (LOG, 3000): Goal(5, 1000),
    (GRADEBOOK, 300): Goal(1),
    (GRADEBOOK, 3000): Goal(2),
    (DRAFT, 300): Goal(2),
    (DRAFT, 3000): Goal(4, 750),
    (REDRAFT, 300): Goal(1),
}


def late(given: Given) -> Table:
    """A late course: week 16, with a syllabus and every week's cumulative log and gradebook."""
    return Table.by_size(given.sizes or (300, 3000), partial(_late, given))


def _late(given: Given, students: int) -> Rows:
    def row(work: str, cost: Cost) -> Row:
        return judged(work, cost, GOALS.get((work, students)))

    with new_site(given) as (site, server):
        course = LateCourse(site.course, students, given.seed)
        course.write(WEEKS - 1)
        log, gradebook = (path.relative_to(site.folder) for path in course.download(WEEKS, site.folder))
        yield Row("`check`, of 15 weeks' files never read before", headway(site, "check course"))
        enrolled = join_class(site, server)
        send_earlier_weeks(site, WEEKS)
        with site.runtime.work() as work:
            work.session.exec(update(Enrolment).values(wants_reminders=True))
        yield row(LOG, headway(site, f"add course {log}"))
        yield row(GRADEBOOK, headway(site, f"add course {_dated_like(site.folder, gradebook, log)}"))
        yield row(DRAFT, headway(site, "draft course"))
        yield Row("`standing`", headway(site, "standing course --format csv"))
        yield Row("`status`", headway(site, "status course"))
        yield _reminders(site)
        yield Row("`reminders`", headway(site, "reminders course"))

        tutor = Tutor(site, site.serve())
        yield row(UNSEEN, tutor.fetch("marks"))
        for attempt, work in enumerate((f"{REDRAFT}, in a worker that has not drafted yet", REDRAFT)):
            tutor.open("course_settings")
            yield row(work, timed(partial(_save, site, tutor, f"Tutor {attempt}")))
        yield from console_pages(tutor, enrolled[0])


def _dated_like(folder: Path, gradebook: Path, log: Path) -> Path:
    name = gradebook.with_stem(log.stem.replace("logs", gradebook.stem))
    (folder / gradebook).rename(folder / name)
    return name


def _save(site: Site, tutor: Tutor, contact: str) -> None:
    before = revisions(site)
    tutor.press("Save the settings", contact=contact)
    wait_until(lambda: revisions(site) > before)


def _reminders(site: Site) -> Row:
    """The final exam is near. Nothing of it is kept."""
    with site.runtime.reading() as work:
        moment = max(reminder_times(work, work.session.exec(select(CourseRun)).one()).values())
    then = replace(site.runtime, clock=lambda: moment)
    with then.work() as work, work.session.begin_nested() as trial:
        cost = timed(partial(remind_of_deadlines, work, work.session.exec(select(CourseRun)).one()))
        assert work.session.exec(select(func.count()).where(Message.purpose == Purpose.DEADLINE)).one()
        trial.rollback()
    return Row("Queueing a reminder for the whole class", cost)
