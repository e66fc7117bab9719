"""The database, its disk, the file of secrets, and whether the service runs."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy.exc import DBAPIError
from sqlmodel import text

from bot.store.database import parse_url, sqlite_file
from bot.store.disk import DiskFullError, is_full, on_network_drive
from bot.store.locks import SENDER, is_taken
from bot.store.presence import REHEARSAL
from bot.store.work import Runtime
from bot.workflows.doctor.check import Check, Result
from engine.errors import InputError


def check_secrets() -> Iterator[Check]:
    file = Path(".env").absolute()
    if file.is_file() and _others_may_read(file):
        advice = f"Run: chmod 600 {shlex.quote(str(file))}"
        yield Check(Result.fault, "settings", f"Others may read the secrets in .env. {advice}")


def _others_may_read(file: Path) -> bool:
    return os.name == "posix" and bool(file.stat().st_mode & 0o077)


def check_database(runtime: Runtime) -> Check:
    address = runtime.config.database_url.get_secret_value()
    try:
        file = sqlite_file(address)
        if file and is_full(file):
            raise InputError(f"The disk that holds {file} is full. Free some space.")
        if file and on_network_drive(file):
            raise InputError(
                f"{file} is on a network drive, where SQLite's locks fail and it can be damaged. "
                "Move it to a local disk, or use PostgreSQL, and set HEADWAY_DATABASE_URL."
            )
        if file and not file.exists():
            folder = next(folder for folder in file.absolute().parents if folder.exists())
            if not (folder.is_dir() and os.access(folder, os.W_OK)):
                raise InputError(f"{file} can't be made. Name a place for it in HEADWAY_DATABASE_URL.")
            return Check(Result.note, "database", f"There is none yet. `headway serve` will make {file}.")
        with runtime.reading() as work:
            sound = not file or work.session.scalar(text("PRAGMA quick_check(1)")) == "ok"
    except DiskFullError:
        return Check(Result.fault, "database", "The database's disk is full. Free some space.")
    except DBAPIError:
        sound = False
    except InputError as error:
        return Check(Result.fault, "database", str(error))
    if not sound:
        return Check(
            Result.fault, "database", f"{file} is damaged. Move it away, and run: headway restore FILE"
        )
    if file is None:
        url = parse_url(address)
        return Check(Result.ok, "database", f"PostgreSQL, {url.database} on {url.host or 'this machine'}.")
    if not os.access(file, os.W_OK):
        return Check(Result.fault, "database", f"{file} can't be written. Run Headway as its owner.")
    if _others_may_read(file):
        return Check(Result.fault, "database", f"Others may read it. Run: chmod 600 {file}*")
    return Check(Result.ok, "database", f"SQLite, {file}.")


def check_service(runtime: Runtime) -> Check:
    if is_taken(runtime, REHEARSAL):
        advice = "To send, restart `headway serve` without --preview."
        return Check(Result.note, "service", f"Rehearsing, so students get no weekly message. {advice}")
    # Not SERVE: a `serve` that started in this instant would be refused, while for SENDER it waits.
    if not is_taken(runtime, SENDER):
        return Check(Result.note, "service", "Not running. Start it with: headway serve COURSE")
    return Check(Result.ok, "service", "Running.")
