"""The [study] table of course.toml."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, field_validator, model_validator

from engine.course.section import Section

Treatment = Literal["feedback", "neutral", "nothing"]
MAX_ARMS = 12
# A questionnaire's name travels in its buttons, which hold 64 bytes.
QuestionnaireName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,23}$")]


def _listed(value: object) -> object:
    """One value for a list of one, and a number for a name such as section 1."""
    values = value if isinstance(value, list | tuple) else [value]
    return [str(one) if type(one) is int else one for one in values]


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]


def label_key(label: str) -> str:
    """An arm or a section, whatever its letter case and spacing."""
    return " ".join(label.casefold().split())


class Arm(Section):
    treatment: Treatment = Field(description='What the arm gets: "feedback", "neutral" or "nothing".')
    sections: Names = Field(
        default=(), description="The roster's sections that make up the arm, if whole ones do."
    )


class Measure(Section):
    """A pre-test or a post-test."""

    file: str | None = Field(
        None, description="A table of student_id and marks, in the folder. Else the gradebook is used."
    )
    coursework: Names = Field((), description="Columns or gradebook items whose mean is the coursework mark.")
    exam: Names = Field((), description="Columns or gradebook items whose mean is the exam mark.")
    coursework_weight: float = Field(
        0.4, gt=0, lt=1, description="The coursework's share where there are both. The exam has the rest."
    )

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if not (self.file or self.coursework or self.exam):
            raise ValueError('name a file, or gradebook items as in exam = ["Final exam"]')
        return self


class Survey(Section):
    """When a questionnaire is put to the students."""

    weeks: tuple[Annotated[int, Field(ge=1, le=52)], ...] = Field(
        min_length=1, description="The weeks in which it is asked. It opens on the fifth day of each."
    )
    file: str | None = Field(None, description="Its definition, in the folder. Else the shipped one.")
    send: bool = Field(True, description="Whether the bot asks it. If not, answers come from a file.")
    open_days: int = Field(7, ge=1, le=28, description="How long it can be answered.")
    remind_after_days: tuple[Annotated[int, Field(ge=1, le=27)], ...] = Field(
        (2, 5), max_length=3, description="When to remind those who have not finished, while it is open."
    )

    @field_validator("weeks", "remind_after_days")
    @classmethod
    def _in_order(cls, numbers: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(numbers)))


class StudySettings(Section):
    """The design of a study of whether the messages help."""

    assignment: Literal["roster", "section", "individual"] | None = Field(
        None, description='How arms are given. Else "section" if arms name sections, and "roster" if not.'
    )
    arms: dict[Annotated[str, StringConstraints(pattern=r"^\w[\w .-]{0,39}$")], Arm] = Field(
        {"feedback": Arm(treatment="feedback"), "control": Arm(treatment="nothing")},
        min_length=2,
        max_length=MAX_ARMS,
        description="Each arm, as [study.arms.NAME]. Else feedback and control.",
    )
    seed: int = Field(1, ge=0, description="Decides an individual assignment.")
    stratify: Names = Field(
        (), description='Roster columns, or "pre" for the pre-test, that an individual assignment balances.'
    )
    baseline_weeks: int = Field(0, ge=0, le=51, description="Nobody gets a message about weeks 1 to this.")
    contact: str = Field(
        "", max_length=200, description="Who answers questions about the research. Else the course's contact."
    )
    pre: Measure | None = Field(None, description="The pre-test, as [study.pre].")
    post: Measure | None = Field(None, description="The post-test, as [study.post].")
    questionnaires: dict[QuestionnaireName, Survey] = Field(
        {}, description="Each questionnaire, as [study.questionnaires.NAME]."
    )

    @property
    def method(self) -> str:
        """How arms are given: "roster", "section" or "individual"."""
        return self.assignment or ("section" if any(arm.sections for arm in self.arms.values()) else "roster")

    def intervenes(self, week: int) -> bool:
        """Whether the arms get their messages about this week."""
        return week > self.baseline_weeks

    def check_term(self, weeks: int) -> None:
        """Raises ValueError if the design does not fit a course of so many weeks."""
        if self.baseline_weeks >= weeks - 1:
            raise ValueError(
                f"study.baseline_weeks leaves none of the course's {weeks} weeks for messages, "
                "as none is sent about the last week. Lower it"
            )
        for name, survey in self.questionnaires.items():
            if survey.weeks[-1] > weeks:
                raise ValueError(
                    f"study.questionnaires.{name} names week {survey.weeks[-1]}, "
                    f"but the course has weeks 1 to {weeks}"
                )

    @model_validator(mode="after")
    def _one_arm_each(self) -> Self:
        if len(set(map(label_key, self.arms))) < len(self.arms):
            raise ValueError("two arms have the same name but for letter case. Rename one")
        sections = [label_key(section) for arm in self.arms.values() for section in set(arm.sections)]
        if len(set(sections)) < len(sections):
            raise ValueError("a section is in two arms. Put it in one")
        for name, arm in self.arms.items():
            if self.method == "section" and not arm.sections:
                raise ValueError(f'give the arm {name} its sections, as in sections = ["A"]')
            if self.method != "section" and arm.sections:
                raise ValueError(f'the arm {name} names sections, which needs assignment = "section"')
        if self.stratify and self.method != "individual":
            raise ValueError('stratify needs assignment = "individual"')
        return self
