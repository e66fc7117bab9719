"""A channel that contacts nobody, for the demo and the tests."""

from dataclasses import dataclass

from bot.channels.channel import Channel, Pace
from bot.letter import Letter
from bot.store.messages import Message
from bot.store.people import Address


@dataclass(frozen=True)
class Delivered:
    address: Address
    message: Message
    letter: Letter


class MemoryChannel(Channel):
    pace = Pace(per_second=1000, in_flight=100)

    def __init__(self) -> None:
        self.delivered: list[Delivered] = []

    async def send(self, address: Address, message: Message, letter: Letter) -> str:
        self.delivered.append(Delivered(address, message, letter))
        return str(len(self.delivered))
