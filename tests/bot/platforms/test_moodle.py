import base64
import json

import pytest

from bot.platforms.address import CourseAddress
from bot.platforms.errors import PlatformError, Trouble
from bot.platforms.moodle import replies, roster
from bot.platforms.moodle.activities import Activity
from bot.platforms.moodle.api import READ_ONLY, MoodleApi, log_in, token_in
from bot.platforms.site import Site
from engine.pulls.records import Category
from tests.bot.platforms.conftest import fetch, key
from tests.bot.platforms.test_pulls import trouble_of
from tests.support.platforms import FakeMoodle
from tests.support.platforms.moodle import MoodleError

REPORT = "gradereport_user_get_grade_items"


def change_rows(moodle, change):
    def tamper(reply, _):
        change(reply["usergrades"][0]["gradeitems"])
        return reply

    moodle.tamper[REPORT] = tamper


def refuse(moodle, function, code, userid):
    def tamper(reply, arguments):
        if arguments["userid"] == userid:
            raise MoodleError(code)
        return reply

    moodle.tamper[function] = tamper


def test_a_teacher_gets_a_token_with_their_own_login():
    with FakeMoodle(folder="/moodle") as moodle, Site(moodle.origin) as site:
        address = CourseAddress.parse(moodle.url)
        assert fetch(moodle, token=log_in(site, address, "tess", moodle.password)).work
        for moodle.service_on, trouble in ((True, Trouble.WRONG_LOGIN), (False, Trouble.SERVICE_OFF)):
            with pytest.raises(PlatformError) as caught:
                log_in(site, address, "tess", "wrong")
            assert caught.value.trouble is trouble
        assert trouble_of(moodle) is Trouble.SERVICE_OFF


def test_the_token_is_found_in_the_link_that_ends_a_sign_in_by_browser():
    link = "moodlemobile://token=" + base64.b64encode(b"site:::made-up-token:::private").decode()
    assert token_in(link) == token_in(link.rstrip("=")) == token_in("made-up-token") == "made-up-token"
    with pytest.raises(PlatformError, match="bad_token"):
        token_in(link[:25])


def test_only_functions_that_are_known_to_change_nothing_can_be_called(moodle):
    fetch(moodle)
    assert set(moodle.calls) - READ_ONLY == {"tool_mobile_call_external_functions"}
    with Site(moodle.origin) as site, pytest.raises(ValueError, match="unchanged"):
        MoodleApi(site, CourseAddress.parse(moodle.url), moodle.token).call(
            dict, "mod_assign_get_submission_status"
        )


def test_a_module_with_files_in_its_description_is_not_opened_as_that_would_copy_them(moodle):
    def with_files(reply, _):
        reply["courses"][0]["assignments"][2]["introfiles"] = [{"filename": "example.png"}]
        return reply

    moodle.tamper["mod_assign_get_assignments"] = with_files
    poster = fetch(moodle).work["7"]
    assert moodle.calls.count("core_course_get_course_module") == 8
    assert (poster.steps, poster.passing_step) == (("Not yet", "Competent", "Excellent"), "")


def test_scales_pass_marks_and_weights_are_read(moodle):
    pull = fetch(moodle)
    assert pull.summary.categories == (
        Category("Labs", 40, 1),
        Category("Quizzes", 20),
        Category("Written work", 40),
    )
    assert (pull.work["7"].passing_step, pull.work["5"].pass_mark) == ("Competent", 40)
    assert list(pull.totals) == ["6"], "everyone else's total holds a hidden mark"


def test_no_weight_is_given_while_a_category_has_no_marks(moodle):
    moodle.course.cells = {cell: one for cell, one in moodle.course.cells.items() if "Lab" not in cell[1]}
    pull = fetch(moodle)
    assert not any(part.weight for part in (*pull.summary.categories, *pull.work.values()))
    assert "[syllabus]" in pull.summary.notes[0]


@pytest.mark.parametrize("method", ["Natural", "Weighted mean of grades", "Median of grades"])
def test_no_weight_is_given_while_unmarked_work_may_have_one_of_its_own(moodle, method):
    moodle.methods["Written work"] = method
    assert [category.weight for category in fetch(moodle).summary.categories] == [None] * 3
    moodle.course.cell("s05", "Final project").points = 80
    assert fetch(moodle).work["11"].weight == (None if "Median" in method else 13.333)


def test_no_weight_is_given_if_the_marks_do_not_count_as_the_method_says(moodle):
    def by_points(rows):
        counted = [row for row in rows if row["categoryid"] == 4 and "status" not in row]
        for row in counted:
            row["weightraw"] = row["grademax"] / sum(one["grademax"] for one in counted)

    change_rows(moodle, by_points)
    assert [category.weight for category in fetch(moodle).summary.categories] == [None] * 3


