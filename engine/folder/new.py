"""Starting a course folder."""

import re
import secrets
import unicodedata
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import tomlkit

from engine.course.settings import SETTINGS_FILE, parse_settings
from engine.errors import InputError

EXPORTS_FOLDER = "exports"
NEW_SETTINGS = """\
# The course's name, as students know it.
{name}
# Calendar weeks in the term, breaks included.
{weeks}
# Names this run of the course for good. Never change it; next year's run gets its own.
{id}

# The first day of week 1. Needed to send, and to read exports.
{start}
# Needed to send.
{timezone}
# Weeks with no teaching. They keep their numbers.
# breaks = [7]

# The language of messages, "en" or "zh", until a student picks another.
{language}
# The person that students are told to turn to.
{contact}

# Ways to reach students, in order of preference: "telegram", "email" and "wecom".
{channels}

# When the week's messages go out.
# send_day = "tuesday"
# send_time = "10:00"

# Each week's theme, and the words that a relevant forum post would use.
# [topics.1]
# theme = "Cells"
# keywords = ["membrane", "nucleus", "organelle"]

# What the downloads in exports/ leave open. `headway check` asks, and writes the answers here.
# [exports.items."Lab 1"]
# week = 2
# maximum = 20
"""


def new_id(name: str) -> str:
    """The name's letters and a random ending, so that no two runs of a course share an id."""
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return f"{'-'.join(re.findall('[a-z0-9]+', letters))[:40].strip('-') or 'course'}-{secrets.token_hex(3)}"


def create_course(
    folder: Path,
    name: str,
    weeks: int,
    start: date | None = None,
    timezone: str | None = None,
    language: str = "en",
    contact: str = "",
    channels: Sequence[str] = (),
    code: str | None = None,
) -> None:
    """Write a commented course.toml and make exports/. An existing course is never overwritten."""
    path = folder / SETTINGS_FILE
    if path.exists():
        raise InputError(f"{folder} is a course already. Edit its {SETTINGS_FILE}, or name a new folder.")
    values: dict[str, object] = {
        "name": name,
        "weeks": weeks,
        "id": code or new_id(name),
        "language": language,
    }
    values |= {"start": start, "timezone": timezone, "contact": contact or None}
    values["channels"] = list(channels) or None
    examples = {
        "channels": '["telegram", "email"]',
        "start": "2027-01-25",
        "timezone": '"Europe/Dublin"',
        "contact": '"your tutor (tutor@example.org)"',
    }
    lines = {
        key: f"# {key} = {examples[key]}" if value is None else tomlkit.dumps({key: value}).strip()
        for key, value in values.items()
    }
    text = NEW_SETTINGS.format_map(lines)
    parse_settings(text, path)
    (folder / EXPORTS_FOLDER).mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
