"""Reading from a page's query which students to list."""

from bot.web.console.visit import Visit
from bot.workflows.views.class_list import Selection


def selection_in(visit: Visit) -> Selection:
    """A group is a name, and for some a title too, as in "missed:Lab 2"."""
    group, _, title = visit.text("show").partition(":")
    return Selection(
        visit.text("q"),
        group,
        title,
        visit.text("section"),
        visit.number("cluster"),
        visit.text("sort") or "risk",
        bool(visit.text("reverse")),
    )
