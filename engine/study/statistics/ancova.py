"""Analysis of covariance: the post-test by arm, with the pre-test as covariate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.multitest import multipletests

from engine.errors import InputError

Array = NDArray[np.float64]
Interval = tuple[float, float]
TINY = 1e-12


class NotEstimableError(InputError):
    """The data are too few, or too alike, for the model."""


@dataclass(frozen=True)
class Test:
    f: float
    df: tuple[int, int]
    p: float


@dataclass(frozen=True)
class Term(Test):
    sum_of_squares: float
    partial_eta_squared: float


@dataclass(frozen=True)
class ArmEstimate:
    arm: str
    n: int
    mean: float
    sd: float
    adjusted_mean: float
    se: float
    interval: Interval


@dataclass(frozen=True)
class Difference:
    """The adjusted mean of `arm`, less that of `versus`. Intervals are 95%."""

    arm: str
    versus: str
    estimate: float
    se: float
    interval: Interval
    robust_interval: Interval
    """HC3, which does not take the arms' variances to be equal."""
    class_interval: Interval | None
    """With the class as the unit, where arms are whole classes and some have more than one."""
    p: float
    """Holm-adjusted for the number of differences."""
    standardised: float
    """In pooled standard deviations of the post-test."""


@dataclass(frozen=True)
class Ancova:
    effect: Term
    covariate: Term
    slope: float
    error_sum_of_squares: float
    arms: tuple[ArmEstimate, ...]
    differences: tuple[Difference, ...]
    equal_slopes: Test | None
    equal_variances: Test | None
    """Levene's test on the residuals, about their medians."""


def ancova(students: pd.DataFrame, arms: Sequence[str]) -> Ancova:
    """Of students who have `arm`, `section`, `pre` and `post`. Differences are from the later arm."""
    member = (students["arm"].to_numpy(object)[:, None] == np.array(arms, object)).astype(float)
    pre, post = students["pre"].to_numpy(float), students["post"].to_numpy(float)
    _check(arms, member)
    centred = (pre - pre.mean()) / (pre.std() or 1)
    design = np.column_stack([member, centred])
    if np.linalg.matrix_rank(design) <= len(arms):
        raise NotEstimableError("The pre-test does not vary within the arms. Check its column.")
    # With a column for each arm and a centred covariate, the coefficients are the adjusted means.
    fit = OLS(post, design).fit()
    if fit.ssr <= TINY * TINY * float(post @ post):
        raise NotEstimableError("The post-test follows exactly from the pre-test and arm. Check its column.")

    groups = [post[column == 1] for column in member.T]
    estimates = tuple(
        ArmEstimate(
            arm,
            len(group),
            float(group.mean()),
            float(group.std(ddof=1)),
            float(fit.params[place]),
            float(fit.bse[place]),
            _pair(fit.conf_int()[place]),
        )
        for place, (arm, group) in enumerate(zip(arms, groups, strict=True))
    )
    return Ancova(
        effect=_term(fit, np.column_stack([np.ones(len(pre)), centred])),
        covariate=_term(fit, member),
        slope=float(fit.params[-1] / pre.std()),
        error_sum_of_squares=float(fit.ssr),
        arms=estimates,
        differences=_differences(
            fit, estimates, _by_class(students, member, post - fit.params[-1] * centred)
        ),
        equal_slopes=_equal_slopes(fit, member, centred),
        equal_variances=_equal_variances(fit.resid, member),
    )


def classes_within_arms(students: pd.DataFrame) -> int | None:
    """How many classes there are, if each is wholly in one arm."""
    if students.empty or (students["section"] == "").any():
        return None
    arms_in_class = students.groupby("section")["arm"].nunique()
    return len(arms_in_class) if (arms_in_class == 1).all() else None


def _check(arms: Sequence[str], member: Array) -> None:
    if len(arms) < 2:
        raise NotEstimableError("There must be at least two arms. Check the arm column.")
    for arm, size in zip(arms, member.sum(axis=0), strict=True):
        if size < 2:
            raise NotEstimableError(
                f'The arm "{arm}" has {size:.0f} with both measures, and needs at least 2. '
                "Check the arm's name and who has marks."
            )


def _pair(bounds: Array) -> Interval:
    return float(bounds[0]), float(bounds[1])


def _term(fit: Any, without: Array) -> Term:
    """What the model loses without a term: its Type III sum of squares."""
    reduced = OLS(fit.model.endog, without).fit()
    f, p, df = fit.compare_f_test(reduced)
    squares = max(float(reduced.ssr - fit.ssr), 0)
    return Term(
        max(float(f), 0), (int(df), int(fit.df_resid)), float(p), squares, squares / float(reduced.ssr)
    )


def _differences(fit: Any, arms: Sequence[ArmEstimate], by_class: Any) -> tuple[Difference, ...]:
    pairs = list(combinations(range(len(arms)), 2))
    unit = np.eye(len(arms) + 1)
    contrasts = np.array([unit[first] - unit[second] for first, second in pairs])
    usual = fit.t_test(contrasts)
    robust = _hc3(fit, contrasts) * stats.t.ppf(0.975, fit.df_resid)
    classes = by_class.t_test(contrasts[:, :-1]).conf_int() if by_class else None
    adjusted = (
        multipletests(np.atleast_1d(usual.pvalue), method="holm")[1] if len(pairs) > 1 else [usual.pvalue]
    )
    spread = math.sqrt(sum((arm.n - 1) * arm.sd**2 for arm in arms) / sum(arm.n - 1 for arm in arms))
    return tuple(
        Difference(
            arms[first].arm,
            arms[second].arm,
            float(estimate),
            float(np.ravel(usual.sd)[place]),
            _pair(usual.conf_int()[place]),
            _pair(estimate + robust[place] * np.array([-1, 1])),
            None if classes is None else _pair(classes[place]),
            float(adjusted[place]),
            float(estimate) / spread,
        )
        for place, ((first, second), estimate) in enumerate(zip(pairs, usual.effect, strict=True))
    )


def _hc3(fit: Any, contrasts: Array) -> Array:
    # A student who alone fixes the slope has a leverage of 1, and leaves no robust error: NaN.
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.sqrt(np.einsum("ij,jk,ik->i", contrasts, fit.cov_HC3, contrasts)))


def _by_class(students: pd.DataFrame, member: Array, adjusted: Array) -> Any:
    """The arms compared on their classes' adjusted means."""
    if (classes_within_arms(students) or 0) <= member.shape[1]:
        return None
    means = pd.DataFrame(np.column_stack([adjusted, member])).groupby(students["section"].to_numpy()).mean()
    return OLS(means.to_numpy()[:, 0], means.to_numpy()[:, 1:]).fit()


def _equal_slopes(fit: Any, member: Array, centred: Array) -> Test | None:
    design = np.column_stack([member, member * centred[:, None]])
    if len(design) <= design.shape[1] or np.linalg.matrix_rank(design) < design.shape[1]:
        return None
    separate = OLS(fit.model.endog, design).fit()
    f, p, df = separate.compare_f_test(fit)
    return Test(max(float(f), 0), (int(df), int(separate.df_resid)), float(p))


def _equal_variances(residuals: Array, member: Array) -> Test | None:
    groups = [residuals[column == 1] for column in member.T]
    if max(map(len, groups)) < 3:
        return None
    with np.errstate(divide="ignore", invalid="ignore"):
        f, p = stats.levene(*groups)
    return (
        Test(float(f), (len(groups) - 1, len(residuals) - len(groups)), float(p))
        if math.isfinite(f)
        else None
    )
