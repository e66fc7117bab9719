"""The stored record of which channels are out of order, and why. Only the sender writes it."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from pydantic import TypeAdapter
from sqlmodel import col, delete, select

from bot.store.database import set_fact
from bot.store.messages import Fact
from bot.store.work import Work

PREFIX = "channel_fault:"
FORGOTTEN_AFTER = timedelta(days=1)
"""Only a send can clear a fault that a send met. If nothing is sent, the fault lapses after this."""


@dataclass(frozen=True)
class Fault:
    channel: str
    cause: str
    since: datetime
    seen_at: datetime
    met_by_send: bool
    """A check that passes does not disprove it. Only a message that gets through does."""
    refused: bool
    """The service answers, and says no. Otherwise it is an outage, which often passes in a moment."""


STORED = TypeAdapter(Fault)


def channel_faults(work: Work) -> dict[str, Fault]:
    """By channel."""
    rows = work.session.exec(select(Fact.value).where(col(Fact.name).startswith(PREFIX)).order_by(Fact.name))
    return {
        fault.channel: fault
        for fault in map(STORED.validate_json, rows)
        if not (fault.met_by_send and work.now - fault.seen_at > FORGOTTEN_AFTER)
    }


def record_fault(work: Work, fault: Fault) -> None:
    if earlier := channel_faults(work).get(fault.channel):
        fault = replace(fault, since=earlier.since)
    set_fact(work.session, PREFIX + fault.channel, STORED.dump_json(fault).decode())


def clear_fault(work: Work, channel: str) -> None:
    work.session.connection().execute(delete(Fact).where(col(Fact.name) == PREFIX + channel))
