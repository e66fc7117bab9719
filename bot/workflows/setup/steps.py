"""How far a new course has come on the way to its first week of messages."""

from dataclasses import dataclass

from sqlmodel import col, select

from bot.store.people import STUDENT, Audit, Enrolment, Invitation
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.week.drafts import last_released
from bot.workflows.week.stage import ever_approved


@dataclass(frozen=True)
class Steps:
    done: dict[str, bool]
    """In their order."""

    @property
    def next(self) -> str:
        """Nothing can be done without files. Any later step may be passed over."""
        names = list(self.done)
        last = max((at for at, name in enumerate(names) if self.done[name]), default=0)
        return names[last + 1] if self.done["files"] else "files"


@allowed(*TEACHING)
def first_steps(permit: Permit) -> Steps | None:
    """None once a week has been approved."""
    work, course, session = permit.work, permit.course, permit.session
    if ever_approved(work, course.id) or last_released(work, course):
        return None
    student = select(Enrolment.id).where(Enrolment.course_id == course.id, Enrolment.role == STUDENT)
    invited = select(Invitation.id).where(Invitation.course_id == course.id, Invitation.role == STUDENT)
    has_class = session.exec(student.limit(1)).first() is not None
    did = set(session.exec(select(col(Audit.action)).where(Audit.course_id == course.id).distinct()))
    syllabus = course.settings.syllabus
    # A platform lists the class, and says itself which marks students can see.
    connected = bool(course.settings.platform)
    return Steps(
        {
            "files": has_class or connected,
            **({} if connected else {"marks": "confirm" in did}),
            "syllabus": "edit_syllabus" in did and not syllabus.unchecked,
            "preview": "try_week" in did,
            "invite": session.exec(invited.limit(1)).first() is not None,
            "approve": False,
        }
    )
