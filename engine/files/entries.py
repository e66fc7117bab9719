"""The cache's own files. Any of them may be missing, damaged or impossible to write, at no cost but time."""

import hashlib
import os
import shutil
import stat
import tempfile
import zlib
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from engine.course.settings import SETTINGS_FILE

CACHE_FOLDER = ".headway-cache"
"""Hidden, and so no part of a backup or of the folder's fingerprint."""
SEAL_BYTES = 32


def load(folder: Path, name: str, maker: str = "") -> bytes | None:
    """An entry, if it is whole and was stored by the same `maker`."""
    with suppress(OSError), (folder / CACHE_FOLDER / name).open("rb", buffering=0) as file:
        seal, content = file.read(SEAL_BYTES), file.readall()
        if seal == _seal(name, content, maker):
            return content
    return None


def store(folder: Path, name: str, content: bytes, maker: str = "") -> None:
    """Only its owner can read an entry."""
    if not can_store(folder):
        return
    cache = folder / CACHE_FOLDER
    with suppress(OSError):
        if not cache.exists():
            cache.mkdir()
            # Whoever may change the course's files must be able to remove what was read from them.
            shutil.copymode(folder, cache)
            (cache / ".gitignore").touch(0o600)
            (cache / ".gitignore").write_text("*\n", encoding="ascii")
        # If a crash leaves the draft behind, its name lets `keep_only` remove it with the entry.
        handle, draft = tempfile.mkstemp(dir=cache, prefix=f"{name}.")
        try:
            with os.fdopen(handle, "wb") as out:
                out.writelines((_seal(name, content, maker), content))
            Path(draft).replace(cache / name)
        finally:
            Path(draft).unlink(missing_ok=True)


def can_store(folder: Path) -> bool:
    """Root may write anywhere, but leaves alone a folder that is read-only or someone else's."""
    try:
        status = folder.stat()
    except OSError:
        return False
    return (
        os.access(folder, os.W_OK)
        and bool(status.st_mode & stat.S_IWUSR)
        and (os.name != "posix" or os.geteuid() != 0 or status.st_uid == 0)
        and (folder / SETTINGS_FILE).exists()
    )


def keep_only(folder: Path, sources: Collection[str]) -> None:
    """Remove each entry whose name does not begin with one of these, up to its first dot."""
    with suppress(OSError):
        for entry in os.scandir(folder / CACHE_FOLDER):
            if entry.name.partition(".")[0] not in sources and entry.name != ".gitignore":
                Path(entry.path).unlink(missing_ok=True)


def clear(folder: Path) -> None:
    shutil.rmtree(folder / CACHE_FOLDER, ignore_errors=True)


def _seal(name: str, content: bytes, maker: str) -> bytes:
    return hashlib.sha256(f"{name} {maker} {len(content)} {zlib.crc32(content)}".encode()).digest()
