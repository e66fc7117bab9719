"""A section's results as a Markdown table, with the goals that they miss."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from benchmarks.speed.timing import Cost

MOST_GROWTH = 1.2
"""Ten times the students may take twelve times the time and memory."""


class Goal(NamedTuple):
    floors: float
    megabytes: float = float("inf")

    def __str__(self) -> str:
        return f"{self.floors:g} F" + (f" and {self.megabytes:,} MB" if self.megabytes < float("inf") else "")


class Row(NamedTuple):
    work: str
    measured: object
    goal: str = ""
    met: bool = True


def judged(work: str, cost: Cost, goal: Goal | None) -> Row:
    if goal is None:
        return Row(work, cost)
    return Row(work, cost, str(goal), cost.floors <= goal.floors and cost.megabytes <= goal.megabytes)


Rows = Iterator[Row]


class Table:
    def __init__(self, columns: dict[str, Iterable[Row]]) -> None:
        self.columns = {heading: {row.work: row for row in rows} for heading, rows in columns.items()}
        self.missed = [
            f"{row.work} ({heading}) gave {row.measured}, against {row.goal}"
            for heading, rows in self.columns.items()
            for row in rows.values()
            if not row.met
        ]

    @classmethod
    def of(cls, rows: Iterable[Row]) -> "Table":
        return cls({"Measured": rows})

    @classmethod
    def by_size(cls, sizes: Sequence[int], rows_for: Callable[[int], Rows]) -> "Table":
        table = cls({f"{size:,} students": rows_for(size) for size in sizes})
        small, *_, large = [*table.columns.values()] * 2
        most = MOST_GROWTH * sizes[-1] / sizes[0]
        for work in small.keys() & large.keys():
            one, other = small[work].measured, large[work].measured
            if isinstance(one, Cost) and any(b > most * a for a, b in zip(one, other, strict=True)):
                table.missed.append(f"{work} grew from {one} to {other}, over {most:g} times")
        return table

    def __str__(self) -> str:
        works = dict.fromkeys(work for rows in self.columns.values() for work in rows)
        lines = [["Work", *self.columns]]
        for work in works:
            lines.append([work, *(_cell(rows.get(work)) for rows in self.columns.values())])
        lines.insert(1, ["---"] * len(lines[0]))
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(row: Row | None) -> str:
    if row is None:
        return ""
    return (
        f"{row.measured} (goal {row.goal}{'' if row.met else ', missed'})" if row.goal else str(row.measured)
    )
