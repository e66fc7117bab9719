"""Restoring a backup: all of it, or nothing."""

import filecmp
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError
from sqlmodel import col, select

from bot.store.database import NewerDatabaseError
from bot.store.locks import SENDER, SERVE, named_lock
from bot.store.people import Audit, CourseRun
from bot.store.snapshot import copy_rows, leap_ids, one_moment, snapshot_file
from bot.store.work import Runtime, Work
from bot.workflows.access import TERMINAL
from bot.workflows.backup import after_restore
from bot.workflows.backup.archive import DATABASE, FILES, Manifest, blaming_archive, read_manifest
from bot.workflows.backup.withdrawals import Withdrawals, keep_withdrawals, read_withdrawals
from bot.workflows.joining.signing_in import sign_out
from engine.errors import InputError


@dataclass(frozen=True)
class RestoredCourse:
    code: str
    folder: str
    lost_weeks: list[int]
    withdrawn: int | None
    """Students whose stop, withdrawal or erasure was kept. None if the old database lacked the course."""


@dataclass(frozen=True)
class Restored:
    backed_up_at: datetime
    courses: list[RestoredCourse]
    unknown: int
    """Messages that were queued or in flight at the backup."""


def restore(
    runtime: Runtime, path: Path, target: Path, *, replace: bool = False, stopped_at: datetime | None = None
) -> Restored:
    """Put the files under `target` and the rows in the database. `stopped_at`: when the old service ended."""
    target = target.resolve()
    if stopped_at and stopped_at > runtime.clock():
        raise InputError("--stopped-at is in the future. Give the time at which the old service last ran.")
    with ExitStack() as stack:
        with blaming_archive(path):
            archive = stack.enter_context(zipfile.ZipFile(path))
            manifest = read_manifest(archive, path)
        undo = stack.enter_context(ExitStack())
        _make_folder(target, undo)
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=".headway-", dir=target)))
        with blaming_archive(path):
            _unpack(archive, manifest, scratch)
        snapshot = stack.enter_context(_opened(scratch / DATABASE, path))
        moves = _moves(manifest, scratch, target, replace)
        stack.enter_context(_no_service(runtime))
        try:
            # The files go back if anything fails, the commit included.
            with ExitStack() as put_back:
                with runtime.work() as work:
                    if not replace:
                        _refuse_used(work)
                    known = read_withdrawals(work)
                    with one_moment(snapshot) as source:
                        copy_rows(source, work.session.connection())
                    restored = _make_safe(work, manifest, target, stopped_at, known)
                    _move_in(manifest, moves, target, put_back)
                put_back.pop_all()
        except DBAPIError as error:
            reason = str(error.orig).splitlines()[0]
            raise InputError(f"{path} could not be restored, and nothing was changed: {reason}.") from None
        undo.pop_all()
    return restored


def _unpack(archive: zipfile.ZipFile, manifest: Manifest, scratch: Path) -> None:
    """Under numbers, so that no name in the archive decides where anything is written. Checks each CRC."""
    members = {DATABASE: DATABASE} | {str(n): FILES + name for n, name in enumerate(manifest.files)}
    needed = sum(archive.getinfo(member).file_size for member in members.values())
    if needed > shutil.disk_usage(scratch).free:
        raise InputError(f"The backup needs {needed / 1e6:,.0f} MB under {scratch.parent}. Make room there.")
    for name, member in members.items():
        with archive.open(member) as packed, (scratch / name).open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)


@contextmanager
def _opened(file: Path, path: Path) -> Iterator[Engine]:
    """The backup's database, brought up to this program's schema."""
    damaged = InputError(f"The database in {path} is damaged, or is not Headway's. Use another copy.")
    with ExitStack() as stack:
        try:
            snapshot = stack.enter_context(snapshot_file(file))
            with one_moment(snapshot) as connection:
                has_courses = connection.scalar(select(CourseRun.id)) is not None
        except NewerDatabaseError:
            raise InputError(f"{path} was made by a newer Headway. Upgrade Headway to restore it.") from None
        except (InputError, DBAPIError):
            raise damaged from None
        if not has_courses:
            raise damaged
        yield snapshot