def test_a_quiz_may_have_overrides_that_moodle_does_not_show(moodle):
    work = fetch(moodle).work
    assert not work["13"].deadlines_complete and work["9"].deadlines_complete


def test_a_filter_on_the_marking_page_leaves_deadlines_in_doubt(moodle):
    refuse(moodle, "mod_assign_get_participant", "userisfilteredout", 14)
    assert not fetch(moodle).work["9"].deadlines_complete


def test_overrides_on_old_work_are_looked_up_again_for_a_draft_but_not_daily(moodle):
    first, cell = fetch(moodle), key(moodle, "s04", "Lab 2")
    moodle.course.cell("s04", "Lab 2").override = later = moodle.course.piece("Final project").due
    assert fetch(moodle, first, routine=True) == first
    assert fetch(moodle, first).cells[cell].due == later


def test_a_batch_goes_on_after_a_suspended_account(moodle):
    refuse(moodle, REPORT, "suspended", 5)
    pull = fetch(moodle)
    assert pull.members["5"].inactive and pull.cells[key(moodle, "s04", "Lab 1")].points == 9


def test_an_account_that_is_suspended_on_the_whole_site_is_not_enrolled(moodle):
    def tamper(reply, _):
        reply["users"][2]["suspended"] = True
        return reply

    moodle.tamper["core_grades_get_gradable_users"] = tamper
    assert fetch(moodle).members["5"].inactive == "suspended"


def test_a_section_that_is_closed_to_a_student_asks_nothing_of_them(moodle):
    def tamper(reply, arguments):
        return [one for one in reply if (arguments["assignid"], one["id"]) != (6, 6)]

    moodle.tamper["mod_assign_list_participants"] = tamper
    pull = fetch(moodle)
    states = [pull.cells[key(moodle, "s04", title)].state for title in ("Lab 3", "Lab 4", "Genetics check")]
    assert states == ["missing", "not_set", "not_set"]
    assert "Reading: Genetics" not in [material.title for material in pull.materials.values()]


def test_an_item_that_takes_only_text_has_no_share_of_the_grade(moodle):
    change_rows(moodle, lambda rows: rows[-3].update(rangeformatted="&ndash;"))
    work = fetch(moodle).work
    assert [(work[at].weight, work[at].maximum) for at in ("8", "11")] == [(20, 100), (0, None)]


def test_a_hidden_activity_shows_no_mark(moodle):
    moodle.course.piece("Lab 1").visible = False
    pull = fetch(moodle)
    assert not pull.work["5"].visible and pull.cells[key(moodle, "s01", "Lab 1")].state == "hidden"


def test_a_mark_shown_as_a_letter_is_told_as_one(moodle):
    change_rows(moodle, lambda rows: rows[0].update(gradeformatted="B+"))
    assert fetch(moodle).cells[key(moodle, "s01", "Lab 1")].word == "B+"


def test_a_report_that_does_not_say_what_is_hidden_is_refused(moodle):
    change_rows(moodle, lambda rows: rows[0].pop("gradeishidden"))
    assert trouble_of(moodle) is Trouble.MARKS_NOT_SHOWN


def test_marks_are_needed_but_forums_and_completion_are_only_noted(moodle):
    moodle.denied = {"mod_forum_get_forums_by_courses", "core_completion_get_activities_completion_status"}
    moodle.denied |= {"core_table_get_dynamic_table_content", "core_grades_get_gradable_users"}
    pull = fetch(moodle)
    assert len(pull.summary.notes) == 2 and pull.cells and not pull.materials
    moodle.denied = {REPORT}
    assert trouble_of(moodle) is Trouble.NOT_ALLOWED


def test_the_roster_is_paged(moodle, monkeypatch):
    whole = fetch(moodle)
    monkeypatch.setattr(roster, "PAGE", 5)
    assert fetch(moodle) == whole


A, B, LATER = {"type": "group", "id": 1}, {"type": "group", "id": 2}, {"type": "date", "d": ">=", "t": 5}


@pytest.mark.parametrize(
    ("rule", "for_group_a"),
    [
        ({"op": "&", "c": [LATER]}, True),
        ({"op": "&", "c": [LATER, A]}, True),
        ({"op": "&", "c": [A, B]}, False),
        ({"op": "|", "c": [B, {"op": "&", "c": [A]}]}, True),
        ({"op": "!&", "c": [A]}, False),
        ({"op": "!|", "c": [B]}, True),
        ({"op": "&", "c": [{"type": "profile"}]}, False),
    ],
)
def test_restrictions_by_group(rule, for_group_a):
    module = replies.Module(id=1, name="Quiz", modname="quiz", availability=json.dumps(rule))
    assert Activity(module, 1, 1, True).is_for({1}) is for_group_a
