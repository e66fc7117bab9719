"""What goes into a week's plan, and what comes out. Light to import, and able to cross to a worker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

if TYPE_CHECKING:
    from engine.standing.arithmetic import Standing
    from engine.standing.student import Record

Verdict = Literal["warning", "encouragement", "unsure"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
Handover = Literal["", "out_of_reach", "silent"]
"""Why a student needs a person, and no more steps from a program."""


@dataclass(frozen=True, slots=True)
class Told:
    """A weekly message that a student really got."""

    week: int
    verdict: Verdict
    advice: tuple[str, ...]
    """The signals that it gave advice on."""


History = Mapping[str, Sequence[Told]]
"""By student_id, oldest first."""


@dataclass(frozen=True)
class Audience:
    feedback: frozenset[str] | None = None
    """Who is compared, clustered and written to. None is everyone; others are only scored."""
    languages: Mapping[str, str] = field(default_factory=dict)
    """By student_id, for those who chose one."""


@dataclass(frozen=True, slots=True)
class Reason:
    signal: str
    """Or "syllabus" for a handover or an exam, or "standing"."""
    gain: float
    """How far the risk would fall if this signal were typical of passing students."""
    text: str
    """The fact behind it, worded for staff."""


@dataclass(frozen=True, slots=True)
class StudentPlan:
    student_id: str
    risk: float
    verdict: Verdict
    cluster: int | None
    """From 1. None outside the audience."""
    reasons: tuple[Reason, ...]
    advice: tuple[str, ...]
    language: str
    text: str
    """The finished plain text, its paragraphs parted by blank lines. Empty outside the audience."""
    risks: tuple[float | None, ...]
    """From week 1. Only for staff."""
    progress: Mapping[str, tuple[float | None, ...]]
    """The student's own values from week 1, by signal."""
    record: "Record"
    """How each of the syllabus's assessments stands."""
    standing: "Standing | None"
    """For staff: it is given even where the platform's total disagrees."""
    handover: Handover
    good_until: datetime | None = None
    """The first deadline that the text names, in local time."""


@dataclass(frozen=True)
class MarkedWork:
    """An assessment with marks that are new this week. It covers only the students who get feedback."""

    title: str
    marked: int
    missed: tuple[str, ...]
    failed: tuple[str, ...]
    """The ids of those under its minimum, or else under the pass mark."""


class Trait(NamedTuple):
    """A signal on which a cluster differs from the class. The means are rounded for reading."""

    signal: str
    label: str
    unit: str
    mean: str
    class_mean: str


@dataclass(frozen=True)
class Cluster:
    number: int
    size: int
    warnings: int
    profile: str
    higher: Sequence[Trait] = ()
    lower: Sequence[Trait] = ()
    """What `profile` puts into words, the widest gap first."""


@dataclass(frozen=True)
class Dendrogram:
    """The top of the merge tree: small enough to store and draw for any class."""

    merges: tuple[tuple[int, int, float], ...] = ()
    """Two nodes and their distance. Leaves are numbered from 0, and each merge takes the next number."""
    leaves: tuple[tuple[str, int, int], ...] = ()
    """Each leaf's label, students and predicted fails. The label is a student_id, or empty for a group."""
    cut: float = 0
    clusters: tuple[int, ...] = ()
    """The cluster that each leaf is in."""


@dataclass(frozen=True)
class WeekPlan:
    week: int
    students: tuple[StudentPlan, ...]
    """Everyone enrolled in the week."""
    clusters: tuple[Cluster, ...]
    dendrogram: Dendrogram
    model_hash: str
    templates_hash: str
    newly_marked: tuple[MarkedWork, ...]
    labels: Mapping[str, str]
    """By signal, the course's own name for the work behind it."""
    submissions_as_of: Mapping[str, datetime]
    """By assessment, the local time up to which the files show who has handed it in."""
    good_until: datetime | None
    """The local time of the first deadline that a message names. After it, the week must be planned again."""
