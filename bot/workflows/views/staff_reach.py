"""Whether a course's staff are getting what is meant for them, for `doctor` and /health."""

from dataclasses import dataclass

from sqlmodel import select

from bot.store.people import CourseRun
from bot.store.work import Work
from bot.workflows.notices import PATIENCE, staff_addresses
from bot.workflows.requests.passing_on import unseen_requests
from bot.workflows.week.drafts import present_draft
from bot.workflows.week.stage import stage_of


@dataclass(frozen=True)
class StaffReach:
    reachable: int
    blocked: list[tuple[str, str]]
    """The name and channel of each member who has blocked the bot, or whose mail bounced."""
    unseen_requests: int
    unseen_week: int | None
    """Like the requests, it counts only once it should have arrived."""

    @property
    def is_fault(self) -> bool:
        """A new course that nobody has joined yet is none, until something waits for its staff."""
        return bool((self.blocked and not self.reachable) or self.unseen_requests or self.unseen_week)


def staff_reach(work: Work, course: CourseRun) -> StaffReach:
    members = staff_addresses(work, course)
    blocked = [(member.label, address.channel) for member, address in members if address.blocked_at]
    reachable, overdue = len(members) - len(blocked), work.now - PATIENCE
    requests = sum(not reachable or contact.at <= overdue for _, contact in unseen_requests(work, course))
    draft, week = present_draft(work, course), None
    if draft and draft.announced_at and draft.announced_at <= overdue:
        week = draft.week if stage_of(work, course, draft).unseen else None
    return StaffReach(reachable, blocked, requests, week)


def any_staff_out_of_reach(work: Work) -> bool:
    """Among the courses whose term is not over."""
    return any(
        course.calendar.week_at(work.now) <= course.settings.weeks and staff_reach(work, course).is_fault
        for course in work.session.exec(select(CourseRun)).all()
    )
