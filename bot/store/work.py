"""A transaction, with the time at which it happens."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Engine
from sqlmodel import Session

from bot.config import Config
from bot.letter import Letter
from bot.store.database import open_database
from bot.store.people import Recipient

Clock = Callable[[], datetime]
_sqlite_turn = threading.RLock()


def system_clock() -> datetime:
    return datetime.now(UTC)


@dataclass
class SetClock:
    """Stands still until it is moved: for the demo, tests and benchmarks."""

    now: datetime

    def __call__(self) -> datetime:
        return self.now


def read_only(config: Config) -> Session:
    """Waits for no writer, and stores nothing."""
    database = open_database(config.database_url.get_secret_value())
    return Session(database.execution_options(reading=True), autoflush=False)


@dataclass(frozen=True)
class Work:
    session: Session
    now: datetime
    runtime: "Runtime"


@dataclass(frozen=True)
class Runtime:
    """All that a workflow needs of the world. It can cross to a worker process."""

    config: Config
    compose: Callable[[Recipient, object], Letter]
    """Words the content of a message that a workflow sends unasked, such as a digest."""
    clock: Clock = system_clock
    preview: bool = False
    """`serve --preview`: drafts are rehearsals, and nothing unasked goes to a student."""

    @property
    def database(self) -> Engine:
        return open_database(self.config.database_url.get_secret_value())

    @contextmanager
    def work(self) -> Iterator[Work]:
        """Commits at the end, or changes nothing. On SQLite it holds the one write lock: keep it short."""
        # SQLite makes a second writer sleep and try again, for longer each time. Threads can queue instead.
        turn = _sqlite_turn if self.database.dialect.name == "sqlite" else nullcontext()
        with turn, Session(self.database, expire_on_commit=False) as session, session.begin():
            yield Work(session, self.clock(), self)

    @contextmanager
    def reading(self) -> Iterator[Work]:
        with read_only(self.config) as session:
            yield Work(session, self.clock(), self)
