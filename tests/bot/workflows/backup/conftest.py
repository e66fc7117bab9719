"""Every class and person in these tests is made up."""

import pytest

from tests.support.term import running_term


@pytest.fixture
async def term(tmp_path):
    async with running_term(tmp_path / "courses") as running:
        yield running
