"""Fitting a pre-trained model to a course's own finished terms, and checking that it helped."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from engine.prediction import published
from engine.prediction.examples import Examples, FinishedTerm, Progress, silent
from engine.prediction.model import Model, fail_rate
from engine.prediction.network import MonotoneGRU, one_thread

FEWEST = 5
"""Passes, and fails, below which nothing can be validated."""
STEPS = 40
RATE = 0.006
BATCH = 512
HOLD = 10.0
"""The pull toward the pre-trained weights, in students: a longer history may move them further."""
CALIBRATION_HOLD = (10.0, 1.0)
"""The same for the slope and the offset."""


@dataclass(frozen=True)
class Finetuning:
    model: Model
    kept: Literal["fine-tuned", "pre-trained"]
    students: int
    fails: int
    pretrained_loss: float | None = None
    """Cross-entropy on students held out, after recalibration. None if there were too few to validate."""
    finetuned_loss: float | None = None


@one_thread()
def finetune(
    base: Model, terms: Sequence[FinishedTerm], seed: int = 0, progress: Progress = silent
) -> Finetuning:
    torch.manual_seed(seed)
    failed = np.concatenate([finished.failed for finished in terms])
    base = base.amended(
        finetuned_on=(*base.card.finetuned_on, *(finished.name for finished in terms)),
        fingerprints=(*base.card.fingerprints, *(finished.fingerprint for finished in terms)),
        fail_rate=fail_rate(failed),
    )
    examples, student = _examples(base, terms)
    outcomes = torch.zeros(int(student.max()) + 1).scatter_reduce(0, student, examples.failed, "amax")
    students, fails = len(outcomes), int(outcomes.sum())
    counts = int(np.count_nonzero(~np.isnan(failed))), int(np.nansum(failed))
    if min(fails, students - fails) < FEWEST:
        return Finetuning(_recalibrated(base, examples, students), "pre-trained", *counts)

    method = base.card.method
    folds, rounds = method.finetuning_folds
    # Dealing the fails out first gives each fold its share of them.
    fold = (torch.rand(students) - outcomes).argsort().argsort()[student] % folds
    losses = np.zeros(2)
    for number in range(rounds):
        progress("Fine-tuning", number, rounds + 1)
        taught, held_out = (examples.only(part.nonzero()[:, 0]) for part in (fold != number, fold == number))
        size = students * (1 - 1 / folds)
        start = _recalibrated(base, taught, size)
        tuned = _tuned(start if method.calibrates else base, taught, size)
        losses += [float(held_out.loss(_logits(model, held_out))) / rounds for model in (start, tuned)]
    progress("Fine-tuning", rounds, rounds + 1)
    model = _recalibrated(base, examples, students) if method.calibrates else base
    keep_tuned = method.always_keeps_finetuning or losses[1] < losses[0]
    if keep_tuned:
        model = _tuned(model, examples, students)
    progress("Fine-tuning", rounds + 1, rounds + 1)
    return Finetuning(model, "fine-tuned" if keep_tuned else "pre-trained", *counts, *losses.tolist())


def _examples(base: Model, terms: Sequence[FinishedTerm]) -> tuple[Examples, Tensor]:
    """Every sequence that can be scored, and whose it is. Someone who repeats a course is one student."""
    chains, owners = [], []
    for finished in terms:
        inputs = base.inputs(finished.term)
        for last in inputs.ends:
            chains.append((inputs.chain(last), finished.term, finished.failed))
            owners.append(finished.ids)
    examples = Examples.of(chains)
    scored = examples.scored.any(dim=0).nonzero()[:, 0]
    return examples.only(scored), torch.from_numpy(pd.factorize(np.concatenate(owners)[scored.numpy()])[0])


@torch.no_grad()
def _logits(model: Model, examples: Examples) -> Tensor:
    logits: Tensor = model.network()(examples.own, examples.context).mean(dim=0, keepdim=True)
    return model.card.slope * logits + model.card.offset


def _recalibrated(model: Model, examples: Examples, students: float) -> Model:
    """Platt scaling, held near no change so that a history without fails still gives finite risks."""
    logits = _logits(model, examples)
    change = torch.zeros(2, requires_grad=True)
    optimiser = torch.optim.LBFGS([change], line_search_fn="strong_wolfe", tolerance_change=1e-6)

    def loss() -> Tensor:
        optimiser.zero_grad()
        held = (torch.tensor(CALIBRATION_HOLD) * change.square()).sum() / students
        total = examples.loss(logits * change[0].exp() + change[1]) + held
        torch.autograd.backward(total)
        return total

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    slope, offset = float(change.detach()[0].exp()), float(change.detach()[1])
    return model.amended(slope=slope * model.card.slope, offset=slope * model.card.offset + offset)


def _tuned(model: Model, examples: Examples, students: float) -> Model:
    network = model.network()
    if not isinstance(network, MonotoneGRU):
        published.train(network, examples, silent)
        return Model.of(model.card, network)
    starts = [weights.detach().clone() for weights in network.parameters()]
    optimiser = torch.optim.Adam(network.parameters(), RATE, fused=True)
    for _ in range(STEPS):
        batch = examples.only(torch.randperm(len(examples))[:BATCH])
        logits = model.card.slope * network(batch.own, batch.context) + model.card.offset
        moves = [
            (now - start).square().sum() for now, start in zip(network.parameters(), starts, strict=True)
        ]
        optimiser.zero_grad()
        torch.autograd.backward(batch.loss(logits) + HOLD / students * torch.stack(moves).sum() / len(logits))
        optimiser.step()
        network.constrain()
    return Model.of(model.card, network)
