"""Where Telegram posts updates."""

import asyncio
import hashlib
import hmac
import json
from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from bot.channels.telegram.inbox import store_updates
from bot.store.database import signing_key
from bot.store.work import Runtime

SECRET_HEADER = "X-Telegram-Bot-Api-Secret-Token"
LARGEST_UPDATE = 2**20


def webhook_secret(runtime: Runtime) -> str:
    """The same in every process of the service, and no clue to the key that signs links."""
    with runtime.work() as work:
        return hmac.new(signing_key(work.session).encode(), b"webhook", hashlib.sha256).hexdigest()


def webhook_route(runtime: Runtime, path: str, secret: str, on_stored: Callable[[], None]) -> Route:
    async def receive(request: Request) -> Response:
        if not hmac.compare_digest(request.headers.get(SECRET_HEADER, "").encode(), secret.encode()):
            return Response(status_code=403)
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > LARGEST_UPDATE:
                return Response(status_code=413)
        try:
            update = json.loads(body)
        except (ValueError, RecursionError):
            return Response(status_code=400)
        number = update.get("update_id") if isinstance(update, dict) else None
        if type(number) is not int or not 0 <= number < 2**63:
            return Response(status_code=400)
        # Telegram repeats an update until it gets a 200, so that waits for the commit.
        await asyncio.to_thread(store_updates, runtime, [update])
        on_stored()
        return Response()

    return Route(path, receive, methods=["POST"])
