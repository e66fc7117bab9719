"""Marks that are words, letters or steps: what each is worth, and which of them pass."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from engine.course.export_settings import ScaleSettings, step_number
from engine.exports.export import Scale
from engine.exports.tables.read_tables import plain

LETTERS = dict(
    zip(
        "f e d- d d+ c- c c+ b- b b+ a- a a+".split(),  # noqa: SIM905
        (30, 45, 61, 65, 68, 71, 75, 78, 81, 85, 88, 91, 95, 99),
        strict=True,
    )
)
FAIL, PASS = 0, 60
LEVELS = {
    FAIL: "fail|failed|not yet|not yet competent|not competent|incomplete|unsatisfactory|no pass|refer|"
    "nicht bestanden|suspenso|no apto|reprobado|reprovado|insuffisant|non acquis|不及格|不合格|不通过",
    PASS: "pass|passed|competent|complete|satisfactory|bestanden|aprobado|apto|aprovado|acquis|passable|"
    "及格|合格|通过",
    70: "credit|fair|befriedigend|中|中等",
    80: "merit|good|proficient|gut|notable|bien|bom|良|良好",
    90: "distinction|very good|sehr gut|très bien|muito bom",
    100: "excellent|outstanding|high distinction|sobresaliente|excelente|优|优秀",
}
WORDS = {plain(word): value for value, words in LEVELS.items() for word in words.split("|")}
NUMBERED = {4: 2, 4.3: 2, 5: 3, 6: 4, 7: 4, 10: 5, 12: 6, 20: 10, 30: 18, 100: 50}
"""The usual tops of numbered scales, each with its usual pass."""
GRADE_POINTS = (0, 0.7, 1, 1.3, 1.7, 2, 2.3, 2.7, 3, 3.3, 3.7, 4, 4.3)
FAILING, LEAST_PASSING = (20, 45), 65
"""Where the steps of a scale lie in the weekly table."""


def covers(scale: ScaleSettings, words: Sequence[str]) -> bool:
    return all(word in scale.blank or scale.value_of(word) is not None for word in words)


def propose_scale(words: Sequence[str], stated: Scale | None, earlier: ScaleSettings | None) -> ScaleSettings:
    """The usual values of the words, under any that staff gave earlier. Unknown words are left blank."""
    order = stated.steps if stated else ()
    numbers = [number for word in (*words, *order) if (number := step_number(word)) is not None]
    if earlier and earlier.steps:
        steps = _usual_values(words) | earlier.steps
        passing = earlier.passing
    elif numbers and not order:
        return _with_blanks(numbered_scale(max(numbers)), words)
    elif len(order) > 1 and not all(step.lower() in LETTERS for step in order):
        steps = {step: 100 * at / (len(order) - 1) for at, step in enumerate(order)}
        named = (step for step in order if WORDS.get(plain(step), FAIL) >= PASS)
        passing = next(named, order[len(order) // 2])
    else:
        steps = _usual_values([*words, *order])
        # One word alone says nothing about its scale.
        steps = steps if len(steps) > 1 or set(map(str.lower, steps)) <= LETTERS.keys() else {}
        if set(steps.values()) == {FAIL, PASS}:
            steps = {step: 100 * (value == PASS) for step, value in steps.items()}
        passing = ""
    steps = dict(sorted(steps.items(), key=lambda step: step[1]))
    passing = stated.passing if stated and stated.passing in steps else passing
    passing = passing or next((step for step, value in steps.items() if value >= 50), "")
    return _with_blanks(ScaleSettings(steps=steps, passing=passing), words)


def numbered_scale(highest: float) -> ScaleSettings:
    top = next((top for top in NUMBERED if top >= highest), highest)
    return ScaleSettings(steps={"0": 0, f"{top:g}": 100}, passing=f"{NUMBERED.get(top, top / 2):g}")


def scale_behind(points: NDArray[np.float64], maximum: float | None, percent: bool) -> ScaleSettings | None:
    """The scale that a column of numbers seems to be on, if they are unlikely to be points."""
    positive = points[points > 0]
    if len(positive) < 3:
        return None
    if maximum is None:
        graded = np.isin(points, GRADE_POINTS).all() and (points % 1 > 0).any()
        return numbered_scale(points.max()) if graded else None
    if maximum >= 50 and positive.max() <= min(10, maximum / 10):
        return numbered_scale(points.max())
    # A platform shows the steps of a short scale as percentages, evenly spaced, wherever its pass is.
    for count in (3, 4) if percent and len(points) >= 5 else ():
        values = np.linspace(0, 100, count)
        at = np.isclose(points[:, None], values, atol=0.01)
        if at.any(axis=1).all() and at[:, 1:-1].any() and at.any(axis=0).sum() > 1:
            return ScaleSettings(
                steps={f"{value:.0f}%": value for value in values}, passing=f"{values[count // 2]:.0f}%"
            )
    return None


def step_of(scale: ScaleSettings, points: float, score: float) -> str:
    """The step that a number stands for: itself on a numbered scale, else the one that is worth as much."""
    if scale.value_of(own := f"{points:g}") is not None:
        return own
    return next((step for step, value in scale.steps.items() if abs(value - score) < 0.5), "")


def as_signal(scale: ScaleSettings, scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Steps in the weekly table, where a pass must not look borderline, nor a fail like work not done."""
    least = (scale.value_of(scale.passing) if scale.passing else None) or 50
    passed = np.interp(scores, (least, 100), (max(least, LEAST_PASSING), 100))
    return np.where(scores >= least - 1e-6, passed, np.interp(scores, (0, least), FAILING))


def _usual_values(words: Sequence[str]) -> dict[str, float]:
    usual: Mapping[str, float | None] = {
        word: LETTERS.get(word.lower().replace("−", "-"), WORDS.get(plain(word))) for word in words
    }
    return {word: value for word, value in usual.items() if value is not None}


def _with_blanks(scale: ScaleSettings, words: Sequence[str]) -> ScaleSettings:
    return scale.model_copy(update={"blank": tuple(word for word in words if scale.value_of(word) is None)})
