"""Which of the answers in course.toml hold for the course, and so for its next term too."""

from collections.abc import Collection, MutableMapping
from typing import Any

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


def _keep(table: MutableMapping[str, Any], keys: Collection[str]) -> None:
    for key in [key for key in table if key not in keys]:
        del table[key]
