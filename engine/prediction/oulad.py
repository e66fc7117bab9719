"""Course folders from the official CSV files of the Open University Learning Analytics Dataset."""

from pathlib import Path

import numpy as np
import pandas as pd

from engine.course.settings import SETTINGS_FILE
from engine.errors import InputError
from engine.prediction.examples import Progress, silent

RUN = ["code_module", "code_presentation"]
TEXT = {*RUN, "assessment_type", "activity_type", "gender", "age_band", "disability", "final_result"}
COLUMNS = {
    "courses": [*RUN, "module_presentation_length"],
    "studentInfo": [*RUN, "id_student", "gender", "age_band", "disability", "final_result"],
    "studentRegistration": [*RUN, "id_student", "date_unregistration"],
    "assessments": [*RUN, "id_assessment", "assessment_type", "date"],
    "studentAssessment": ["id_assessment", "id_student", "date_submitted", "score"],
    "vle": [*RUN, "id_site", "activity_type"],
    "studentVle": ["id_student", "id_site", "date"],
}
MARKED = {"TMA": "practical", "CMA": "quiz"}
CONTENT = ("oucontent", "resource", "page", "subpage", "url")
FORUM = "forumng"
FIRST_STEP_ENDS = 4
"""The day of the course. The first step also holds everything before the course began."""


def convert(source: Path, out: Path, days: int = 30, progress: Progress = silent) -> list[Path]:
    """Write one folder for each run of a module, in which a week stands for `days` days."""
    files = {}
    for done, name in enumerate(COLUMNS, 1):
        files[name] = _read(source / f"{name}.csv", COLUMNS[name])
        progress("Reading", done, len(COLUMNS))
    courses = files["courses"].astype(dict.fromkeys(RUN, str))
    names = "oulad-" + courses["code_module"].str.lower() + "-" + courses["code_presentation"].str.lower()
    lengths = step_of(courses["module_presentation_length"], days)
    for name, length in zip(names, lengths, strict=True):
        if not (str(name).replace("-", "").isalnum() and 1 <= length <= 52):
            raise InputError(
                f"{source / 'courses.csv'}: {name} is not a run of OULAD. Download the file again."
            )
        if (out / name).exists():
            raise InputError(f"{out / name} exists already. Remove it, or choose another --out.")

    for done, (name, length, run) in enumerate(zip(names, lengths, courses[RUN].to_numpy(), strict=True), 1):
        own = {
            key: rows[(rows[RUN] == run).all(axis=1)] if RUN[0] in rows else rows
            for key, rows in files.items()
        }
        students = _students(own, days, int(length))
        weeks = _weeks(own, students, days, int(length))
        (out / name).mkdir(mode=0o700, parents=True)
        students.to_csv(out / name / "students.csv")
        weeks.to_csv(out / name / "weeks.csv", float_format="%g")
        # Last, so that a folder that was cut short is not a course.
        (out / name / SETTINGS_FILE).write_text(f'name = "{name}"\nweeks = {int(length)}\n', encoding="utf-8")
        progress("Writing", done, len(names))
    return [out / name for name in names]


def _read(path: Path, columns: list[str]) -> pd.DataFrame:
    if not path.is_file():
        raise InputError(f"{path} is missing. Unpack all seven of OULAD's CSV files into {path.parent}.")
    types = {name: "category" if name in TEXT else "float64" for name in columns}
    try:
        return pd.read_csv(path, usecols=columns, dtype=types, na_values=["?"])
    except ValueError as error:
        raise InputError(f"{path} is not OULAD's file of that name ({error}). Download it again.") from None


def step_of(day: "pd.Series[float]", days: int) -> "pd.Series[float]":
    return (1 - (FIRST_STEP_ENDS - day) // days).clip(lower=1)


def _students(files: dict[str, pd.DataFrame], days: int, length: int) -> pd.DataFrame:
    info = files["studentInfo"].set_index("id_student")
    left = step_of(files["studentRegistration"].set_index("id_student")["date_unregistration"], days)
    students = info[["gender", "age_band", "disability"]].assign(
        left_week=left.where(left <= length).astype("Int64"),
        passed=info["final_result"].isin(["Pass", "Distinction"]).astype(int),
    )
    return students.set_axis(students.index.astype(int).rename("student_id"))


def _weeks(files: dict[str, pd.DataFrame], students: pd.DataFrame, days: int, length: int) -> pd.DataFrame:
    keys = ["id_student", "week"]
    grid = pd.MultiIndex.from_product([students.index, range(1, length + 1)], names=["student_id", "week"])
    weeks = pd.DataFrame(index=grid)

    due = files["assessments"].assign(week=lambda work: step_of(work["date"], days))
    work = due.merge(students.index.to_frame(name="id_student"), how="cross").merge(
        files["studentAssessment"], how="left", on=["id_assessment", "id_student"]
    )
    work["score"] = work["score"].where(step_of(work["date_submitted"], days) <= work["week"], 0)
    for kind, signal in MARKED.items():
        weeks[signal] = work[work["assessment_type"] == kind].groupby(keys)["score"].mean().reindex(grid)

    # A visit is one student at one resource on one day, however many clicks it took.
    visits = files["studentVle"].merge(files["vle"][["id_site", "activity_type"]]).drop_duplicates()
    visits = visits.assign(
        week=step_of(visits["date"], days),
        content_views=visits["activity_type"].isin(CONTENT),
        forum_activity=visits["activity_type"] == FORUM,
        clicks=True,
    )
    counts = ["content_views", "forum_activity", "clicks"]
    weeks[counts] = visits.groupby(keys)[counts].sum().reindex(grid, fill_value=0)
    left = np.repeat(students["left_week"].to_numpy(float, na_value=np.inf), length)
    return weeks[grid.get_level_values("week") < left].dropna(axis=1, how="all")
