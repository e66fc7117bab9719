"""The web server, on the service's own event loop."""

import asyncio
import contextlib
import logging
import os
import socket
from collections.abc import Iterator, Sequence
from urllib.parse import urlsplit

import uvicorn
from starlette.applications import Starlette
from starlette.routing import BaseRoute

from bot.console_links import DEFAULT_LISTEN
from bot.web.links.plain import not_found
from engine.errors import InputError

log = logging.getLogger(__name__)


def open_port(listen: str | None, *, needed: bool) -> socket.socket | None:
    """The socket to serve on. A taken port is no error if nobody named it and no message links to it."""
    address = listen or DEFAULT_LISTEN
    try:
        parts = urlsplit(f"//{address}" if ":" in address else f"//:{address}")
        host, port = parts.hostname or "127.0.0.1", parts.port
    except ValueError:
        port = None
    if port is None:
        raise InputError(f"--listen {address}: write a port, or HOST:PORT, such as {DEFAULT_LISTEN}.")
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
        # Without this, a reply's body waits 40 ms for its headers to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "Unknown host"
        problem = f"Can't listen on {address}: {reason}. Choose another address with --listen."
        if listen or needed:
            raise InputError(problem) from None
        log.info("%s Going on without /health or the console.", problem)
        return None
    log.info("Listening on %s:%d.", *listener.getsockname()[:2])
    return listener


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are for the service, which stops this server along with the rest."""
        yield


async def serve_web(routes: Sequence[BaseRoute], listener: socket.socket, stop: asyncio.Event) -> None:
    config = uvicorn.Config(
        Starlette(routes=routes, exception_handlers={404: not_found}),
        lifespan="off",
        ws="none",
        log_config=None,
        # A page's path is a signed link, which acts for a student.
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=3,
    )
    server = _Server(config)
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(server.serve([listener]))
        await stop.wait()
        server.should_exit = True
