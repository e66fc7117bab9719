"""Moodle 5's web services, as an editing teacher meets them through the mobile service.

Each function is a method of `Functions` with Moodle's own parameters, so any other call is a breach.
"""

import html
import json
import re
from datetime import timedelta

from tests.support.platforms.course import START, TEACHER, TUTOR, on
from tests.support.platforms.server import PlatformServer, Response

COURSE_ID = 2
GROUPS = {"Group A": 1, "Group B": 2}
CATEGORIES = {"Labs": 2, "Quizzes": 3, "Written work": 4}
STAFF = {TEACHER: ("Tess Teacher", "editingteacher"), TUTOR: ("Tom Tutor", "teacher")}
FORUM_MODULE = 25
TICK = '<i class="icon fa fa-check text-success fa-fw inline"  title="Pass" role="img" aria-label="Pass"></i>'


class MoodleError(Exception):
    @property
    def body(self):
        return {
            "exception": "core\\exception\\moodle_exception",
            "errorcode": self.args[0],
            "message": "Refused",
        }


class FakeMoodle(PlatformServer):
    username, password = "tess", "made-up pass&word"

    def __init__(self, course=None, folder=""):
        super().__init__(course)
        self.folder = folder
        self.token = "0123456789abcdef0123456789abcdef"
        self.service_on = True
        self.methods = dict.fromkeys(CATEGORIES, "Mean of grades")
        self.calls = []
        """Every function called, within a batch or not."""
        self.tamper = {}
        """By function: what changes its reply, given that and the arguments. It may raise MoodleError."""
        self.functions = Functions(self)

    @property
    def url(self):
        return f"{self.origin}{self.folder}/course/view.php?id={COURSE_ID}"

    def answer(self, request):
        assert request.method == "POST" and not request.query, "a secret in an address would be logged"
        if request.path == f"{self.folder}/login/token.php":
            return Response(self._log_in(**request.form))
        if request.path != f"{self.folder}/webservice/rest/server.php":
            return Response("<html>Not found</html>", 404)
        if not self.service_on:
            return Response("", 403)
        form = _nested(request.form)
        assert form.pop("moodlewsrestformat") == "json"
        form.pop("moodlewssettingfilter", None)
        try:
            if form.pop("wstoken") != self.token:
                raise MoodleError("invalidtoken")
            function = form.pop("wsfunction")
            assert function != "core_table_get_dynamic_table_content", "it works only within a batch"
            return Response(self.call(function, form))
        except MoodleError as error:
            return Response(error.body)

    def call(self, function, arguments):
        self.calls.append(function)
        if function in self.denied:
            raise MoodleError("nopermissions")
        if arguments.get("courseid", COURSE_ID) != COURSE_ID:
            raise MoodleError("invalidrecordunknown")
        reply = getattr(self.functions, function)(**arguments)
        return self.tamper[function](reply, arguments) if function in self.tamper else reply

    def _log_in(self, username, password, service):
        assert service == "moodle_mobile_app"
        if not self.service_on:
            return {"error": "Web services must be enabled", "errorcode": "enablewsdescription"}
        if (username, password) != (self.username, self.password):
            return {"error": "Invalid login, please try again", "errorcode": "invalidlogin"}
        return {"token": self.token, "privatetoken": None}


