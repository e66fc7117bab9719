"""Finished terms, and the tensors that training makes of them."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from engine.errors import InputError
from engine.folder.load import Course
from engine.prediction.inputs import Inputs
from engine.prediction.term import Flags, Floats, Term

Progress = Callable[[str, int, int], None]
"""Told what is being done, how many parts of it are finished, and how many there are."""


def silent(task: str, done: int, total: int) -> None:
    """Shows no progress."""


@dataclass(frozen=True, eq=False)
class FinishedTerm:
    name: str
    term: Term
    ids: NDArray[np.object_]
    failed: Floats
    """By student: 1 did not pass, 0 passed, NaN not known."""

    @classmethod
    def of(cls, course: Course) -> Self:
        term = Term.of(course.table, course.settings)
        failed = 1 - course.table.students["passed"].to_numpy(np.float32)
        if np.isnan(failed).all():
            raise InputError(
                f"{course.folder / 'students.csv'} does not say who passed. "
                "Add a column named passed, with 1 or 0 for each student of the finished term."
            )
        if not term.observed[term.teaching][:, ~np.isnan(failed)].any():
            raise InputError(
                f"{course.folder} has no weekly data for the students whose outcome is known. "
                f"See what was read with: headway check {course.folder}"
            )
        return cls(course.settings.name, term, course.table.students.index.to_numpy(object), failed)

    @property
    def fingerprint(self) -> str:
        """Tells this term from another of the same name, and gives away nothing about a student."""
        totals = (len(self.failed), np.nansum(self.failed), np.nansum(self.term.values, dtype=float))
        return hashlib.sha256(" ".join(f"{total:.1f}" for total in totals).encode()).hexdigest()[:12]


@dataclass(frozen=True, eq=False)
class Examples:
    """Sequences side by side, students last. Short ones are padded with steps that are not scored."""

    own: Tensor
    context: Tensor
    scored: Tensor
    failed: Tensor

    @classmethod
    def of(cls, chains: Sequence[tuple[Inputs, Term, Floats]]) -> Self:
        steps = max(len(inputs.weeks) for inputs, _, _ in chains)
        failed = np.concatenate([outcomes for _, _, outcomes in chains])

        def join(parts: Sequence[Floats | Flags]) -> Tensor:
            joined = np.zeros((steps, *parts[0].shape[1:-1], len(failed)), np.float32)
            start = 0
            for part in parts:
                joined[: len(part), ..., start : start + part.shape[-1]] = part
                start += part.shape[-1]
            return torch.from_numpy(joined)

        return cls(
            join([inputs.own for inputs, _, _ in chains]),
            join([inputs.context for inputs, _, _ in chains]),
            join([term.enrolled[inputs.weeks] & ~np.isnan(known) for inputs, term, known in chains]),
            torch.from_numpy(np.nan_to_num(failed)),
        )

    def __len__(self) -> int:
        return len(self.failed)

    def only(self, chosen: Tensor) -> Self:
        parts = (self.own, self.context, self.scored, self.failed)
        return type(self)(*(part.index_select(-1, chosen) for part in parts))

    def loss(self, logits: Tensor) -> Tensor:
        """Cross-entropy at every step that a student was enrolled, so one pass trains all cut-offs."""
        losses = binary_cross_entropy_with_logits(logits, self.failed.expand_as(logits), reduction="none")
        return (losses.mean(dim=0) * self.scored).sum() / self.scored.sum().clamp(min=1)
