"""Delivers a week through a stand-in that injects faults, while `headway serve` is killed at random.

python -m benchmarks.faults                                  one process on SQLite
python -m benchmarks.faults --postgres ADMIN_URL             three processes on a fresh PostgreSQL database
python -m benchmarks.faults --channel email                  or wecom, in place of Telegram

The class is made up. Half of it presses "Got it". Exits 1 if a guarantee was broken.
"""

import argparse
import contextlib
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path

from sqlmodel import col, func, select

from benchmarks.linked_sides import EmailSide, LinkedSide, WeComSide
from bot.channels.telegram.transport import TelegramChannel
from bot.outbox.claims import INTERRUPTED
from bot.store.messages import Attempt, Incoming, Message, Purpose, State
from tests.support.cohort import Cohort, chat_of
from tests.support.databases import fresh_postgres
from tests.support.serving import Site
from tests.support.telegram import FakeTelegram

LATENCY = 0.15
IN_FLIGHT = TelegramChannel.pace.in_flight
"""A kill can account only for so many of the sends that began last before it."""
STALL_SECONDS = 120


class TelegramSide:
    """All that the run knows of one channel's far end."""

    channel = "telegram"
    handle = staticmethod(chat_of)
    UNCLEAR = (502, "reset_before", "reset_after", "withhold")

    def __init__(self, server: FakeTelegram) -> None:
        self._server = server
        self.environment = server.environment
        self._seen = 0

    @classmethod
    @contextlib.contextmanager
    def open(cls) -> Iterator["TelegramSide"]:
        with FakeTelegram(latency=LATENCY, rate_limits=True) as server:
            yield cls(server)

    def prepare(self, cohort: Cohort, share: float, seed: int) -> None:
        for student in cohort.students:
            self._server.user(chat_of(student), started=True)
        self._server.fail_randomly(dict.fromkeys((429, 403, *self.UNCLEAR), share), seed)
        self._server.fail_randomly(dict.fromkeys((502, "reset_after"), share), seed, method="getUpdates")

    def press_some(self, site: Site, dice: random.Random) -> None:
        for message in self._server.messages[self._seen :]:
            self._seen += 1
            if message.buttons and dice.random() < 0.5:
                self._server.user(message.chat).press(message, 0)

    @property
    def quiet(self) -> bool:
        return not self._server.pending and self._seen == len(self._server.messages)

    def copies(self) -> Counter[int]:
        """How many times each student got the message."""
        return Counter(message.chat - chat_of(0) for message in self._server.messages if message.buttons)

    def unclear(self) -> set[int]:
        """The students whose send met a fault that hides its outcome."""
        sends = (request for request in self._server.requests if request.method == "sendMessage")
        return {request.chat - chat_of(0) for request in sends if request.fault in self.UNCLEAR}

    def pressed(self) -> set[int]:
        return {update.body["from"]["id"] - chat_of(0) for update in self._server.handed_over}


Side = TelegramSide | LinkedSide
SIDES = {side.channel: side for side in (TelegramSide, EmailSide, WeComSide)}


@dataclass(frozen=True)
class Figures:
    messages: int
    kills: int
    kills_of_the_sender: int
    sent: int
    failed: int
    unknown: int
    unknown_by_an_injected_fault: int
    unknown_by_a_kill_in_flight: int
    longest_such_flight_ms: int
    unknown_then_settled_by_a_press: int
    presses: int
    seconds: int
    duplicates: int
    unsettled: int
    sent_but_never_arrived: int
    failed_but_arrived: int
    unknown_with_no_cause: int
    presses_lost: int

    @property
    def broken(self) -> dict[str, int]:
        """The guarantees are the fields from `duplicates` on, and each should be 0."""
        names = [field.name for field in fields(self)]
        return {name: count for name in names[names.index("duplicates") :] if (count := getattr(self, name))}


