import asyncio
from datetime import timedelta

import httpx
import pytest
from sqlalchemy.exc import OperationalError
from sqlmodel import select
from starlette.applications import Starlette

from bot.channels.registry import open_channels
from bot.channels.telegram import receiving
from bot.channels.telegram.inbox import Inbox, store_updates
from bot.channels.telegram.receiving import Receiver
from bot.channels.telegram.webhook import SECRET_HEADER, webhook_route
from bot.runtime.service import WEBHOOK_PATH
from bot.store.messages import Incoming


def said(number, person):
    return {"update_id": number, "message": {"from": {"id": person}, "text": "hello"}}


def stored(runtime):
    with runtime.reading() as work:
        return work.session.exec(select(Incoming.update_id).order_by(Incoming.id)).all()


def mark_handled(runtime, incoming_id):
    with runtime.work() as work:
        row = work.session.get_one(Incoming, incoming_id)
        row.handled_at = work.now
        return row.update_id


@pytest.fixture
async def receiver(online):
    async with open_channels(online) as channels:
        yield Receiver(online, channels["telegram"].bot, lambda: None)


async def test_a_chat_is_handled_in_order_and_waits_for_no_other(runtime):
    store_updates(runtime, [said(2**40, person=1), said(11, person=1), said(12, person=2)])
    handled, other_done = [], asyncio.Event()

    async def handle(incoming_id):
        number = mark_handled(runtime, incoming_id)
        if number == 2**40:
            await other_done.wait()
        handled.append(number)
        other_done.set()

    inbox = Inbox(runtime, handle)
    await inbox.drain()
    store_updates(runtime, [said(11, person=1)])
    await inbox.drain()
    assert handled == [12, 2**40, 11]


async def test_an_update_that_fails_is_kept_and_a_busy_database_is_waited_for(runtime):
    store_updates(runtime, [said(1, person=1), said(2, person=1)])
    errors, handled = [KeyError(), OperationalError("", None, OSError())], []

    async def handle(incoming_id):
        if errors:
            raise errors.pop(0)
        handled.append(mark_handled(runtime, incoming_id))

    inbox = Inbox(runtime, handle)
    await inbox.drain()
    await inbox.drain()
    assert handled == [2]
    await Inbox(runtime, handle).drain()
    assert handled == [2, 1]


async def test_an_id_may_be_used_again_after_an_idle_week(runtime):
    store_updates(runtime, [said(1, person=1)])
    handled = []

    async def handle(incoming_id):
        handled.append(mark_handled(runtime, incoming_id))

    await Inbox(runtime, handle).drain()
    runtime.clock.now += timedelta(days=7)
    store_updates(runtime, [said(1, person=2)])
    await Inbox(runtime, handle).drain()
    assert handled == [1, 1]


async def test_an_update_is_confirmed_only_once_it_is_stored(online, server, receiver, monkeypatch):
    update = server.user(1).say("hello")

    def refuse(*_):
        raise OperationalError("", None, OSError())

    with monkeypatch.context() as patch:
        patch.setattr(receiving, "store_updates", refuse)
        for _ in range(2):
            with pytest.raises(OperationalError):
                await receiver.fetch()
    assert not update.confirmed
    assert [await receiver.fetch(), await receiver.fetch()] == [True, False]
    assert update.confirmed
    assert stored(online) == [update.id]


async def test_repeats_are_dropped_and_lower_ids_are_not(online, server, receiver):
    first = server.user(1).say("hello")
    await receiver.fetch()
    await receiver.fetch()
    server.repeat(first)
    await receiver.fetch()
    server.lower_update_id()
    second = server.user(1).say("again")
    while await receiver.fetch():
        pass
    assert stored(online) == [first.id, second.id]
    assert all(each.parameters["allowed_updates"] for each in server.requests)


async def test_polling_outlasts_faults(online, server, receiver):
    for fault in (502, "reset_after"):
        server.fail(fault, method="getUpdates")
    update = server.user(1).say("hello")
    polling = asyncio.create_task(receiver.poll())
    await server.until(lambda: update.confirmed)
    polling.cancel()
    assert stored(online) == [update.id]


async def test_the_webhook_stores_only_updates_that_bear_the_secret(runtime):
    app = Starlette(routes=[webhook_route(runtime, WEBHOOK_PATH, "made-up-secret", lambda: None)])
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1") as client:

        async def post(secret="made-up-secret", **body):
            return (await client.post(WEBHOOK_PATH, headers={SECRET_HEADER: secret}, **body)).status_code

        assert await post("", json=said(1, 1)) == await post("é".encode(), json=said(1, 1)) == 403
        for body in (b"{", b"[]", b'{"update_id": "1"}', b'{"update_id": 1e30}', b"\xff"):
            assert await post(content=body) == 400
        assert await post(content=b" " * 2**21) == 413
        assert await post(json=said(2, 1)) == await post(json=said(2, 1)) == 200
    assert stored(runtime) == [2]
