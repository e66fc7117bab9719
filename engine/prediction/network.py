"""The default network as a module that torch can train."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from engine.course.signals import SIGNALS
from engine.prediction import gru
from engine.prediction.term import Floats

TORCH = gru.Library[Tensor](
    torch.tanh,
    torch.sigmoid,
    torch.baddbmm,
    torch.lerp,
    torch.broadcast_to,
    torch.zeros,
    torch.split,
    torch.cat,
)


@contextmanager
def one_thread() -> Iterator[None]:
    """These networks are too small to gain from threads, and a result should not depend on the cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@one_thread()
@torch.no_grad()
def on_arrays(network: nn.Module, own: Floats, context: Floats) -> Floats:
    logits: Floats = network(torch.from_numpy(own), torch.from_numpy(context)).numpy()
    return logits


class MonotoneGRU(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        for name, shape in gru.SHAPES.items():
            self.register_parameter(name, nn.Parameter(torch.zeros(shape)))

    @torch.no_grad()
    def randomise(self, own_seen: Tensor, context_seen: Tensor) -> None:
        """Starting weights. An input that training never sees keeps a weight of 0, and so has no effect."""
        weights = dict(self.named_parameters())
        weights["context"].normal_(0, 0.15).mul_(context_seen)
        weights["gates"].normal_(0, 0.1)
        weights["gate_bias"].normal_(0, 0.7)[:, : len(SIGNALS)] = 0
        weights["own"].normal_(-0.05, 0.2).mul_(own_seen)
        weights["recurrent"].normal_(-0.05, 0.08)
        self.constrain()

    @torch.no_grad()
    def constrain(self) -> None:
        for name in ("own", "recurrent", "direct"):
            self.get_parameter(name).clamp_(min=0)

    def forward(self, own: Tensor, context: Tensor) -> Tensor:
        return gru.log_odds(TORCH, dict(self.named_parameters()), own, context)
