"""Recognising a full disk, and a disk that SQLite can't safely use."""

import errno
import shutil
import sqlite3
from pathlib import Path

from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import OperationalError

LEAST_ROOM = 16 * 2**20
"""Bytes. With less, a large class's week may not fit, so the disk counts as full."""
POSTGRES_DISK_FULL = "53100"
NETWORK_SYSTEMS = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "davfs", "afs", "ceph", "lustre"),
    *("glusterfs", "sshfs", "rclone", "s3fs", "gcsfuse", "gvfsd-fuse", "9p", "vboxsf"),
}


class DiskFullError(OperationalError):
    """The database has no room. Like any OperationalError, the same work may succeed later."""


def name_full_disk(context: ExceptionContext) -> DiskFullError | None:
    """SQLAlchemy's `handle_error` hook."""
    error = context.original_exception
    full = getattr(error, "sqlstate", None) == POSTGRES_DISK_FULL
    if code := getattr(error, "sqlite_errorcode", 0) & 0xFF:
        # Where there is no room even for its side files, SQLite says only "disk I/O error".
        vague = code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
        assert context.engine is not None
        full = code == sqlite3.SQLITE_FULL or (vague and is_full(Path(context.engine.url.database or "")))
    return DiskFullError(None, None, error) if full else None


def lacks_room(error: BaseException) -> bool:
    """Whether a full disk, or a used-up quota, is the cause."""
    if isinstance(error, BaseExceptionGroup):
        return any(map(lacks_room, error.exceptions))
    no_space = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    return no_space or isinstance(error, DiskFullError)


def is_full(path: Path) -> bool:
    """Of the disk that holds `path`, or would hold it."""
    place = path.resolve()
    return shutil.disk_usage(next(at for at in (place, *place.parents) if at.exists())).free < LEAST_ROOM


def on_network_drive(path: Path) -> bool:
    import psutil

    place = path.resolve()
    mounts = [each for each in psutil.disk_partitions(all=True) if place.is_relative_to(each.mountpoint)]
    # Of two mounts at one point, the later hides the earlier.
    mount = max(reversed(mounts), key=lambda each: len(each.mountpoint), default=None)
    if mount is None:
        return place.drive.startswith("\\\\")  # A Windows share with no drive letter.
    return mount.fstype.removeprefix("fuse.") in NETWORK_SYSTEMS or "remote" in mount.opts.split(",")