class Functions:
    def __init__(self, server):
        self._server = server

    @property
    def _course(self):
        return self._server.course

    def _link(self, kind, module):
        return f"{self._server.origin}{self._server.folder}/mod/{kind}/view.php?id={module}"

    def _work(self, quiz, instance=None):
        found = [one for one in self._course.work if bool(one.questions) == quiz]
        return found if instance is None else next(one for one in found if one.instance == instance)

    def tool_mobile_call_external_functions(self, requests):
        responses = []
        for request in requests:
            assert set(request) <= {"function", "arguments", "settingfilter", "settinglang"}
            try:
                data = self._server.call(request["function"], json.loads(request["arguments"]))
                responses.append({"error": False, "data": json.dumps(data)})
            except MoodleError as error:
                responses.append({"error": True, "exception": json.dumps(error.body)})
                break
        return {"responses": responses}

    def core_webservice_get_site_info(self):
        functions = [{"name": name, "version": "2025041400"} for name in dir(self) if name[0] != "_"]
        return {"userid": TEACHER, "release": "5.0 (Build: 20250414)", "functions": functions}

    def core_course_get_courses_by_field(self, field, value):
        assert field == "id"
        course = {"id": COURSE_ID, "fullname": "Introductory Biology", "format": "weeks", "showgrades": 1}
        course |= {"startdate": _unix(on(1)), "enddate": _unix(on(13)), "enablecompletion": 1}
        return {"courses": [course] if value == COURSE_ID else [], "warnings": []}

    def core_course_get_contents(self, courseid, options=()):
        def module(number, name, kind, instance, **more):
            usual = {"visible": 1, "availability": None, "completion": 2, "dates": []}
            named = {"id": number, "name": html.escape(name, False), "modname": kind, "instance": instance}
            return named | {"url": self._link(kind, number)} | usual | more

        weeks = {week: [] for week in range(13)}
        weeks[0].append(module(FORUM_MODULE, "Weekly discussion", "forum", 2, completion=0))
        for number, (title, week) in self._course.pages.items():
            weeks[week].append(module(number, title, "page", number - 1))
        for work in self._course.work:
            kind, date = ("quiz", "timeclose") if work.questions else ("assign", "duedate")
            more = {"visible": int(work.visible), "dates": [{"timestamp": _unix(work.due), "dataid": date}]}
            if work.only_group:
                rule = {"op": "&", "c": [{"type": "group", "id": GROUPS[work.only_group]}], "showc": [False]}
                more["availability"] = json.dumps(rule)
            week = (work.due.date() - START).days // 7 + 1
            weeks[week].append(module(work.module, work.title, kind, work.instance, **more))
        return [
            {"id": week + 1, "section": week, "visible": 1, "component": None, "modules": modules}
            for week, modules in weeks.items()
        ]

    def core_course_get_course_module(self, cmid):
        work = next(one for one in self._course.work if one.module == cmid)
        passing = 2 if work.steps else work.maximum * (0.5 if work.questions else 0.4)
        scale = {"scale": ",".join(work.steps)} if work.steps else {}
        return {
            "cm": {"id": cmid, "name": work.title, "gradepass": f"{passing:.2f}", **scale},
            "warnings": [],
        }

    def core_calendar_get_calendar_events(self, events, options):
        assert events == {"courseids": [COURSE_ID]}
        expected = [
            {"modulename": "page", "instance": number - 1, "eventtype": "expectcompletionon"}
            | {"timestart": _unix(on(week, 6, 23, 59))}
            for number, (_, week) in self._course.pages.items()
        ]
        return {"events": expected, "warnings": []}

    def core_enrol_get_enrolled_users(self, courseid, options=()):
        options = {option["name"]: option["value"] for option in options}
        assert set(options) <= {"onlyactive", "onlysuspended", "userfields", "limitfrom", "limitnumber"}
        users = [
            {"id": one.number, "fullname": one.name, "firstname": one.name.split()[0], "email": one.email}
            | {"lastcourseaccess": _unix(self._course.last_visit(one)), "roles": [{"shortname": "student"}]}
            | {"groups": [{"id": GROUPS[one.group], "name": one.group}]}
            for one in self._course.students
            if not options.get("onlyactive" if one.suspended else "onlysuspended")
        ]
        if not options.get("onlysuspended"):
            users += [
                {"id": number, "fullname": name, "lastcourseaccess": 0, "roles": [{"shortname": role}]}
                for number, (name, role) in STAFF.items()
            ]
        wanted = options["userfields"].split(",") if "userfields" in options else None
        users = [{key: value for key, value in user.items() if not wanted or key in wanted} for user in users]
        return sorted(users, key=lambda user: user["id"])[options.get("limitfrom", 0) :][
            : options.get("limitnumber")
        ]

    def core_grades_get_gradable_users(self, courseid, groupid=0, onlyactive=False):
        return {
            "users": [{"id": one.number, "fullname": one.name} for one in self._course.students],
            "warnings": [],
        }

    def core_table_get_dynamic_table_content(self, handler, pagenumber, pagesize, resetpreferences, **_):
        assert handler == "participants" and resetpreferences is False
        rows = [
            f'<tr><th><a href="{self._server.origin}/user/view.php?id={one.number}&amp;course=2">'
            f"{one.name}</a></th><td><div "
            f'data-timeenrolled="{one.joined:%A}, {one.joined.day} {one.joined:%B %Y, %I:%M %p}">'
            "</div></td></tr>"
            for one in self._course.students[(pagenumber - 1) * pagesize :][:pagesize]
        ]
        return {"html": f"<table>{''.join(rows)}</table>", "warnings": []}

    def core_grades_get_gradeitems(self, courseid):
        items = [
            {"id": str(one.number), "itemname": html.escape(one.title, False), "category": one.category}
            for one in sorted(self._course.work, key=lambda one: one.number)
        ]
        return {"gradeItems": items, "warnings": []}

    def gradereport_user_get_grade_items(self, courseid, userid):
        student, rows, totals = self._course.student(userid), [], []
        for name, (weight, drops) in self._course.categories.items():
            members = sorted(
                (one for one in self._course.work if one.category == name), key=lambda one: one.number
            )
            own = [_grade(work, self._course.peek(student, work)) for work in members]
            excused = [self._course.peek(student, work).excused for work in members]
            marked = [
                row for row, out in zip(own, excused, strict=True) if row["graderaw"] is not None and not out
            ]
            used = sorted(marked, key=lambda row: (_share(row), -row["grademax"]))[drops:]
            _weigh(own, used, [1] * len(used))
            mean = round(100 * sum(map(_share, used)) / len(used), 5) if used else None
            totals.append((_total("category", CATEGORIES[name], mean), weight))
            rows += [*own, totals[-1][0]]
        used = [(row, weight) for row, weight in totals if row["graderaw"] is not None]
        _weigh([row for row, _ in totals], [row for row, _ in used], [weight for _, weight in used])
        mean = (
            sum(row["graderaw"] * weight for row, weight in used) / sum(w for _, w in used) if used else None
        )
        rows.append(_total("course", 1, mean and round(mean, 5)))
        return {
            "usergrades": [{"userid": userid, "useridnumber": student.id, "gradeitems": rows}],
            "warnings": [],
        }

    def gradereport_user_get_grades_table(self, courseid, userid):
        def total(number, level, method):
            content = f'<div><img class="icon icon itemicon" alt="{method}" title="{method}" /></div>'
            return {
                "itemname": {
                    "id": f"row_{number}_{userid}",
                    "class": f"level{level} baggt",
                    "content": content,
                }
            }

        rows = [total(number, 2, self._server.methods[name]) for name, number in CATEGORIES.items()]
        return {"tables": [{"tabledata": [*rows, total(1, 1, "Weighted mean of grades")]}], "warnings": []}

    def core_completion_get_activities_completion_status(self, courseid, userid):
        done = {page: self._course.completed.get((userid, page)) for page in self._course.pages}
        done = {page: at if at and at <= self._course.now else None for page, at in done.items()}
        statuses = [
            {"cmid": page, "state": int(bool(at)), "timecompleted": _unix(at)} for page, at in done.items()
        ]
        return {"statuses": statuses, "warnings": []}

    def mod_assign_get_assignments(self, courseids):
        assignments = [
            {"id": one.instance, "cmid": one.module, "duedate": _unix(one.due), "cutoffdate": 0}
            | {"nosubmissions": 0, "introfiles": []}
            for one in self._work(quiz=False)
        ]
        return {"courses": [{"id": COURSE_ID, "assignments": assignments}], "warnings": []}

    def _by_assignment(self, numbers, name, row):
        def rows(work):
            cells = ((one.number, self._course.peek(one, work)) for one in self._course.students)
            return [{"userid": number, **found} for number, cell in cells if (found := row(cell))]

        found = [{"assignmentid": number, name: rows(self._work(False, number))} for number in numbers]
        return {"assignments": found, "warnings": []}

    def mod_assign_get_submissions(self, assignmentids):
        def row(cell):
            status = "draft" if cell.draft else "submitted"
            return (cell.handed_in or cell.draft) and {
                "status": status,
                "timemodified": _unix(cell.handed_in or on(1)),
            }

        return self._by_assignment(assignmentids, "submissions", row)

    def mod_assign_get_user_flags(self, assignmentids):
        def row(cell):
            flags = {"extensionduedate": _unix(cell.extension), "workflowstate": "inreview" * cell.unreleased}
            return (cell.extension or cell.points is not None) and flags

        return self._by_assignment(assignmentids, "userflags", row)

    def mod_assign_get_participant(self, assignid, userid):
        work = self._work(False, assignid)
        cell = self._course.peek(self._course.student(userid), work)
        return {"id": userid, "submitted": bool(cell.handed_in), "duedate": _unix(cell.override or work.due)}

    def mod_assign_list_participants(self, assignid, groupid, filter, onlyids, includeenrolments):
        work = self._work(False, assignid)
        return [
            {"id": one.number, "submitted": bool(self._course.peek(one, work).handed_in)}
            for one in self._course.students
            if self._course.is_for(one, work) and not one.suspended
        ]

    def mod_quiz_get_quizzes_by_courses(self, courseids):
        quizzes = [
            {"id": one.instance, "coursemodule": one.module, "grademethod": 1, "introfiles": []}
            | {"timeopen": _unix(one.due - timedelta(weeks=1, minutes=-1)), "timeclose": _unix(one.due)}
            | {"password": "QUIZ-PASSWORD"}
            for one in self._work(quiz=True)
        ]
        return {"quizzes": quizzes, "warnings": []}

    def mod_quiz_get_user_quiz_attempts(self, quizid, userid, status):
        assert status == "all"
        cell = self._course.peek(self._course.student(userid), self._work(True, quizid))
        attempts = [
            {
                "id": 100 * userid + 10 * quizid + at,
                "state": "finished",
                "timefinish": _unix(cell.handed_in) + at,
            }
            | {"sumgrades": None if "?" in answers else answers.count("1")}
            for at, answers in enumerate(cell.attempts)
        ]
        begun = [{"id": 1, "state": "inprogress", "timefinish": 0, "sumgrades": None}] * cell.draft
        return {"attempts": attempts + begun, "warnings": []}

    def mod_quiz_get_combined_review_options(self, quizid, userid):
        shown = int(self._work(True, quizid).shows_answers)
        options = [{"name": name, "value": shown} for name in ("feedback", "generalfeedback", "rightanswer")]
        options.append({"name": "marks", "value": 2})
        return {"someoptions": options, "alloptions": options, "warnings": []}

    def mod_quiz_get_attempt_review(self, attemptid):
        work = self._work(True, attemptid // 10 % 10)
        answers = self._course.peek(self._course.student(attemptid // 100), work).attempts[attemptid % 10]
        states = {"1": "gradedright", "0": "gradedwrong", "?": "needsgrading"}
        questions = [
            {"slot": number, "number": number, "state": states[answer]}
            | {
                "html": f'<div class="que"><div class="qtext">{text}</div><div class="answer">Yes</div>'
                f'<div class="generalfeedback">{why}</div><div class="rightanswer">It is: Yes</div></div>'
            }
            for number, (answer, (text, why)) in enumerate(zip(answers, work.questions, strict=True), 1)
        ]
        return {"questions": questions, "warnings": []}

    def mod_forum_get_forums_by_courses(self, courseids):
        return [
            {"id": 1, "cmid": 1, "type": "news", "numdiscussions": 0},
            {"id": 2, "cmid": FORUM_MODULE, "type": "general", "numdiscussions": len(self._course.threads)},
        ]

    def mod_forum_get_forum_discussions(self, forumid, page=0, perpage=None):
        assert forumid == 2
        discussions = [
            {"id": posts[0].number, "discussion": number, "numreplies": len(posts) - 1}
            | {"timemodified": _unix(max(post.at for post in posts))}
            for number, posts in self._course.threads.items()
        ]
        return {"discussions": discussions[page * (perpage or 0) :][:perpage], "warnings": []}

    def mod_forum_get_discussion_posts(self, discussionid, sortby="created", sortdirection="DESC"):
        posts = [
            {"id": post.number, "author": {"id": post.author}, "message": f"<p>{post.text}</p>"}
            | {"hasparent": bool(at), "timecreated": _unix(post.at), "isdeleted": False}
            | {"isprivatereply": post.private}
            for at, post in enumerate(self._course.threads[discussionid])
        ]
        return {"posts": posts, "warnings": []}


def _unix(moment):
    return int(moment.timestamp()) if moment else 0


def _grade(work, cell):
    raw = None if cell.unreleased else cell.points
    shown = "-" if raw is None else TICK + (work.steps[int(raw) - 1] if work.steps else f"{raw:.2f}")
    ends = (work.steps[0], work.steps[-1]) if work.steps else (0, work.maximum)
    return {
        "id": work.number,
        "itemname": work.title,
        "itemtype": "mod",
        "itemmodule": "quiz" if work.questions else "assign",
        "iteminstance": work.instance,
        "itemnumber": 0,
        "categoryid": CATEGORIES[work.category],
        "outcomeid": None,
        "cmid": work.module,
        "graderaw": raw,
        "gradedatesubmitted": _unix(cell.handed_in) if work.questions and raw is not None else None,
        "gradeneedsupdate": False,
        "gradeishidden": cell.hidden or work.marks_hidden or not work.visible,
        "gradeformatted": shown,
        "grademin": 1 if work.steps else 0,
        "grademax": work.maximum,
        "rangeformatted": "{}&ndash;{}".format(*ends),
        "feedback": f"<p>{html.escape(cell.comment)}</p>" if cell.comment and not cell.unreleased else "",
    }


def _total(kind, number, points):
    row = {"id": number, "itemname": None, "itemtype": kind, "itemmodule": None, "iteminstance": number}
    return row | {
        "categoryid": None,
        "graderaw": points,
        "gradeishidden": False,
        "grademin": 0,
        "grademax": 100,
    }


def _share(row):
    return (row["graderaw"] - row["grademin"]) / (row["grademax"] - row["grademin"])


def _weigh(rows, used, weights):
    for row in rows:
        if row in used:
            row["weightraw"] = round(weights[used.index(row)] / sum(weights), 5)
        else:
            row |= {"weightraw": 0, "status": "novalue" if row["graderaw"] is None else "dropped"}


def _nested(form):
    """A form as PHP reads it: a[0][b]=1 is {"a": [{"b": 1}]}."""
    tree = {}
    for name, value in form.items():
        *keys, last = re.findall(r"[^\[\]]+", name)
        branch = tree
        for key in keys:
            branch = branch.setdefault(key, {})
        branch[last] = int(value) if value.isdigit() and name != "wstoken" else value

    def listed(node):
        if not isinstance(node, dict):
            return node
        inner = {key: listed(value) for key, value in node.items()}
        return list(inner.values()) if all(key.isdigit() for key in inner) else inner

    return listed(tree)
