import pytest

from tests.support.exam_term import ExamTerm


@pytest.fixture
async def stats(term):
    """Before the term, with everyone signed up."""
    return await ExamTerm(term).open()
