"""Canvas's REST API and OAuth as a teacher meets them, going by its documentation and source."""

import re
import secrets
from collections import Counter
from datetime import UTC
from urllib.parse import parse_qs, urlencode, urlsplit

from tests.support.platforms.course import TEACHER, ZONE, on
from tests.support.platforms.server import PlatformServer, Response

COURSE_ID = 25
SECTIONS = {"Group A": 61, "Group B": 62}
MOST_A_PAGE = 100
TEST_STUDENT = 9999
VIEWS_A_VISIT = 6
THROTTLED = Response("403 Forbidden (Rate Limit Exceeded)\n", 403)
UNAUTHORISED = Response({"status": "unauthorized", "errors": [{"message": "user not authorized"}]}, 401)
DEAD = Response(
    {"errors": [{"message": "Invalid access token."}]}, 401, {"WWW-Authenticate": 'Bearer realm="c"'}
)
ROUTES = {
    "courses/:id": ("course_itself", {"include[]": {"term"}}),
    "courses/:course_id/sections": ("sections", {}),
    "courses/:course_id/enrollments": ("enrollments", {"type[]": None, "state[]": None}),
    "courses/:course_id/users": (
        "users",
        {"enrollment_type[]": {"student"}, "enrollment_state[]": None, "include[]": {"email"}},
    ),
    "courses/:course_id/assignment_groups": (
        "assignment_groups",
        {"include[]": {"assignments"}, "override_assignment_dates": {"false"}},
    ),
    "courses/:course_id/students/submissions": (
        "all_submissions",
        {"student_ids[]": {"all"}, "grouped": {"true"}, "include[]": {"submission_comments", "visibility"}},
    ),
    "courses/:course_id/assignments/:assignment_id/submissions": (
        "submissions",
        {"include[]": {"submission_history"}},
    ),
    "courses/:course_id/quizzes": ("quizzes", {}),
    "courses/:course_id/quizzes/:quiz_id/questions": ("questions", {}),
    "courses/:course_id/discussion_topics": ("topics", {}),
    "courses/:course_id/discussion_topics/:topic_id/view": ("view", {"include_new_entries": {"1"}}),
    "groups/:group_id/discussion_topics/:topic_id/view": ("view", {"include_new_entries": {"1"}}),
    "courses/:course_id/analytics/users/:student_id/activity": ("activity", {}),
}
"""Each with its method, and the values that each of its parameters may have. None allows any."""


