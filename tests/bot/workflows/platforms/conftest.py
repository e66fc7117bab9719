import pytest
from pydantic import SecretStr

from bot.platforms import site
from bot.workflows.courses.open import open_course
from bot.workflows.platforms.connecting import Token, begin_connect
from engine.folder.new import create_course
from tests.bot.platforms.conftest import canvas, moodle, platform  # noqa: F401
from tests.support.platforms.course import START, ZONE, on
from tests.support.term import MadeUpCourse


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(site, "WAITS", (0,) * len(site.WAITS))


def unconnected(term, server):
    """An empty course, on the Sunday evening of week 6."""
    term.runtime.clock.now = server.course.now = on(6, 6, 20)
    create_course(folder := term.root / "biology", "Biology", 12, START, ZONE.key)
    term.courses.append(course := MadeUpCourse(open_course(term.runtime, folder), folder, None))
    course.server = server
    return course


async def connected(term, server):
    course = unconnected(term, server)
    term.operate(course, begin_connect, server.url, Token(SecretStr(server.token)))()
    await term.settle()
    course.tutor = await term.staff(course)
    return course


async def at(term, course, moment):
    """Let the service and the platform reach a moment, and the folder settle."""
    term.runtime.clock.now = course.server.course.now = moment
    await term.settle()


@pytest.fixture
async def biology(term, moodle):  # noqa: F811
    return await connected(term, moodle)
