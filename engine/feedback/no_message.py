"""What a preview says where there is no message, or one that will not go. Light to import."""

from functools import cache

from engine.course.settings import CourseSettings
from engine.wording import Wording


def why_nobody(settings: CourseSettings, week: int) -> str:
    """Why a week has no messages to show."""
    return " ".join(Wording().render("pages/preview_nobody.txt", study=settings.study, week=week).split())


@cache
def why_withheld(reason: str) -> str:
    """One of "skipped", "stopped" or "unreachable", as a sentence."""
    return Wording().render("pages/preview_withheld.txt", reason=reason)
