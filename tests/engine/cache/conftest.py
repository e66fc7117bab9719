import pytest

from engine.cache import readings
from tests.engine.exports.conftest import course  # noqa: F401
from tests.engine.pulls.conftest import from_moodle, moodle  # noqa: F401


@pytest.fixture
def parsed(monkeypatch):
    """The names of the files that are really read."""
    names, read_file = [], readings.read_file

    def noting(path, name, *more, **keys):
        names.append(name)
        return read_file(path, name, *more, **keys)

    monkeypatch.setattr(readings, "read_file", noting)
    return names
