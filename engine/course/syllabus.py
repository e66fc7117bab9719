"""The [syllabus] table of course.toml: what the course asks of students. All of it is optional."""

import re
from datetime import date, datetime, time
from typing import Annotated, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from engine.course.section import Section
from engine.course.titles import title_key

USUAL_PASS_MARK = 50.0
END_OF_DAY = time(23, 59, 59)


def _deadline(value: object) -> object:
    if isinstance(value, str):
        try:
            value = date.fromisoformat(value) if len(value) <= 10 else datetime.fromisoformat(value)
        except ValueError:
            value = None
    if not isinstance(value, date):
        raise ValueError("write a day and time, such as 2027-02-09T23:59:00, or only the day")
    if isinstance(value, datetime) and value.tzinfo:
        raise ValueError("write the time on the course's own clock, with no Z or offset")
    return value


def _link(value: str) -> str:
    if (value := value.strip()) and not re.fullmatch(r"https?://\S+", value, re.IGNORECASE):
        raise ValueError("write a web address that starts with https:// and has no spaces")
    return value


def _no_fraction(value: float) -> float:
    if 0 < value < 1:
        raise ValueError(f"write it out of 100, as {100 * value:g}")
    return value


Deadline = Annotated[datetime | date, BeforeValidator(_deadline)]
"""On the course's own clock. A bare day lasts until its end, and students are told no time for it."""
Link = Annotated[str, AfterValidator(_link)]
Points = Annotated[float, Field(ge=0, le=100)]
LeastMark = Annotated[Points, AfterValidator(_no_fraction)]
MOST_LINK_LETTERS, MOST_ADVICE_LETTERS = 300, 200


def moment_of(deadline: datetime | date) -> datetime:
    """The last local moment that is in time."""
    return deadline if isinstance(deadline, datetime) else datetime.combine(deadline, END_OF_DAY)


class Group(Section):
    weight: Points | None = Field(None, description="Points of the final 100, which its members share.")
    drop_lowest: int = Field(0, ge=0, description="How many of its lowest marks don't count.")


class Assessment(Section):
    weight: Points | None = Field(None, description="Points of the final 100. Else a share of its group's.")
    group: str | None = Field(None, description="The group that it belongs to.")
    due: Deadline | None = Field(None, description="Its deadline, or when an exam starts.")
    late_until: Deadline | None = Field(None, description="When it closes. Else it closes when it is due.")
    exam: bool = Field(False, description="It is sat, not handed in.")
    resit_of: str | None = Field(None, description="The assessment that it repeats. The better mark counts.")
    minimum: LeastMark | None = Field(None, description="A mark that must be reached, whatever the total.")
    link: Link = Field("", max_length=MOST_LINK_LETTERS, description="Its page.")
    advice: str = Field(
        "", max_length=MOST_ADVICE_LETTERS, description="A line for students who have it ahead of them."
    )
    unlisted_extensions: bool = Field(
        False, description="Some may have a later deadline that Headway can't see, so messages allow for it."
    )
    hidden: bool = Field(False, description="It counts, but students can't see it or its marks yet.")
    extensions: dict[str, Deadline] = Field(
        {}, description="Students' own deadlines, by id, as in { s042 = 2027-03-12T17:00:00 }."
    )

    @model_validator(mode="after")
    def _closes_after_it_is_due(self) -> Self:
        if self.due and self.late_until and moment_of(self.late_until) < moment_of(self.due):
            raise ValueError("late_until is before due")
        return self


class Syllabus(Section):
    pass_mark: LeastMark | None = Field(None, description="The least total that passes, out of 100.")
    overrules_platform: bool = Field(
        False, description="The platform's course total is worked out another way, so don't check against it."
    )
    unchecked: bool = Field(
        False, description="Set by rollover. It holds drafts until staff check the dates."
    )
    groups: dict[str, Group] = Field({}, description="By name, as [syllabus.groups.Homework].")
    assessments: dict[str, Assessment] = Field({}, description='By title, as [syllabus.assessments."Lab 1"].')

    @property
    def likely_pass_mark(self) -> float:
        """For risks and the tone of a message. Students are told a pass mark only if it is given."""
        return USUAL_PASS_MARK if self.pass_mark is None else self.pass_mark

    def over(self, stated: "Syllabus") -> "Syllabus":
        """This syllabus, with each key that it leaves unset taken from what a platform states."""
        assessments = _merged(self.assessments, self._reweighted(stated))
        used = {title_key(assessment.group or "") for assessment in assessments.values()}
        groups = {name: group for name, group in stated.groups.items() if title_key(name) in used}
        merged = {
            "pass_mark": stated.pass_mark if self.pass_mark is None else self.pass_mark,
            "groups": _merged(self.groups, groups),
            "assessments": assessments,
        }
        return self.model_copy(update=merged)

    def _reweighted(self, stated: "Syllabus") -> dict[str, Assessment]:
        """Where staff give a group another weight, its members keep their stated shares of it."""
        assessments = dict(stated.assessments)
        for title, assessment in stated.assessments.items():
            own, theirs = (groups.get(assessment.group or "") for groups in (self.groups, stated.groups))
            if assessment.weight and own and theirs and own.weight is not None and theirs.weight:
                weight = assessment.weight * own.weight / theirs.weight
                assessments[title] = assessment.model_copy(update={"weight": weight})
        return assessments


Part = TypeVar("Part", Group, Assessment)


def _merged(own: dict[str, Part], stated: dict[str, Part]) -> dict[str, Part]:
    spelt = {title_key(name): name for name in own}
    stated = {spelt.get(title_key(name), name): part for name, part in stated.items()}
    return (stated | own) | {
        name: stated[name].model_copy(update={key: getattr(part, key) for key in part.model_fields_set})
        for name, part in own.items()
        if name in stated
    }
