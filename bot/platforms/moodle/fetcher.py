"""A whole pull from Moodle."""

from dataclasses import replace

from bot.platforms.errors import PlatformError, Trouble, unless_refused
from bot.platforms.fetching import CourseInfo, Occasion, note
from bot.platforms.moodle import replies
from bot.platforms.moodle.activities import Activity, read_activities, read_materials
from bot.platforms.moodle.api import MoodleApi
from bot.platforms.moodle.assignments import list_assignments, read_participants, read_submissions
from bot.platforms.moodle.forums import read_forums
from bot.platforms.moodle.grades import read_grades, read_scales_and_pass_marks
from bot.platforms.moodle.quizzes import QuizReader, list_quizzes
from bot.platforms.moodle.roster import read_roster
from engine.pulls.records import Pull, Summary, student_in, thing_in

NO_COMPLETION = "Completion was not read: the account needs the capability report/progress:view."
NO_FORUMS = "Forum posts were not read: the account needs the capability mod/forum:viewdiscussion."
NO_WEIGHTS = (
    "Weights were not read: Moodle shows one only once a student has a mark for everything beside it. "
    "Give them under [syllabus] in course.toml."
)


class Moodle:
    def __init__(self, api: MoodleApi) -> None:
        self.api = api

    def course(self) -> CourseInfo:
        self._functions()
        course = self._course()
        return CourseInfo(course.fullname, course.startdate, course.enddate)

    def pull(self, occasion: Occasion) -> Pull:
        api = self.api
        api.progress = occasion.progress
        functions, course = self._functions(), self._course()
        pull = Pull(Summary("Moodle", api.address.url))
        activities = read_activities(api, occasion.now)
        groups = read_roster(api, occasion, pull)
        modules = {
            key: cmid
            for key, cmid in read_grades(api, course, activities, pull).items()
            if cmid in activities
        }
        all_assignments, all_quizzes = list_assignments(api), list_quizzes(api)
        assignments = {key: all_assignments[cmid] for key, cmid in modules.items() if cmid in all_assignments}
        quizzes = {key: all_quizzes[cmid] for key, cmid in modules.items() if cmid in all_quizzes}
        graded = {key: activities[cmid] for key, cmid in modules.items()}
        restricted_sections = _apply_restrictions(
            graded, read_participants(api, assignments, pull), groups, pull
        )
        read_submissions(api, assignments, occasion, pull)
        QuizReader(api, quizzes, functions).read(occasion, pull)
        plain = {key: modules[key] for key, one in (assignments | quizzes).items() if not one.introfiles}
        read_scales_and_pass_marks(api, plain, pull)
        with unless_refused(lambda: note(pull, NO_COMPLETION)):
            read_materials(api, course, activities, restricted_sections, pull)
        with unless_refused(lambda: note(pull, NO_FORUMS)):
            read_forums(api, activities, occasion.before, pull)
        weights = [part.weight for part in pull.summary.categories] + [
            part.weight for part in pull.work.values()
        ]
        if pull.work and not any(weights):
            note(pull, NO_WEIGHTS)
        return pull

    def _functions(self) -> set[str]:
        site = self.api.call(replies.SiteInfo, "core_webservice_get_site_info")
        return {function.name for function in site.functions}

    def _course(self) -> replies.Course:
        found = self.api.call(
            replies.Courses, "core_course_get_courses_by_field", field="id", value=self.api.course_id
        )
        if not found.courses:
            raise PlatformError(Trouble.NO_COURSE)
        return found.courses[0]


def _apply_restrictions(
    graded: dict[str, Activity], closed_to: dict[str, set[str]], groups: dict[str, set[int]], pull: Pull
) -> set[int]:
    """Work that is closed to a student is not missing. Returns the sections that are closed to anyone.

    Moodle does not give a section's restrictions. They show in who takes part in an assignment there.
    """
    by_section = {
        graded[key].section: students for key, students in closed_to.items() if not graded[key].restricted
    }
    for key, cell in pull.cells.items():
        student, work = student_in(key), thing_in(key)
        if cell.state == "missing" and (activity := graded.get(work)):
            shut_out = closed_to.get(work, by_section.get(activity.section, ()))
            if student in shut_out or not (work in closed_to or activity.is_for(groups[student])):
                pull.cells[key] = replace(cell, state="not_set")
    return {section for section, students in by_section.items() if students}
