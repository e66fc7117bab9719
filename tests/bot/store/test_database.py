import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text
from sqlalchemy.exc import IntegrityError
from sqlmodel import SQLModel, select

from bot.channels.registry import read_config
from bot.runtime.bootstrap import new_runtime
from bot.store.database import fact, open_database, signing_key
from bot.store.locks import SENDER, named_lock
from bot.store.messages import Fact, Incoming
from bot.store.people import Address
from engine.errors import InputError
from tests.support.databases import drop_connections
from tests.support.telegram.waiting import PATIENCE, wait_until


@pytest.fixture
def runtime(database_url):
    return new_runtime(read_config())


def test_the_migrations_make_exactly_the_tables(runtime):
    with runtime.database.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), SQLModel.metadata) == []


def test_an_older_program_refuses_a_newer_database(runtime):
    with runtime.database.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    open_database.cache_clear()
    with pytest.raises(InputError, match="newer Headway"):
        runtime.database  # noqa: B018


def test_only_its_owner_can_read_the_database_or_its_journal(tmp_path):
    with new_runtime(read_config()).work() as work:
        signing_key(work.session)
    files = list(tmp_path.glob("headway.db*"))
    assert len(files) == 3
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}


@pytest.mark.parametrize(
    "url", ["mysql://a:hush-hush@127.0.0.1/x", "hush-hush", "postgresql://a:hush-hush@127.0.0.1:9/x"]
)
def test_a_database_that_cannot_be_opened_is_named_without_its_password(url):
    with pytest.raises(InputError, match="HEADWAY_DATABASE_URL") as caught:
        open_database(url)
    assert "hush-hush" not in str(caught.value)


def test_times_come_back_in_utc_and_large_ids_whole(runtime):
    moment = datetime(2027, 7, 1, 12, tzinfo=ZoneInfo("Asia/Shanghai"))
    with runtime.work() as work:
        work.session.add(Incoming(update_id=2**52, received_at=moment, payload=""))
    with runtime.reading() as work:
        row = work.session.exec(select(Incoming)).one()
    assert (row.update_id, row.received_at, row.received_at.tzinfo) == (2**52, moment, UTC)


def test_failed_work_changes_nothing_and_quotes_no_value(runtime):
    with pytest.raises(IntegrityError) as caught, runtime.work() as work:
        signing_key(work.session)
        work.session.add(Address(person_id=404, channel="email", handle="ada@example.org"))
    assert "ada@" not in str(caught.value)
    with runtime.reading() as work:
        assert fact(work.session, "signing_key") is None


def test_writers_that_read_first_lose_no_update(runtime):
    with runtime.work() as work:
        work.session.add(Fact(id=1, name="count", value="0"))

    def add_one(_):
        with runtime.work() as work:
            row = work.session.get_one(Fact, 1, with_for_update=True)
            row.value = str(int(row.value) + 1)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add_one, range(40)))
    with runtime.reading() as work:
        assert fact(work.session, "count") == "40"


def test_a_lock_has_one_holder_and_dies_with_it(runtime):
    script = (
        "from bot.channels.registry import read_config\n"
        "from bot.runtime.bootstrap import new_runtime\n"
        "from bot.store import locks\n"
        "lock = locks.named_lock(new_runtime(read_config()), locks.SENDER)\n"
        "print(lock.acquire(), flush=True); input()"
    )
    ours, other = named_lock(runtime, SENDER), named_lock(runtime, "another")
    with subprocess.Popen([sys.executable, "-c", script], stdin=-1, stdout=-1, text=True) as holder:
        assert holder.stdout.readline() == "True\n"
        assert (ours.acquire(), ours.held(), other.acquire()) == (False, False, True)
        holder.kill()
    wait_until(ours.acquire, PATIENCE, str)
    assert ours.held()
    ours.release()
    other.release()


def test_a_lock_knows_when_its_connection_is_gone(postgres_url, monkeypatch):
    monkeypatch.setenv("HEADWAY_DATABASE_URL", postgres_url)
    runtime = new_runtime(read_config())
    lock = named_lock(runtime, SENDER)
    assert lock.acquire()
    drop_connections(runtime)
    assert not lock.held()
    assert lock.acquire()
    lock.release()
