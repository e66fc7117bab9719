"""What the mail server and the WeCom stand-in share: a thread, a port, and faults to order."""

import asyncio
import contextlib
import math
import random
import socket
import threading
from dataclasses import dataclass

from tests.support.telegram.wire import Connection


@dataclass
class Trouble:
    shares: dict
    to: str | None
    times: float
    dice: random.Random


class LoopbackServer:
    """Besides its own error codes, a subclass knows three kinds of fault:

    "reset_before"   the connection drops; nothing is accepted
    "reset_after"    the message is accepted, then the connection drops
    "withhold"       the message is accepted, and no reply ever comes
    """

    def __init__(self):
        self.messages = []
        self.blocked = set()
        self.struck = []
        """Each fault met, as (recipient, kind)."""
        self.latency = 0
        """Seconds between taking a message and saying so."""
        self.port = 0
        self._troubles = []
        self._transports = []

    def __enter__(self):
        self._open = contextlib.ExitStack()
        runner = self._open.enter_context(contextlib.closing(asyncio.new_event_loop()))
        self.loop, self._stopping = runner, asyncio.Event()
        thread = threading.Thread(target=runner.run_until_complete, args=[self._live()], daemon=True)
        thread.start()
        self._open.callback(thread.join)
        self._call(self._listen(self._reserve()))
        return self

    def __exit__(self, *_):
        self._call(self._hang_up())
        self.loop.call_soon_threadsafe(self._stopping.set)
        self._open.close()

    def received(self, handle):
        return [message for message in self.messages if message.to == handle.lower()]

    def block(self, handle):
        """From now on there is no such recipient."""
        self.blocked.add(handle.lower())

    def fail(self, kind, to=None, times=1):
        self._troubles.append(Trouble({kind: 1}, to, times, random.Random(0)))

    def fail_randomly(self, shares, seed=0):
        self._troubles.append(Trouble(shares, None, math.inf, random.Random(seed)))

    def heal(self):
        self._troubles.clear()

    @contextlib.contextmanager
    def outage(self):
        """Drops every connection and refuses new ones."""
        self._call(self._hang_up())
        reserved = self._reserve()
        try:
            yield
        finally:
            self._call(self._listen(reserved))

    def fault_for(self, handle):
        for trouble in self._troubles:
            if trouble.times > 0 and trouble.to in (None, handle):
                weights = [*trouble.shares.values(), 1 - sum(trouble.shares.values())]
                if (kind := trouble.dice.choices([*trouble.shares, None], weights)[0]) is not None:
                    trouble.times -= 1
                    self.struck.append((handle, kind))
                    return kind
        return None

    async def start(self, listener):
        """An asyncio server on this socket, which adds each connection's transport to `_transports`."""
        raise NotImplementedError

    def _reserve(self):
        listener = socket.socket(proto=socket.IPPROTO_TCP)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(("127.0.0.1", self.port))
        self.port = listener.getsockname()[1]
        return listener

    def _call(self, coroutine):
        asyncio.run_coroutine_threadsafe(coroutine, self.loop).result()

    async def _live(self):
        await self._stopping.wait()
        left = asyncio.all_tasks() - {asyncio.current_task()}
        for task in left:
            task.cancel()
        await asyncio.gather(*left, return_exceptions=True)

    async def _listen(self, listener):
        self._server = await self.start(listener)

    async def _hang_up(self):
        self._server.close()
        while self._transports:
            self._transports.pop().abort()
        await asyncio.sleep(0)


class HttpServer(LoopbackServer):
    async def start(self, listener):
        return await asyncio.start_server(self._serve, sock=listener)

    async def answer(self, connection):
        """Serves one request, and says whether the connection stays open."""
        raise NotImplementedError

    async def _serve(self, reader, writer):
        self._transports.append(writer.transport)
        connection = Connection(reader, writer)
        with contextlib.suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            while await self.answer(connection):
                pass
        connection.reset()