def run(
    site: Site, side: Side, messages: int, kills: int, processes: int, share: float, seed: int
) -> Figures:
    dice, began = random.Random(seed), time.monotonic()
    cohort = site.cohort(messages, channels=(side.channel,), handle=side.handle)
    side.prepare(cohort, share, seed)
    cohort.queue_week(action=lambda student, week: f"ack:{student}:{week}")
    running = [site.serve() for _ in range(processes)]
    # Kills are spread over the messages, not over time, or most would fall on a process that is starting.
    moments = sorted(dice.randrange(1, int(0.9 * messages)) for _ in range(kills))
    sender_killed_at: list[float] = []
    left, progressed_at = None, time.monotonic()
    while time.monotonic() - progressed_at < STALL_SECONDS:
        time.sleep(dice.uniform(0, 0.1))
        side.press_some(site, dice)
        if (now_left := _work_left(site)) != left:
            left, progressed_at = now_left, time.monotonic()
        if not (left or moments) and side.quiet:
            break
        if moments and (side.copies().total() >= moments[0] or not left):
            senders = [serve for serve in running if serve.is_sender]
            victim = dice.choice(senders if senders and dice.random() < 0.8 else running)
            # One kill in ten may fall on a process that is still starting.
            if "Listening" not in victim.log or (not senders and dice.random() < 0.9):
                continue
            victim.kill()
            if victim.is_sender:
                sender_killed_at.append(time.time())
            running[running.index(victim)] = site.serve()
            del moments[0]
    return _count(cohort, side, kills - len(moments), sender_killed_at, time.monotonic() - began)


def _work_left(site: Site) -> int:
    with site.runtime.reading() as work:
        unsettled = col(Message.state).in_([State.QUEUED, State.SENDING])
        return sum(
            work.session.exec(select(func.count()).where(condition)).one()
            for condition in (unsettled, col(Incoming.handled_at).is_(None))
        )


def _count(cohort: Cohort, side: Side, kills: int, killed_at: list[float], seconds: float) -> Figures:
    weekly = {message.id: message for message in cohort.rows() if message.purpose == Purpose.FEEDBACK}
    by_state = {state: {m.enrolment_id for m in weekly.values() if m.state == state} for state in State}
    attempts = cohort.rows(Attempt)
    unknowns = {
        weekly[attempt.message_id].enrolment_id: attempt
        for attempt in attempts
        if attempt.outcome == State.UNKNOWN and attempt.message_id in weekly
    }
    by_fault = unknowns.keys() & side.unclear()
    ages = {
        attempt.id: kill - attempt.started_at.timestamp()
        for kill in reversed(killed_at)
        for attempt in [each for each in attempts if each.started_at.timestamp() <= kill][-IN_FLIGHT:]
    }
    by_kill = {
        student
        for student, attempt in unknowns.items()
        if student not in by_fault and attempt.id in ages and attempt.reason == INTERRUPTED
    }
    copies, pressed = side.copies(), side.pressed()
    sent, failed, unknown = (by_state[state] for state in (State.SENT, State.FAILED, State.UNKNOWN))
    return Figures(
        messages=len(weekly),
        kills=kills,
        kills_of_the_sender=len(killed_at),
        sent=len(sent),
        failed=len(failed),
        unknown=len(unknown),
        unknown_by_an_injected_fault=len(by_fault),
        unknown_by_a_kill_in_flight=len(by_kill),
        unknown_then_settled_by_a_press=len(unknowns.keys() & sent),
        longest_such_flight_ms=round(1000 * max((ages[unknowns[each].id] for each in by_kill), default=0)),
        presses=len(pressed),
        seconds=round(seconds),
        duplicates=copies.total() - len(copies),
        unsettled=len(weekly) - len(sent | failed | unknown),
        sent_but_never_arrived=len(sent - copies.keys()),
        failed_but_arrived=len(failed & copies.keys()),
        unknown_with_no_cause=len((unknowns.keys() | unknown) - by_fault - by_kill),
        presses_lost=len(pressed - {m.enrolment_id for m in weekly.values() if m.acknowledged_at}),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--postgres", metavar="ADMIN_URL")
    parser.add_argument("--channel", choices=SIDES, default="telegram")
    parser.add_argument("--messages", type=int, default=5000)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--share", type=float, default=0.004, help="of sends that meet each kind of fault")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        fresh_postgres(given.postgres) if given.postgres else contextlib.nullcontext() as database_url,
        SIDES[given.channel].open() as side,
        Site(Path(folder), side.environment, database_url) as site,
    ):
        processes = 3 if given.postgres else 1
        figures = run(site, side, given.messages, given.kills, processes, given.share, given.seed)
    for field in fields(figures):
        print(f"{field.name.replace('_', ' '):35}{getattr(figures, field.name):6}")
    sys.exit(bool(figures.broken))


if __name__ == "__main__":
    main()
