"""The server: its thread, the path of a request, and the controls that tests use."""

import asyncio
import contextlib
import math
import random
import re
import socket
import threading

from tests.support.telegram.chats import BOT, Chats
from tests.support.telegram.faults import REFUSALS, Fault, RateLimits, Throttle
from tests.support.telegram.methods import Methods, check_call
from tests.support.telegram.records import Refusal, Request, Update
from tests.support.telegram.updates import Updates
from tests.support.telegram.user import User
from tests.support.telegram.waiting import PATIENCE, until, wait_until
from tests.support.telegram.wire import Connection, decode

ROUTE = re.compile(r"/(?P<download>file/)?bot(?P<token>[^/]+)/(?P<name>.+)")


class FakeTelegram:
    """`latency` is the round trip in seconds: half passes before a request arrives, half after."""

    token = f"{BOT['id']}:made-up-token-for-the-stand-in-0000"
    username = BOT["username"]

    def __init__(self, latency=0, rate_limits=False):
        self.latency = latency
        self.requests = []
        self._throttle = Throttle(RateLimits() if rate_limits is True else rate_limits)
        self._lock = threading.RLock()
        self._chats = Chats()
        self._users = {}
        self._faults = []
        self._connections = set()
        self._crashes = []

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._updates = Updates(self._loop, self._lock)
        self._methods = Methods(self._chats, self._updates, self._throttle)
        self._thread = threading.Thread(target=self._loop.run_forever, name="telegram", daemon=True)
        self._thread.start()
        listener = _bind(0)
        self._port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}"
        self._run(self._listen(listener))
        return self

    def __exit__(self, *_):
        self._run(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        # To the client a crash here looks like a reset, which it might well survive unnoticed.
        if self._crashes:
            raise RuntimeError("the stand-in crashed on a request") from self._crashes[0]

    def user(self, id, first_name="Ada", language_code="en", *, started=False):
        """The person with this id. With `started`, the bot may write to them though they said nothing."""
        with self._lock:
            if id not in self._users:
                self._users[id] = User(id, first_name, language_code, self._chats, self._updates, self._lock)
            self._chats.by_id[id].started |= started
            return self._users[id]

    @property
    def environment(self):
        return {"HEADWAY_TELEGRAM_API_URL": self.url, "HEADWAY_TELEGRAM_TOKEN": self.token}

    @property
    def messages(self):
        return list(self._chats.messages)

    @property
    def pending(self):
        """Updates not yet confirmed, whether handed over or not."""
        return list(self._updates.pending)

    @property
    def handed_over(self):
        """Updates written to a poller that was still connected, or that a webhook replied to."""
        return list(self._updates.handed_over)

    @property
    def confirmed(self):
        return [update for update in self.handed_over if update.confirmed]

    @property
    def rate_limited(self):
        return self._throttle.refused

    def wait_until(self, condition, timeout=PATIENCE):
        return wait_until(condition, timeout, self._lately)

    async def until(self, condition, timeout=PATIENCE):
        return await until(condition, timeout, self._lately)

    def repeat(self, update):
        """Delivers an update again under the same id."""
        again = Update(update.id, update.kind, update.body)
        with self._lock:
            self._updates.enqueue(again)
        return again

    def lower_update_id(self, to=1000):
        """Restarts the ids, as Telegram may after an idle week."""
        with self._lock:
            self._updates.next_id = to

    def expire_presses(self):
        """Ages every press: those not yet fetched are lost, and none can be answered any more."""
        with self._lock:
            self._chats.open_presses.clear()
            self._updates.pending[:] = [each for each in self.pending if each.kind != "callback_query"]

    def fail(self, kind, method="sendMessage", chat=None, times=1, retry_after=1):
        """Spoils the next matching calls. A method of None matches all, and `times` may be math.inf."""
        with self._lock:
            self._faults.append(Fault({kind: 1}, method, chat, times, retry_after))

    def fail_randomly(self, shares, seed=0, method="sendMessage", retry_after=1):
        """Spoils each kind's share of the calls from now on."""
        with self._lock:
            self._faults.append(Fault(shares, method, None, math.inf, retry_after, random.Random(seed)))

    def heal(self):
        with self._lock:
            self._faults.clear()

    @contextlib.contextmanager
    def outage(self):
        """Drops every connection and refuses new ones."""
        self._run(self._hang_up())
        # Bound but not listening, so that nothing else takes the port meanwhile.
        listener = _bind(self._port)
        try:
            yield
        finally:
            self._run(self._listen(listener))

    def _lately(self):
        return f"{len(self.pending)} updates are pending, and the last requests were {self.requests[-3:]}"

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _listen(self, listener):
        self._server = await asyncio.start_server(self._accept, sock=listener, backlog=1024)

    async def _hang_up(self):
        self._server.close()
        for connection in self._connections:
            connection.reset()
        # The sockets close on the loop's next turn.
        await asyncio.sleep(0)

    async def _stop(self):
        await self._hang_up()
        while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks, timeout=0.1)

    async def _accept(self, reader, writer):
        connection = Connection(reader, writer)
        self._connections.add(connection)
        try:
            while await self._exchange(connection):
                pass
        except (OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            # The client died or left, or the server is stopping.
            pass
        except Exception as error:
            self._crashes.append(error)
        finally:
            self._connections.discard(connection)
            connection.reset()

    async def _exchange(self, connection):
        """Serves one request, and says whether the connection stays open."""
        path, fields = await connection.read()
        await self._travel()
        route = ROUTE.fullmatch(path)
        name = ("download" if route["download"] else route["name"]) if route else path
        request = Request(name, fields)
        self.requests.append(request)
        try:
            result = await self._perform(request, route)
        except Refusal as refusal:
            status, reply = refusal.status, refusal.reply
        else:
            if name == "getUpdates":
                result = self._hand_over(result, request, connection)
            status, reply = 200, result if name == "download" else {"ok": True, "result": result}
        if request.fault == "withhold":
            await connection.stay_silent()
        if request.fault not in (None, *REFUSALS):
            return False
        request.status, request.reply = status, reply
        await self._travel()
        if connection.abandoned:
            return False
        connection.write(status, reply)
        return True

    async def _travel(self):
        if self.latency:
            await asyncio.sleep(self.latency / 2)

    async def _perform(self, request, route):
        if not route:
            raise Refusal(404, "Not Found")
        if route["token"] != self.token:
            raise Refusal(401, "Unauthorized")
        with self._lock:
            request.parameters = decode(request.parameters)
            self._inject_fault(request)
            if request.fault == "reset_before":
                return []
            if route["download"]:
                result = self._download(route["name"])
            else:
                check_call(request.method, request.parameters)
                result = getattr(self._methods, request.method)(**request.parameters)
            request.accepted = not asyncio.iscoroutine(result)
        if not request.accepted:
            result = await result
            request.accepted = True
        return result

    def _inject_fault(self, request):
        for fault in self._faults:
            if kind := fault.strike(request):
                request.fault = kind
                if kind in REFUSALS:
                    raise fault.refusal(kind)
                return

    def _download(self, path):
        upload = self._chats.files.get(path.removeprefix("documents/"))
        if upload is None:
            raise Refusal(404, "Not Found")
        return upload.content

    def _hand_over(self, updates, request, connection):
        if not (request.fault or connection.abandoned):
            with self._lock:
                self._updates.hand_over(updates)
        return [update.as_json() for update in updates]


def _bind(port):
    # asyncio turns off Nagle's delay only for sockets that name their protocol.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    listener.bind(("127.0.0.1", port))
    return listener
