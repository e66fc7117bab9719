"""Telling whether a course folder's inputs have changed."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from engine.cache import entries
from engine.cache.digests import DIGESTS, digests_of, joined

KNOWN_FILE = "known-students.csv"
"""Written from the other files, so it is no news."""
PULLS_FOLDER = "pulls"
QUIET_PULL = ".quiet.json"
"""Ends the name of a pull that was made while a draft was waiting, and is no reason to draft again."""
INPUTS = {".toml", ".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".safetensors"}


def fingerprint(folder: Path) -> str:
    """A hash of the names and contents of what Headway reads. A saved preview page does not change it."""
    whole = hashlib.sha256()
    for path, digest in input_digests(folder).items():
        if not path.name.endswith(QUIET_PULL):
            whole.update(bytes(path.relative_to(folder)) + bytes.fromhex(digest))
    return whole.hexdigest()


def input_digests(folder: Path) -> dict[Path, str]:
    """Of each file that Headway reads, in order. Whatever the cache holds of any other is removed."""
    files = [path for path in folder.glob("*") if path.suffix.lower() in INPUTS and path.name != KNOWN_FILE]
    files += [
        path for inner in ("exports", "templates", PULLS_FOLDER) for path in (folder / inner).rglob("*")
    ]
    digests = digests_of(folder, sorted(path for path in files if not path.name.startswith((".", "~$"))))
    entries.keep_only(folder, {DIGESTS, *digests.values(), pulls_digest(folder, digests)})
    return digests


def pulls_digest(folder: Path, digests: Mapping[Path, str]) -> str:
    """One for all the saved pulls, as each builds on those before it."""
    pulls = folder / PULLS_FOLDER
    return joined(digest for path, digest in digests.items() if path.parent == pulls)
