"""The SHA-256 of a course's files, each worked out again only when the file has been touched."""

import hashlib
import json
import time
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from stat import S_ISREG

from engine.files import entries

DIGESTS = "digests"
"""The entry that lets the next process skip the hashing too."""
SETTLING_NS = 2 * 10**9
"""File systems keep coarse times, so a file that is younger than this could change again and not show it."""
LIBRARIES = ("babel", "chardet", "clevercsv", "numpy", "pandas", "python-calamine", "selectolax", "tzdata")
"""Those that could change how a file is read."""


def digests_of(folder: Path, paths: Iterable[Path]) -> dict[Path, str]:
    """For those of a folder's files that are there. That of an unreadable one is empty."""
    remembered, settled, digests = _remembered(folder.absolute()), {}, {}
    for path in paths:
        try:
            if not S_ISREG((status := path.stat()).st_mode):
                continue
            # No program can set the time of the last change, as `cp -p` and `touch` set the other.
            stamp = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            is_settled = time.time_ns() - status.st_ctime_ns > SETTLING_NS
            digests[path] = remembered.get(stamp) or _hashed(path)
        except FileNotFoundError:
            continue
        except OSError:
            # Whatever goes on to read the file will name the trouble.
            digests[path], is_settled = "", False
        if is_settled:
            settled[stamp] = digests[path]
    if settled != remembered:
        remembered.clear()
        remembered.update(settled)
        entries.store(folder, DIGESTS, json.dumps(settled).encode())
    return digests


def joined(digests: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(digests).encode(errors="surrogatepass")).hexdigest()


@cache
def code_digest() -> str:
    """Changes when the engine does, or a library that it reads files with."""
    from importlib.metadata import version

    engine = Path(__file__).parents[1]
    sources = sorted(path for path in engine.rglob("*") if path.suffix in (".py", ".toml"))
    return joined([*(path.read_text(encoding="utf-8") for path in sources), *map(version, LIBRARIES)])


@lru_cache(maxsize=4096)
def _remembered(folder: Path) -> dict[str, str]:
    """Digests by the state of their file. It stays in memory too, as a folder may be read-only."""
    return dict(json.loads(entries.load(folder, DIGESTS) or "{}"))


def _hashed(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
