from datetime import UTC, datetime

import pytest

from bot.channels.registry import read_config
from bot.runtime.bootstrap import new_runtime
from bot.store.work import SetClock
from tests.support.databases import skip_migrations

NOON = datetime(2027, 2, 9, 12, tzinfo=UTC)


@pytest.fixture
def runtime(database_url):
    """On each kind of database."""
    skip_migrations()
    return new_runtime(read_config(), SetClock(NOON))


@pytest.fixture
def online(server):
    """On SQLite, with the stand-in for Telegram."""
    skip_migrations()
    return new_runtime(read_config(), SetClock(NOON))
