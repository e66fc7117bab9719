"""What both platforms must get right."""

from datetime import date, timedelta

import httpx
import pytest

from bot.platforms import site
from bot.platforms.address import CourseAddress
from bot.platforms.errors import PlatformError, Trouble
from engine.pulls.records import WrongAnswer
from tests.bot.platforms.conftest import fetch, key
from tests.support.platforms import FakeCanvas, FakeMoodle
from tests.support.platforms.course import Post, biology, on
from tests.support.platforms.server import Response


def trouble_of(server, **more):
    with pytest.raises(PlatformError) as caught:
        fetch(server, **more)
    assert server.token not in repr(caught.value)
    return caught.value.trouble


def test_every_cell_is_as_its_student_sees_it(platform):
    pull = fetch(platform)
    states = {
        ("s01", "Lab 1"): "marked",
        ("s08", "Lab 2"): "hidden",
        ("s01", "Essay"): "hidden",
        ("s05", "Lab 4"): "hidden",
        ("s04", "Lab 4"): "missing",
        ("s04", "Essay"): "missing",
        ("s03", "Lab 3"): "submitted",
        ("s03", "Genetics check"): "submitted",
        ("s12", "Genetics check"): "missing",
        ("s09", "Lab 1"): "excused",
    }
    assert {cell: pull.cells[key(platform, *cell)].state for cell in states} == states
    assert all((cell.points is None) == (cell.state != "marked") for cell in pull.cells.values())
    assert pull.cells[key(platform, "s02", "Lab 1")].handed_in == on(2, 1, 10)
    assert pull.cells[key(platform, "s02", "Poster")].word == "Competent"
    assert pull.cells[key(platform, "s07", "Lab 3")].due == on(8, 4, 17)
    assert pull.cells[key(platform, "s12", "Lab 3")].due == on(8, 2, 17)
    assert pull.cells[key(platform, "s04", "Lab 3")].due is None


def test_nothing_hidden_private_or_secret_is_kept(platform):
    kept = repr(fetch(platform))
    assert "Add your sources." in kept and "test myself" in kept
    assert not [word for word in ("HIDDEN", "PRIVATE", "QUIZ-PASSWORD", platform.token) if word in kept]


def test_the_roster_has_sections_states_and_dates(platform):
    members = fetch(platform).members
    students = {one.email[:3]: one for one in members.values() if not one.staff}
    assert len(students) == 12 and members["15"].staff and not members["15"].email
    assert [login for login, one in students.items() if one.inactive] == ["s10"]
    assert (students["s01"].id, students["s01"].section, students["s03"].given_name) == (
        "002601",
        "Group A",
        "Chloé",
    )
    assert (students["s01"].joined, students["s11"].joined) == (date(2026, 11, 11), date(2026, 12, 1))


def test_wrong_answers_are_of_the_attempt_that_counts_and_only_if_students_can_see_them(platform):
    platform.course.now = on(3, 0, 8)
    first = fetch(platform)
    (wrong,) = first.wrong_answers[key(platform, "s08", "Cells quiz")]
    assert wrong == WrongAnswer(4, wrong.question, "They translate RNA.") and "Ribosomes" in wrong.question
    platform.course.piece("Cells quiz").shows_answers = False
    assert key(platform, "s08", "Cells quiz") not in fetch(platform, first).wrong_answers


@pytest.mark.parametrize("title", ["Lab 3", "Genetics check"])
def test_work_for_another_group_is_not_missing(platform, title):
    platform.course.piece(title).only_group = "Group B"
    pull = fetch(platform)
    assert pull.cells[key(platform, "s04", title)].state == "not_set"
    assert pull.cells[key(platform, "s12", title)].state == "missing"


def test_a_pull_that_builds_on_the_last_finds_what_a_first_would(platform):
    course, first = platform.course, fetch(platform)
    assert fetch(platform, first, before_taken=course.now) == first
    taken, course.now = course.now, on(7, 2)
    course.threads[1].append(Post(9000, 6, on(7, 1, 9), "Sorry I am late."))
    course.student("s04").visits.append(on(7, 1, 9))
    del course.threads[2][1]
    course.cell("s02", "Genetics check").hidden = True
    course.cell("s08", "Genetics check").attempts, course.cell("s08", "Genetics check").points = (
        ("100",),
        3.33333,
    )
    later = fetch(platform, first, before_taken=taken)
    assert later == fetch(platform) != first


