"""A fresh database of each kind. tests/conftest.py has the fixtures."""

import os
import tempfile
import uuid
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest
from sqlalchemy import NullPool, create_engine

from bot.store.database import open_database, parse_url, sqlite_file

POSTGRES = os.environ.get("HEADWAY_TEST_POSTGRES_URL")


@contextmanager
def fresh_postgres(admin_url, template="template1"):
    """The URL of a new database, by default an empty one, which is dropped afterwards."""
    url, name = parse_url(admin_url), f"headway_test_{uuid.uuid4().hex}"
    with create_engine(url, poolclass=NullPool, isolation_level="AUTOCOMMIT").connect() as admin:
        admin.exec_driver_sql(f"CREATE DATABASE {name} TEMPLATE {template}")
        try:
            yield url.set(database=name).render_as_string(hide_password=False)
        finally:
            admin.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


@cache
def _migrated_sqlite():
    with tempfile.TemporaryDirectory() as folder:
        open_database(f"sqlite:///{folder}/empty.db").dispose()
        return Path(folder, "empty.db").read_bytes()


def skip_migrations():
    """Start this test's SQLite database as a copy of one that has had them, as they are slow."""
    if (file := sqlite_file(os.environ["HEADWAY_DATABASE_URL"])) and not file.exists():
        file.touch(0o600)
        file.write_bytes(_migrated_sqlite())


@pytest.fixture(scope="session")
def migrated_postgres():
    """The name of a database to copy, for the same reason."""
    if not POSTGRES:
        pytest.skip("no PostgreSQL: set HEADWAY_TEST_POSTGRES_URL to a server where tests may make databases")
    with fresh_postgres(POSTGRES) as url:
        open_database(url).dispose()
        yield parse_url(url).database


@pytest.fixture
def postgres_url(request, migrated_postgres):
    """It is empty, unless the test has a `runtime` on it."""
    template = migrated_postgres if "runtime" in request.fixturenames else "template1"
    with fresh_postgres(POSTGRES, template) as url:
        yield url
    open_database.cache_clear()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, monkeypatch):
    """Runs a test on each kind, with HEADWAY_DATABASE_URL pointing at it."""
    if request.param == "postgresql":
        monkeypatch.setenv("HEADWAY_DATABASE_URL", request.getfixturevalue("postgres_url"))
    return os.environ["HEADWAY_DATABASE_URL"]


def drop_connections(runtime):
    """What a restart of PostgreSQL looks like to the clients of this one database."""
    with runtime.database.connect() as connection:
        connection.exec_driver_sql(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
