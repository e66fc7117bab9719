from urllib.parse import parse_qs, urlsplit

import pytest

from bot.platforms.canvas import oauth
from bot.platforms.connections import Connection
from bot.platforms.errors import PlatformError, Trouble
from bot.platforms.fetching import Occasion
from bot.platforms.registry import fetcher_for
from bot.platforms.site import Site
from engine.pulls.records import Pull, Summary
from tests.bot.platforms.conftest import fetch, key
from tests.bot.platforms.test_pulls import trouble_of
from tests.support.platforms import FakeCanvas
from tests.support.platforms.canvas import THROTTLED
from tests.support.platforms.course import ZONE, biology


def test_a_link_to_another_origin_is_not_followed():
    with FakeCanvas(biology(40)) as canvas, FakeCanvas() as elsewhere:
        canvas.link_origin = elsewhere.origin
        assert trouble_of(canvas) is Trouble.REDIRECTED and not elsewhere.requests


def test_an_older_canvas_throttles_with_a_403(canvas):
    waits = []
    canvas.fail(THROTTLED, times=4, after=2)
    assert fetch(canvas, waits=waits).cells and waits == [1, 4, 15, 40]


def test_a_missing_permission_is_named(canvas):
    canvas.denied = {"activity", "topics", "email", "quizzes"}
    pull = fetch(canvas)
    assert len(pull.summary.notes) == 5 and not pull.summary.has_clicks and pull.last_seen
    canvas.denied = {"all_submissions"}
    with pytest.raises(PlatformError) as caught:
        fetch(canvas)
    assert (caught.value.trouble, caught.value.detail) == (Trouble.NOT_ALLOWED, "Grades - view all grades")


def test_weights_follow_points_within_a_group_and_without_weighting_across_groups(canvas):
    assert not any(one.weight for one in fetch(canvas).summary.categories), "it drops one of unequal labs"
    canvas.course.piece("Lab 3").maximum = 20
    pull = fetch(canvas)
    assert [(one.weight, one.drop_lowest) for one in pull.summary.categories] == [(40, 1), (20, 0), (40, 0)]
    assert pull.work["8"].weight == pytest.approx(40 * 100 / 203, abs=1e-3) and pull.work["5"].weight is None
    canvas.weighted = False
    weights = [one.weight for one in fetch(canvas).summary.categories]
    assert weights == pytest.approx([100 * points / 283 for points in (60, 20, 203)], abs=1e-3)


def test_unpublished_work_keeps_its_weight_if_it_is_due_later_and_leaves_weights_open_if_undated(canvas):
    canvas.course.piece("Lab 3").maximum = 20
    published = fetch(canvas).work["11"]
    canvas.course.piece("Final project").visible = False
    unpublished = fetch(canvas).work["11"]
    assert unpublished.weight == published.weight > 0 and not unpublished.visible
    canvas.course.piece("Final project").due = None
    assert not any(one.weight for one in fetch(canvas).summary.categories)


@pytest.mark.parametrize(
    ("change", "state"),
    [
        ({"grade_matches_current_submission": False}, "submitted"),
        ({"assignment_visible": False}, "not_set"),
        ({"score": None, "submitted_at": None, "cached_due_date": None}, "not_set"),
        ({"score": None, "submitted_at": None, "late_policy_status": "extended"}, "not_set"),
        ({"score": None, "late_policy_status": "missing"}, "missing"),
    ],
)
def test_submissions_that_staff_or_the_student_have_changed(canvas, change, state):
    def tamper(groups):
        groups[0]["submissions"][0].update(change)
        return groups

    canvas.tamper["all_submissions"] = tamper
    assert fetch(canvas).cells[key(canvas, "s01", "Lab 1")].state == state


def test_group_discussions_are_read(canvas):
    posts = fetch(canvas).posts
    canvas.group_threads = {2, 6}
    assert fetch(canvas).posts == posts and any("/groups/" in request.path for request in canvas.requests)


def test_a_discussion_that_was_refused_is_read_once_it_is_allowed(canvas):
    canvas.denied = {"view"}
    refused = fetch(canvas)
    canvas.denied = set()
    assert not refused.posts and fetch(canvas, refused, before_taken=canvas.course.now) == fetch(canvas)


def test_oauth_renews_its_token_even_within_a_pull(canvas):
    developer = oauth.DeveloperKey(canvas.origin, canvas.client_id, canvas.client_secret)
    back = canvas.authorise(oauth.authorisation_url(developer, oauth.NO_REDIRECT, "state"))
    (code,) = parse_qs(urlsplit(back).query)["code"]
    with Site(canvas.origin) as site:
        token = oauth.redeem_code(site, developer, code, oauth.NO_REDIRECT)
        connection = Connection(url=canvas.url, token=token, oauth=True)
        slow = Occasion(
            canvas.course.now, ZONE, Pull(Summary("", "")), None, lambda *_: canvas.let_an_hour_pass()
        )
        assert fetcher_for(site, connection, developer).pull(slow) == fetch(canvas)

        canvas.refresh_token = None
        other_site = oauth.DeveloperKey("https://canvas.example.edu", canvas.client_id, canvas.client_secret)
        for attempt, trouble in (
            (lambda: oauth.redeem_code(site, developer, code, oauth.NO_REDIRECT), Trouble.NOT_AUTHORISED),
            (lambda: fetcher_for(site, connection, developer).course(), Trouble.DEAD_TOKEN),
            (lambda: fetcher_for(site, connection, other_site), Trouble.NO_DEVELOPER_KEY),
        ):
            with pytest.raises(PlatformError) as caught:
                attempt()
            assert caught.value.trouble is trouble
