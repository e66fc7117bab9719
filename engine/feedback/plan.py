"""A week's plan: from the weekly table to each student's finished message."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pandas as pd

from engine.course.settings import LANGUAGES, CourseSettings
from engine.course.signals import POSITION
from engine.course.table import WeeklyTable
from engine.feedback.check_overrides import rehearse
from engine.feedback.clusters import enrolled_by_id, grow_tree
from engine.feedback.details import with_details
from engine.feedback.deviations import SMALLEST_GROUP, deviations
from engine.feedback.facts import read_record
from engine.feedback.levels import Flags, Floats, Numbers, expected_values, levels, scaled
from engine.feedback.messages import Writer
from engine.feedback.outline import Standing, outlines, teaching_weeks
from engine.feedback.profiles import describe_clusters
from engine.feedback.typed_text import greeting_name
from engine.feedback.week import Audience, History, Reason, StudentPlan, WeekPlan
from engine.prediction.model import Model
from engine.prediction.risk import assess
from engine.wording import Wording

NAME_COLUMNS = ("name", "given_name")


class Feedback(NamedTuple):
    cluster: int | None = None
    reasons: tuple[Reason, ...] = ()
    advice: tuple[str, ...] = ()
    text: str = ""


def plan_week(
    table: WeeklyTable,
    settings: CourseSettings,
    model: Model,
    history: History,
    audience: Audience,
    wording: Wording | None = None,
) -> WeekPlan:
    """The plan for the table's last week. The same inputs give the same text, in any order of rows."""
    wording = wording or Wording()
    wording.check()
    rehearse(wording, settings)
    writers = {
        language: Writer(wording, language, settings, table.week, table.sources) for language in LANGUAGES
    }

    roster = table.students.index[table.enrolled[:, -1]]
    # Sums of floats depend on their order, and so could a verdict on the very edge.
    table = table.only(table.students.index.argsort())
    ids = table.students.index.tolist()
    languages = [audience.languages.get(student_id, settings.language) for student_id in ids]
    rows = enrolled_by_id(table)
    if audience.feedback is not None:
        rows = rows[table.students.index[rows].isin(audience.feedback)]

    members = table.only(rows)
    member_ids = members.students.index.tolist()
    values = expected_values(members, settings)
    level = levels(values, settings)
    # Clustering needs no prediction and lets go of the interpreter, so a second core can do it meanwhile.
    with ThreadPoolExecutor(1) as pool:
        growing = pool.submit(grow_tree, level, settings)
        assessment = assess(table, settings, model, with_gains=True)
    tree, verdicts = growing.result(), np.asarray(assessment.verdict[rows], str)
    warned = verdicts[:, -1] == "warning"
    standing = Standing(
        member_ids,
        verdicts,
        members.enrolled,
        assessment.gains[rows],
        _eligible(values, level, tree.numbers, ~warned, settings),
        [
            [told for told in history.get(student_id, ()) if told.week < table.week]
            for student_id in member_ids
        ],
    )
    record = read_record(values, teaching_weeks(settings, table.week))
    chosen = with_details(outlines(standing, record, settings), member_ids, members.details)

    staff = writers[settings.language]
    names = map(
        greeting_name, member_ids, *(members.students[key].fillna("").tolist() for key in NAME_COLUMNS)
    )
    feedback = [Feedback()] * len(ids)
    for row, outline, name, cluster, gain in zip(
        rows.tolist(), chosen, names, tree.numbers.tolist(), standing.gains.tolist(), strict=True
    ):
        text, advice = writers[languages[row]].message(outline, name)
        reasons = tuple(
            Reason(fact.signal, gain[POSITION[fact.signal]], staff.reason(fact)) for fact in outline.reasons
        )
        feedback[row] = Feedback(cluster, reasons, advice, text)

    risk, verdict = assessment.risk[:, -1].tolist(), assessment.verdict[:, -1].tolist()
    risks = _series(assessment.risk.astype(float).round(3), table.enrolled)
    progress = {
        signal: _series(table.values[:, :, POSITION[signal]].round(2), table.enrolled)
        for signal in table.signals
    }
    students = tuple(
        StudentPlan(
            student_id=ids[row],
            risk=risk[row],
            verdict=verdict[row],
            language=languages[row],
            risks=risks[row],
            progress={signal: series[row] for signal, series in progress.items()},
            **feedback[row]._asdict(),
        )
        for row in table.students.index.get_indexer(roster).tolist()
    )
    return WeekPlan(
        week=table.week,
        students=students,
        clusters=describe_clusters(level, tree.numbers, warned, staff),
        dendrogram=tree.dendrogram(member_ids, warned),
        model_hash=model.digest,
        templates_hash=wording.digest(),
    )


def _eligible(
    values: Floats, level: Floats, clusters: Numbers, passing: Flags, settings: CourseSettings
) -> Flags:
    if settings.method.gives_all_advice:
        return deviations(level, clusters, passing, smallest_group=1)
    if len(level) < SMALLEST_GROUP:
        # Too few to compare, so each student's own facts decide.
        return ~np.isnan(level)
    # The last week counts by itself as well, or a good term would hide one missed piece of work.
    term, last_week = (
        deviations(scaled(view, settings), clusters, passing, SMALLEST_GROUP)
        for view in (level, values[:, -1])
    )
    return term | last_week


def _series(values: Floats, enrolled: Flags) -> list[tuple[float | None, ...]]:
    """Each student's row, with None for a blank. Equal numbers share one object, to save memory."""
    codes, distinct = pd.factorize(np.where(enrolled, values, np.nan).ravel())
    shared = np.array([*distinct.tolist(), None], object)
    return list(map(tuple, shared[codes].reshape(values.shape).tolist()))
