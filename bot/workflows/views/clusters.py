"""How the class divides by the way it studies."""

from dataclasses import dataclass
from typing import Any

from sqlmodel import col, select

from bot.store.people import Enrolment
from bot.workflows.access import TEACHING, Permit, allowed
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


def _cluster(stored: dict[str, Any]) -> Cluster:
    traits = {side: [Trait(*each) for each in stored.get(side, ())] for side in ("higher", "lower")}
    return Cluster(**stored | traits)
