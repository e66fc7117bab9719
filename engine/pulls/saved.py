"""The pulls/ folder of a course. Each file holds what one pull changed, and appears whole or not at all."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import AwareDatetime, TypeAdapter, ValidationError

from engine.course.calendar import Calendar
from engine.errors import InputError
from engine.files.fingerprint import PULLS_FOLDER, QUIET_PULL, input_digests
from engine.files.replacing import LOCK_FILE, replace_file
from engine.pulls.records import PERSONAL_TABLES, TABLES, Pull, student_in


@dataclass(frozen=True)
class Change:
    version: Literal[1]
    taken: AwareDatetime
    follows: AwareDatetime | None
    """When the pull before it was taken. A gap shows that a file has been lost."""
    new: Pull
    removed: dict[str, list[str]] = field(default_factory=dict)
    """The keys that are gone, by table."""


CLOCK_SLIP = timedelta(hours=1)
CHANGE = TypeAdapter(Change)


def pull_files(folder: Path) -> list[Path]:
    return sorted((folder / PULLS_FOLDER).glob("[0-9]*.json"))


def read_changes(folder: Path) -> list[Change]:
    """Every saved pull, earliest first."""
    try:
        return _read_changes(folder)
    except FileNotFoundError:
        # A quiet pull was renamed meanwhile.
        with _lock(folder):
            return _read_changes(folder)


def replay(changes: Sequence[Change]) -> Iterator[Pull]:
    """The course after each change. It is one object throughout, which each step updates."""
    course = Pull(changes[0].new.summary) if changes else None
    for change in changes:
        assert course is not None
        course.summary = change.new.summary
        for name in TABLES:
            table = getattr(course, name)
            table.update(getattr(change.new, name))
            for key in change.removed.get(name, ()):
                table.pop(key, None)
        yield course


def latest(changes: Sequence[Change]) -> Pull | None:
    return [None, *replay(changes)][-1]


def without_quiet(folder: Path, changes: Sequence[Change]) -> Sequence[Change]:
    """Of a folder's changes, those that its fingerprint covers. The quiet ones are always the last."""
    return changes[: sum(not path.name.endswith(QUIET_PULL) for path in pull_files(folder))]


def save_pull(folder: Path, pull: Pull, taken: datetime, calendar: Calendar, quiet: bool = False) -> bool:
    """Keep a pull, and say whether it differs from the last.

    If it does not, nothing is written, except that the first pull after each week records that the week is
    covered. A `quiet` pull is read like any other, but is left out of the folder's fingerprint until a later
    one that is not quiet, so that it leaves a waiting draft alone.
    """
    (pulls := folder / PULLS_FOLDER).mkdir(exist_ok=True)
    with _lock(folder):
        changes = _read_changes(folder)
        before = latest(changes)
        last = changes[-1].taken if changes else None
        taken = taken.astimezone(UTC).replace(microsecond=0)
        if last and last > taken + CLOCK_SLIP:
            raise InputError(
                f"{pull_files(folder)[-1]} is dated in the future. Check the clock. "
                "If it was wrong then, delete the files with such dates."
            )
        if last and taken <= last:
            taken = last + timedelta(seconds=1)
        if pull != before or (
            last and calendar.week_at(last) < min(calendar.week_at(taken), calendar.weeks + 1)
        ):
            change = _difference(before or Pull(pull.summary), pull, taken, last)
            _write(pulls / f"{taken:%Y%m%dT%H%M%SZ}{QUIET_PULL if quiet else '.json'}", change)
        if not quiet:
            for path in pulls.glob(f"*{QUIET_PULL}"):
                path.rename(path.with_name(path.name.replace(QUIET_PULL, ".json")))
    return pull != before


def without_students(pull: Pull, students: Collection[str]) -> Pull:
    kept = {
        name: {key: row for key, row in getattr(pull, name).items() if student_in(key) not in students}
        for name in PERSONAL_TABLES
    }
    return replace(pull, **kept)  # type: ignore[arg-type]


def erase_students(folder: Path, students: Collection[str]) -> None:
    """Take these accounts out of every saved pull."""
    if not students or not (folder / PULLS_FOLDER).is_dir():
        return
    with _lock(folder):
        for path in pull_files(folder):
            change = _read(path)
            removed = {
                name: [key for key in keys if name not in PERSONAL_TABLES or student_in(key) not in students]
                for name, keys in change.removed.items()
            }
            erased = replace(change, new=without_students(change.new, students), removed=removed)
            if erased != change:
                _write(path, erased)
    # This removes what the cache holds of the pulls as they were.
    input_digests(folder)


def _difference(before: Pull, after: Pull, taken: datetime, follows: datetime | None) -> Change:
    new, removed = Pull(after.summary), {}
    for name in TABLES:
        old, now = getattr(before, name), getattr(after, name)
        getattr(new, name).update({key: row for key, row in now.items() if old.get(key) != row})
        if gone := sorted(old.keys() - now.keys()):
            removed[name] = gone
    return Change(1, taken, follows, new, removed)


def _read_changes(folder: Path) -> list[Change]:
    changes: list[Change] = []
    for path in pull_files(folder):
        change = _read(path)
        # A restore can put back, under its old name, a quiet pull that has been renamed since.
        if changes and change.taken == changes[-1].taken:
            continue
        if change.follows != (changes[-1].taken if changes else None):
            raise InputError(f"{path} builds on an earlier pull, which is gone. {_remedy(path)}")
        changes.append(change)
    return changes


def _read(path: Path) -> Change:
    try:
        return CHANGE.validate_json(path.read_bytes())
    except ValidationError:
        raise InputError(f"{path} is damaged, or is from a newer Headway. {_remedy(path)}") from None


def _remedy(path: Path) -> str:
    return f"Restore {path.parent} from a backup, or delete this file and the later ones and pull again."


def _write(path: Path, change: Change) -> None:
    replace_file(path, CHANGE.dump_json(change, exclude_defaults=True))


def _lock(folder: Path) -> FileLock:
    return FileLock(folder.resolve() / LOCK_FILE, is_singleton=True)
