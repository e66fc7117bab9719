"""What a channel must do, and what it may say went wrong.

An error's text is stored and logged, so it must hold no secret, address or message text.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from bot.config import Config
from bot.letter import Letter
from bot.store.messages import Message
from bot.store.people import Address


class SendError(Exception):
    pass


class NotSentError(SendError):
    """It certainly did not leave. This message is tried again later, and the others go on."""


class DeclinedError(NotSentError):
    """The service said no, and it is not known whether it means this message or every message.

    The sends around it decide. If the channel works, a `final` refusal fails the message.
    """

    def __init__(self, cause: str, *, final: bool = True) -> None:
        super().__init__(cause)
        self.final = final


class UnreachableError(SendError):
    """It certainly did not leave, and no other would. The channel rests until `check` passes."""


class ShutOutError(UnreachableError):
    """The service, or something on the way to it, answers, and refuses us whoever the recipient is."""


class MisconfiguredError(ShutOutError):
    """The service refuses our credentials. The text names the setting to put right."""


class WaitError(SendError):
    """It did not leave, and the service wants no sends at all for `retry_after` seconds."""

    def __init__(self, retry_after: float, cause: str = "") -> None:
        super().__init__(cause or f"The service asks for a pause of {retry_after:.0f} s.")
        self.retry_after = retry_after


class BlockedError(SendError):
    """This address takes nothing from us. The student's next address is tried."""


class DoubtfulBlockError(BlockedError):
    """A block, unless several recipients meet it in a row: then it is the channel that is cut off."""


class RejectedError(SendError):
    """This message will never be accepted."""


class UnknownOutcomeError(SendError):
    """It may have arrived, so it is not sent again unasked. Any unforeseen exception counts as this."""


@dataclass(frozen=True)
class Pace:
    """A service's limits."""

    per_second: float
    """The most sends that may arrive within any one second. 0.5 is one in any two seconds."""
    address_gap: float = 0
    """Seconds between two messages to one address."""
    in_flight: int = 1
    """The most sends under way at once, and so the most that a crash can leave unknown."""


class Channel(ABC):
    """One way of reaching people. Building one contacts nobody."""

    pace: Pace

    @abstractmethod
    async def send(self, address: Address, message: Message, letter: Letter) -> str | None:
        """Send `letter`, which is one part of `message`, once. Returns the service's id for it, if any."""

    def split(self, letter: Letter) -> Sequence[Letter]:
        """The parts that a letter goes in, the same each time. Each is paced and recorded by itself."""
        return [letter]

    async def check(self) -> None:  # noqa: B027
        """Raise UnreachableError if no send could work now. Asked at first, after trouble and when idle."""

    async def examine(self, config: Config) -> str:
        """For `headway doctor`: check all that can be checked, and say what was found."""
        await self.check()
        return f"The server accepts us. Students' links lead to {config.public_url}."

    async def close(self) -> None:  # noqa: B027
        """Let go of any connections."""
