"""Whom the present draft warns, and why."""

import json
from dataclasses import dataclass

from bot.outbox.audience import can_reach
from bot.store.people import Enrolment
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.paging import EVERYTHING, Page, PageWanted
from bot.workflows.views.hidden_arms import by_risk, verdict_counts
from bot.workflows.views.namesakes import naming
from bot.workflows.week.drafts import current_draft


@dataclass(frozen=True)
class Warned:
    student: Enrolment
    name: str
    risk: float
    reasons: list[str]
    reachable: bool


@dataclass(frozen=True)
class AtRisk:
    week: int
    total: int
    page: Page
    warned: list[Warned]


@allowed(*TEACHING, audit="atrisk")
def at_risk(permit: Permit, wanted: PageWanted = EVERYTHING) -> AtRisk:
    work, draft = permit.work, current_draft(permit)
    total = verdict_counts(work, draft)["warning"]
    page = wanted.among(total)
    named = naming(work, permit.course.id)
    warned = [
        Warned(
            student,
            named(student.name, student.student_id),
            entry.risk,
            json.loads(entry.detail)["reasons"],
            can_reach(work, permit.course, student),
        )
        for entry, student in by_risk(work, draft, "warning", page.offset, page.size)
    ]
    return AtRisk(draft.week, total, page, warned)
