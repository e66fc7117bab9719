"""The pacer against a simulated clock and network."""

import heapq
import random

import pytest

from bot.channels.channel import Pace
from bot.outbox.pacing import Pacer

PACE = Pace(per_second=30, address_gap=1, in_flight=30)


def arrivals(delay, count=900, pace=PACE):
    """When each send reaches the server, if sends start as soon as they may and each way takes `delay()`."""
    pacer, now, replies, arrived = Pacer(pace), 0.0, [], []
    while len(arrived) < count:
        while replies and replies[0][0] <= now:
            pacer.end(heapq.heappop(replies)[2], now, accepted=True)
        for _ in range(pacer.room(now)):
            arrived.append(now + delay())
            heapq.heappush(replies, (arrived[-1] + delay(), len(arrived), pacer.start(len(arrived), now)))
        now = max(now + 0.001, min([pacer.opens_at(now), *(reply[0] for reply in replies)]))
    return sorted(arrived)


def test_a_steady_network_is_used_to_within_two_percent_of_the_limit():
    times = arrivals(lambda: 0.075)
    assert 29.4 < (len(times) - 1) / (times[-1] - times[0]) <= 30


@pytest.mark.parametrize("seed", range(3))
def test_no_second_sees_too_many_however_the_delay_jumps(seed):
    dice = random.Random(seed)
    times = arrivals(lambda: 0.075 + (dice.random() < 0.1) * dice.uniform(0, 0.4))
    assert min(later - earlier for earlier, later in zip(times, times[30:], strict=False)) >= 1


@pytest.mark.parametrize("per_minute", [30, 90])
def test_a_limit_by_the_minute_is_kept_and_nearly_reached(per_minute):
    times = arrivals(lambda: 0.075, 200, Pace(per_second=per_minute / 60, in_flight=3))
    spans = [later - earlier for earlier, later in zip(times, times[per_minute:], strict=False)]
    assert 60 <= min(spans) <= max(spans) < 62


def test_a_reply_too_keeps_to_a_limit_by_the_minute():
    pacer = Pacer(Pace(per_second=0.5))
    pacer.end(pacer.start(0, now=0, urgent=True), now=0, accepted=True)
    assert [pacer.room(now, urgent=True) for now in (1.9, 2.1)] == [0, 1]


def test_an_address_rests_from_the_latest_that_its_message_can_have_arrived():
    pacer = Pacer(PACE)
    pacer.end(pacer.start(1, now=0), now=0.1, accepted=True)
    pacer.end(pacer.start(2, now=0), now=0.4, accepted=True)
    assert pacer.resting(0.5) == pytest.approx({1: 1.01, 2: 1.31})
    assert pacer.resting(1.1).keys() == {2}


def test_while_people_are_talking_the_bulk_leaves_room_for_a_reply():
    pacer = Pacer(PACE)
    pacer.end(pacer.start(0, now=0, urgent=True), now=0, accepted=True)
    for now in (step / 100 for step in range(100, 250)):
        for _ in range(pacer.room(now)):
            pacer.end(pacer.start(1, now), now, accepted=True)
        assert pacer.room(now, urgent=True) >= 1
