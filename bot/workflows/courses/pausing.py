"""Stopping a course's drafts and messages for a while."""

from sqlmodel import col, update

from bot.store.messages import Message, State
from bot.workflows.access import TEACHING, Permit, allowed
from bot.workflows.courses.open import lock_course
from bot.workflows.notices import tell_colleagues


@allowed(*TEACHING, audit="pause")
def pause(permit: Permit) -> None:
    course = lock_course(permit.work, permit.course.id)
    if not course.paused:
        course.paused = True
        tell_colleagues(permit, "pause")


@allowed(*TEACHING, audit="resume")
def resume(permit: Permit) -> bool:
    """Returns whether the course was paused."""
    course = lock_course(permit.work, permit.course.id)
    was_paused, course.paused = course.paused, False
    if was_paused:
        tell_colleagues(permit, "resume")
    put_off = (col(Message.course_id) == course.id) & (col(Message.state) == State.QUEUED)
    permit.session.exec(
        update(Message).where(put_off, col(Message.reason) == "paused").values(not_before=permit.work.now)
    )
    return was_paused
