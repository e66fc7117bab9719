"""The smallest effect that a study can expect to detect."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product

import pandas as pd
from scipy import optimize, stats

from engine.course.study_settings import StudySettings
from engine.errors import InputError
from engine.study.assignment import assign
from engine.study.record import in_contrast_order
from engine.study.statistics.ancova import classes_within_arms
from engine.study.tables import Table, table


@dataclass(frozen=True)
class Size:
    students: int
    classes: int | None = None
    """How many whole classes the arm is, if it is made of them."""


@dataclass(frozen=True)
class Assumptions:
    correlations: tuple[float, ...]
    """Of the pre-test with the post-test."""
    level: float = 0.05
    power: float = 0.8
    analysed: float = 1
    """The share who will consent and take both tests."""
    between_classes: float = 0.05
    """The share of the variance that lies between classes."""
    sd: float | None = None


def detectable(first: Size, second: Size, correlation: float, plan: Assumptions) -> float:
    """The difference that the ANCOVA finds with the planned power, in SDs of the post-test."""
    df = first.students + second.students - 3
    if min(first.students, second.students) < 2 or df < 2:
        raise InputError(
            f"Arms of {first.students} and {second.students} are too small: two need at least 5 in all. "
            "Check the roster's arms and sections."
        )
    # The last factor is the cost of the arms' chance difference on the pre-test.
    variance = (1 - correlation**2) * (1 / first.students + 1 / second.students) * (1 + 1 / (df - 1))
    return _noncentrality(df, plan) * math.sqrt(variance)


def detectable_by_class(first: Size, second: Size, correlation: float, plan: Assumptions) -> float:
    """The same with the class as the unit. With one class in each arm, no effect is large enough: NaN."""
    arms = [(arm.students, arm.classes or 1) for arm in (first, second)]
    if (df := sum(classes - 1 for _, classes in arms)) < 1:
        return math.nan
    share = plan.between_classes
    variance = sum(share / classes + (1 - share) / students for students, classes in arms)
    return _noncentrality(df, plan) * math.sqrt((1 - correlation**2) * variance)


def _noncentrality(df: int, plan: Assumptions) -> float:
    critical = stats.f.isf(plan.level, 1, df)
    most = 5 * math.sqrt(critical) + 10
    return float(
        optimize.brentq(lambda shift: stats.ncf.sf(critical, 1, df, shift**2) - plan.power, 1e-3, most)
    )


def planned_sizes(design: StudySettings, roster: pd.DataFrame, earlier: Mapping[str, str]) -> dict[str, Size]:
    """Each arm as the roster would fill it today, keeping the arms given `earlier`. The control is last."""
    roster = roster[roster["left_week"].isna()]
    # Strata change who is in an arm, not its size, and a pre-test may be yet to come.
    arms = pd.Series(
        {**earlier, **assign(design.model_copy(update={"stratify": ()}), roster, earlier)}, dtype=str
    )
    students = roster[["section"]].join(arms.rename("arm"), how="inner")
    whole = design.method != "individual" and classes_within_arms(students)
    return {
        name: Size(len(own := students[students["arm"] == name]), own["section"].nunique() if whole else None)
        for name in in_contrast_order(design)
    }


def power_table(sizes: Mapping[str, Size], plan: Assumptions) -> Table:
    """Each arm against the last."""
    *treated, control = sizes
    # The analysis adjusts for every pair of arms by Holm's method. This is its strictest step.
    plan = replace(plan, level=plan.level / math.comb(len(sizes), 2))
    kept = {
        name: replace(size, students=round(size.students * plan.analysed)) for name, size in sizes.items()
    }
    rows = []
    for name, correlation in product(treated, plan.correlations):
        first, second = kept[name], kept[control]
        effect = detectable(first, second, correlation, plan)
        row: dict[str, object] = {
            "arm": name,
            "versus": control,
            "n": first.students,
            "n_versus": second.students,
        }
        row |= {"correlation": correlation, "effect_sd": effect}
        if plan.sd:
            row["effect_points"] = effect * plan.sd
        if any((size.classes or 0) > 1 for size in sizes.values()):
            row["effect_sd_by_class"] = detectable_by_class(first, second, correlation, plan)
        rows.append(row)
    return table("power", list(rows[0]), (list(row.values()) for row in rows))
