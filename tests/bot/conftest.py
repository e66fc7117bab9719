import pytest

from tests.support.campus import running_campus
from tests.support.rosters import course, joined  # noqa: F401
from tests.support.runtimes import online, runtime  # noqa: F401
from tests.support.telegram.fixture import server  # noqa: F401
from tests.support.term import running_term


@pytest.fixture
async def term(tmp_path):
    async with running_term(tmp_path) as running:
        yield running


@pytest.fixture
async def campus(tmp_path, monkeypatch):
    async with running_campus(tmp_path, monkeypatch) as campus:
        yield campus


@pytest.fixture
async def bio(term):
    """A made-up class of twelve with its tutor, and a draft of week 3 that waits for a yes."""
    made = term.course("bio")
    made.tutor = await term.staff(made)
    made.students = term.signed_up(made)
    await term.end_week(made, 3)
    return made
