"""A trained model, and its safetensors file."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field
from threadpoolctl import ThreadpoolController

from engine.course.recipe import RECIPES, Recipe, RecipeName
from engine.course.settings import SETTINGS_FILE, CourseSettings
from engine.course.signals import NAMES
from engine.errors import InputError
from engine.folder.load import load_roster
from engine.model_file import model_bytes, open_model
from engine.prediction import gru
from engine.prediction.inputs import Inputs, class_relative
from engine.prediction.term import Flags, Floats, Term

if TYPE_CHECKING:
    # Only training and the published recipe wait for torch to load.
    from torch import nn

KIND, FORMAT = "risk", 1
SHIPPED = Path(__file__).parent / "weights"
CHUNK = 1024
"""Students to a pass, so that the work stays in the processor's cache."""
Forward = Callable[[Floats, Floats], Floats]
"""A network: from `own` and `context`, the log odds as members by steps by students."""


class Card(BaseModel):
    """What a model file says about itself."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    recipe: RecipeName
    signals: tuple[str, ...] = NAMES
    """The order of the inputs."""
    pretrained_on: tuple[str, ...]
    finetuned_on: tuple[str, ...] = ()
    fingerprints: tuple[str, ...] = ()
    """Of every term that it has learnt from."""
    credit: str = ""
    seed: int = 0
    fail_rate: float | None = Field(None, gt=0, lt=1)
    """The share who did not pass in the course's own history."""
    slope: float = Field(1, gt=0)
    offset: float = 0
    """With `slope`, recalibrates the network's log odds."""

    @property
    def method(self) -> Recipe:
        return RECIPES[self.recipe]


@dataclass(frozen=True, eq=False)
class Model:
    card: Card
    weights: dict[str, Floats]

    @classmethod
    def of(cls, card: Card, network: "nn.Module") -> Self:
        return cls(card, {name: tensor.numpy().copy() for name, tensor in network.state_dict().items()})

    @cached_property
    def digest(self) -> str:
        """Changes when anything that bears on a prediction does."""
        digest = hashlib.sha256(self.card.model_dump_json().encode())
        for name in sorted(self.weights):
            digest.update(name.encode() + self.weights[name].tobytes())
        return digest.hexdigest()

    @property
    def heeded(self) -> Flags:
        """By signal: training has given it some weight."""
        if not self.card.method.class_relative:
            return np.ones(len(NAMES), bool)
        return np.asarray(self.weights["own"].any(axis=(0, 1)).reshape(len(NAMES), -1).any(axis=1))

    def amended(self, **card: object) -> Self:
        return replace(self, card=self.card.model_copy(update=card))

    def network(self) -> "nn.Module":
        import torch

        from engine.prediction.network import MonotoneGRU
        from engine.prediction.published import PublishedNetwork

        network = MonotoneGRU() if self.card.method.class_relative else PublishedNetwork()
        network.load_state_dict({name: torch.tensor(array) for name, array in self.weights.items()})
        return network.eval()

    def inputs(self, term: Term) -> Inputs:
        if self.card.method.class_relative:
            return class_relative(term)
        from engine.prediction.published import published_inputs

        return published_inputs(term)

    def forward(self) -> Forward:
        """Weights that are not this kind of network's raise ValueError or RuntimeError."""
        if not self.card.method.class_relative:
            from engine.prediction.network import on_arrays

            return partial(on_arrays, self.network())
        if {name: array.shape for name, array in self.weights.items()} != gru.SHAPES:
            raise ValueError("The weights have other names or shapes than the network's.")
        return partial(gru.log_odds, gru.NUMPY, self.weights)

    def logits(self, inputs: Inputs, among: NDArray[np.intp] | None = None) -> Floats:
        """The log odds of not passing, rows by students: all of them, or those at the positions `among`."""
        return self.card.slope * run(self.forward(), inputs, among) + self.card.offset


def run(forward: Forward, inputs: Inputs, among: NDArray[np.intp] | None = None) -> Floats:
    """A network's log odds of not passing, rows by students, averaged over its members."""
    rows, students = len(inputs.weeks), inputs.own.shape[-1] if among is None else len(among)
    logits = np.zeros((rows, students), np.float32)
    # The products are too small to gain from threads, and a result should not depend on the cores.
    with _thread_pools().limit(limits=1, user_api="blas"):
        for last, start in product(inputs.ends, range(0, students, CHUNK)):
            chunk = slice(start, start + CHUNK)
            part = inputs.chain(last).only(chunk if among is None else among[chunk])
            members = forward(part.own, part.context)
            logits[last % inputs.stride :: inputs.stride, chunk] = members.mean(axis=0)
    return logits


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def fail_rate(failed: Floats) -> float:
    """The share who did not pass, as if four more had been seen, so that a tiny history is not gospel."""
    return float((np.nansum(failed) + 1) / (np.count_nonzero(~np.isnan(failed)) + 4))


def model_for(folder: Path, settings: CourseSettings, override: Path | None = None) -> Model:
    """The override, else the model that the course names, else the shipped one; with its history's rate."""
    path = override or (folder / settings.model if settings.model else None)
    model = load_model(path) if path else shipped_model(settings.recipe)
    if settings.expected_fail_rate or model.card.fail_rate or not settings.history:
        return model
    passed = [load_roster(past)["passed"].to_numpy(np.float32) for past in history_folders(folder, settings)]
    failed = 1 - np.concatenate(passed)
    # After a rollover, last term is history before anyone has said who passed it.
    return model if np.isnan(failed).all() else model.amended(fail_rate=fail_rate(failed))


def history_folders(folder: Path, settings: CourseSettings) -> list[Path]:
    for name in settings.history:
        if not (folder / name).is_dir() or (folder / name).samefile(folder):
            raise InputError(
                f'{folder / SETTINGS_FILE}: history names "{name}", which is not the folder of another term. '
                'Give its path from this folder, such as "../last-year".'
            )
    return [folder / name for name in settings.history]


def shipped_model(recipe: RecipeName = "default") -> Model:
    return load_model(SHIPPED / f"{recipe}.safetensors")


def model_content(model: Model) -> bytes:
    return model_bytes(KIND, FORMAT, model.weights, model.card.model_dump())


def load_model(path: Path) -> Model:
    with open_model(path, KIND, FORMAT) as (arrays, details):
        model = Model(Card.model_validate(details), dict(arrays))
        model.forward()
    if model.card.signals != NAMES:
        raise InputError(f"{path} was trained on other signals than this Headway has. Train it again.")
    return model
