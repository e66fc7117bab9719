"""Which kind of `serve` is using the database.

Whichever process is the sender delivers for all, and a rehearsal holds back every message to a student.
So a rehearsal never shares a database with the real service, or with a command that sends.
"""

import contextlib

from bot.store.locks import SERVE, is_taken, named_lock
from bot.store.work import Runtime
from engine.errors import InputError

REAL, REHEARSAL = "real", "rehearsal"
REHEARSING = (
    "`headway serve --preview` is using this database, and would hold back every message to a student. "
    "Stop that rehearsal first."
)
SERVING = (
    "The real `headway serve` is using this database, and a rehearsal would hold back its messages. "
    "Stop it first, or rehearse with another database (HEADWAY_DATABASE_URL) and another bot."
)


class Presence:
    """What a `serve` holds for as long as it runs."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._alone = named_lock(runtime, SERVE)
        self._kind = named_lock(runtime, REHEARSAL if runtime.preview else REAL, shared=True)

    def __enter__(self) -> "Presence":
        database = self._runtime.database
        with contextlib.ExitStack() as undo:
            undo.push(self)
            if database.dialect.name == "sqlite" and not self._alone.acquire():
                raise InputError(
                    f"Another `headway serve` is using {database.url.database}. Give one `serve` all the "
                    "course folders, or use PostgreSQL (HEADWAY_DATABASE_URL) to run several."
                )
            # Check before locking, to leave the other undisturbed, and after, as both may be starting.
            self._refuse_other_kind()
            self._kind.acquire()
            self._refuse_other_kind()
            undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._kind.release()
        self._alone.release()

    def renew(self) -> None:
        """A restart of PostgreSQL frees every lock. If both kinds got in meanwhile, the rehearsal leaves."""
        if not self._kind.held():
            self._kind.acquire()
        if self._runtime.preview:
            self._refuse_other_kind()

    def _refuse_other_kind(self) -> None:
        if is_taken(self._runtime, REAL if self._runtime.preview else REHEARSAL):
            raise InputError(SERVING if self._runtime.preview else REHEARSING)
