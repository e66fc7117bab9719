"""GET /health, for a monitor or a container's check. It says nothing about any course or person."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from sqlalchemy.exc import SQLAlchemyError
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from bot.outbox.faults import channel_faults
from bot.store.database import sqlite_file
from bot.store.disk import is_full, lacks_room
from bot.store.work import Runtime
from bot.workflows.views.staff_reach import any_staff_out_of_reach

ANSWER_SECONDS = 5.0


@dataclass(frozen=True)
class Health:
    role: Literal["sender", "standby"]
    failing: list[str]
    """The channels that are not getting through, and the parts of the service that are in trouble."""
    stalled: bool = False
    """The scheduler is frozen."""


def health_route(runtime: Runtime, health: Callable[[], Health]) -> Route:
    def ask_database() -> tuple[dict[str, str], list[str]]:
        with runtime.reading() as work:
            causes = {channel: fault.cause for channel, fault in channel_faults(work).items()}
            others = ["staff"] if any_staff_out_of_reach(work) else []
        file = sqlite_file(runtime.config.database_url.get_secret_value())
        return causes, others + (["disk"] if file and is_full(file) else [])

    async def report(_: Request) -> JSONResponse:
        now = health()
        down = now.stalled
        try:
            causes, others = await asyncio.wait_for(asyncio.to_thread(ask_database), ANSWER_SECONDS)
        except (SQLAlchemyError, TimeoutError) as error:
            causes, others, down = {}, ["disk" if lacks_room(error) else "database"], True
        failing = sorted({*now.failing, *causes, *others, *(["scheduler"] if now.stalled else [])})
        found = {"role": now.role, "failing": failing, **({"causes": causes} if causes else {})}
        if down:
            return JSONResponse({"status": "down", **found}, 503)
        # Restarting this process would not bring a channel back or make room, so that is no 503.
        return JSONResponse({"status": "degraded" if failing else "ok", **found})

    return Route("/health", report)
