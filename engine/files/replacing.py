"""Changing a course's files safely."""

import os
import shutil
import tempfile
from pathlib import Path

LOCK_FILE = ".lock"
"""In a course folder. It is held while any of the folder's files is being changed."""


def replace_file(path: Path, content: bytes) -> None:
    """Write a file so that a reader, or a crash, meets either all of the old one or all of the new."""
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(handle, "wb") as out:
            out.write(content)
            out.flush()
            os.fsync(handle)
        if path.exists():
            shutil.copymode(path, draft)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
