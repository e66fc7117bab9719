"""How well the predictor does on courses that it has not seen, beside the baselines.

    python -m benchmarks.prediction COURSES

COURSES holds the course folders that `headway convert-oulad` writes. Any other finished course in it is
scored by the shipped model, with no history.
"""

import argparse
import hashlib
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from bot.cli.options import Format
from bot.cli.printing.output import print_table, remark
from engine.course.recipe import RecipeName
from engine.folder.load import Course, load_course
from engine.prediction import pretraining
from engine.prediction.evaluation import scores
from engine.prediction.evaluation.backtest import (
    MARKS_SO_FAR,
    Predictor,
    replay,
    rivals,
    with_baseline,
    with_model,
)
from engine.prediction.evaluation.baselines import marks_so_far
from engine.prediction.examples import FinishedTerm
from engine.prediction.finetuning import finetune
from engine.prediction.model import Model, load_model, model_content, shipped_model

PAIRS = {
    "aaa": ("2013j", "2014j"),
    "bbb": ("2013j", "2014j"),
    "ccc": ("2014b", "2014j"),
    "ddd": ("2013j", "2014j"),
    "fff": ("2013b", "2014b"),
    "ggg": ("2013j", "2014j"),
}
HISTORY = 207
"""The size of the published training set."""
PUBLISHED_PRETRAINING = 7543
LOW_FAIL_RATE = 0.1
GOALS = [("Goal", "none", 0.790, 0.915, 0.865, 0.098), ("Goal", str(HISTORY), 0.795, 0.920, 0.880, 0.088)]
COLUMNS = ["Early AUC", "Late AUC", "Late accuracy", "Late Brier"]
EXTRA_COLUMNS = ["Late F1", "False alarms per ten", "Warned", "Mean risk", "Did not pass"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("courses", type=Path)
    parser.add_argument("--draws", type=int, default=3, help="histories to draw for each pair")
    parser.add_argument(
        "--cache", type=Path, help="keep the pre-trained models here; empty it when code changes"
    )
    parser.add_argument("--no-baselines", action="store_true", help="score only the default recipe")
    options = parser.parse_args()
    courses = {
        path.parent.name: load_course(path.parent) for path in sorted(options.courses.glob("*/course.toml"))
    }
    oulad = {name: course for name, course in courses.items() if name.startswith("oulad-")}

    results: dict[tuple[str, str], list[list[float]]] = defaultdict(list)
    few_fail: dict[str, list[list[float]]] = defaultdict(list)
    for module, runs in PAIRS.items():
        earlier, target = (oulad[f"oulad-{module}-{run}"] for run in runs)
        others = [course for name, course in oulad.items() if f"-{module}-" not in name]
        model = pretrained(others, "default", options.cache)
        paper = None if options.no_baselines else pretrained(others, "paper", options.cache)
        results[MARKS_SO_FAR, "none"].append(score(target, with_baseline(marks_so_far)))
        for draw in range(options.draws):
            history = [FinishedTerm.of(sample(earlier, HISTORY / len(earlier.table.students), draw))]
            for name, train in (rivals(paper, history, draw) if paper else {}).items():
                results[name, str(HISTORY)].append(score(target, train()))
            results["Headway", str(HISTORY)].append(
                score(target, with_model(finetune(model, history, draw).model))
            )
        results["Headway", "none"].append(score(target, with_model(model)))
        gentle = with_few_fails(target)
        few_fail["OULAD targets, 10% fail"].append(score(gentle, with_model(model)))
        told = model.amended(fail_rate=LOW_FAIL_RATE)
        few_fail["The same, with expected_fail_rate"].append(score(gentle, with_model(told)))
    for name in sorted(courses.keys() - oulad.keys()):
        few_fail[name].append(score(courses[name], with_model(shipped_model())))

    rows = [(*key, *np.nanmean(found, axis=0)[:6].tolist()) for key, found in results.items()]
    goals = [(*goal, None, None) for goal in GOALS]
    print_table(["Model", "History", *COLUMNS, *EXTRA_COLUMNS[:2]], rows + goals, Format.table)
    print()
    elsewhere = [(name, *np.nanmean(found, axis=0).tolist()) for name, found in few_fail.items()]
    print_table(["Headway, no history", *COLUMNS, *EXTRA_COLUMNS], elsewhere, Format.table)


def pretrained(courses: list[Course], recipe: RecipeName, cache: Path | None) -> Model:
    names = hashlib.sha256(" ".join(course.settings.name for course in courses).encode()).hexdigest()[:8]
    path = cache / f"{recipe}-{names}.safetensors" if cache else None
    if path and path.exists():
        return load_model(path)
    if recipe == "paper":
        share = PUBLISHED_PRETRAINING / sum(len(course.table.students) for course in courses)
        courses = [sample(course, share, 0) for course in courses]
    started = time.process_time()
    model = pretraining.pretrain([FinishedTerm.of(course) for course in courses], recipe)
    students = sum(len(course.table.students) for course in courses)
    remark(f"Pre-trained ({recipe}) on {students} students in {time.process_time() - started:.0f} s of CPU")
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(model_content(model))
    return model


def sample(course: Course, share: float, seed: int) -> Course:
    students = len(course.table.students)
    chosen = np.random.default_rng(seed).permutation(students)[: round(share * students)]
    return replace(course, table=course.table.only(chosen))


def with_few_fails(course: Course) -> Course:
    """Everyone who passed, and enough of the others to make a tenth of the class."""
    passed = course.table.students["passed"].to_numpy() == 1
    fails = round(passed.sum() * LOW_FAIL_RATE / (1 - LOW_FAIL_RATE))
    kept = np.random.default_rng(0).permutation(np.flatnonzero(~passed))[:fails]
    return replace(course, table=course.table.only(np.concatenate([np.flatnonzero(passed), kept])))


def score(course: Course, predictor: Predictor) -> list[float]:
    """A figure for each of COLUMNS and EXTRA_COLUMNS. All but the first are of the late weeks."""
    forecast = replay(course, {"": predictor})[""]
    failed = course.table.students["passed"].to_numpy() == 0
    weekly = scores.weekly_scores(forecast, failed, np.ones((1, len(failed))))
    early, late = (np.array(weeks) - 1 for weeks in scores.windows(course.settings.weeks).values())
    scored = ~np.isnan(forecast.risk[:, late])
    measures = scores.estimates(weekly[late])
    return [
        scores.estimates(weekly[early])["auc"].value,
        *(measures[name].value for name in ("auc", "accuracy", "brier", "f1", "false_alarms_per_ten")),
        float(forecast.warned[:, late][scored].mean()),
        float(forecast.risk[:, late][scored].mean()),
        float(failed[scored.nonzero()[0]].mean()),
    ]


if __name__ == "__main__":
    main()
