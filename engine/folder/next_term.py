"""Which of the answers in course.toml hold for the course, and so for its next term too."""

from collections.abc import Collection, MutableMapping
from datetime import timedelta
from typing import Any

from engine.course.syllabus import Assessment

LASTING = (
    "items",
    "scales",
    "never_hides_marks",
    "date_order",
    "outcome",
    "pass_mark",
    "encoder",
    "mappings",
)
"""The keys of [exports] that are carried. The rest name one term's people, files or weeks."""
LASTING_FOR_ITEMS = ("week", "maximum", "signal", "use", "optional", "counts_as", "separate")


def drop_term_answers(document: MutableMapping[str, Any]) -> None:
    """Leaves only what is known to last, so that a key that is added later is not carried by oversight."""
    exports = document.get("exports", {})
    _keep(exports, LASTING)
    items = exports.get("items", {})
    for title in list(items):
        _keep(items[title], LASTING_FOR_ITEMS)
        if not items[title]:
            del items[title]
    for assessment in document.get("syllabus", {}).get("assessments", {}).values():
        assessment.pop("extensions", None)


def move_deadlines(document: MutableMapping[str, Any], by: timedelta) -> None:
    """Moves the syllabus to the new term. Holidays and links change too, so staff are asked to check it."""
    assessments = document.get("syllabus", {}).get("assessments", {}).values()
    dated = [assessment for assessment in assessments if assessment.keys() & {"due", "late_until", "link"}]
    for assessment in dated:
        old = Assessment.model_validate(assessment.unwrap())
        for key in assessment.keys() & {"due", "late_until"}:
            assessment[key] = getattr(old, key) + by
    if dated or any("link" in topic for topic in document.get("topics", {}).values()):
        document.setdefault("syllabus", {})["unchecked"] = True


def _keep(table: MutableMapping[str, Any], keys: Collection[str]) -> None:
    for key in [key for key in table if key not in keys]:
        del table[key]
