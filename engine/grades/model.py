"""A fitted forecast, and its file."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from engine.errors import InputError
from engine.grades.interval import Interval
from engine.grades.learners.blend import Blend
from engine.grades.learners.forest import Forest
from engine.grades.learners.network import Networks
from engine.grades.learners.ridge import Ridge
from engine.grades.result import Forecast
from engine.model_file import Arrays, model_bytes, open_model

KIND, VERSION = "grade", 1
PERCENTAGE = 10
"""A column whose middle value is above this does not hold fractions of 1."""
FEWEST_FRACTIONS = 3
PART_TYPES = {kind.__name__: kind for kind in (Networks, Forest, Ridge)}


class About(BaseModel, frozen=True):
    columns: tuple[str, ...] = Field(min_length=1)
    lowest: tuple[float, ...]
    highest: tuple[float, ...]
    """Of each column, among the training students."""
    coverage: float
    beats_mean: bool
    week: int | None
    """For a model of a course's totals, the last week that they count."""


@dataclass(frozen=True, eq=False)
class GradeModel:
    about: About
    blend: Blend
    interval: Interval

    def forecast(self, features: pd.DataFrame) -> list[Forecast]:
        """One for each row. `features` has the model's columns, with NaN for a gap."""
        grades = self.blend.predict(features[list(self.about.columns)].to_numpy(float))
        return self.interval.around(grades, self.blend.limits)

    def beyond_training(self, features: pd.DataFrame) -> list[str]:
        """The columns in which most students are outside all that the model has seen."""
        known = features[list(self.about.columns)]
        outside = known.lt(list(self.about.lowest)) | known.gt(list(self.about.highest))
        return list(known.columns[outside.sum() > known.count() / 2])

    def check_units(self, features: pd.DataFrame, path: Path) -> None:
        """Refuse fractions for percentages, or the reverse: a spreadsheet holds 85% as 0.85."""
        about = self.about
        for name, low, high, typical in zip(
            about.columns, about.lowest, about.highest, self.blend.typical, strict=True
        ):
            values = features[name].dropna()
            fractions = values.between(0, 1).all() and (values % 1 != 0).sum() >= FEWEST_FRACTIONS
            if (fractions and PERCENTAGE < typical <= 100) or (
                0 <= low < high <= 1 and values.median() > PERCENTAGE
            ):
                raise InputError(
                    f"{path}: {name} runs from {values.min():g} to {values.max():g}, but from {low:g} to "
                    f"{high:g} where the model learnt it. Give it in the same units."
                )

    def to_bytes(self) -> bytes:
        pieces = {"blend": self.blend, "interval": self.interval} | dict(enumerate(self.blend.parts))
        arrays = {
            f"{prefix}.{name}": value
            for prefix, piece in pieces.items()
            for name, value in vars(piece).items()
            if isinstance(value, np.ndarray)
        }
        parts = [type(part).__name__ for part in self.blend.parts]
        return model_bytes(KIND, VERSION, arrays, {"about": self.about.model_dump(), "parts": parts})


def load_model(path: Path) -> GradeModel:
    with open_model(path, KIND, VERSION) as (arrays, details):
        parts = tuple(_piece(PART_TYPES[name], str(n), arrays) for n, name in enumerate(details["parts"]))
        about = About.model_validate(details["about"])
        model = GradeModel(
            about, _piece(Blend, "blend", arrays, parts=parts), _piece(Interval, "interval", arrays)
        )
        # Arrays that do not fit together fail here, where that is reported as a damaged file.
        blank = pd.DataFrame(np.nan, index=[0], columns=list(about.columns))
        model.forecast(blank)
        model.beyond_training(blank)
        return model


def _piece(kind: Any, prefix: str, arrays: Arrays, **given: object) -> Any:
    stored = {
        field.name: arrays[f"{prefix}.{field.name}"] for field in fields(kind) if field.name not in given
    }
    return kind(**stored, **given)
