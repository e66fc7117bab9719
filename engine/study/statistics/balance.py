"""How alike the arms were before the messages began."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from engine.course.study_settings import label_key
from engine.exports.tables.read_tables import BLANKS, plain
from engine.study.tables import Column, Table, labels, table

TRAITS = ("age", "gender", "device")
MOST_LEVELS = 12


def traits_of(students: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Those of the named columns that the roster has, whatever their letter case there."""
    columns = {plain(str(column)): column for column in students}
    found = {name: students[columns[plain(name)]] for name in names if plain(name) in columns}
    return pd.DataFrame(found, index=students.index)


def as_amounts(values: "pd.Series[str]", least_values: int = 7) -> "pd.Series[float] | None":
    """A column as numbers, if that is what it holds, and they vary too much to be codes for categories."""
    text = as_categories(values)
    amounts = pd.to_numeric(text.str.replace(",", "."), errors="coerce").astype(float)
    return (
        amounts if np.isfinite(amounts).sum() == text.count() and amounts.nunique() >= least_values else None
    )


def one_spelling(labels: "pd.Series[str]") -> "pd.Series[str]":
    return labels.groupby(labels.map(label_key)).transform("first").astype(str)


def as_categories(values: "pd.Series[str]") -> "pd.Series[str]":
    """A column as text, with NaN for a blank."""
    text = one_spelling(values.astype(str).fillna(""))
    return text.mask(text.str.casefold().isin(BLANKS))


def balance(traits: pd.DataFrame, arm: "pd.Series[str]", arms: Sequence[str]) -> Table:
    """Each trait by arm, with the largest standardised difference between two arms."""
    words = labels()["balance"]
    rows: list[list[object]] = [[words["students"], "", *(int((arm == name).sum()) for name in arms), None]]

    def by_arm(values: "pd.Series[float]") -> tuple["pd.Series[float]", "pd.Series[float]", float]:
        groups = values.groupby(arm)
        means, spreads = groups.mean().reindex(list(arms)), groups.std().reindex(list(arms))
        pooled = math.sqrt((spreads**2).mean())
        return means, spreads, (means.max() - means.min()) / pooled if pooled > 0 else math.nan

    for trait in traits:
        name = words.get(trait, trait)
        measured = trait == "age" or traits[trait].dtype == float
        amounts = as_amounts(traits[trait], 1) if measured else as_amounts(traits[trait])
        categories = as_categories(traits[trait])
        if amounts is not None:
            means, spreads, gap = by_arm(amounts)
            rows += [[name, words["mean"], *means, gap], [name, words["sd"], *spreads, None]]
        elif categories.nunique() <= MOST_LEVELS:
            for level in sorted(categories.dropna().unique()):
                shares, _, gap = by_arm(100 * (categories == level).astype(float).where(categories.notna()))
                rows.append([name, f"% {level}", *shares, gap])
    return table("balance", ["trait", "statistic", *(Column(name, name) for name in arms), "gap"], rows)
