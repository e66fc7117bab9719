"""Fits the spread of marks to come, and scores the risks on modules that the fit has not seen.

    python -m benchmarks.syllabus COURSES MARKS

COURSES holds the course folders that `headway convert-oulad` writes. MARKS holds OULAD's assessments.csv and
studentAssessment.csv, which may be gzipped.

OULAD's own results turn mostly on withdrawing, and its pass rules are not published with it. So the marks are
real and the rule is ours: coursework keeps its weights, an exam with marks is half of the grade, and a
student passes whose total reaches the pass mark. That is scored for those who did the last assessment, and
for all who did not withdraw. The last table scores the same risks against OULAD's own results.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize, minimize_scalar
from sklearn.metrics import roc_auc_score

from benchmarks.prediction import PAIRS, pretrained
from bot.cli.options import Format
from bot.cli.printing.output import print_table, remark
from engine.course.gradebook import Gradebook, Progress, Work
from engine.course.syllabus import Assessment, Syllabus
from engine.folder.load import Course, load_course
from engine.prediction.model import Model
from engine.prediction.oulad import step_of
from engine.prediction.pass_chance import FITTED, Prospects, Spread
from engine.prediction.risk import (
    ENCOURAGEMENT,
    MOSTLY_ARITHMETIC,
    WARNING,
    assess,
    verdicts,
    weekly_prospects,
)

PASS_MARKS = (40, 50, 60)
DAYS = 30
VIEWS = FINISHED, STAYED, OWN_RESULT = "Finished", "Did not withdraw", "OULAD's result"
COLUMNS = ["Weighted total AUC", "Network AUC", "Headway AUC", "Network Brier", "Headway Brier"]
COLUMNS += ["Fails warned, network", "Fails warned", "False alarms per ten", "Under pass and encouraged"]


@dataclass
class Run:
    """One run of a module under one pass mark. Lists go by week, and arrays by student."""

    module: str
    prospects: list[Prospects]
    network: np.ndarray
    network_warned: np.ndarray
    enrolled: np.ndarray
    stayed: np.ndarray
    finished: np.ndarray
    """Stayed, and has a mark for the last assessment."""
    total: np.ndarray
    short: np.ndarray
    did_not_pass: np.ndarray


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("courses", type=Path)
    parser.add_argument("marks", type=Path)
    parser.add_argument("--cache", type=Path, help="keep the pre-trained models here")
    options = parser.parse_args()
    runs = list(read_runs(options.courses, options.marks, options.cache))
    modules = sorted({run.module for run in runs})
    held_out = {module: fit([run for run in runs if run.module != module]) for module in modules}
    fits = [(f"Without {module}", *spread) for module, spread in held_out.items()]
    print_table(["Fit", *Spread._fields], [*fits, ("All", *fit(runs)), ("Shipped", *FITTED)], Format.table)
    for view in VIEWS:
        scored = [run for run in runs if view != OWN_RESULT or run.prospects[0].pass_mark[0] == PASS_MARKS[0]]
        rows = {
            module: np.mean([score(run, spread, view) for run in scored if run.module == module], axis=0)
            for module, spread in held_out.items()
        }
        rows["Mean"] = np.mean(list(rows.values()), axis=0)
        print()
        print_table([view, *COLUMNS], [(name, *row.tolist()) for name, row in rows.items()], Format.table)


def read_runs(courses: Path, marks: Path, cache: Path | None) -> Iterator[Run]:
    loaded = {path.name: load_course(path) for path in sorted(courses.glob("oulad-*"))}
    work = pd.read_csv(marks / "assessments.csv", na_values="?")
    work["run"] = ("oulad-" + work["code_module"] + "-" + work["code_presentation"]).str.lower()
    scores = pd.read_csv(next(marks.glob("studentAssessment.csv*")), na_values="?", dtype={"id_student": str})
    for module in PAIRS:
        own = {name: course for name, course in loaded.items() if f"-{module}-" in name}
        model = pretrained([course for name, course in loaded.items() if name not in own], "default", cache)
        for name, course in own.items():
            if (graded := with_marks(course, work[work["run"] == name], scores)) is None:
                remark(f"{name} is left out, since its coursework has no weights.")
                continue
            yield from runs_of(module, graded, model)


def with_marks(course: Course, work: pd.DataFrame, scores: pd.DataFrame) -> Course | None:
    """The course with a syllabus and a gradebook. Work that is not in by the end of its step counts as 0."""
    table, work = (
        course.table,
        work[(work["weight"] > 0) & work["id_assessment"].isin(scores["id_assessment"])],
    )
    exam = work["assessment_type"] == "Exam"
    if exam.all():
        return None
    # A module's two exams are two sittings of one.
    work = work.assign(title=work["id_assessment"].astype(str).mask(exam, "Exam"))
    work["week"] = step_of(work["date"], DAYS).clip(upper=table.week).mask(exam, table.week + 1)
    marked = scores.merge(work, on="id_assessment")
    marked = marked[(step_of(marked["date_submitted"], DAYS) <= marked["week"]) | (marked["title"] == "Exam")]
    work = work.drop_duplicates("title").set_index("title")
    score = marked.pivot_table("score", "id_student", "title", "max").reindex(table.students.index)
    score = score.reindex(columns=work.index).to_numpy()
    book = Gradebook.blank(
        len(score), tuple(Work(title, week=int(week)) for title, week in work["week"].items())
    )
    progress = np.where(np.isnan(score), Progress.NO_MARK, Progress.MARKED).astype(np.int8)
    weights = 100 * work["weight"] / work["weight"].sum()
    assessments = {
        title: Assessment(weight=weight, exam=title == "Exam") for title, weight in weights.items()
    }
    return replace(
        course,
        table=replace(table, gradebook=replace(book, score=score, progress=progress)),
        settings=course.settings.model_copy(update={"syllabus": Syllabus(assessments=assessments)}),
    )


def runs_of(module: str, course: Course, model: Model) -> Iterator[Run]:
    table, syllabus = course.table, course.syllabus
    total = np.nan_to_num(table.gradebook.score) @ [
        each.weight / 100 for each in syllabus.assessments.values()
    ]
    alone = assess(table, course.settings.model_copy(update={"syllabus": Syllabus()}), model)
    in_term = replace(table, gradebook=table.gradebook.up_to(table.week))
    stayed = table.students["left_week"].isna().to_numpy()
    last = np.argmax([work.week for work in table.gradebook.works])
    for pass_mark in PASS_MARKS:
        settings = course.settings.model_copy(
            update={"syllabus": syllabus.model_copy(update={"pass_mark": pass_mark})}
        )
        yield Run(
            module,
            weekly_prospects(in_term, settings),
            np.nan_to_num(alone.risk.T, nan=0.5),
            alone.verdict.T == "warning",
            table.enrolled.T,
            stayed,
            stayed & ~np.isnan(table.gradebook.score[:, last]),
            total,
            total < pass_mark,
            table.students["passed"].to_numpy() == 0,
        )


def fit(runs: list[Run]) -> Spread:
    """By maximum likelihood: on those who finished, since stopping is the network's to foresee."""
    weeks = [
        (run, week, run.finished & (now.decided > 0) & (now.decided < 0.999))
        for run in runs
        for week, now in enumerate(run.prospects)
    ]

    def pooled(value) -> np.ndarray:
        return np.concatenate([np.broadcast_to(value(run, week), who.shape)[who] for run, week, who in weeks])

    prospects = Prospects(
        *(
            pooled(lambda run, week, name=f.name: getattr(run.prospects[week], name))
            for f in fields(Prospects)
        )
    )
    _, module, size = np.unique(pooled(lambda run, _: run.module), return_inverse=True, return_counts=True)
    # Each module counts alike, whatever its size.
    weight = 1 / size[module] / len(size)
    came = (pooled(lambda run, _: run.total) - prospects.mean * prospects.decided) / (1 - prospects.decided)
    network, short = pooled(lambda run, week: run.network[week]), pooled(lambda run, _: run.short)

    def surprise_at_marks(values: np.ndarray) -> float:
        centre, scale = prospects.expected(Spread(*values, 0))
        gap = (came - centre) / scale
        return weight @ (gap + 2 * np.logaddexp(0, -gap) + np.log(scale))

    bounds = [(0, 1), (None, None), (None, None), (1, None), (0.1, None)]
    marks = minimize(surprise_at_marks, [0.5, 0, 0, 5, 5], bounds=bounds).x.tolist()

    def surprise_at_results(even_at: float) -> float:
        risk = prospects.risk(network, Spread(*marks, even_at)).clip(0.001, 0.999)
        return -weight @ np.log(np.where(short, risk, 1 - risk))

    return Spread(*marks, float(minimize_scalar(surprise_at_results, bounds=(0.001, 0.999)).x))


