"""All that needs staff in a course, for the console's first page."""

from dataclasses import dataclass

from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.views.digest import Status, show_status
from bot.workflows.week.drafts import draft_of, last_released
from bot.workflows.week.follow_up import count_troubles
from engine.course.timetable import week_due


@dataclass(frozen=True)
class Overview:
    status: Status
    sent_week: int | None
    troubles: int
    """Messages that did not arrive, or may not have."""
    undrafted_week: int | None
    """It has ended and could be sent, but has no draft."""


@allowed(*TEACHING, audit="status")
def overview(permit: Permit) -> Overview:
    work, course = permit.work, permit.course
    status, sent, due = (
        show_status(work, course, with_changes=True),
        last_released(work, course),
        week_due(course.settings, work.now),
    )
    return Overview(
        status,
        sent.week if sent else None,
        count_troubles(work, course, sent.week if sent else 0),
        due if due and due not in course.lost_weeks and not draft_of(work, course, due) else None,
    )
