"""Reading and scoring the answers to a questionnaire."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from engine.errors import InputError
from engine.exports.tables.read_tables import numbers
from engine.study.instrument import Instrument
from engine.study.student_files import as_known, once_each, read_students

LEAST_ANSWERED = 0.8
"""The share of a scale's items that a score needs."""


@dataclass(frozen=True)
class Reliability:
    scale: str
    items: int
    n: int
    alpha: float


def read_answers(
    path: Path, instrument: Instrument, known: Collection[str] = (), *, id_column: str | None = None
) -> pd.DataFrame:
    """A column for each item, by student_id, with NaN for no answer; and `week` if the file has it."""
    columns = {name: [name] for name in (*instrument.ids, "week")}
    rows = read_students(path, columns, ["week"], id_column=id_column)
    rows["student_id"] = as_known(rows["student_id"], known)
    for item in instrument.ids:
        values = numbers(rows[item], path, whole=True)
        if (outside := (values < 1) | (values > instrument.points)).any():
            row = outside.idxmax()
            raise InputError(
                f'{path}, row {row}, column {item}: "{rows[item][outside].iloc[0]}" is not from 1 to '
                f"{instrument.points}. Correct it, or leave the cell empty."
            )
        rows[item] = values
    if "week" in rows:
        weeks = numbers(rows["week"], path, whole=True)
        if weeks.isna().any():
            raise InputError(f"{path}, row {weeks.isna().idxmax()}: there is no week. Add it.")
        rows["week"] = weeks.astype(int)
    return once_each(rows, path, [key for key in ("student_id", "week") if key in rows]).set_index(
        "student_id"
    )


def keyed(answers: pd.DataFrame, instrument: Instrument) -> pd.DataFrame:
    """The answers with reversed items turned round."""
    values = answers.reindex(columns=instrument.ids).astype(float)
    backwards = [item.id for item in instrument.items if item.reversed]
    values[backwards] = instrument.points + 1 - values[backwards]
    return values


def score(answers: pd.DataFrame, instrument: Instrument) -> pd.DataFrame:
    """Each scale's sum. A skipped item counts as the mean of the others, if few are skipped."""
    values = keyed(answers, instrument)
    sums = {}
    for scale, items in instrument.scales.items():
        answered = values[items].count(axis=1)
        total = values[items].sum(axis=1) * len(items) / answered
        sums[scale] = total.where(answered / len(items) >= LEAST_ANSWERED)
    return pd.DataFrame(sums, index=answers.index)


def reliability(answers: pd.DataFrame, instrument: Instrument) -> Sequence[Reliability]:
    values = keyed(answers, instrument)
    return [
        Reliability(scale, len(items), int(values[items].notna().any(axis=1).sum()), _alpha(values[items]))
        for scale, items in instrument.scales.items()
    ]


def _alpha(values: pd.DataFrame) -> float:
    """Cronbach's alpha from pairwise covariances, so that a skipped item does not lose the student."""
    items = values.shape[1]
    if items < 2 or len(values) < 3:
        return math.nan
    covariances = values.cov(min_periods=3).to_numpy()
    total = covariances.sum()
    return float(items / (items - 1) * (1 - np.trace(covariances) / total)) if total > 1e-9 else math.nan
