"""PT-GRU as published: min-max inputs, demographics, mean pooling, and 300 epochs of SGD."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from engine.course.signals import POSITION, SIGNALS
from engine.prediction.augmentation import STAND_INS
from engine.prediction.examples import Examples, FinishedTerm, Progress
from engine.prediction.inputs import Inputs
from engine.prediction.term import COUNTS, TRAITS, Floats, Term

UNITS = 64
DROPOUT = 0.3
BATCH = 512
EPOCHS = 300
RATE, MOMENTUM = 0.1, 0.9
"""The paper gives no learning rate."""
PUBLISHED = [POSITION[signal.name] for signal in SIGNALS if signal.letter]


def min_max(term: Term) -> Floats:
    """Weeks by signals by students, scaled within each week's class. A blank is 0."""
    low = np.fmin.reduce(term.values, axis=2, keepdims=True)
    spread = np.fmax.reduce(term.values, axis=2, keepdims=True) - low
    alike = np.where(COUNTS[:, None], np.sign(term.values), term.values)
    return np.nan_to_num(np.where(spread > 0, (term.values - low) / np.maximum(spread, 1e-9), alike))


def published_inputs(term: Term) -> Inputs:
    scaled = min_max(term)
    scaled[:, POSITION["clicks"]] = term.values[:, POSITION["clicks"]] > 0
    seen = np.maximum.accumulate(~np.isnan(term.values).all(axis=2))
    for name, source in STAND_INS.items():
        scaled[seen[:, POSITION[name]], POSITION[source]] = 0
    weeks = np.flatnonzero(term.teaching)
    return Inputs(scaled[weeks, :, None], np.tile(term.traits, (len(weeks), 1, 1)), weeks)


def examples_of(terms: Sequence[FinishedTerm]) -> Examples:
    examples = Examples.of([(published_inputs(past.term), past.term, past.failed) for past in terms])
    return examples.only(examples.scored.any(dim=0).nonzero()[:, 0])


class PublishedNetwork(nn.Module):
    def __init__(self, cell: type[nn.GRU] | type[nn.LSTM] = nn.GRU) -> None:
        super().__init__()
        self.recurrent = cell(len(PUBLISHED) + TRAITS, UNITS)
        self.dropout = nn.Dropout(DROPOUT)
        self.head = nn.Linear(UNITS, 1)
        with torch.no_grad():
            # What pre-training may never see should have no effect until some training has.
            unseen = [PUBLISHED.index(POSITION["reflection"]), *range(-TRAITS, 0)]
            self.recurrent.get_parameter("weight_ih_l0")[:, unseen] = 0

    def forward(self, own: Tensor, context: Tensor) -> Tensor:
        """The log odds of not passing: one member by steps by students."""
        signals = own[:, :, 0].clone()
        for name, source in STAND_INS.items():
            signals[:, POSITION[name]] += signals[:, POSITION[source]]
        states, _ = self.recurrent(torch.cat([signals[:, PUBLISHED], context], dim=1).transpose(1, 2))
        pooled = states.cumsum(dim=0) / torch.arange(1, len(states) + 1)[:, None, None]
        logits: Tensor = self.head(self.dropout(pooled))
        return logits.permute(2, 0, 1)


def train(network: nn.Module, examples: Examples, progress: Progress) -> None:
    optimiser = torch.optim.SGD(network.parameters(), RATE, MOMENTUM)
    network.train()
    for epoch in range(EPOCHS):
        for chosen in torch.split(torch.randperm(len(examples)), BATCH):
            batch = examples.only(chosen)
            optimiser.zero_grad()
            torch.autograd.backward(batch.loss(network(batch.own, batch.context)))
            optimiser.step()
        progress("Training as published", epoch + 1, EPOCHS)
    network.eval()
