"""Writing staff's answers to course.toml. Light to import."""

import re
import tomllib
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, overload

import tomlkit
from filelock import FileLock

from engine.course.confirmation import Edit, Put
from engine.course.findings import Choice
from engine.course.settings import SETTINGS_FILE, parse_settings, read_settings
from engine.errors import InputError
from engine.files.replacing import LOCK_FILE, replace_file

T = TypeVar("T")


Amendment = Choice | Edit | Callable[[str], str]
"""One key's new value, or a function that rewrites the file's text."""


@overload
def answer(folder: Path, *edits: Amendment) -> None: ...
@overload
def answer(folder: Path, *edits: Amendment, then: Callable[[], T]) -> T: ...
def answer(folder: Path, *edits: Amendment, then: Callable[[], object] = lambda: None) -> object:
    """Record answers, keeping the file's comments, and return what `then` does.

    If a value is not valid, or `then` raises, nothing is changed.
    """
    path = folder / SETTINGS_FILE
    read_settings(folder)
    with FileLock(folder.resolve() / LOCK_FILE, is_singleton=True):
        original = path.read_bytes()
        text = path.read_text(encoding="utf-8-sig")
        for edit in edits:
            text = edit(text) if callable(edit) else with_edit(text, edit, path)
        parse_settings(text, path)
        replace_file(path.resolve(), text.encode())
        try:
            return then()
        except BaseException:
            replace_file(path.resolve(), original)
            raise


def with_edit(text: str, edit: Choice | Edit, path: Path) -> str:
    """A new [table] among dotted keys would swallow the keys below it, so there it is written inline."""
    if isinstance(edit, Put) and edit.value is None:
        return _without(text, edit.setting)
    others = {key for key in _keys(tomllib.loads(text)) if key[: len(edit.setting)] != edit.setting}
    with suppress(tomllib.TOMLDecodeError):
        if others <= set(_keys(tomllib.loads(edited := _edited(text, edit, path, inline=False)))):
            return edited
    return _edited(text, edit, path, inline=True)


def _without(text: str, setting: tuple[str, ...]) -> str:
    document = tomlkit.parse(text)
    table: Any = document
    for key in setting[:-1]:
        table = table.get(key, {})
    table.pop(setting[-1], None)
    return tomlkit.dumps(document)


def _keys(table: dict[str, Any], *above: str) -> Iterator[tuple[str, ...]]:
    for key, value in table.items():
        yield from _keys(value, *above, key) if isinstance(value, dict) else [(*above, key)]


def _edited(text: str, edit: Choice | Edit, path: Path, inline: bool) -> str:
    setting, value = edit.setting, edit.value
    document = tomlkit.parse(text)
    if len(setting) == 1 and setting[0] not in document:
        # A new key of the course itself goes under its commented example, if there is one.
        example = rf"\A(?:(?![ \t]*\[).*\n)*?# {re.escape(setting[0])} = .*\n"
        document = tomlkit.parse(re.sub(example, lambda found: f"{found[0]}{setting[0]} = []\n", text))
    table: Any = document
    for depth, key in enumerate(setting[:-1], 2):
        if key not in table:
            inline = inline or isinstance(table, tomlkit.items.InlineTable)
            table[key] = tomlkit.inline_table() if inline else tomlkit.table(depth < len(setting))
        if not isinstance(table := table[key], MutableMapping):
            raise InputError(f"{path}: {key} is not a table, so {'.'.join(setting)} can't be set.")
    if isinstance(value, list) and value and isinstance(value[0], dict):
        value = _with_tables(table, setting[-1], value)
    elif isinstance(value, list | tuple) and not isinstance(edit, Put):
        # It joins the list that is there, which another answer may have lengthened.
        value = sorted({*table.get(setting[-1], ()), *value})
    table[setting[-1]] = _on_one_line(value)
    return tomlkit.dumps(document)


def _on_one_line(value: object) -> object:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _on_one_line(inner) for key, inner in value.items()})
    return table


def _with_tables(parent: Any, key: str, more: list[Any]) -> Any:
    """An array of tables, such as [[exports.mappings]], with those that it lacks at its end."""
    inline = isinstance(parent, tomlkit.items.InlineTable)
    tables = parent.get(key) or (tomlkit.array() if inline else tomlkit.aot())
    tables.extend(table for table in more if table not in tables.unwrap())
    return tables
