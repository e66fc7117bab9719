"""What staff are told of the syllabus, of extensions and of deadline reminders."""

from bot.letter import Letter
from bot.replies import coursework
from bot.replies.coursework import OFF, ON
from bot.replies.reader import Reader
from bot.replies.views import csv_file
from bot.workflows.syllabus.editing import Extension, SyllabusView
from bot.workflows.syllabus.reminder_choices import ReminderPlan


def syllabus(reader: Reader, found: SyllabusView, *, saved: bool = False) -> Letter:
    """The table comes with it, unless staff have just changed something."""
    lacking = [title for title in found.proposed.assessments if title not in found.syllabus.assessments]
    checked = [reader.button("staff.dates_checked_button", "dates_checked")] * found.syllabus.unchecked
    text = reader.say("staff.syllabus", **vars(found), lacking=lacking, saved=saved)
    table = None if saved else csv_file("syllabus.csv", list(map(str, found.table[0])), found.table[1:])
    return Letter(text, [checked], attachment=table)


def syllabus_saved(reader: Reader, found: SyllabusView) -> Letter:
    return syllabus(reader, found, saved=True)


def extended(reader: Reader, found: Extension) -> Letter:
    return reader.letter("staff.extended", **vars(found))


def reminder_plan(reader: Reader, plan: ReminderPlan) -> Letter:
    coming, switch = plan.next_round, ON if plan.hindrance == "off" else OFF
    return reader.letter(
        "staff.reminder_plan",
        [[reader.button(f"staff.reminders_{switch}_button", "reminders", switch)]],
        **vars(plan),
        time=f"{reader.course.settings.reminder_time:%H:%M}",
        at=coming and reader.local(coming.at),
        sample=coming and coursework.reminder(reader, coming.sample).text,
    )
