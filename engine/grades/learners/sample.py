"""Graded students as arrays, and ways to divide them that keep each student's rows together."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Positions = NDArray[np.intp]
Mask = NDArray[np.bool_]

FEWEST_STUDENTS = 20
FOLDS = 5


@dataclass(frozen=True, eq=False)
class Sample:
    columns: tuple[str, ...]
    inputs: Floats
    """Rows by columns. NaN is a gap."""
    grades: Floats
    student: Positions
    """Whose row each is, numbered from 0. Someone who took the course twice has two rows."""

    @classmethod
    def of(cls, inputs: pd.DataFrame, grades: Floats) -> Self:
        """From a frame indexed by student."""
        return cls(tuple(inputs.columns), inputs.to_numpy(float), grades, inputs.index.factorize()[0])

    @property
    def students(self) -> int:
        return int(self.student.max(initial=-1)) + 1

    @property
    def typical(self) -> Floats:
        """What stands in for a gap: each column's median."""
        empty = np.isnan(self.inputs).all(axis=0)
        return np.asarray(np.nanmedian(np.where(empty, 0, self.inputs), axis=0))

    @property
    def limits(self) -> Floats:
        """The lowest and highest grade."""
        return np.array([self.grades.min(), self.grades.max()])

    def filled(self) -> Self:
        return replace(self, inputs=fill_gaps(self.inputs, self.typical))

    def only(self, rows: Mask) -> Self:
        student = np.unique(self.student[rows], return_inverse=True)[1]
        return replace(self, inputs=self.inputs[rows], grades=self.grades[rows], student=student)

    def at_most(self, students: int, random: np.random.Generator) -> Self:
        return self.only(self._places(random) < students)

    def folds(self, random: np.random.Generator) -> Mask:
        """FOLDS by rows: who is held out of each fold."""
        return np.asarray(self._places(random) % FOLDS == np.arange(FOLDS)[:, None])

    def held_out(self, share: float, random: np.random.Generator) -> Mask:
        return self._places(random) < round(share * self.students)

    def _places(self, random: np.random.Generator) -> Positions:
        return random.permutation(self.students)[self.student]


def fill_gaps(inputs: Floats, typical: Floats) -> Floats:
    return np.where(np.isnan(inputs), typical, inputs)
