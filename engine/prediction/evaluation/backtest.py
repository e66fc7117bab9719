"""Replaying a finished term week by week, beside the baselines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.course.settings import CourseSettings
from engine.course.table import WeeklyTable
from engine.errors import InputError
from engine.folder.as_known import as_known
from engine.folder.load import Course
from engine.prediction.evaluation import scores
from engine.prediction.evaluation.baselines import (
    TOSS_UP,
    Baseline,
    everyone_passes,
    learners,
    marks_so_far,
    weighted_total,
)
from engine.prediction.evaluation.scores import Band, Estimate, Forecast, Group
from engine.prediction.evaluation.trust import Trust, judge
from engine.prediction.examples import FinishedTerm, Progress, silent
from engine.prediction.finetuning import finetune
from engine.prediction.model import Model, shipped_model
from engine.prediction.pass_chance import Prospects
from engine.prediction.risk import assess, weekly_prospects
from engine.prediction.term import MARKS, Term
from engine.wording import Wording

HEADWAY, FINETUNED, PUBLISHED = "Headway", "Headway, fine-tuned", "PT-GRU as published"
MARKS_SO_FAR, WEIGHTED_TOTAL, EVERYONE_PASSES = "Marks so far", "Weighted total", "Everyone passes"
RESAMPLES = 200
Predictor = Callable[[WeeklyTable, CourseSettings], Forecast]


class Row(NamedTuple):
    model: str
    period: str
    """ "early", "late" or "week"."""
    weeks: range
    measures: dict[str, Estimate]


class Verdict(NamedTuple):
    answer: str
    evidence: str
    steps: list[str]
    """What to do."""


@dataclass(frozen=True)
class Backtest:
    course: str
    students: int
    fails: int
    history_students: int
    seen_in_training: bool
    """The model was trained on this very term, so its figures flatter it."""
    rows: list[Row]
    audited: str
    """The model that `trust`, `calibration` and `groups` describe."""
    trust: Trust
    calibration: list[Band]
    groups: list[Group]

    @property
    def verdict(self) -> Verdict:
        """In the same words in the terminal and on the page."""
        text = Wording().render("pages/backtest_verdict.txt", result=self, trust=self.trust)
        answer, evidence, *steps = (" ".join(part.split()) for part in text.split("\n\n") if part.strip())
        return Verdict(answer, evidence, steps)


def backtest(
    course: Course, model: Model, history: Sequence[Course], seed: int = 0, progress: Progress = silent
) -> Backtest:
    target = FinishedTerm.of(course)
    demographics = {"demographics": course.settings.demographics}
    terms = [
        FinishedTerm.of(replace(past, settings=past.settings.model_copy(update=demographics)))
        for past in history
    ]
    for past in history:
        if past.folder.samefile(course.folder):
            raise InputError(f"{past.folder} is the course being tested. Give an earlier term as history.")

    makers: dict[str, Callable[[], Predictor]] = {HEADWAY: lambda: with_model(model)}
    if terms:
        makers[FINETUNED] = lambda: with_model(finetune(_untuned(model), terms, seed).model)
        makers |= rivals(shipped_model("paper"), terms, seed)
    if not np.isnan(target.term.values[:, MARKS]).all():
        makers[MARKS_SO_FAR] = lambda: with_baseline(marks_so_far)
    if _prospects(course.table, course.settings):
        makers[WEIGHTED_TOTAL] = lambda: _by_weighted_total
    makers[EVERYONE_PASSES] = lambda: with_baseline(everyone_passes)
    predictors = {}
    for done, (name, make) in enumerate(makers.items(), 1):
        predictors[name] = make()
        progress("Training", done, len(makers))
    forecasts = replay(course, predictors, progress)

    failed = target.failed == 1
    counts = scores.resamples(len(failed), RESAMPLES, seed)
    covered = range(1, course.table.week + 1)
    periods = [
        (name, range(weeks.start, min(weeks.stop, covered.stop)))
        for name, weeks in scores.windows(course.settings.weeks).items()
    ] + [("week", range(week, week + 1)) for week in covered]
    rows = []
    for name, forecast in forecasts.items():
        weekly = scores.weekly_scores(forecast, failed, counts)
        for period, weeks in periods:
            if weeks:
                rows.append(
                    Row(name, period, weeks, scores.estimates(weekly[weeks.start - 1 : weeks.stop - 1]))
                )

    audited = FINETUNED if terms else HEADWAY
    start = min(periods[0][1].start, course.table.week) - 1
    known = ~np.isnan(target.failed)
    # A verdict about a break or the last week reaches nobody, so it is no warning.
    written = np.array(
        [week < course.settings.weeks and week not in course.settings.breaks for week in covered]
    )
    said = Forecast(
        np.where(written, forecasts[audited].risk[known], np.nan), forecasts[audited].warned[known] & written
    )
    return Backtest(
        course.settings.name,
        int(known.sum()),
        int(failed.sum()),
        sum(int(np.count_nonzero(~np.isnan(past.failed))) for past in terms),
        target.fingerprint in (*model.card.fingerprints, *(past.fingerprint for past in terms)),
        rows,
        audited,
        judge(said, failed[known], seed),
        scores.calibration(forecasts[audited].risk[:, start:], failed),
        scores.by_group(np.asarray(said.warned.any(axis=1)), failed[known], course.table.students[known]),
    )


def rivals(paper: Model, history: Sequence[FinishedTerm], seed: int) -> dict[str, Callable[[], Predictor]]:
    """By name, what trains the published recipe and each baseline that needs a history."""

    def trained(learn: Callable[[Sequence[FinishedTerm]], Baseline]) -> Predictor:
        return with_baseline(learn(history))

    return {
        PUBLISHED: lambda: with_model(finetune(paper, history, seed).model),
        **{name: partial(trained, learn) for name, learn in learners(seed).items()},
    }


def with_model(model: Model) -> Predictor:
    def predict(table: WeeklyTable, settings: CourseSettings) -> Forecast:
        recipe = settings.recipe if model.card.method.can_be_unsure else model.card.recipe
        assessment = assess(table, settings.model_copy(update={"recipe": recipe}), model)
        return Forecast(assessment.risk, assessment.verdict == "warning")

    return predict


def with_baseline(baseline: Baseline) -> Predictor:
    def predict(table: WeeklyTable, settings: CourseSettings) -> Forecast:
        risk = np.where(table.enrolled, baseline(Term.of(table, settings)).T, np.nan)
        return Forecast(risk, risk >= 0.5)

    return predict


def _by_weighted_total(table: WeeklyTable, settings: CourseSettings) -> Forecast:
    weekly = [weighted_total(prospects) for prospects in _prospects(table, settings)]
    risk = np.where(table.enrolled, np.transpose(weekly) if weekly else TOSS_UP, np.nan)
    return Forecast(risk, risk >= 0.5)


def _prospects(table: WeeklyTable, settings: CourseSettings) -> list[Prospects]:
    """The published recipe ignores the syllabus, but is still compared with it."""
    return weekly_prospects(table, settings.model_copy(update={"recipe": "default"}))


def replay(
    course: Course, predictors: dict[str, Predictor], progress: Progress = silent
) -> dict[str, Forecast]:
    """What each predictor would have said each week, for the enrolled students whose outcome is known."""
    students = course.table.students
    shape = course.table.enrolled.shape
    forecasts = {name: Forecast(np.full(shape, np.nan), np.zeros(shape, bool)) for name in predictors}
    for table, known in as_known(course):
        weeks = slice(known.start - 1, known.stop - 1)
        rows = students.index.get_indexer(table.students.index)
        scored = students["passed"].notna().to_numpy()[rows]
        blind = replace(table, students=table.students.assign(passed=np.nan, grade=np.nan))
        for name, predict in predictors.items():
            said = predict(blind, course.settings)
            forecasts[name].risk[rows[scored], weeks] = said.risk[scored, weeks]
            forecasts[name].warned[rows[scored], weeks] = said.warned[scored, weeks]
        progress("Replaying the term", table.week, course.table.week)
    return forecasts


def _untuned(model: Model) -> Model:
    """Where fine-tuning starts. A course's own model has often seen the history already."""
    return shipped_model(model.card.recipe) if model.card.finetuned_on else model
