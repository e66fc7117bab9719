"""A file that staff send to a running service."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.courses.reading import FolderReader
from bot.workflows.syllabus.editing import take_table
from engine.course.findings import FileReport
from engine.short_list import some

SYLLABUS = "syllabus"
"""The kind of a file that goes into course.toml, and is not kept."""
Filing = Callable[[str, bytes], FileReport]
"""Checks and files one upload, given its name and content. A bad one raises InputError and changes nothing.
It is slow, so run it in a worker."""


@allowed(*TEACHING, audit="upload")
def begin_upload(permit: Permit) -> Filing:
    return partial(_file, FolderReader.of(permit), permit.work.now)


def _file(reader: FolderReader, at: datetime, name: str, content: bytes) -> FileReport:
    from engine.folder.syllabus.table import is_syllabus_table
    from engine.folder.uploads import add_upload, safe_name

    if not is_syllabus_table(Path(safe_name(name)), content):
        report = add_upload(reader.folder, name, content, at)
        return replace(
            report, confirmation=report.confirmation and reader.without_erased(report.confirmation)
        )
    now = take_table(reader, name, content)
    notes = [f"it replaces the one before, and lists {some(now.syllabus.assessments)}"]
    notes += [f"no longer in it: {some(now.removed)}"] if now.removed else []
    return FileReport(safe_name(name), SYLLABUS, tuple(notes), attention=tuple(now.mistakes))
