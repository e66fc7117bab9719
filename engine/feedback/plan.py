"""A week's plan: from the weekly table to each student's finished message."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import NamedTuple

import numpy as np
import pandas as pd

from engine.course.settings import LANGUAGES, CourseSettings
from engine.course.signals import DAYS, NAMES, POSITION
from engine.course.syllabus import Syllabus
from engine.course.table import WeeklyTable
from engine.feedback.check_overrides import rehearse
from engine.feedback.clusters import enrolled_by_id, grow_tree
from engine.feedback.content.details import Details
from engine.feedback.content.deviations import SMALLEST_GROUP, deviations
from engine.feedback.content.facts import BARS, LOWEST_MARK_PRAISED, Fact, read_conduct
from engine.feedback.content.news import last_told, last_verdicts, new_values, previous_week
from engine.feedback.content.outline import (
    Cohort,
    handed_in_lately,
    outlines,
    recent_weeks,
    silent_students,
    teaching_weeks,
    told_if_encouraged,
)
from engine.feedback.content.outlook import look_ahead
from engine.feedback.for_staff import newly_marked, own_names, syllabus_reasons
from engine.feedback.levels import (
    IS_MARK,
    Flags,
    Floats,
    Numbers,
    expected_values,
    known_mean,
    levels,
    scaled,
)
from engine.feedback.messages import Writer
from engine.feedback.profiles import describe_clusters
from engine.feedback.typed_text import greeting_name
from engine.feedback.week import Audience, Handover, History, Reason, StudentPlan, WeekPlan
from engine.prediction.model import Model
from engine.prediction.risk import assess
from engine.standing.checks import EXAM_WEEKS, exact, ledger_of, worked_out
from engine.standing.due import Task
from engine.standing.ledger import Ledger
from engine.standing.setbacks import failed_exams
from engine.standing.student import records
from engine.wording import Wording

NAME_COLUMNS = ("name", "given_name")


class Feedback(NamedTuple):
    cluster: int | None = None
    reasons: tuple[Reason, ...] = ()
    advice: tuple[str, ...] = ()
    text: str = ""
    handover: Handover = ""
    good_until: datetime | None = None


def plan_week(
    table: WeeklyTable,
    settings: CourseSettings,
    model: Model,
    history: History,
    audience: Audience,
    wording: Wording | None = None,
    now: datetime | None = None,
) -> WeekPlan:
    """The plan for the table's last week. The same inputs give the same text, in any order of rows.

    It is worded as of the week's send time, or as of the local time `now` for messages that go out later.
    """
    wording = wording or Wording()
    wording.check()
    rehearse(wording, settings)
    labels = own_names(table.gradebook, settings.syllabus)
    writers = {
        language: Writer(wording, language, settings, table.week, table.sources, labels)
        for language in LANGUAGES
    }

    roster = table.students.index[table.enrolled[:, -1]]
    # Sums of floats depend on their order, and so could a verdict on the very edge.
    table = table.only(table.students.index.argsort())
    ids = table.students.index.tolist()
    languages = [audience.languages.get(student_id, settings.language) for student_id in ids]
    rows = enrolled_by_id(table)
    if audience.feedback is not None:
        rows = rows[table.students.index[rows].isin(audience.feedback)]

    members = table if len(rows) == len(ids) else table.only(rows)
    member_ids = members.students.index.tolist()
    values = expected_values(members, settings)
    level = levels(values, settings)
    told = [[told for told in history.get(who, ()) if told.week < table.week] for who in member_ids]
    teaching = teaching_weeks(settings, table.week)
    since, before = last_told(told, teaching), last_verdicts(told)
    # Clustering lets go of the interpreter, so a second core can do it beside all that does not need it.
    with ThreadPoolExecutor(1) as pool:
        growing = pool.submit(grow_tree, level, settings)
        conduct = read_conduct(
            values, teaching, new_values(members, since, teaching), table.sources.get("clicks") == DAYS
        )
        mentioned = np.zeros((len(ids), len(NAMES)), bool)
        mentioned[rows] = told_if_encouraged(conduct, settings)
        assessment = assess(table, settings, model, with_gains=True, now=now, if_encouraged=mentioned)
        risks = _series(assessment.risk.astype(float).round(3), table.enrolled)
        progress = {
            signal: _series(table.as_marked(signal).round(2), table.enrolled) for signal in table.signals
        }
        everyone = ledger_of(table, settings, now)
        sure, standings = exact(everyone, table), everyone.standings.listed(worked_out(everyone, table))
        own_records = records(everyone, sure)
        ledger = spoken = everyone.only(rows)
        if not settings.method.uses_syllabus:
            spoken = Ledger.of(Syllabus(), members.gradebook, member_ids, now)
        details, recent = Details(members, spoken, since), recent_weeks(table.week)
        called = (members.students[key].fillna("").tolist() for key in NAME_COLUMNS)
        names = list(map(greeting_name, member_ids, *called))
        verdicts = np.asarray(assessment.verdict[rows], str)
    tree = growing.result()
    warned = verdicts[:, -1] == "warning"

    marks = values[:, :, IS_MARK]
    cohort = Cohort(
        member_ids,
        verdicts,
        members.enrolled,
        assessment.gains[rows],
        _eligible(values, level, tree.numbers, ~warned, settings),
        told,
        look_ahead(spoken, sure[rows], verdicts[:, -1], since, before, _days_to_next(settings, table.week)),
        good_marks=(known_mean(known_mean(marks, 2), 1) >= BARS["quiz"].good)
        & ~failed_exams(members, settings).any(axis=1),
        bad_marks=details.bad_marks(recent)
        | (marks[:, -len(recent) :] < LOWEST_MARK_PRAISED).any(axis=(1, 2)),
        handed_in=handed_in_lately(members),
    )
    chosen = details.fill(outlines(cohort, conduct, settings), quote_again=settings.method.gives_all_advice)

    staff = writers[settings.language]
    out_of_reach = ledger.standings.out_of_reach & sure[rows]
    handovers = np.select(
        [out_of_reach, silent_students(cohort, conduct)], ["out_of_reach", "silent"], ""
    ).tolist()
    first_reasons = syllabus_reasons(ledger, [standings[row] for row in rows], handovers, staff)
    feedback = [Feedback()] * len(ids)
    for row, outline, name, cluster, gain, handover, reasons in zip(
        rows.tolist(),
        chosen,
        names,
        tree.numbers.tolist(),
        cohort.gains.tolist(),
        handovers,
        first_reasons,
        strict=True,
    ):
        text, steps = writers[languages[row]].message(outline, name)
        until = min((step.deadline for step in steps if isinstance(step, Task)), default=None)
        others = (
            Reason(fact.signal, gain[POSITION[fact.signal]], staff.reason(fact)) for fact in outline.reasons
        )
        advice = tuple(step.signal for step in steps if isinstance(step, Fact))
        feedback[row] = Feedback(cluster, (*reasons, *others), advice, text, handover, until)

    risk, verdict = assessment.risk[:, -1].tolist(), assessment.verdict[:, -1].tolist()
    students = tuple(
        StudentPlan(
            student_id=ids[row],
            risk=risk[row],
            verdict=verdict[row],
            language=languages[row],
            risks=risks[row],
            progress={signal: series[row] for signal, series in progress.items()},
            record=own_records[row],
            standing=standings[row],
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
        newly_marked=newly_marked(ledger, member_ids, previous_week(teaching)),
        labels=staff.labels,
        submissions_as_of={
            work.title: seen for work in ledger.book.works if (seen := work.submissions_as_of)
        },
        good_until=min((each.good_until for each in feedback if each.good_until), default=None),
    )


def _days_to_next(settings: CourseSettings, week: int) -> int:
    """There is no message about a break, and none after the term: the last one must look to the end."""
    later = [number for number in range(week + 1, settings.weeks) if number not in settings.breaks]
    return 7 * (min(later, default=settings.weeks + EXAM_WEEKS) - week)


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
