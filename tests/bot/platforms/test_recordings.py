"""The stand-ins, held against replies that were recorded from the real platforms."""

import json
import re

import pytest
from pydantic import TypeAdapter

from bot.platforms.canvas import oauth
from bot.platforms.canvas import replies as canvas_replies
from bot.platforms.moodle import replies
from bot.platforms.moodle.api import READ_ONLY
from tests.bot.platforms.conftest import fetch, key
from tests.support.platforms.course import on

# Each with the shape that Headway reads it as.
MOODLE = {
    "core_webservice_get_site_info": replies.SiteInfo,
    "core_course_get_courses_by_field": replies.Courses,
    "core_course_get_contents": list[replies.CourseSection],
    "core_course_get_course_module--poster": replies.ModuleDetails,
    "core_course_get_course_module--lab1": replies.ModuleDetails,
    "core_calendar_get_calendar_events": replies.Events,
    "core_enrol_get_enrolled_users": list[replies.User],
    "core_enrol_get_enrolled_users--onlyactive": list[replies.User],
    "core_enrol_get_enrolled_users--onlysuspended": list[replies.User],
    "core_grades_get_gradable_users": replies.GradedUsers,
    "core_grades_get_gradeitems": replies.ListedItems,
    "gradereport_user_get_grade_items--s08": replies.Report,
    "gradereport_user_get_grades_table--s09": replies.GradeTables,
    "core_completion_get_activities_completion_status--s06": replies.Statuses,
    "mod_assign_get_assignments": replies.Assignments,
    "mod_assign_get_submissions": replies.RowsByAssignment,
    "mod_assign_get_user_flags": replies.RowsByAssignment,
    "mod_assign_get_participant--lab3-s07": replies.Participant,
    "mod_assign_get_participant--lab3-s12": replies.Participant,
    "mod_assign_list_participants--lab3": list[replies.Participant],
    "mod_quiz_get_quizzes_by_courses": replies.Quizzes,
    "mod_quiz_get_user_quiz_attempts--cells-s02": replies.Attempts,
    "mod_quiz_get_user_quiz_attempts--genetics-s03-unmarked": replies.Attempts,
    "mod_quiz_get_user_quiz_attempts--genetics-s12-in-progress": replies.Attempts,
    "mod_quiz_get_attempt_review--cells-s04": replies.Review,
    "mod_forum_get_forums_by_courses": list[replies.Forum],
    "mod_forum_get_forum_discussions": replies.Discussions,
    "mod_forum_get_discussion_posts--week2": replies.Posts,
}


@pytest.fixture
def recorded(shared):
    return lambda name: json.loads(
        (shared / "data/moodle-5/api" / f"{name}.json").read_text(encoding="utf-8")
    )


def fields(value, path=""):
    """Every path within a reply, with the kind of value there."""
    if isinstance(value, dict):
        return {found for name, inner in value.items() for found in fields(inner, f"{path}.{name}")}
    if isinstance(value, list):
        return {found for inner in value for found in fields(inner, f"{path}[]")}
    return {(path, "number" if type(value) in (int, float) else type(value).__name__)}


@pytest.mark.parametrize("name", MOODLE)
def test_moodle_says_nothing_that_the_real_one_does_not(moodle, recorded, name):
    recording = recorded(name)
    arguments = {"attemptid": 610} if "attempt_review" in name else recording["parameters"]
    ours = moodle.call(recording["function"], arguments)
    assert fields(ours) <= fields(recording["response"])
    TypeAdapter(MOODLE[name]).validate_python(recording["response"])


def test_the_mobile_service_has_every_function_that_is_called(recorded):
    offered = {one["name"] for one in recorded("core_webservice_get_site_info")["response"]["functions"]}
    assert offered >= READ_ONLY


def test_the_recorded_replies_give_the_same_pull_as_the_stand_in(moodle, recorded):
    def rows(name, part, field, argument):
        def reply(_, arguments):
            wanted = arguments[argument] if isinstance(arguments[argument], list) else [arguments[argument]]
            return {part: [row for row in recorded(name)["response"][part] if row[field] in wanted]}

        return reply

    ours = fetch(moodle)
    for name in MOODLE:
        if name.endswith(
            ("contents", "by_field", "events", "gradeitems", "gradable_users", "assignments", "courses")
        ):
            moodle.tamper[name] = lambda *_, name=name: recorded(name)["response"]
    table = recorded("tool_mobile_call_external_functions--participants-table")["response"]["responses"][0]
    moodle.tamper |= {
        "core_table_get_dynamic_table_content": lambda *_: json.loads(table["data"]),
        "gradereport_user_get_grade_items": rows(
            "gradereport_user_get_grade_items--all", "usergrades", "userid", "userid"
        ),
        "mod_assign_get_submissions": rows(
            "mod_assign_get_submissions", "assignments", "assignmentid", "assignmentids"
        ),
        "mod_assign_get_user_flags": rows(
            "mod_assign_get_user_flags", "assignments", "assignmentid", "assignmentids"
        ),
        "gradereport_user_get_grades_table": lambda *_: recorded("gradereport_user_get_grades_table--s09")[
            "response"
        ],
        "mod_quiz_get_attempt_review": lambda *_: recorded("mod_quiz_get_attempt_review--cells-s04")[
            "response"
        ],
    }
    real = fetch(moodle)

    def facts(pull):
        cells = {at: (one.state, one.points, one.word, one.due) for at, one in pull.cells.items()}
        work = re.sub(r"http://[\d.:]+", "", repr(sorted(pull.work.items())))
        return (
            cells,
            work,
            pull.members,
            pull.summary,
            pull.totals,
            {at: (one.expected - on(1)).days // 7 for at, one in pull.materials.items()},
        )

    assert facts(real) == facts(ours)
    assert "HIDDEN" not in repr(real) and "UNRELEASED" not in repr(real)
    wrong = real.wrong_answers[key(moodle, "s06", "Genetics check")][0]
    assert (wrong.question, wrong.explanation) == (
        "Which organelle makes most of a cell's ATP?",
        "Mitochondria make ATP by respiration.",
    )


def test_canvas_says_nothing_that_the_samples_do_not(canvas, shared):
    def sample(name):
        return json.loads((shared / "data/canvas-api" / f"{name}.json").read_text(encoding="utf-8"))

    student, work = canvas.course.students[0], canvas.course.work
    submissions = [sample("edfi-submission-2021"), *sample("kstate-submissionResponse")]
    groups = canvas.assignment_groups({"override_assignment_dates": ["false"]})[1:]
    for ours, real, shape in (
        ([canvas._submission(student, one) for one in work], submissions, canvas_replies.Submission),
        (canvas.enrollments({}), sample("kstate-Enrollments"), canvas_replies.Enrollment),
        (groups, [sample("kstate-AssignmentGroupWithAssignments")], canvas_replies.AssignmentGroup),
    ):
        kinds = fields(real)
        for path, kind in fields(ours):
            seen = {other for where, other in kinds if where == path}
            assert seen and (kind in seen or kind == "NoneType" or seen == {"NoneType"}), path
        TypeAdapter(list[shape]).validate_python(real)

    known = json.dumps(sample("endpoint-permissions-2026"))
    assert [scope for scope in oauth.SCOPES if scope.partition("|/api")[2] + '"' not in known] == []