@pytest.mark.parametrize("kind", [FakeMoodle, FakeCanvas])
def test_300_students_take_under_60_requests_when_little_has_changed(kind):
    with kind(biology(300)) as server:
        first = fetch(server)
        assert sum(not member.staff for member in first.members.values()) == 300
        server.course.cell("s04", "Lab 2").points = 11
        server.requests.clear()
        second = fetch(server, first, before_taken=server.course.now - timedelta(days=1))
        assert second.cells[key(server, "s04", "Lab 2")].points == 11
        assert len([one for one in server.requests if "analytics" not in one.path]) <= 60


def test_progress_is_reported_to_its_end(platform):
    bars = {}
    fetch(platform, progress=lambda task, done, total: bars.update({task: (done, total)}))
    assert "Marks" in bars and all(done == total for done, total in bars.values())


@pytest.mark.parametrize(
    ("fault", "waits"),
    [(429, [1, 4]), (503, [1, 4]), ("reset", [1, 4]), (Response("", 429, {"Retry-After": "30"}), [30, 30])],
)
def test_a_passing_fault_is_waited_out(platform, fault, waits):
    whole, waited = fetch(platform), []
    platform.fail(fault, times=2, after=4)
    assert fetch(platform, waits=waited) == whole and waited == waits


@pytest.mark.parametrize(
    ("fault", "trouble"),
    [
        (429, Trouble.THROTTLED),
        (Response("", 429, {"Retry-After": "86400"}), Trouble.THROTTLED),
        (502, Trouble.DOWN),
        ("reset", Trouble.UNREACHABLE),
        (Response("<html>Sign in</html>"), Trouble.UNEXPECTED),
        (Response({"surprise": 1}), Trouble.UNEXPECTED),
    ],
)
@pytest.mark.parametrize("from_the_end", [1, 9])
def test_a_lasting_fault_anywhere_fails_the_whole_pull(platform, fault, trouble, from_the_end):
    fetch(platform)
    platform.fail(fault, times=99, after=len(platform.requests) - from_the_end)
    assert trouble_of(platform) is trouble


def test_a_silent_site_times_out(platform, monkeypatch):
    monkeypatch.setattr(site, "TIMEOUT", httpx.Timeout(0.05))
    platform.fail("hang", times=99)
    assert trouble_of(platform) is Trouble.TIMED_OUT


def test_a_dead_token_and_an_unknown_course_are_told_apart(platform):
    assert trouble_of(platform, token="another-token") is Trouble.DEAD_TOKEN
    assert trouble_of(platform, url=platform.url + "7") is Trouble.NO_COURSE


@pytest.mark.parametrize("status", [301, 303, 307])
def test_a_redirect_is_never_followed(platform, status):
    with FakeCanvas() as elsewhere:
        platform.fail(Response("", status, {"Location": f"{elsewhere.origin}/login?ticket=secret"}))
        with pytest.raises(PlatformError) as caught:
            fetch(platform)
        assert (caught.value.trouble, caught.value.detail) == (Trouble.REDIRECTED, elsewhere.origin)
        assert not elsewhere.requests


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        (
            " LMS.example.edu:443/moodle/course/view.php?id=02&section=3#top ",
            "https://lms.example.edu/moodle/course/view.php?id=2",
        ),
        ("https://canvas.example.edu/courses/25/modules?x=1", "https://canvas.example.edu/courses/25"),
        ("http://[::1]:8000/courses/7~25", "http://[::1]:8000/courses/7~25"),
    ],
)
def test_an_address_is_read_as_a_browser_shows_it(typed, url):
    assert CourseAddress.parse(typed).url == url


@pytest.mark.parametrize(
    ("typed", "trouble"),
    [
        ("http://canvas.example.edu/courses/25", Trouble.NOT_HTTPS),
        ("http://127.0.0.1.example.edu/courses/25", Trouble.NOT_HTTPS),
        ("https://tess:word@canvas.example.edu/courses/25", Trouble.BAD_ADDRESS),
        ("https://lms.example.edu/course/view.php?name=BIO", Trouble.BAD_ADDRESS),
        ("https://lms.example.edu/a/../course/view.php?id=2", Trouble.BAD_ADDRESS),
        ("https://lms.example.edu:port/courses/2", Trouble.BAD_ADDRESS),
        ("ftp://lms.example.edu/courses/2", Trouble.BAD_ADDRESS),
        ("", Trouble.BAD_ADDRESS),
    ],
)
def test_other_addresses_are_refused(typed, trouble):
    with pytest.raises(PlatformError) as caught:
        CourseAddress.parse(typed)
    assert caught.value.trouble is trouble
