"""Writes docs/reference.md from the code: python -m tests.support.reference"""

from datetime import time
from pathlib import Path
from typing import Literal, get_args, get_origin

import tomlkit
import typer
from pydantic import BaseModel

from bot.channels.registry import CHAT, FullConfig
from bot.cli.main import app
from engine.course.settings import CourseSettings

PAGE = Path(__file__).parents[2] / "docs" / "reference.md"
NO_BRACKETS = str.maketrans("", "", "[]")
OPENING = """\
# Reference

This page is written from the code by `python -m tests.support.reference`.

## Commands

`COURSE` is a course folder. Data goes to standard output, and progress and remarks to standard error.
`--format` takes `table`, `csv` or `json`. Bad input exits 2, with a message that names the file, the place
and the remedy. `headway COMMAND --help` explains each option.

| Command | Options | Does |
|---|---|---|
"""


def commands(group=None, prefix="headway"):
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}", command


def _command_row(name, command):
    shown = [each for each in command.params if not getattr(each, "hidden", False)]
    arguments = [
        ("{}" if each.required else "[{}]").format((each.metavar or each.name.upper()).translate(NO_BRACKETS))
        for each in shown
        if each.param_type_name == "argument"
    ]
    options = " ".join(f"`{each.opts[0]}`" for each in shown if each.param_type_name == "option")
    usage = " ".join([name, *arguments]).replace("|", "\\|")
    return f"| `{usage}` | {options} | {command.get_short_help_str(200)} |\n"


def _inner(annotation):
    """The section that a key holds, and how its table's name ends."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation, ""
    for argument in get_args(annotation):
        if found := _inner(argument):
            key = "WEEK" if get_args(annotation)[0] is int else "NAME"
            return found[0], {dict: f".{key}", tuple: "[]"}.get(get_origin(annotation), found[1])
    return None


def _choices(annotation):
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for argument in get_args(annotation) for choice in _choices(argument)]


def _default(field):
    def plain(value):
        if isinstance(value, tuple):
            return [plain(each) for each in value]
        return value.strftime("%H:%M") if isinstance(value, time) else value

    if field.is_required():
        return "required"
    if field.default_factory or field.default in (None, "", (), {}):
        return ""
    return f"`{tomlkit.item(plain(field.default)).as_string()}`"


def _section(model, path):
    rows, inner = [], []
    for key, field in model.model_fields.items():
        if found := _inner(field.annotation):
            inner.append(_section(found[0], f"{path}.{key}{found[1]}".lstrip(".")))
            continue
        assert field.description, f"{path}.{key} has no description"
        choices = [f'"{choice}"' for choice in _choices(field.annotation)]
        listed = "" if all(each in field.description for each in choices) else f" From {', '.join(choices)}."
        rows.append(f"| `{key}` | {_default(field)} | {field.description}{listed} |\n")
    title = (
        f"### `[[{path[:-2]}]]`" if path.endswith("[]") else f"### `[{path}]`" if path else "## course.toml"
    )
    return "".join([f"\n{title}\n\n| Key | Default | Meaning |\n|---|---|---|\n", *rows, *inner])


def reference():
    # The bot's token, which most people need, comes first. Names from outside Headway come last.
    fields = sorted(
        FullConfig.model_fields.items(),
        key=lambda pair: (not pair[0].startswith(CHAT.name), bool(pair[1].validation_alias)),
    )
    variables = [
        f"| `{field.validation_alias or 'HEADWAY_' + name.upper()}` "
        f"| {_default(field).replace(chr(34), '')} | {field.description} |\n"
        for name, field in fields
    ]
    environment = (
        "\n## Environment\n\nThese may also be in a file `.env` in the working directory.\n\n"
        "| Variable | Default | Meaning |\n|---|---|---|\n"
    )
    rows = [_command_row(name, command) for name, command in commands()]
    return "".join([OPENING, *rows, environment, *variables, _section(CourseSettings, "")])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
