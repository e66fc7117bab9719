"""A whole pull from Canvas."""

from dataclasses import replace
from datetime import timedelta

from bot.platforms.canvas import replies
from bot.platforms.canvas.api import CanvasApi
from bot.platforms.canvas.discussions import read_discussions
from bot.platforms.canvas.marks import read_submissions, read_work
from bot.platforms.canvas.quizzes import QUIZZES, read_wrong_answers
from bot.platforms.canvas.roster import read_roster
from bot.platforms.errors import unless_refused
from bot.platforms.fetching import CourseInfo, Occasion, enrolled, note
from engine.pulls.records import Pull, Summary, key_of, student_in

ANALYTICS = "Analytics - view pages"
ANALYTICS_LAG = timedelta(hours=24)
"""Canvas caches a student's page views for 12 hours, and counts them with some delay."""
NO_ANALYTICS = f'Page views were not read, so activity is days active: they need "{ANALYTICS}".'
NO_QUIZZES = f'Wrong answers were not read: the account needs "{QUIZZES}".'


class Canvas:
    def __init__(self, api: CanvasApi) -> None:
        self.api = api

    def course(self) -> CourseInfo:
        course = self._course()
        term = course.term or replies.Dates()
        return CourseInfo(
            course.original_name or course.name,
            course.start_at or term.start_at,
            course.end_at or term.end_at,
            course.time_zone,
        )

    def pull(self, occasion: Occasion) -> Pull:
        api, course = self.api, self._course()
        pull = Pull(Summary("Canvas", api.address.url))
        read_roster(api, course, occasion, pull)
        assignments = read_work(api, course, occasion.now, pull)
        read_submissions(api, assignments, occasion, pull)
        with unless_refused(lambda: note(pull, NO_QUIZZES)):
            read_wrong_answers(api, assignments, occasion, pull)
        read_discussions(api, occasion, pull)
        with unless_refused(lambda: note(pull, NO_ANALYTICS)):
            pull.clicks = self._page_views(occasion, pull)
            pull.summary = replace(pull.summary, has_clicks=True)
        return pull

    def _course(self) -> replies.Course:
        return self.api.get(replies.Course, "", "Course Content - view", {"include[]": ["term"]})

    def _page_views(self, occasion: Occasion, pull: Pull) -> dict[str, int]:
        """By student and hour. They take a request a student, so only those seen lately are asked about."""
        before = occasion.before
        clicks = {key: count for key, count in before.clicks.items() if student_in(key) in pull.members}
        counted = set(enrolled(before)) if before.summary.has_clicks else set()
        since = (occasion.before_taken or occasion.now) - ANALYTICS_LAG
        students = [
            one for one in enrolled(pull) if one not in counted or pull.last_seen.get(one, since) > since
        ]
        for done, student in enumerate(students, 1):
            activity = self.api.get(replies.Activity, f"analytics/users/{student}/activity", ANALYTICS)
            clicks |= {
                key_of(student, int(hour.timestamp())): count for hour, count in activity.page_views.items()
            }
            occasion.progress("Activity", done, len(students))
        return clicks
