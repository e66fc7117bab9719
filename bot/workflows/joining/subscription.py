"""A student agreeing to messages, declining them, stopping them and starting again."""

from dataclasses import dataclass

from sqlmodel import col, select

from bot.outbox.audience import has_left
from bot.store.people import STUDENT, Address, Link
from bot.store.work import Work
from bot.workflows.access import Permit, actors_at, allowed
from bot.workflows.study.answering import Step
from bot.workflows.study.consent import ResearchQuestion, after_agreeing
from bot.workflows.week.release import catch_up


@dataclass(frozen=True)
class Agreed:
    already: bool
    study: list[ResearchQuestion | Step]
    """What a study asks of them next."""


@dataclass(frozen=True)
class Subscription:
    agreed_on: list[str]
    """The channels that they have said yes on."""
    stopped: bool
    receiving_here: bool
    """Messages may come by the channel that they are using now."""
    agreed_here: bool
    left: bool
    """The class list no longer has them, so nothing is sent whatever they choose."""
    only_attention: bool


@allowed(STUDENT)
def subscription(permit: Permit) -> Subscription:
    student = permit.student
    agreed = select(Link.channel).where(Link.enrolment_id == student.id, col(Link.agreed_at).is_not(None))
    stopped = student.stopped_at is not None
    here, left = (
        bool(permit.link.agreed_at),
        has_left(student, permit.course.calendar.week_at(permit.work.now)),
    )
    agreed_on = list(permit.session.exec(agreed))
    return Subscription(agreed_on, stopped, here and not stopped, here, left, student.only_attention)


@allowed(STUDENT)
def agree(permit: Permit, to_reminders: bool = False) -> Agreed:
    """`to_reminders` if the question told them of deadline reminders. It never overrules an earlier no."""
    if subscription(permit).receiving_here:
        return Agreed(already=True, study=[])
    permit.link.agreed_at, permit.student.stopped_at = permit.work.now, None
    if to_reminders and permit.student.wants_reminders is None:
        permit.student.wants_reminders = True
    catch_up(permit.work, permit.student.id)
    return Agreed(already=False, study=after_agreeing(permit))


@allowed(STUDENT)
def decline(permit: Permit) -> Subscription:
    """On this channel only."""
    permit.link.agreed_at = None
    return subscription(permit)


@allowed(STUDENT)
def stop(permit: Permit) -> None:
    """On every channel."""
    permit.student.stopped_at = permit.student.stopped_at or permit.work.now


@allowed(STUDENT)
def resume(permit: Permit) -> bool:
    """False if they have never agreed on this channel, and so must be asked first."""
    if permit.link.agreed_at is None:
        return False
    permit.student.stopped_at = None
    catch_up(permit.work, permit.student.id)
    return True


@allowed(STUDENT)
def choose_weeks(permit: Permit, only_attention: bool) -> Subscription:
    """Every week, or only when something needs their attention. It holds on every channel."""
    permit.student.only_attention = only_attention
    if not only_attention:
        catch_up(permit.work, permit.student.id)
    return subscription(permit)


def set_blocked(work: Work, address: Address, blocked: bool) -> None:
    """Someone has blocked the bot, or can be reached again."""
    was_blocked, address.blocked_at = address.blocked_at, work.now if blocked else None
    if was_blocked and not blocked:
        for actor in actors_at(work, address):
            if actor.role == STUDENT and actor.enrolment:
                catch_up(work, actor.enrolment.id)
