"""GET /health, for a monitor or a container's check. It says nothing about any course or person."""

import asyncio
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Literal

from sqlalchemy.exc import SQLAlchemyError
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from bot.delivery.faults import channel_faults
from bot.store.work import Runtime
from bot.workflows.staff_reach import any_staff_out_of_reach


@dataclass(frozen=True)
class Health:
    role: Literal["sender", "standby"]
    failing: list[str]
    """The channels that are not getting through, and "staff" if those of some course can't be reached."""


def health_route(runtime: Runtime, health: Callable[[], Health]) -> Route:
    def ask_database() -> tuple[dict[str, str], list[str]]:
        with runtime.reading() as work:
            causes = {channel: fault.cause for channel, fault in channel_faults(work).items()}
            return causes, ["staff"] if any_staff_out_of_reach(work) else []

    async def report(_: Request) -> JSONResponse:
        now = health()
        try:
            causes, others = await asyncio.to_thread(ask_database)
        except SQLAlchemyError:
            return JSONResponse({"status": "down", **asdict(now)}, 503)
        failing = [*sorted({*now.failing, *causes}), *others]
        found = {"role": now.role, "failing": failing, **({"causes": causes} if causes else {})}
        # Restarting this process would not bring a channel back, so that is no 503.
        return JSONResponse({"status": "degraded" if failing else "ok", **found})

    return Route("/health", report)
