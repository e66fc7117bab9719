"""How the class divides by the way it studies."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from sqlmodel import col, func, select

from bot.store.drafts import Entry
from bot.store.people import Enrolment
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.views.hidden_arms import visible_in
from bot.workflows.week.drafts import current_draft
from engine.feedback.week import Cluster, Dendrogram, Trait


@dataclass(frozen=True)
class Clusters:
    week: int
    clusters: list[Cluster]
    dendrogram: Dendrogram
    names: dict[str, str]
    """Of the students who are leaves of the dendrogram, by student_id."""


@allowed(*TEACHING, audit="clusters")
def clusters(permit: Permit) -> Clusters:
    draft = current_draft(permit)
    tree = Dendrogram(**draft.dendrogram)
    shown = select(Enrolment.student_id, Enrolment.name).where(
        Enrolment.course_id == permit.course.id,
        col(Enrolment.student_id).in_([leaf[0] for leaf in tree.leaves]),
    )
    names = {str(student_id): name for student_id, name in permit.session.exec(shown) if name}
    return Clusters(draft.week, [_cluster(each) for each in draft.clusters], tree, names)


@allowed(*TEACHING)
def first_members(permit: Permit, most: int = 12) -> dict[int, list[Enrolment]]:
    """Of each cluster, by its number, those most at risk."""
    draft = current_draft(permit)
    place = func.row_number().over(partition_by=col(Entry.cluster), order_by=col(Entry.risk).desc())
    ranked = (
        select(Entry.enrolment_id, Entry.cluster, place.label("place")).where(visible_in(draft)).subquery()
    )
    first = select(ranked.c.cluster, Enrolment).join(ranked, ranked.c.enrolment_id == Enrolment.id)
    members = defaultdict(list)
    for number, student in permit.session.exec(first.where(ranked.c.place <= most).order_by(ranked.c.place)):
        members[number].append(student)
    return members


def _cluster(stored: dict[str, Any]) -> Cluster:
    traits: dict[str, Any] = {
        side: [Trait(*each) for each in stored.get(side, ())] for side in ("higher", "lower")
    }
    return Cluster(**stored | traits)
