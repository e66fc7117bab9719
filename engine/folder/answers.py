"""Writing staff's answers to course.toml. Light to import."""

import os
import re
import shutil
import tempfile
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

import tomlkit
from filelock import FileLock

from engine.course.findings import Choice
from engine.course.settings import SETTINGS_FILE, parse_settings, read_settings
from engine.errors import InputError

LOCK_FILE = ".lock"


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


def answer(folder: Path, choice: Choice) -> None:
    """Record a choice, keeping the file's comments. A value that is not valid changes nothing."""
    setting, value = choice.setting, choice.value
    path = folder / SETTINGS_FILE
    read_settings(folder)
    with FileLock(folder / LOCK_FILE):
        document = tomlkit.parse(text := path.read_text(encoding="utf-8-sig"))
        if len(setting) == 1 and setting[0] not in document:
            # A new key of the course itself goes under its commented example, if there is one.
            example = rf"\A(?:(?![ \t]*\[).*\n)*?# {re.escape(setting[0])} = .*\n"
            document = tomlkit.parse(re.sub(example, lambda found: f"{found[0]}{setting[0]} = []\n", text))
        table: Any = document
        for depth, key in enumerate(setting[:-1], 2):
            if key not in table:
                inline = isinstance(table, tomlkit.items.InlineTable)
                table[key] = tomlkit.inline_table() if inline else tomlkit.table(depth < len(setting))
            if not isinstance(table := table[key], MutableMapping):
                raise InputError(f"{path}: {key} is not a table, so {'.'.join(setting)} can't be set.")
        if isinstance(value, list | tuple):
            # It joins the list that is there, which another answer may have lengthened.
            value = sorted({*table.get(setting[-1], ()), *value})
        table[setting[-1]] = value
        text = tomlkit.dumps(document)
        parse_settings(text, path)
        replace_file(path.resolve(), text.encode())
