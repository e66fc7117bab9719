"""What staff's pages show of a course folder, kept for as long as the folder stays as it is.

Recalling it takes milliseconds and loads no pandas, so the resident service can do that itself.
"""

import hashlib
import pickle
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from itsdangerous import BadSignature, Signer

from engine.course.findings import Findings
from engine.course.settings import Topic
from engine.course.syllabus import Syllabus
from engine.files import entries
from engine.files.digests import code_digest
from engine.files.fingerprint import folder_state

if TYPE_CHECKING:
    from engine.folder.load import Course


@dataclass(frozen=True)
class FolderSummary:
    week: int
    findings: Findings
    people: Mapping[str, tuple[str, str]]
    """As in `Course`."""
    syllabus: Syllabus
    proposed: Syllabus
    """The same, with a guess for the gradebook's work that it lacks."""
    topics: Mapping[int, Topic]
    mistakes: Sequence[str]
    table: Sequence[Sequence[object]]
    """The proposal as staff can complete it and hand it back, with its header first."""

    @classmethod
    def of(cls, course: "Course") -> Self:
        from engine.folder.syllabus.from_files import proposed_syllabus
        from engine.folder.syllabus.table import COLUMNS, syllabus_rows
        from engine.standing.checks import mistakes

        table, topics = course.table, course.settings.topics
        proposed = proposed_syllabus(course.syllabus, table.gradebook)
        return cls(
            table.week,
            course.findings,
            course.people,
            course.syllabus,
            proposed,
            topics,
            mistakes(table, course.settings),
            [COLUMNS, *syllabus_rows(proposed, topics)],
        )


def kept_summary(folder: Path, secret: str) -> FolderSummary | None:
    """If one was kept of the folder as it now is, by someone who had the secret."""
    state = folder_state(folder)
    if content := entries.load(folder, _entry(state)):
        with suppress(BadSignature):
            # Unpickling can run code. The signature shows that no one else wrote these bytes.
            summary: FolderSummary = pickle.loads(_signer(secret, state).unsign(content))
            return summary
    return None


def summarise(folder: Path, secret: str) -> FolderSummary:
    """As of the last week that the files cover."""
    if kept := kept_summary(folder, secret):
        return kept
    from engine.folder.contents import read_contents
    from engine.folder.load import survey

    state = folder_state(folder)
    summary = FolderSummary.of(survey(read_contents(folder)))
    if folder_state(folder) == state:
        entries.store(folder, _entry(state), _signer(secret, state).sign(pickle.dumps(summary)))
    return summary


def _entry(state: str) -> str:
    return f"{state}.summary"


def _signer(secret: str, state: str) -> Signer:
    return Signer(secret, f"summary {state} {code_digest()}", digest_method=hashlib.sha256)
