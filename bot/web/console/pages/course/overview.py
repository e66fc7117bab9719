"""The course at a glance: first steps, a preview, reminders, the term's report, pausing and rolling over."""

from datetime import timedelta
from functools import partial

from bot.replies import coursework
from bot.replies.views import term_sheet
from bot.store.people import STAFF
from bot.web.console.pages.course.frame import show
from bot.web.console.results import Done, File, Later, Show
from bot.web.console.route import form, page
from bot.web.console.visit import Visit
from bot.workflows.courses import pausing
from bot.workflows.setup.hosting import start_next_term
from bot.workflows.setup.preview import begin_preview
from bot.workflows.syllabus import reminder_choices
from bot.workflows.views.term import term_report
from bot.workflows.week.drafts import last_released
from bot.workflows.week.redrafting import redraft_now
from bot.workflows.week.stage import coming_week


def course_page(visit: Visit) -> Show:
    course = visit.course
    sent = last_released(visit.work, course)
    return show(
        visit,
        "overview",
        week=course.calendar.week_at(visit.work.now),
        coming=coming_week(course.settings, visit.work.now, sent.week if sent else 0),
        report=term_report(visit.actor).weeks,
        next_start=course.calendar.start + timedelta(weeks=52),
    )


def course_report(visit: Visit) -> Later:
    return Later(partial(term_sheet, term_report(visit.actor).fetch_rows), lambda _, sheet: File(sheet))


def pause_course(visit: Visit) -> Done:
    pausing.pause(visit.actor)
    return Done(visit.say("staff.paused"))


def resume_course(visit: Visit) -> Done:
    pausing.resume(visit.actor)
    return Done(visit.say("setup.resumed"))


def roll_course_over(visit: Visit) -> Done:
    made = start_next_term(visit.actor, visit.text("start"))
    return Done(visit.say("setup.rolled_over"), visit.url("course_page", course=made.code))


def course_preview(visit: Visit) -> Later:
    return Later(begin_preview(visit.actor), lambda visit, preview: show(visit, "preview", preview=preview))


def course_reminders(visit: Visit) -> Show:
    plan = reminder_choices.reminder_plan(visit.actor)
    sample = plan.next_round and coursework.reminder(visit.reader, plan.next_round.sample).text
    return show(visit, "reminders", plan=plan, sample=sample)


def switch_reminders(visit: Visit) -> Done:
    reminder_choices.set_reminders(visit.actor, bool(visit.text("on")))
    redraft_now(visit.work, visit.course)
    return Done(visit.say("setup.saved"))


ROUTES = (
    page("/course", course_page, STAFF),
    page("/course/report", course_report, STAFF),
    form("/course/pause", pause_course, STAFF),
    form("/course/resume", resume_course, STAFF),
    form("/course/next-term", roll_course_over, STAFF),
    page("/course/preview", course_preview, STAFF),
    page("/course/reminders", course_reminders, STAFF),
    form("/course/reminders", switch_reminders, STAFF),
)
