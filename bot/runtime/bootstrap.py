"""The one place that builds a Runtime, and so gives workflows the means to word what they send."""

from bot.config import Config
from bot.store.work import Clock, Runtime, system_clock


def new_runtime(config: Config, clock: Clock = system_clock, preview: bool = False) -> Runtime:
    return Runtime(config, clock, preview)
