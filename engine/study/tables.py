"""A table of results, and its forms for a reader: text cells, CSV, Markdown and LaTeX."""

import io
import math
import re
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from engine.safe_csv import write_csv
from engine.wording import SHIPPED

LATEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"},
    **{"η": r"$\eta$", "²": "$^2$", "−": "$-$"},
}


@cache
def labels() -> dict[str, Any]:
    return tomllib.loads((SHIPPED / "pages" / "study_labels.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Column:
    key: str
    label: str
    kind: str = "number"
    """How it is shown: "text", "number", "p", "unit" (within 1 of 0), "share" or "interval"."""


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    columns: tuple[Column, ...]
    rows: tuple[tuple[Any, ...], ...]
    note: str = ""

    @property
    def cells(self) -> list[list[str]]:
        return [
            [shown(value, column.kind) for value, column in zip(row, self.columns, strict=True)]
            for row in self.rows
        ]

    def flat(self) -> tuple[list[str], list[list[Any]]]:
        """For a program to read: the columns' keys and unrounded values, with an interval in two columns."""
        keys = [
            column.key + end
            for column in self.columns
            for end in (("_low", "_high") if column.kind == "interval" else ("",))
        ]
        rows = [
            [
                part
                for value, column in zip(row, self.columns, strict=True)
                for part in ((value or (None, None)) if column.kind == "interval" else (value,))
            ]
            for row in self.rows
        ]
        return keys, rows


def table(
    kind: str, columns: Sequence[str | Column], rows: Iterable[Sequence[Any]], outcome: str = ""
) -> Table:
    """A table whose title, note and named columns are described in the labels file."""
    words = labels()
    described = tuple(
        key if isinstance(key, Column) else Column(key, *words["columns"][key]) for key in columns
    )
    title = words["tables"][kind]["title"]
    return Table(
        "_".join([*re.findall(r"\w+", outcome), kind]),
        f"{title}: {outcome}" if outcome else title,
        described,
        tuple(map(tuple, rows)),
        words["tables"][kind].get("note", ""),
    )


def shown(value: Any, kind: str = "number") -> str:
    if isinstance(value, tuple):
        return "" if any(map(math.isnan, value)) else " to ".join(map(shown, value))
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if not isinstance(value, float):
        return " ".join(str(value).split())
    if kind == "share":
        return f"{value:.0%}"
    if kind == "p" and value < 0.001:
        return "< .001"
    if kind in ("p", "unit"):
        return re.sub(r"^(-?)0\.", r"\1.", f"{value:z.3f}").replace("-", "−")
    return (f"{value:z.3f}" if 0.0005 <= abs(value) < 0.1 else f"{value:z.2f}").replace("-", "−")


def as_csv(results: Table) -> str:
    out = io.StringIO()
    write_csv(out, *results.flat())
    return out.getvalue()


def as_markdown(results: Table) -> str:
    def text(cell: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", cell)

    rule = [":--" if column.kind == "text" else "--:" for column in results.columns]
    rows = [
        [text(column.label) for column in results.columns],
        rule,
        *(map(text, row) for row in results.cells),
    ]
    body = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return f"**{text(results.title)}**\n\n{body}\n\n{text(results.note)}".strip() + "\n"


def as_latex(results: Table) -> str:
    """It needs the booktabs package."""

    def text(cell: str) -> str:
        return cell.translate(str.maketrans(LATEX))

    def line(row: Iterable[str]) -> str:
        return " & ".join(map(text, row)) + r" \\"

    alignment = "".join("l" if column.kind == "text" else "r" for column in results.columns)
    lines = [
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{text(f'{results.title}. {results.note}'.strip())}}}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        line(column.label for column in results.columns),
        r"\midrule",
        *map(line, results.cells),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


FORMS = {"csv": as_csv, "md": as_markdown, "tex": as_latex}
