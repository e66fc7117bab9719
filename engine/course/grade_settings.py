"""The [grades] table of course.toml."""

from pydantic import Field

from engine.course.section import Section


class GradeSettings(Section):
    """The grade forecast that staff see."""

    forecast: bool = Field(
        True, description="Shows staff a forecast of each final grade, when a term in history has grades."
    )
    psychological_quality: str | None = Field(
        None,
        description="Lets the forecast use this file of answers to that questionnaire, in the folder.",
    )