def _moves(manifest: Manifest, scratch: Path, target: Path, replace: bool) -> dict[Path, Path]:
    """Each unpacked file with its place, but for those that are there already, byte for byte."""
    places = {scratch / str(n): target / name for n, name in enumerate(manifest.files)}
    moves = {
        new: place
        for new, place in places.items()
        if not (place.is_file() and filecmp.cmp(new, place, shallow=False))
    }
    absent = [target / name for name in manifest.folders if not (target / name).is_dir()]
    for place in (*moves.values(), *absent):
        if not place.parent.resolve().is_relative_to(target):
            raise InputError(f"{place} is behind a link that leads out of {target}. Restore somewhere else.")
        if place.is_dir():
            raise InputError(f"{place} is a folder, where the backup has a file. Move it away.")
    taken = [place for place in moves.values() if place.exists() or place.is_symlink()]
    if taken and not replace:
        others = f", and so do {len(taken) - 1} more" if len(taken) > 1 else ""
        raise InputError(
            f"{taken[0]} differs from the backup's copy{others}. "
            "Restore into another folder, or add --replace to overwrite."
        )
    return moves


@contextmanager
def _no_service(runtime: Runtime) -> Iterator[None]:
    try:
        locks = [named_lock(runtime, name) for name in (SERVE, SENDER)]
    except InputError as error:
        raise InputError(f"{error} To restore over it, move it away or name an empty database.") from None
    with ExitStack() as stack:
        for lock in locks:
            stack.callback(lock.release)
            if not lock.acquire():
                raise InputError("`headway serve` or `send` is using this database. Stop every one first.")
        yield


def _refuse_used(work: Work) -> None:
    if code := work.session.exec(select(CourseRun.code)).first():
        raise InputError(
            f"The database already holds the course {code}. Point HEADWAY_DATABASE_URL at an empty one, "
            "or add --replace to discard all that it holds."
        )


def _make_safe(
    work: Work, manifest: Manifest, target: Path, stopped_at: datetime | None, known: dict[str, Withdrawals]
) -> Restored:
    since = manifest.made_at
    # A clock that is behind the old machine's must not make the gap vanish.
    until = stopped_at or max(work.now, since)
    ran_on = stopped_at is None or stopped_at > since
    leap_ids(work.session.connection())
    after_restore.drop_staff_commands(work)
    # A session that was ended after the backup must not come back.
    sign_out(work)
    unknown = after_restore.doubt_outbox(work, since) if ran_on else 0
    courses = []
    for course in work.session.exec(select(CourseRun).order_by(col(CourseRun.id))).all():
        if course.code in manifest.courses:
            course.folder = str((target / manifest.courses[course.code]).resolve())
        course.paused = True
        withdrawn = (
            keep_withdrawals(work, course, known[course.code], since) if course.code in known else None
        )
        lost = after_restore.doubt_course(work, course, since, until) if ran_on else []
        if ran_on:
            after_restore.tell_of_restore(work, course, since, lost)
        work.session.add(Audit(course_id=course.id, at=work.now, actor=TERMINAL, action="restore"))
        courses.append(RestoredCourse(course.code, course.folder, lost, withdrawn))
    return Restored(since, courses, unknown)


def _move_in(manifest: Manifest, moves: dict[Path, Path], target: Path, undo: ExitStack) -> None:
    for name in manifest.folders:
        _make_folder(target / name, undo)
    for new, place in moves.items():
        _make_folder(place.parent, undo)
        if place.exists() or place.is_symlink():
            old = new.with_suffix(".old")
            shutil.move(place, old)
            undo.callback(shutil.move, old, place)
        undo.callback(place.unlink, missing_ok=True)
        new.chmod(0o600)
        shutil.move(new, place)


def _make_folder(folder: Path, undo: ExitStack) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent, undo)
        folder.mkdir(mode=0o700)
        undo.callback(_remove_if_empty, folder)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
