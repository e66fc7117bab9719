"""A study's outcomes: the post-test, and each score of each questionnaire."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from engine.study.instrument import TOTAL
from engine.study.questionnaires import score
from engine.study.record import StudyRecord
from engine.study.schedule import first_message_week
from engine.study.statistics.analysis import POST, Analysis, analyse, remark
from engine.study.statistics.ancova import NotEstimableError


@dataclass(frozen=True, eq=False)
class Outcome:
    name: str
    """Such as "post-test", "cognitive_load" or "psychological_quality.cognition"."""
    students: pd.DataFrame
    obstacle: str = ""
    """Why it can't be analysed, where that is known beforehand."""
    rounds: tuple[int, int] | None = None
    """For a questionnaire, the weeks of the covariate and the outcome."""

    @property
    def title(self) -> str:
        return self.name.replace("_", " ").replace(".", ", ")


def outcomes(record: StudyRecord) -> Iterator[Outcome]:
    students = record.students[["arm", "section", "withdrew", "pre", "post"]]
    if record.design.method == "individual":
        # The student is the unit of assignment, however the lots happened to fall among the classes.
        students = students.assign(section="all")
    yield Outcome(POST, students, " ".join(record.not_taken))
    first = first_message_week(record.settings, record.design)
    for name, instrument in record.instruments.items():
        *earlier, last = record.design.questionnaires[name].weeks
        before = [week for week in earlier if week <= first]
        ready = before and last > first
        pre, post = (
            score(record.answers_to(name, week), instrument) for week in ((before or [last])[-1], last)
        )
        for scale in instrument.scales:
            yield Outcome(
                name if scale == TOTAL else f"{name}.{scale}",
                students.assign(pre=pre[scale], post=post[scale]),
                "" if ready else remark("no_rounds"),
                (before[-1], last) if ready else None,
            )


def analyse_outcome(record: StudyRecord, outcome: Outcome) -> Analysis:
    if obstacle := remark("nobody") if record.students.empty else outcome.obstacle:
        raise NotEstimableError(obstacle)
    erased = {arm: record.outside[arm].erased for arm in record.arms}
    notes = [*record.notes, *([remark("erased", counts=erased)] if any(erased.values()) else [])]
    return analyse(outcome.title, outcome.students, record.arms, notes if outcome.name == POST else ())