class FakeCanvas(PlatformServer):
    client_id, client_secret = "10000000000001", "made-up-developer-secret"

    def __init__(self, course=None):
        super().__init__(course)
        self.token = "1234~madeUpMadeUpMadeUpMadeUp"
        self.weighted = True
        self.link_origin = None
        """Where the links to further pages point, if not here."""
        self.group_threads = set()
        self.tamper = {}
        """By method: what changes its reply."""
        self.refresh_token, self.scopes = None, None
        self._codes, self._access = {}, None

    @property
    def url(self):
        return f"{self.origin}/courses/{COURSE_ID}"

    @property
    def environment(self):
        return {
            "HEADWAY_CANVAS_URL": self.origin,
            "HEADWAY_CANVAS_CLIENT_ID": self.client_id,
            "HEADWAY_CANVAS_CLIENT_SECRET": self.client_secret,
        }

    def authorise(self, url):
        """The teacher opens the link and agrees. Returns the address that their browser ends on."""
        assert url.startswith(f"{self.origin}/login/oauth2/auth?")
        query = {name: values[0] for name, values in parse_qs(urlsplit(url).query).items()}
        assert (query["client_id"], query["response_type"]) == (self.client_id, "code")
        self._codes[code := secrets.token_hex()] = query["redirect_uri"]
        self.scopes = query["scope"].split()
        back = query["redirect_uri"].replace("urn:ietf:wg:oauth:2.0:oob", f"{self.origin}/login/oauth2/auth")
        return f"{back}?{urlencode({'code': code, 'state': query['state']})}"

    def let_an_hour_pass(self):
        self._access = None

    def answer(self, request):
        assert "access_token" not in request.query, "a secret in an address would be logged"
        if not request.headers.get("User-Agent", "").startswith("Headway/"):
            return Response("You need to provide a User-Agent", 403)
        if (request.method, request.path) == ("POST", "/login/oauth2/token"):
            return self._grant(**request.form)
        assert request.method == "GET", f"{request.method} {request.path} would change the course"
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not bearer or bearer not in (self.token, self._access):
            return DEAD
        matches = {
            route: re.fullmatch("/api/v1/" + re.sub(r":\w+", r"(\\d+)", route), request.path)
            for route in ROUTES
        }
        (route,) = (route for route, match in matches.items() if match)
        (method, allowed), (owner, *numbers) = ROUTES[route], map(int, matches[route].groups())
        for name, values in request.query.items():
            assert name in ("page", "per_page") or set(values) <= (allowed[name] or set(values)), (
                name,
                values,
            )
        assert bearer == self.token or f"url:GET|/api/v1/{route}" in self.scopes, f"{route} is out of scope"
        if route.startswith("courses") and owner != COURSE_ID:
            return Response({"errors": [{"message": "The specified resource does not exist."}]}, 404)
        if method in self.denied:
            return UNAUTHORISED
        reply = getattr(self, method)(request.query, *numbers)
        reply = self.tamper[method](reply) if method in self.tamper else reply
        return self._page(request, reply) if isinstance(reply, list) else Response(reply)

    def _page(self, request, rows):
        size = min(int(request.query.get("per_page", [10])[0]), MOST_A_PAGE)
        first = int(request.query.get("page", ["bookmark:0"])[0].removeprefix("bookmark:"))
        query = urlencode(request.query | {"page": f"bookmark:{first + size}"}, doseq=True)
        more = {"Link": f'<{self.link_origin or self.origin}{request.path}?{query}>; rel="next"'}
        return Response(rows[first : first + size], headers=more if first + size < len(rows) else {})

    def _grant(self, grant_type, client_id, client_secret, code=None, redirect_uri=None, refresh_token=None):
        if (client_id, client_secret) != (self.client_id, self.client_secret):
            return Response({"error": "invalid_client"}, 401)
        reply = {"access_token": secrets.token_hex(), "token_type": "Bearer", "expires_in": 3600}
        if grant_type == "authorization_code" and self._codes.pop(code, "") == redirect_uri:
            self.refresh_token = reply["refresh_token"] = f"1234~{secrets.token_hex()}"
        elif not (grant_type == "refresh_token" and refresh_token and refresh_token == self.refresh_token):
            return Response({"error": "invalid_grant"}, 400)
        self._access = reply["access_token"]
        return Response(reply)

    def course_itself(self, query):
        term = {"start_at": _iso(on(1)), "end_at": _iso(on(13))}
        course = {"id": COURSE_ID, "name": "Introductory Biology", "start_at": None, "end_at": None}
        course |= {"time_zone": ZONE.key, "apply_assignment_group_weights": self.weighted}
        return course | ({"term": term} if "include[]" in query else {})

    def sections(self, query):
        return [{"id": number, "name": name} for name, number in SECTIONS.items()]

    def enrollments(self, query):
        def row(kind, user, section=61, state="active", joined=None, seen=None):
            dates = {"created_at": _iso(joined or on(0)), "last_activity_at": _iso(seen)}
            return {
                "type": kind,
                "enrollment_state": state,
                "course_section_id": section,
                "user": user,
            } | dates

        rows = [
            row(
                "StudentEnrollment",
                _user(one),
                SECTIONS[one.group],
                _state(one),
                one.joined,
                self.course.last_visit(one),
            )
            | {"grades": {"current_score": None, "final_score": None}}
            for one in self.course.students
        ]
        # The first student has moved section.
        rows.insert(0, rows[0] | {"course_section_id": 62, "enrollment_state": "completed"})
        rows.append(row("TeacherEnrollment", {"id": TEACHER, "name": "Tess Teacher"}))
        rows.append(row("StudentViewEnrollment", {"id": TEST_STUDENT, "name": "Test Student"}))
        return [
            one
            for one in rows
            if one["enrollment_state"] in query.get("state[]", ["active", "invited"])
            and one["type"] in query.get("type[]", [one["type"]])
        ]

    def users(self, query):
        shown = "email" not in self.denied
        states = query.get("enrollment_state[]", ["active", "invited"])
        return [
            _user(one) | ({"email": one.email} if shown else {})
            for one in self.course.students
            if _state(one) in states
        ]

    def assignment_groups(self, query):
        assert query["override_assignment_dates"] == ["false"], "due_at would be the caller's own date"
        return [
            {
                "id": number,
                "name": name,
                "group_weight": float(weight),
                "rules": {"drop_lowest": drops} if drops else {},
            }
            | {"assignments": [self._assignment(one) for one in self.course.work if one.category == name]}
            for number, (name, (weight, drops)) in enumerate(self.course.categories.items(), 1)
        ]

    def _assignment(self, work):
        return {
            "id": work.number,
            "name": work.title,
            "html_url": f"{self.url}/assignments/{work.number}",
            "due_at": _iso(work.due),
            "lock_at": None,
            "points_possible": float(work.maximum),
            "grading_type": "letter_grade" if work.steps else "points",
            "submission_types": ["online_quiz" if work.questions else "online_upload"],
            "published": work.visible,
            "omit_from_final_grade": False,
        } | ({"quiz_id": work.instance} if work.questions else {})

    def all_submissions(self, query):
        assert query["student_ids[]"] == ["all"] and query["grouped"]
        groups = [
            {
                "user_id": student.number,
                "submissions": [
                    self._submission(student, work)
                    | self._comments(student, work)
                    | {"assignment_visible": True}
                    for work in self.course.work
                    if work.visible and self.course.is_for(student, work)
                ],
            }
            for student in self.course.students
        ]
        return [*groups, {"user_id": TEST_STUDENT, "submissions": []}]

    def _submission(self, student, work):
        cell = self.course.peek(student, work)
        pending = any("?" in attempt for attempt in cell.attempts)
        score = _quiz_score(work, cell.attempts[-1]) if pending else None if cell.excused else cell.points
        state = "pending_review" if pending else "submitted" if cell.handed_in else "unsubmitted"
        posted = score is not None and not (cell.hidden or cell.unreleased or work.marks_hidden)
        return {
            "assignment_id": work.number,
            "user_id": student.number,
            "workflow_state": "graded" if cell.points is not None or cell.excused else state,
            "score": score,
            "entered_score": score,
            "grade": None if score is None else work.steps[int(score) - 1] if work.steps else f"{score:g}",
            "excused": cell.excused,
            "posted_at": _iso(work.due) if posted else None,
            "submitted_at": _iso(cell.handed_in),
            "cached_due_date": _iso(cell.extension or cell.override or work.due),
            "late_policy_status": None,
            "grade_matches_current_submission": True,
        }

    def _comments(self, student, work):
        comment = self.course.peek(student, work).comment
        theirs = {"author_id": student.number + 1, "comment": "PRIVATE: a classmate's review."}
        return {
            "submission_comments": [{"author_id": TEACHER, "comment": comment}, theirs] if comment else []
        }

    def submissions(self, query, number):
        work = next(one for one in self.course.work if one.number == number)

        def history(student):
            return [
                {"attempt": at, "score": _quiz_score(work, answers)}
                | {
                    "submission_data": [
                        {
                            "question_id": question,
                            "correct": {"1": True, "0": False, "?": "undefined"}[answer],
                        }
                        for question, answer in enumerate(answers, 1)
                    ]
                }
                for at, answers in enumerate(self.course.peek(student, work).attempts, 1)
            ]

        return [
            self._submission(one, work) | {"submission_history": history(one)} for one in self.course.students
        ]

    def quizzes(self, query):
        return [
            {
                "id": one.instance,
                "hide_results": None if one.shows_answers else "always",
                "show_correct_answers": True,
            }
            | {"access_code": "QUIZ-PASSWORD"}
            for one in self.course.work
            if one.questions
        ]

    def questions(self, query, quiz):
        work = next(one for one in self.course.work if one.questions and one.instance == quiz)
        return [
            {"id": number, "question_text": f"<p>{text}</p>", "neutral_comments": why}
            for number, (text, why) in enumerate(work.questions, 1)
        ]

    def topics(self, query):
        def topic(number, opener, replies):
            in_groups = number in self.group_threads
            replies = [] if in_groups else replies
            return (
                {
                    "id": number,
                    "message": f"<p>{opener.text}</p>",
                    "author": {"id": opener.author},
                    "published": True,
                }
                | {
                    "posted_at": _iso(opener.at),
                    "last_reply_at": _iso(max(post.at for post in (opener, *replies))),
                }
                | {"discussion_subentry_count": len(replies)}
                | {"group_topic_children": [{"id": 1000 + number, "group_id": 7}] if in_groups else []}
            )

        return [topic(number, posts[0], posts[1:]) for number, posts in self.course.threads.items()]

    def view(self, query, topic):
        # Canvas has no private replies, so those stand for deleted ones.
        entries = [
            {"id": post.number, "created_at": _iso(post.at), "deleted": True}
            if post.private
            else {
                "id": post.number,
                "created_at": _iso(post.at),
                "user_id": post.author,
                "message": f"<p>{post.text}</p>",
            }
            for post in self.course.threads[topic % 1000][1:]
        ]
        cached = [entries[0] | {"replies": entries[1:-1]}] if len(entries) > 1 else []
        return {"view": cached, "new_entries": entries[-1:] if "include_new_entries" in query else []}

    def activity(self, query, student):
        visits = [at for at in self.course.student(student).visits if at <= self.course.now]
        hours = Counter(at.replace(minute=0).isoformat() for at in visits)
        return {
            "page_views": {hour: VIEWS_A_VISIT * count for hour, count in hours.items()},
            "participations": [],
        }


def _iso(moment):
    return moment and f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def _state(student):
    return "inactive" if student.suspended else "active"


def _user(student):
    given, family = student.name.split()
    names = {"id": student.number, "name": student.name, "sortable_name": f"{family}, {given}"}
    return names | {"sis_user_id": student.id or None, "login_id": student.login}


def _quiz_score(work, answers):
    return round(work.maximum * answers.count("1") / len(answers), 5)
