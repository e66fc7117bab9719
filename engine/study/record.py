"""All that the report and the export are made from. It holds no names, and no student's real id."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

import pandas as pd
from pydantic import BaseModel

from engine.course.settings import CourseSettings
from engine.course.study_settings import Measure, StudySettings
from engine.study.instrument import Instrument

MADE_UP = "made-up"
"""The version of a consent that no real student gave, such as the demo's."""


@dataclass(frozen=True)
class Outside:
    """Those of an arm who are in no analysis. Their number is all that is told of them."""

    erased: int
    declined: int
    unanswered: int


@dataclass(frozen=True)
class Version:
    week: int
    model: str
    templates: str


class Correction(BaseModel, frozen=True):
    """The arms were given afresh, before any weekly message had gone."""

    on: date
    reason: str
    changes: tuple[str, ...]
    """To the design. There are none if only the roster was wrong."""
    moved: int
    """Students whose arm or treatment changed."""
    after_a_draft: bool
    """Staff could already see risks under the earlier arms."""


@dataclass(frozen=True, eq=False)
class StudyRecord:
    settings: CourseSettings
    design: StudySettings
    assigned_on: date
    as_of: date
    unassigned: int
    outside: Mapping[str, Outside]
    students: pd.DataFrame
    """Those who take part, by pseudonym. The codebook describes the columns, here and in the next two."""
    weeks: pd.DataFrame
    answers: pd.DataFrame
    instruments: Mapping[str, Instrument]
    versions: tuple[Version, ...]
    consent_forms: Mapping[str, str]
    """The wording of each version."""
    measures: Mapping[str, Measure]
    """What "pre" and "post" were made of, once they have marks."""
    not_taken: tuple[str, ...]
    """Why the pre-test or the post-test has no marks yet."""
    notes: tuple[str, ...]
    corrections: tuple[Correction, ...]
    written: pd.DataFrame
    """Each copy of what staff wrote first. The codebook describes the columns."""

    @property
    def made_up(self) -> bool:
        return bool(self.students["consent_version"].eq(MADE_UP).any())

    @property
    def arms(self) -> list[str]:
        return in_contrast_order(self.design)

    def answers_to(self, name: str, week: int) -> pd.DataFrame:
        """One round of a questionnaire, with a column for each item."""
        given = self.answers[(self.answers["questionnaire"] == name) & (self.answers["week"] == week)]
        wide = given.pivot(index="student_id", columns="item", values="value")
        return wide.reindex(columns=self.instruments[name].ids)


def in_contrast_order(design: StudySettings) -> list[str]:
    """The arms, with the control last, so that each difference is measured from it."""
    order = ("feedback", "neutral", "nothing")
    return sorted(design.arms, key=lambda name: order.index(design.arms[name].treatment))
