"""A backtest's results as tables for the terminal or a file."""

import math
from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING

from bot.cli.options import Format
from bot.cli.printing.output import print_table, remark

if TYPE_CHECKING:
    from engine.prediction.evaluation.backtest import Backtest

Cells = dict[str, object]


class Part(StrEnum):
    warnings = "warnings"
    scores = "scores"
    calibration = "calibration"
    groups = "groups"


def print_backtest(result: "Backtest", part: Part | None, form: Format) -> None:
    """One part; or, with none chosen, the scores for a program and all for a person. Then the verdict."""
    rows = sorted(result.rows, key=lambda row: (row.period == "week", row.weeks.start))
    if form is Format.table and part is None:
        rows = [row for row in rows if row.period != "week" or row.model == result.audited]
    tables: dict[Part, list[Cells]] = {
        Part.warnings: [{"week": week} | count._asdict() for week, count in result.trust.weeks.items()],
        Part.scores: [
            {"model": row.model, "period": row.period, "from_week": row.weeks[0], "to_week": row.weeks[-1]}
            | row.measures
            for row in rows
        ],
        Part.calibration: [band._asdict() for band in result.calibration],
        Part.groups: [group._asdict() for group in result.groups],
    }
    parts = [part] if part else list(Part) if form is Format.table else [Part.scores]
    for shown in parts:
        if shown is not parts[0]:
            print("\nScores" if shown is Part.scores else f"\n{shown.capitalize()} ({result.audited})")
        missing = "too few to tell" if shown is Part.groups else ""
        lines = [_spread(cells, form, missing) for cells in tables[shown]]
        print_table(list(lines[0]) if lines else [], [list(line.values()) for line in lines], form)
    answer, evidence, steps = result.verdict
    remark("\n".join(["", answer, evidence, *(f"- {step}" for step in steps)]))


def _spread(cells: Cells, form: Format, missing: str) -> Cells:
    """A figure with its interval is one cell for a person, and three for a program."""
    spread: Cells = {}
    for name, cell in cells.items():
        if not isinstance(cell, tuple):
            spread[name] = round(cell, 4) if isinstance(cell, float) else cell
        elif form is Format.table:
            spread[name] = missing if math.isnan(cell[0]) else _with_interval(name, cell)
        else:
            spread |= {
                name + end: round(value, 4) for end, value in zip(("", "_low", "_high"), cell, strict=True)
            }
    return spread


def _with_interval(name: str, estimate: Sequence[float]) -> str:
    value, low, high = estimate
    if name.endswith("per_ten"):
        return f"{value:.1f} ({low:.1f}-{high:.1f})"
    return f"{value:.3f} ({low:.2f}-{high:.2f})"
