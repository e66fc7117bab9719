"""Training a model from nothing, on many finished terms."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator

from engine.course.recipe import RecipeName
from engine.errors import InputError
from engine.prediction import published
from engine.prediction.augmentation import variant
from engine.prediction.examples import Examples, FinishedTerm, Progress, silent
from engine.prediction.inputs import Inputs, class_relative
from engine.prediction.model import Card, Model
from engine.prediction.network import MonotoneGRU, one_thread
from engine.prediction.term import Floats, Term

STEPS = (100, 1200)
"""The fewest and the most."""
STUDENTS_PER_STEP = 10
CLASSES_PER_STEP = 4
RATE = 0.025
DECAY = 0.05
LONGEST_GRADIENT = 0.05
"""So that one odd class cannot throw the weights."""


@one_thread()
def pretrain(
    terms: Sequence[FinishedTerm],
    recipe: RecipeName = "default",
    seed: int = 0,
    credit: str = "",
    progress: Progress = silent,
) -> Model:
    failed = np.concatenate([finished.failed for finished in terms])
    if not ((failed == 0).any() and (failed == 1).any()):
        raise InputError(
            "Pre-training needs students who passed and students who did not. "
            "Add more courses, or use headway finetune."
        )
    card = Card(
        recipe=recipe,
        pretrained_on=tuple(finished.name for finished in terms),
        fingerprints=tuple(finished.fingerprint for finished in terms),
        credit=credit,
        seed=seed,
    )
    torch.manual_seed(seed)
    if not card.method.class_relative:
        network, examples = published.PublishedNetwork(), published.examples_of(terms)
        published.train(network, examples, progress)
        return Model.of(card, network)
    steps = int(np.clip(len(failed) // STUDENTS_PER_STEP, *STEPS))
    return Model.of(card, _train(terms, steps, np.random.default_rng(seed), progress))


def _train(terms: Sequence[FinishedTerm], steps: int, random: Generator, progress: Progress) -> MonotoneGRU:
    network = MonotoneGRU()
    sample = _batch(terms, 40, random)
    network.randomise(sample.own.any(dim=-1).any(dim=0).flatten(), sample.context.any(dim=-1).any(dim=0))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=steps, pct_start=0.15)
    for step in range(steps):
        batch = _batch(terms, CLASSES_PER_STEP, random)
        optimiser.zero_grad()
        torch.autograd.backward(batch.loss(network(batch.own, batch.context)))
        torch.nn.utils.clip_grad_norm_(network.parameters(), LONGEST_GRADIENT)
        optimiser.step()
        schedule.step()
        network.constrain()
        progress("Pre-training", step + 1, steps)
    return network


def _batch(terms: Sequence[FinishedTerm], classes: int, random: Generator) -> Examples:
    # A large course counts for more than a small one, but not in proportion: variety is what transfers.
    chance = np.sqrt([len(finished.failed) for finished in terms])
    chains: list[tuple[Inputs, Term, Floats]] = []
    while len(chains) < classes:
        finished = terms[random.choice(len(terms), p=chance / chance.sum())]
        term, failed = variant(finished.term, finished.failed, random)
        inputs = class_relative(term)
        if inputs.ends:
            chains.append((inputs.chain(random.choice(inputs.ends)), term, failed))
    return Examples.of(chains)
