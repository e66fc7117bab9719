"""One outcome's analysis: the ANCOVA, who is missing from it, and what to bear in mind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd
from scipy import stats

from engine.course.study_settings import MAX_ARMS, label_key
from engine.errors import InputError
from engine.exports.tables.read_tables import BLANKS, numbers
from engine.study.statistics.ancova import Ancova, ancova, classes_within_arms
from engine.study.statistics.balance import one_spelling
from engine.study.student_files import NO, once_each, read_students
from engine.wording import Wording

LEVEL = 0.05
POST = "post-test"
FAR_OUT = 3
"""Tukey's outer fence, in interquartile ranges beyond the quartiles."""
MOST_NAMED = 8
HEADERS = {
    "arm": ("arm", "group", "condition", "treatment"),
    "pre": ("pre", "pre_test", "pre_score"),
    "post": ("post", "post_test", "post_score"),
    "section": ("section", "class"),
    "left_week": ("left_week",),
    "withdrew": ("withdrew", "withdrawn"),
}
CONTROL_NAMES = ("control", "ctrl", "comparison", "nothing", "none", "no feedback", "对照组")


@dataclass(frozen=True)
class Attrition:
    arm: str
    students: int
    withdrawn: int | None
    """Left the course. One who has both measures is still analysed. None where the data don't say."""
    missing_post: int
    missing_pre: int
    """Of those with a post-test."""
    missing_pre_mean: float
    """The mean pre-test of those with no post-test."""
    others_pre_mean: float


@dataclass(frozen=True, eq=False)
class Analysis:
    outcome: str
    analysed: pd.DataFrame
    ancova: Ancova
    attrition: tuple[Attrition, ...]
    notes: tuple[str, ...]


@cache
def _wording() -> Wording:
    return Wording()


def remark(name: str, /, **values: object) -> str:
    return " ".join(_wording().say(f"study_remarks.{name}", **values).split())


def analyse(outcome: str, students: pd.DataFrame, arms: Sequence[str], notes: Sequence[str] = ()) -> Analysis:
    """Of students as assigned, with `arm`, `section`, `pre`, `post` and, if it is known, `withdrew`."""
    analysed = students.dropna(subset=["pre", "post"])
    fit = ancova(analysed, arms)
    lost = attrition(students, arms)
    return Analysis(outcome, analysed, fit, lost, (*_cautions(analysed, fit, lost), *notes))


def attrition(students: pd.DataFrame, arms: Sequence[str]) -> tuple[Attrition, ...]:
    def of(arm: str) -> Attrition:
        own = students[students["arm"] == arm]
        missing = own["post"].isna()
        return Attrition(
            arm,
            len(own),
            int(own["withdrew"].sum()) if "withdrew" in own else None,
            int(missing.sum()),
            int((own["pre"].isna() & ~missing).sum()),
            float(own.loc[missing, "pre"].mean()),
            float(own.loc[~missing, "pre"].mean()),
        )

    return tuple(map(of, arms))


def class_caution(students: pd.DataFrame) -> list[str]:
    """What follows if the arms are, or may be, whole classes."""
    if classes := classes_within_arms(students):
        one_each = classes == students["arm"].nunique()
        return [remark("one_class_each") if one_each else remark("whole_classes", classes=classes)]
    return [remark("classes_unknown")] if (students["section"] == "").any() else []


def _cautions(analysed: pd.DataFrame, fit: Ancova, lost: Sequence[Attrition]) -> list[str]:
    notes = [*_far_out(analysed, "pre"), *_far_out(analysed, "post"), *class_caution(analysed)]
    if any(arm.missing_post for arm in lost):
        counts = [(arm.missing_post, arm.students - arm.missing_post) for arm in lost]
        test = stats.fisher_exact if len(lost) == 2 else stats.chi2_contingency
        notes.append(remark("missing", arms=lost, uneven=test(counts).pvalue < LEVEL))
    for name, check in (("unequal_slopes", fit.equal_slopes), ("unequal_variances", fit.equal_variances)):
        if check and check.p < LEVEL:
            notes.append(remark(name))
    return notes


def _far_out(analysed: pd.DataFrame, name: str) -> list[str]:
    """One 755 for 75.5, or one -99 for an absence, is enough to hide any effect."""
    marks = analysed[name]
    low, high = marks.quantile([0.25, 0.75])
    reach = FAR_OUT * (high - low)
    if reach == 0 or (near := marks.between(low - reach, high + reach)).all():
        return []
    values = [f"{value:g}" for value in sorted(set(marks[~near]))]
    return [remark("far_out", name=name, values=values[:MOST_NAMED], more=len(values) > MOST_NAMED)]


def analyse_file(path: Path, named: Mapping[str, str | None], control: str | None = None) -> Analysis:
    """Any table of student_id, arm, pre and post. `named` gives other headers for any of them."""
    headers = {name: [header] if (header := named.get(name)) else usual for name, usual in HEADERS.items()}
    id_column = named.get("student_id")
    optional = ("section", "left_week", "withdrew", *(() if id_column else ["student_id"]))
    rows = read_students(path, headers, optional, id_column=id_column)
    if "student_id" in rows:
        rows = once_each(rows, path)
    students = pd.DataFrame(
        {
            "arm": one_spelling(rows["arm"]),
            "section": one_spelling(rows["section"]) if "section" in rows else "",
            "pre": numbers(rows["pre"], path),
            "post": numbers(rows["post"], path),
        }
    )
    if "withdrew" in rows:
        students["withdrew"] = ~rows["withdrew"].str.casefold().isin(NO | BLANKS)
    elif "left_week" in rows:
        students["withdrew"] = numbers(rows["left_week"], path).notna()
    armless = students["arm"].str.casefold().isin(BLANKS.difference(CONTROL_NAMES))
    students = students[~armless]
    notes = [remark("no_arm", count=int(armless.sum()))] if armless.any() else []
    try:
        return analyse(POST, students, _control_last(list(students["arm"].unique()), control), notes)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _control_last(arms: list[str], control: str | None) -> list[str]:
    if len(arms) > MAX_ARMS:
        raise InputError(f"The arm column has {len(arms)} values, over the limit of {MAX_ARMS}. Check it.")
    if control is not None and label_key(control) not in map(label_key, arms):
        raise InputError(f'No arm is called "{control}". Give --control one of: {", ".join(arms)}.')
    controls = CONTROL_NAMES if control is None else (label_key(control),)
    return sorted(arms, key=lambda arm: (label_key(arm) in controls, label_key(arm)))
