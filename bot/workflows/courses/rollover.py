"""Starting next term's folder from this one's."""

import os
import shutil
from datetime import date, timedelta
from pathlib import Path

import tomlkit

from engine.course.settings import SETTINGS_FILE, parse_settings, read_settings
from engine.errors import InputError
from engine.folder.new import EXPORTS_FOLDER, new_id
from engine.folder.next_term import drop_term_answers, move_deadlines

ONE_TERM_ONLY = ("breaks", "study", "platform")


def roll_over(old: Path, new: Path, start: date | None, code: str | None = None) -> None:
    """Keep the settings, comments and wording. The id is new, and this term becomes its history."""
    settings = read_settings(old)
    if new.exists() and any(new.iterdir()):
        raise InputError(f"{new} is not empty. Name a new folder for the next term.")
    document = tomlkit.parse((old / SETTINGS_FILE).read_text(encoding="utf-8-sig"))

    def from_new(path: str) -> str:
        return Path(os.path.relpath((old / path).resolve(), new.resolve())).as_posix()

    for key in ONE_TERM_ONLY if start else (*ONE_TERM_ONLY, "start"):
        document.pop(key, None)
    drop_term_answers(document)
    move_deadlines(document, start - settings.start if start and settings.start else timedelta())
    document["id"] = code or new_id(settings.name)
    document["history"] = [from_new(path) for path in (*settings.history, ".")]
    if start:
        document["start"] = start
    if settings.model:
        document["model"] = from_new(settings.model)
    text = tomlkit.dumps(document)
    parse_settings(text, new / SETTINGS_FILE)
    (new / EXPORTS_FOLDER).mkdir(parents=True)
    if (old / "templates").is_dir():
        shutil.copytree(old / "templates", new / "templates")
    (new / SETTINGS_FILE).write_text(text, encoding="utf-8")
