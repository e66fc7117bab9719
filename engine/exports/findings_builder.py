"""What is noticed along the way, until it becomes `Findings`."""

from collections import defaultdict
from dataclasses import dataclass, field

import pandas as pd

from engine.course.confirmation import Confirmation
from engine.course.findings import Choice, Question
from engine.course.table import DETAIL_COLUMNS


@dataclass
class FindingsBuilder:
    questions: dict[str, Question] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    confirmation: Confirmation = field(default_factory=Confirmation)
    about: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Notes on each file, by its name."""
    attention: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    items: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    details: list[pd.DataFrame] = field(default_factory=list)
    sources: dict[str, str] = field(default_factory=dict)

    def ask(self, key: str, text: str, *choices: Choice, takes_number: bool = False) -> None:
        self.questions.setdefault(key, Question(key, text, choices, takes_number))

    def all_details(self) -> pd.DataFrame:
        if not any(len(frame) for frame in self.details):
            return pd.DataFrame(columns=list(DETAIL_COLUMNS))
        details = pd.concat([frame[list(DETAIL_COLUMNS)] for frame in self.details if len(frame)])
        return details.sort_values(["student_id", "week", "signal", "kind", "title"], ignore_index=True)
