"""A file that staff send to the bot."""

from datetime import datetime
from pathlib import Path

from engine.course.findings import FileReport


def file_upload(folder: str, name: str, content: bytes, at: datetime) -> FileReport:
    """Runs in the worker. A bad file raises InputError and changes nothing."""
    from engine.folder.uploads import add_upload

    return add_upload(Path(folder), name, content, at)
