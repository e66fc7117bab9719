"""Taking erased students out of the saved pulls, and keeping them out of later ones."""

from collections.abc import Collection
from pathlib import Path

from bot.store.people import CourseRun
from bot.store.work import Runtime
from bot.workflows.privacy.erasure import tokeniser
from engine.files.fingerprint import PULLS_FOLDER
from engine.files.replacing import replace_file
from engine.pulls.records import Pull
from engine.pulls.saved import erase_students, pull_files, without_students

ERASED_FILE = Path(PULLS_FOLDER, "erased.txt")
"""A keyed hash of each erased student's account number."""


def erase_from_pulls(runtime: Runtime, course: CourseRun, student_ids: Collection[str]) -> None:
    folder = Path(course.folder)
    if not (student_ids and pull_files(folder)):
        return
    from engine.folder.erasing_from_pulls import accounts_in_pulls, drop_known

    if accounts := accounts_in_pulls(folder, student_ids):
        hashes = _erased(folder) | set(_hashed(runtime, course, accounts).values())
        replace_file(folder / ERASED_FILE, "".join(f"{line}\n" for line in sorted(hashes)).encode())
        erase_students(folder, accounts)
        drop_known(folder, student_ids)


def without_erased(runtime: Runtime, course: CourseRun, pull: Pull) -> Pull:
    if not (erased := _erased(Path(course.folder))):
        return pull
    hashed = _hashed(runtime, course, pull.members)
    return without_students(pull, {account for account, token in hashed.items() if token in erased})


def _erased(folder: Path) -> set[str]:
    path = folder / ERASED_FILE
    return set(path.read_text(encoding="ascii").split()) if path.exists() else set()


def _hashed(runtime: Runtime, course: CourseRun, accounts: Collection[str]) -> dict[str, str]:
    with runtime.work() as work:
        token = tokeniser(work.session, course)
    return {account: token(f"account {account}") for account in accounts}
