"""Logs that hold no secret and nothing that anyone wrote.

Every worker imports this, so it stays light: a chart should not wait for pydantic and SQLAlchemy to load.
"""

import logging
import re
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import unquote, urlsplit

from bot.runtime.worker import Worker

if TYPE_CHECKING:
    from bot.config import Config

T = TypeVar("T")
TOKEN = re.compile(r"\d{5,}(:|%3A)[\w-]{20,}|(?<=access_token=)[^&\s]+", re.ASCII)


class Discreet(logging.Formatter):
    def __init__(self, config: "Config") -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S%z")
        values = [value.get_secret_value() for _, value in config if hasattr(value, "get_secret_value")]
        passwords = [urlsplit(value).password or "" for value in values if "@" in value]
        secrets = {*values, *passwords, *map(unquote, passwords)} - {""}
        self._secrets = sorted(secrets, key=len, reverse=True)

    def format(self, record: logging.LogRecord) -> str:
        record.exc_text = None  # Another handler may have left its own rendering there.
        text = super().format(record)
        for secret in self._secrets:
            text = text.replace(secret, "[secret]")
        return TOKEN.sub("[secret]", text)

    def formatException(self, ei: Any) -> str:
        """Where it happened and its kind. An exception's own words may quote a student's name or message."""
        from bot.store.database import PASSING_TROUBLE
        from bot.store.disk import lacks_room

        error = ei[1]
        if lacks_room(error):
            return "The disk is full. Free some space: the work is then done, with no restart."
        kinds = [type(each).__name__ for each in (error, getattr(error, "__cause__", None)) if each]
        # While the database is away, every part says so every few seconds. Tracebacks would bury the log.
        frames = [] if isinstance(error, PASSING_TROUBLE) else traceback.format_tb(ei[2])
        return "".join(frames) + ", from ".join(kinds)


@contextmanager
def discreet_logs(formatter: Discreet, level: int = logging.INFO) -> Iterator[None]:
    """Log Headway's own doings to standard error, and only the troubles of libraries."""
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    logging.root.addHandler(handler)
    logging.getLogger("bot").setLevel(level)
    try:
        yield
    finally:
        logging.root.removeHandler(handler)
        logging.getLogger("bot").setLevel(logging.NOTSET)


class DiscreetWorker(Worker):
    """A worker process starts with no log handler, and so would print its lines undated and unfiltered."""

    def __init__(self, config: "Config") -> None:
        super().__init__()
        self._formatter = Discreet(config)

    async def run(self, job: Callable[[], T]) -> T:
        return await super().run(partial(_discreetly, self._formatter, job))


def _discreetly(formatter: Discreet, job: Callable[[], T]) -> T:
    with discreet_logs(formatter):
        return job()
