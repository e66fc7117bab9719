import pytest

from bot.platforms.address import CourseAddress
from bot.platforms.connections import Connection
from bot.platforms.fetching import Occasion
from bot.platforms.registry import fetcher_for
from bot.platforms.site import Site
from engine.pulls.records import Pull, Summary, key_of
from tests.support.platforms import FakeCanvas, FakeMoodle
from tests.support.platforms.course import ZONE


@pytest.fixture
def moodle():
    with FakeMoodle() as server:
        yield server


@pytest.fixture
def canvas():
    with FakeCanvas() as server:
        yield server


@pytest.fixture(params=["moodle", "canvas"])
def platform(request):
    return request.getfixturevalue(request.param)


def fetch(server, before=None, token=None, waits=None, url=None, **more):
    """A pull at the made-up course's own time. Waits are noted, not waited."""
    url = url or server.url
    with Site(CourseAddress.parse(url).origin, ([] if waits is None else waits).append) as site:
        fetcher = fetcher_for(site, Connection(url=url, token=token or server.token))
        return fetcher.pull(Occasion(server.course.now, ZONE, before or Pull(Summary("", "")), **more))


def key(server, login, title):
    return key_of(server.course.student(login).number, server.course.piece(title).number)
