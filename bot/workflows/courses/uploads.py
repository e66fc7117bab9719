"""A file that staff send to a running service."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

from bot.workflows.access import TEACHING, Permit, allowed
from engine.course.findings import FileReport

Filing = Callable[[str, bytes], FileReport]
"""Checks and files one upload, given its name and content. A bad one raises InputError and changes nothing.
It is slow, so run it in a worker."""


@allowed(*TEACHING, audit="upload")
def begin_upload(permit: Permit) -> Filing:
    return partial(_file, Path(permit.course.folder), permit.work.now)


def _file(folder: Path, at: datetime, name: str, content: bytes) -> FileReport:
    from engine.folder.uploads import add_upload

    return add_upload(folder, name, content, at)
