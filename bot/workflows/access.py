"""Who is acting, what their role allows, and the audit trail of what staff did.

A front end holds an Actor. A workflow needs a Permit, which only `allowed` makes. So a workflow that
names no role can't be called at all.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from sqlmodel import Session, col, select

from bot.store.console import LOCAL, Teacher
from bot.store.drafts import Draft
from bot.store.people import (
    RESEARCHER,
    STAFF,
    STUDENT,
    Address,
    Audit,
    CourseRun,
    Enrolment,
    Link,
    Person,
    Recipient,
)
from bot.store.work import Work
from bot.workflows.refusal import DeniedError

P = ParamSpec("P")
R = TypeVar("R")

OPERATOR = "operator"
"""Someone at the server's terminal. They can read the database, and so have no enrolment to show."""
TERMINAL = "terminal"
TEACHING = (STAFF, OPERATOR)
MEMBERS = (STUDENT, STAFF, RESEARCHER)


@dataclass(frozen=True)
class Actor:
    """Someone whose role in one course is established, for the length of one transaction."""

    work: Work
    course: CourseRun
    role: str
    signature: str
    """What the audit trail calls them."""
    language: str
    enrolment: Enrolment | None
    address: Address | None

    @property
    def session(self) -> Session:
        return self.work.session

    @property
    def name(self) -> str:
        return self.enrolment.label if self.enrolment else ""

    @property
    def name_for_students(self) -> str:
        """Empty for whoever came in from the terminal, whose words are then the course team's."""
        return "" if self.address and self.address.channel == LOCAL else self.name

    @property
    def person(self) -> Person:
        """What they have chosen for all of their courses. Only a member has this."""
        assert self.address is not None
        return self.session.get_one(Person, self.address.person_id)

    @property
    def recipient(self) -> Recipient:
        """The same person, as the reader of a reply."""
        enrolment_id = self.enrolment.id if self.enrolment else 0
        return Recipient(
            self.course, self.language, enrolment_id, self.address.channel if self.address else None
        )


@dataclass(frozen=True)
class Permit(Actor):
    """An actor whom one workflow has let in."""

    audit: Audit | None

    @property
    def student(self) -> Enrolment:
        assert self.enrolment is not None and self.role == STUDENT
        return self.enrolment

    @property
    def link(self) -> Link:
        """The link by which a member is acting."""
        assert self.enrolment is not None and self.address is not None
        theirs = (col(Link.enrolment_id) == self.enrolment.id) & (col(Link.address_id) == self.address.id)
        return self.session.exec(select(Link).where(theirs)).one()

    def record(self, subject: Draft | Enrolment) -> None:
        """Add to this action's line in the audit trail which draft, or which student, it concerned."""
        if self.audit and isinstance(subject, Draft):
            self.audit.week, self.audit.revision = subject.week, subject.revision
        elif self.audit:
            self.audit.enrolment_id = subject.id

    def record_nothing(self) -> None:
        """Leave this action out of the audit trail, as it turned out to change nothing."""
        self.session.flush()
        self.session.delete(self.audit)


def allowed(
    *roles: str, audit: str | None = None
) -> Callable[[Callable[Concatenate[Permit, P], R]], Callable[Concatenate[Actor, P], R]]:
    """Open a workflow to these roles alone. When staff use it, the audit trail gets the action `audit`."""

    def guard(workflow: Callable[Concatenate[Permit, P], R]) -> Callable[Concatenate[Actor, P], R]:
        @wraps(workflow)
        def guarded(actor: Actor, /, *arguments: P.args, **options: P.kwargs) -> R:
            if actor.role not in roles:
                raise DeniedError
            line = None
            if audit and actor.role in TEACHING:
                line = Audit(
                    course_id=actor.course.id, at=actor.work.now, actor=actor.signature, action=audit
                )
                actor.session.add(line)
            return workflow(Permit(**{**vars(actor), "audit": line}), *arguments, **options)

        return guarded

    return guard


def actors_at(work: Work, address: Address) -> list[Actor]:
    """One for each role that the address holds now."""
    links = select(Link).where(Link.address_id == address.id).order_by(col(Link.id))
    return [actor_behind(work, link) for link in work.session.exec(links).all()]


def staff_actors_at(work: Work, address: Address) -> list[Actor]:
    """The roles that count in the console. A student's is never among them."""
    return [actor for actor in actors_at(work, address) if actor.role in (STAFF, RESEARCHER)]


def is_teacher(work: Work, address: Address) -> bool:
    """Whether the operator has let them make courses."""
    return work.session.exec(select(Teacher.id).where(Teacher.address_id == address.id)).first() is not None


def actor_behind(work: Work, link: Link) -> Actor:
    enrolment = work.session.get_one(Enrolment, link.enrolment_id)
    address = work.session.get_one(Address, link.address_id)
    course = work.session.get_one(CourseRun, enrolment.course_id)
    language = work.session.get_one(Person, address.person_id).language or course.settings.language
    return Actor(work, course, enrolment.role, signature_of(address), language, enrolment, address)


def signature_of(address: Address) -> str:
    return f"{address.channel}:{address.handle}"


def operator(work: Work, course: CourseRun) -> Actor:
    """For the command line alone."""
    return Actor(work, course, OPERATOR, TERMINAL, "en", None, None)
