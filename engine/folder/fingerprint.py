"""Telling whether a course folder's inputs have changed."""

import hashlib
from functools import lru_cache
from pathlib import Path

KNOWN_FILE = "known-students.csv"
"""Written from the other files, so it is no news."""
PULLS_FOLDER = "pulls"
QUIET_PULL = ".quiet.json"
"""Ends the name of a pull that was made while a draft was waiting, and is no reason to draft again."""
INPUTS = {".toml", ".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".safetensors"}


def fingerprint(folder: Path) -> str:
    """A hash of the names and contents of what Headway reads. A saved preview page does not change it."""
    files = [path for path in folder.glob("*") if path.suffix.lower() in INPUTS and path.name != KNOWN_FILE]
    files += [
        path for inner in ("exports", "templates", PULLS_FOLDER) for path in (folder / inner).rglob("*")
    ]
    digest = hashlib.sha256()
    for path in sorted(files):
        if path.name.startswith((".", "~$")) or path.name.endswith(QUIET_PULL) or not path.is_file():
            continue
        try:
            status = path.stat()
            content = _content_hash(path, status.st_size, status.st_mtime_ns)
        except FileNotFoundError:
            continue
        digest.update(bytes(path.relative_to(folder)) + content)
    return digest.hexdigest()


@lru_cache(maxsize=65536)
def _content_hash(path: Path, _size: int, _modified: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
