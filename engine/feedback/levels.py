"""Where each student stands on each signal: what clusters and comparisons are made from."""

import numpy as np
from numpy.typing import NDArray

from engine.course.settings import CourseSettings
from engine.course.signals import NAMES, SIGNALS
from engine.course.table import WeeklyTable

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Numbers = NDArray[np.intp]

MARKS = ("practical", "quiz")
IS_MARK = np.isin(NAMES, MARKS)
IS_COUNT = np.array([signal.maximum is None for signal in SIGNALS])
HALF_LIFE_WEEKS = 3


def expected_values(table: WeeklyTable, settings: CourseSettings) -> Floats:
    """The table's values, blank where nothing was expected: before joining, and in a break but for marks."""
    in_break = np.isin(np.arange(1, table.week + 1), settings.breaks)
    expected = table.enrolled[:, :, None] & ~(in_break[:, None] & ~IS_MARK)
    return table.values if expected.all() else np.where(expected, table.values, np.nan)


def known_mean(values: Floats, axis: int = 0, weights: Floats | float = 1.0) -> Floats:
    """The mean of what is not blank, and blank where everything is."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values * weights, axis) / (~np.isnan(values) * weights).sum(axis))


def levels(values: Floats, settings: CourseSettings) -> Floats:
    """Students by signals: the term so far, recent weeks weighted more. As published, the last week."""
    if not settings.method.whole_term:
        return values[:, -1]
    age = np.arange(values.shape[1])[::-1, None]
    return known_mean(values, 1, 0.5 ** (age / HALF_LIFE_WEEKS))


def scaled(level: Floats, settings: CourseSettings) -> Floats:
    """Levels from 0 to 1 within the class. Blanks stay blank."""
    if settings.method.log_counts:
        # One student with a thousand clicks would otherwise squeeze everyone else together.
        level = np.where(IS_COUNT, np.log1p(level), level)
    # Rounded, so that equal students stay equal whichever weeks they have values in.
    level = level.round(9)
    low, high = np.fmin.reduce(level, initial=np.nan), np.fmax.reduce(level, initial=np.nan)
    return np.asarray((level - low) / np.where(high > low, high - low, 1))
