"""The grade forecast's error, coverage, selection and speed: python -m benchmarks.grades DATA [PART...]

DATA is the folder of public data sets. PART is errors, drivers, running or speed; by default, all.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from engine.course.table import WeeklyTable
from engine.folder.load import load_course
from engine.folder.made_up import made_up_class, write_table
from engine.grades.choices import LEAF_SIZES, FitSettings
from engine.grades.fit import fit
from engine.grades.learners.sample import Sample, fill_gaps
from engine.grades.learners.selection import select
from engine.grades.running import forecast_course
from engine.grades.screening import Requests, screen
from engine.grades.table import read_grade_table
from tests.support.made_up_grades import DRIVERS, made_up_grades

PUBLIC_SETS = {"ebook-course.csv": "score", "online-science.csv": "FinalGradeCEMS"}
REPEATS = 3


def made_up_sample(students: int, seed: int) -> Sample:
    frame = made_up_grades(students, seed)
    return Sample.of(frame.drop(columns="grade"), frame["grade"].to_numpy())


def errors(data: Path) -> None:
    """The whole fit inside each fold of an outer cross-validation, beside scikit-learn's own baselines."""
    samples = {
        name: screen(read_grade_table(data / "grades" / name, target, None, ()), Requests()).sample
        for name, target in PUBLIC_SETS.items()
    } | {"made-up, 132": made_up_sample(132, 0)}
    for name, sample in samples.items():
        random = np.random.default_rng(1)
        rows = pd.concat(_held_out(sample, test) for _ in range(REPEATS) for test in sample.folds(random))
        models = rows.drop(columns=["grade", "low", "high"])
        error = (models.sub(rows["grade"], axis=0) ** 2).mean()
        best = error.drop(["default", "paper"]).min()
        inside = rows["grade"].between(rows["low"], rows["high"])
        lowest = rows["default"] <= rows["default"].quantile(1 / 3)
        width = (rows["high"] - rows["low"]).mean()
        print(f"{name}: mean squared error {error.round(1).to_dict()}")
        print(
            f"  default / best baseline {error['default'] / best:.3f}; coverage {inside.mean():.3f}, "
            f"{inside[lowest].mean():.3f} in the lowest third; width {width:.1f}"
        )


def _held_out(sample: Sample, test: np.ndarray) -> pd.DataFrame:
    training, features = sample.only(~test), pd.DataFrame(sample.inputs[test], columns=list(sample.columns))
    default = fit(training, FitSettings(), time.process_time).model.forecast(features)
    # Two splits are enough here: they only set the published model's range, which is not scored.
    paper = fit(training, FitSettings(recipe="paper", splits=2), time.process_time).model.forecast(features)
    rows = pd.DataFrame(default).rename(columns={"grade": "default"})
    rows = rows.assign(paper=[f.grade for f in paper], grade=sample.grades[test], mean=training.grades.mean())
    baselines = {
        "ridge": make_pipeline(StandardScaler(), RidgeCV(np.logspace(-2, 5, 29))),
        "forest": RandomForestRegressor(400, min_samples_leaf=5, max_features=1 / 3, random_state=0),
        "forest, every column at each split": RandomForestRegressor(400, min_samples_leaf=5, random_state=0),
    }
    for name, model in baselines.items():
        model.fit(training.filled().inputs, training.grades)
        rows[name] = model.predict(fill_gaps(sample.inputs[test], training.typical))
    return rows


def drivers(data: Path) -> None:
    for students in (60, 132, 300):
        found = []
        for seed in range(100, 150):
            sample = made_up_sample(students, seed)
            top = select(sample, LEAF_SIZES, FitSettings.most_trees, 0).top(6)
            found.append(sum(sample.columns[n] in DRIVERS for n in top))
        print(
            f"{students} made-up students: all six in {found.count(6)} of 50 classes, {np.mean(found)} of six"
        )


def running(data: Path) -> None:
    """Dublin has one term only, so a random half of it stands for the earlier one."""
    dublin, random = load_course(data / "courses" / "dublin").table, np.random.default_rng(0)
    halves = [random.permutation(len(dublin.students)) % 2 == 0 for _ in range(20)]
    pairs = {
        "made-up, 132": [(made_up_class(132, 16, n), made_up_class(132, 16, 100 + n)) for n in range(20)],
        "dublin, halves": [(dublin.only(half), dublin.only(~half)) for half in halves],
    }
    for name, terms in pairs.items():
        for week in (4, 8, 12):
            rows = pd.concat(_next_term(before, now, week) for before, now in terms)
            inside = rows["actual"].between(rows["low"], rows["high"]).mean()
            own, guess = ((rows[model] - rows["actual"]).abs().mean() for model in ("grade", "mean"))
            print(f"{name}, week {week}: miss {own:.1f} (the mean's {guess:.1f}), coverage {inside:.3f}")


def _next_term(before: WeeklyTable, now: WeeklyTable, week: int) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as scratch:
        for name, table, history in (("before", before, []), ("now", now, ["../before"])):
            write_table(table, Path(scratch, name))
            Path(scratch, name, "course.toml").write_text(
                f'name = "{name}"\nweeks = 16\nhistory = {history}\n'
            )
        forecasts = forecast_course(load_course(Path(scratch, "now"), week))
    rows = pd.DataFrame(list(forecasts.values()), index=list(forecasts))
    return rows.assign(actual=now.students["grade"], mean=before.students["grade"].mean()).dropna()


def speed(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for students in (132, 3000, 30_000):
            made_up_grades(students, 0).to_csv(Path(scratch, "table.csv"))
            command = [str(Path(sys.executable).with_name("headway")), "grades", "fit", "table.csv"]
            start = os.times()
            subprocess.run([*command, "--html", "report.html"], cwd=scratch, check=True, capture_output=True)
            *_, user, system, elapsed = np.subtract(os.times(), start)
            print(f"{students} students, with the report: {elapsed:.1f} s, {user + system:.1f} s of CPU")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (errors, drivers, running, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](arguments.data)
