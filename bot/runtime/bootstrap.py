"""The one place that builds a Runtime, and so gives workflows the means to word what they send."""

from bot.config import Config
from bot.letter import Letter
from bot.store.people import Recipient
from bot.store.work import Clock, Runtime, system_clock


def new_runtime(config: Config, clock: Clock = system_clock, preview: bool = False) -> Runtime:
    return Runtime(config, _compose, clock, preview)


def _compose(recipient: Recipient, content: object) -> Letter:
    from bot.replies.unasked import compose  # Most commands send nothing, and need not wait for this.

    return compose(recipient, content)
