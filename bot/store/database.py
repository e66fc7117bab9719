"""Opening the database, and bringing its schema up to date."""

import atexit
import secrets
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from sqlmodel import Session, SQLModel, col, select, update

from bot.store import console, coursework, drafts, people, study  # noqa: F401  (every table must be known to the metadata)
from bot.store.disk import DiskFullError, name_full_disk
from bot.store.messages import Fact
from engine.errors import InputError

MIGRATIONS = Path(__file__).parent / "migrations"
MIGRATION_LOCK = 0x48454144
SIGNING_KEY = "signing_key"
"""The name of its Fact."""
PASSING_TROUBLE = (OperationalError, PoolTimeoutError)
"""The database is busy or away, and the same work may succeed later."""
KEEPALIVES = {
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 3,
    "tcp_user_timeout": 20000,
}
"""Without these, a query to a PostgreSQL server that has vanished waits for a quarter of an hour."""


class NewerDatabaseError(InputError):
    pass


def parse_url(address: str) -> URL:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = None
    if url and url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        return url.set(drivername="postgresql+psycopg")
    if url and url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise InputError("HEADWAY_DATABASE_URL must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME.")


def sqlite_file(address: str) -> Path | None:
    url = parse_url(address)
    return Path(url.database or "") if url.drivername == "sqlite" else None


@cache
def open_database(address: str) -> Engine:
    """The database, created or migrated if need be."""
    url = parse_url(address)
    file = sqlite_file(address)
    # Parameters hold names and message text, which must stay out of errors and logs.
    engine = create_engine(
        url, hide_parameters=True, pool_pre_ping=not file, connect_args={} if file else KEEPALIVES
    )
    event.listen(engine, "handle_error", name_full_disk)
    if file:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Opening and closing an existing file would drop this process's SQLite locks on it.
        if not file.exists():
            file.touch(mode=0o600)
        event.listen(engine, "connect", _set_up_sqlite)
        event.listen(engine, "begin", _begin_sqlite)
        atexit.register(_close_sqlite, engine, file.absolute())
    try:
        _migrate(engine)
    except DiskFullError:
        raise
    except DBAPIError as error:
        where = url.render_as_string(hide_password=True).partition("?")[0]
        reason = str(error.orig).splitlines()[0]
        raise InputError(f"Can't open the database {where}: {reason}. Check HEADWAY_DATABASE_URL.") from None
    return engine


def _close_sqlite(engine: Engine, file: Path) -> None:
    """Move what is in the -wal file into the database, so that a copy of that one file is whole.

    SQLite does so itself only for the last connection of all, and only if that is closed.
    """
    engine.dispose()
    if Path(f"{file}-wal").exists() and file.exists():
        # On a full disk, or behind a long reader, the -wal file stays and the next command takes it in.
        with suppress(sqlite3.Error), closing(sqlite3.connect(file, timeout=2)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _set_up_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = None
    for pragma in ("busy_timeout=60000", "journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    # A read that turns into a write fails at once if another commit came between, whatever the timeout.
    reading = connection.get_execution_options().get("reading")
    connection.exec_driver_sql("BEGIN" if reading else "BEGIN IMMEDIATE")


def _migrate(engine: Engine) -> None:
    revisions = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))
    with engine.execution_options(reading=True).connect() as connection:
        current = None
        if inspect(connection).has_table("alembic_version"):
            current = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if current == revisions[-1]:
        return
    if current is not None and current not in revisions:
        raise NewerDatabaseError("The database was written by a newer Headway. Upgrade Headway to open it.")

    from alembic import command  # slow to import, and seldom needed
    from alembic.config import Config

    with engine.begin() as connection:
        if engine.dialect.name == "postgresql":
            connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": MIGRATION_LOCK})
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")


def inserting(session: Session, table: type[SQLModel]) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that passes over rows whose unique key is already there."""
    insert = sqlite.insert if session.get_bind().dialect.name == "sqlite" else postgresql.insert
    return insert(table).on_conflict_do_nothing()


def insert_new(session: Session, table: type[SQLModel], rows: Sequence[dict[str, Any]]) -> None:
    if rows:
        session.flush()
        session.connection().execute(inserting(session, table), rows)


def fact(session: Session, name: str) -> str | None:
    return session.exec(select(Fact.value).where(Fact.name == name)).first()


def set_fact(session: Session, name: str, value: str) -> None:
    insert_new(session, Fact, [{"name": name, "value": value}])
    session.exec(update(Fact).where(col(Fact.name) == name).values(value=value))


def signing_key(session: Session) -> str:
    """The service's own secret, made on first use."""
    if (key := fact(session, SIGNING_KEY)) is None:
        insert_new(session, Fact, [{"name": SIGNING_KEY, "value": secrets.token_hex(32)}])
        return signing_key(session)
    return key
