"""Copying a whole database, between SQLite and PostgreSQL in either direction."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, Table, func, select, text
from sqlmodel import SQLModel

from bot.store.database import open_database

BATCH = 1000
LEAP = range(1_000_000, 10_000_000)
"""How many ids a restore skips. Random, so that two restores of one backup give out different ids too."""


@contextmanager
def snapshot_file(path: Path) -> Iterator[Engine]:
    """A SQLite file, made or migrated like any database, and whole in itself once the block ends."""
    engine = open_database.__wrapped__(URL.create("sqlite", database=str(path)).render_as_string())
    try:
        yield engine
    finally:
        engine.dispose()


@contextmanager
def one_moment(database: Engine) -> Iterator[Connection]:
    """Sees every table as it stood at the first query, and holds up no writer."""
    with database.execution_options(reading=True).connect() as connection:
        if database.dialect.name == "postgresql":
            connection.execution_options(isolation_level="REPEATABLE READ")
        yield connection


def copy_rows(source: Connection, target: Connection) -> None:
    """Give the target the source's rows in place of its own. It reuses no id that either has given out."""
    tables = SQLModel.metadata.sorted_tables
    for table in reversed(tables):
        target.execute(table.delete())
    for table in tables:
        query = table.select().order_by(table.c.id).execution_options(yield_per=BATCH)
        for rows in source.execute(query).mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in rows])
        _set_last_id(target, table, max(_last_id(source, table), _last_id(target, table)))


def leap_ids(connection: Connection) -> None:
    """Pass over the ids that were given out after a backup. Buttons and signed links still carry them."""
    for table in filter(_never_reuses, SQLModel.metadata.sorted_tables):
        _set_last_id(connection, table, _last_id(connection, table) + secrets.choice(LEAP))


def _never_reuses(table: Table) -> bool:
    return bool(table.dialect_options["sqlite"]["autoincrement"])


def _last_id(connection: Connection, table: Table) -> int:
    counter = "SELECT seq FROM sqlite_sequence WHERE name = :name"
    if connection.dialect.name == "postgresql":
        counter = "SELECT pg_sequence_last_value(pg_get_serial_sequence(:name, 'id')::regclass)"
    given_out = connection.scalar(text(counter), {"name": table.name})
    return max(given_out or 0, connection.scalar(select(func.max(table.c.id))) or 0)


def _set_last_id(connection: Connection, table: Table, last: int) -> None:
    values = {"name": table.name, "last": last}
    if connection.dialect.name == "sqlite":
        if _never_reuses(table):
            connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :name"), values)
            connection.execute(text("INSERT INTO sqlite_sequence VALUES (:name, :last)"), values)
    elif last:
        # No rollback undoes this, so it must only ever raise the counter.
        connection.execute(text("SELECT setval(pg_get_serial_sequence(:name, 'id'), :last)"), values)
