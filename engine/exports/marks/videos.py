"""How much of each video was watched. Where the playhead stands says nothing about that."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from engine.exports.export import CellState

FASTEST = 2.5
"""No player runs faster, so a stretch that passed more quickly was skipped."""
SEGMENT = re.compile(r"(\d+(?:\.\d+)?)\[\.\](\d+(?:\.\d+)?)")


def watched(plays: pd.DataFrame) -> pd.DataFrame:
    """Rows of marks: the percentage of each video that each student watched, and when they began."""
    plays = plays.drop_duplicates().sort_values(["student", "item", "at", "position", "verb"])
    groups = plays.groupby(["student", "item"])
    rows = groups.agg(at=("at", "min"), progress=("progress", "max")).reset_index()
    statements = list(plays.itertuples())
    seconds = [
        _seconds(statements[at] for at in groups.indices[key])
        for key in zip(rows["student"], rows["item"], strict=True)
    ]
    lengths = rows["item"].map(plays.groupby("item")["length"].max()).where(lambda length: length > 0)
    points = 100 * rows.pop("progress").fillna(pd.Series(seconds, dtype=float) / lengths).clip(0, 1)
    # Someone who pressed play, with no record of how far they got, is not said to have watched nothing.
    return rows.assign(
        points=points, state=np.where(points.isna(), CellState.SUBMITTED, CellState.MARKED), comment=""
    )


def _seconds(statements: Iterable[Any]) -> float:
    stretches, playing = [], None
    for statement in statements:
        stretches += [(float(start), float(end)) for start, end in SEGMENT.findall(statement.segments)]
        if playing and statement.verb != "initialized" and statement.position >= playing[0]:
            elapsed = (statement.at - playing[1]).total_seconds()
            if statement.verb != "played" and not statement.position - playing[0] > FASTEST * elapsed + 5:
                stretches.append((playing[0], statement.position))
        if statement.verb == "played":
            playing = (statement.position, statement.at)
        elif statement.verb == "seeked":
            playing = playing and (statement.target, statement.at)
        elif statement.verb != "interacted":
            playing = None
    total = reached = 0.0
    for start, end in sorted(stretches):
        total += max(0, end - max(start, reached))
        reached = max(reached, end)
    return total if stretches else np.nan