def score(run: Run, spread: Spread, view: str) -> list[float]:
    """A figure for each of COLUMNS, over the weeks in which a third of the grade is decided and not all."""
    risk = np.array([now.risk(run.network[week], spread) for week, now in enumerate(run.prospects)])
    risk = risk.clip(0.001, 0.999).round(4)
    verdict = verdicts(risk, np.ones(risk.shape, bool), run.prospects)
    rows = []
    for week, now in enumerate(run.prospects):
        if not MOSTLY_ARITHMETIC <= np.median(now.decided) < 0.999:
            continue
        who = {FINISHED: run.finished, STAYED: run.stayed, OWN_RESULT: run.enrolled[week]}[view]
        failed, warned = (
            (run.did_not_pass if view == OWN_RESULT else run.short)[who],
            verdict[week, who] == WARNING,
        )
        risks = run.network[week, who], risk[week, who]
        rows.append(
            [
                *(roc_auc_score(failed, each) for each in (-now.mean[who], *risks)),
                *(np.mean((each - failed) ** 2) for each in risks),
                run.network_warned[week, who][failed].mean(),
                warned[failed].mean(),
                10 * (~failed[warned]).mean(),
                ((verdict[week] == ENCOURAGEMENT) & (now.mean < now.pass_mark))[who].sum(),
            ]
        )
    return np.mean(rows, axis=0).tolist()


if __name__ == "__main__":
    main()
