"""What must be said about a fit, in the same words in the terminal and the report."""

from dataclasses import dataclass

from engine.grades.reporting.summary import Summary
from engine.wording import Wording


@dataclass(frozen=True)
class Remarks:
    verdict: str
    data: list[str]
    """What was used and what was left out."""


def remarks_on(summary: Summary) -> Remarks:
    text = Wording().render("pages/grades_remarks.txt", summary=summary)
    verdict, *data = (" ".join(paragraph.split()) for paragraph in text.split("\n\n") if paragraph.strip())
    return Remarks(verdict, data)
