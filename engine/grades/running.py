"""The forecast that staff see during a term, learnt from earlier terms' totals up to the same week."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from engine.errors import NotCoveredError
from engine.folder.load import Course, load_course
from engine.grades.choices import COVERAGE, FitSettings
from engine.grades.interval import calibrate
from engine.grades.learners.blend import Blend, blend
from engine.grades.learners.regularised import train_regularised
from engine.grades.learners.ridge import fit_ridge
from engine.grades.learners.sample import FEWEST_STUDENTS, Sample
from engine.grades.result import Forecast
from engine.grades.totals import OUTCOME, grades_of, totals

MOST_STUDENTS = 1500


def forecast_course(course: Course) -> dict[str, Forecast]:
    """By student id, for those enrolled. Empty unless the terms in `history` have enough final grades."""
    terms = list(_graded_terms(course)) if course.settings.grades.forecast else []
    if not terms:
        return {}
    now, frames = totals(course), [totals(term) for term in terms]
    grades = np.concatenate([grades_of(term, frame.index) for term, frame in zip(terms, frames, strict=True)])
    graded = ~np.isnan(grades)
    before = pd.concat(frames)[graded]
    columns = [name for name in before.columns if name in now and before[name].nunique() > 1]
    random = np.random.default_rng(0)
    sample = Sample.of(before[columns], grades[graded]).at_most(MOST_STUDENTS, random)
    if not columns or sample.students < FEWEST_STUDENTS or np.ptp(sample.grades) == 0:
        return {}
    with threadpool_limits(1):
        model, unseen = _train(sample, random), np.empty(len(sample.grades))
        for test in sample.folds(random):
            unseen[test] = _train(sample.only(~test), random).predict(sample.inputs[test])
    interval = calibrate(unseen, sample.grades, sample.students, COVERAGE)
    known = now[columns].dropna(how="all")
    forecasts = interval.around(model.predict(known.to_numpy(float)), model.limits)
    return dict(zip(known.index, forecasts, strict=True))


def _train(sample: Sample, random: np.random.Generator) -> Blend:
    """The default recipe without its forest: importing scikit-learn would slow every preview."""
    sample = sample.filled()
    networks, first = train_regularised(sample, np.arange(len(sample.columns)), FitSettings.hidden, random)
    ridge, second = fit_ridge(sample)
    return blend((networks, ridge), (first, second), sample)


def _graded_terms(course: Course) -> Iterator[Course]:
    for folder in dict.fromkeys((course.folder / name).resolve() for name in course.settings.history):
        if folder == course.folder.resolve():
            continue
        try:
            term = load_course(folder, course.table.week, assume_yes=True)
        except NotCoveredError:
            # A shorter term has no totals to set beside this week's.
            continue
        if term.table.students[OUTCOME].notna().any():
            yield term
