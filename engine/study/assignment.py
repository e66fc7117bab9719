"""Giving each student an arm."""

import hashlib
from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from engine.course.study_settings import StudySettings, label_key
from engine.errors import InputError
from engine.exports.tables.read_tables import BLANKS
from engine.study.statistics.balance import as_amounts, as_categories, traits_of


def assign(design: StudySettings, students: pd.DataFrame, earlier: Mapping[str, str]) -> dict[str, str]:
    """Arms for the roster's students who have none among `earlier`. Nobody is ever moved.

    A student whose section is in no arm, or whose `arm` is blank, is left without one.
    """
    new = ~students.index.isin(list(earlier))
    if not new.any():
        return {}
    if design.method == "individual":
        return _at_random(design, students, earlier)
    if design.method == "section":
        names = {label_key(section): name for name, arm in design.arms.items() for section in arm.sections}
        labels = students.loc[new, "section"].fillna("")
    else:
        names = {label_key(name): name for name in design.arms}
        labels = students.loc[new, "arm"].fillna("")
    keys = labels.map(label_key)
    arms = keys.map(names)
    if design.method == "roster" and (unknown := arms.isna() & ~keys.isin(BLANKS)).any():
        student, label = next(iter(labels[unknown].items()))
        raise InputError(
            f'The roster gives {student} the arm "{label[:60]}", but the arms are '
            f"{' and '.join(design.arms)}. Correct it, or describe each arm in course.toml, as in "
            '[study.arms.NAME] with treatment = "feedback".'
        )
    return {str(student): arm for student, arm in arms.dropna().items()}


def _at_random(design: StudySettings, students: pd.DataFrame, earlier: Mapping[str, str]) -> dict[str, str]:
    """Stratum by stratum, in a seeded order, each student joins the arm that is smallest there.

    A tie goes to the arm that is smallest overall, and then by lot. So a whole class is dealt as evenly
    as it can be, and a late joiner follows the same rule.
    """
    strata = _strata(students, design.stratify).to_dict()
    overall = Counter(arm for student, arm in earlier.items() if student in strata)
    within = Counter((strata[student], arm) for student, arm in earlier.items() if student in strata)

    def lot(*names: object) -> bytes:
        # A hash, unlike a generator, gives the same draw in any row order and any version of numpy.
        return hashlib.sha256("\n".join(map(str, (design.seed, *names))).encode()).digest()

    waiting = [str(student) for student in students.index if student not in earlier]
    given = {}
    for student in sorted(waiting, key=lambda student: (lot(strata[student]), lot(student))):
        stratum = strata[student]
        *_, arm = min((within[stratum, arm], overall[arm], lot(student, arm), arm) for arm in design.arms)
        given[student] = arm
        within[stratum, arm] += 1
        overall[arm] += 1
    return given


def _strata(students: pd.DataFrame, names: tuple[str, ...]) -> "pd.Series[str]":
    strata = pd.Series("", index=students.index, dtype=str)
    for name in names:
        values = traits_of(students, [name]).get(name)
        if values is None or as_categories(values).isna().all():
            source = "Fill in [study.pre]" if name == "pre" else "Add that column to the roster"
            raise InputError(
                f"course.toml: study.stratify names {name}, which no student has. {source}, or remove it."
            )
        if (amounts := as_amounts(values)) is not None:
            values = (3 * amounts.rank(pct=True)).apply(np.ceil)
        strata += as_categories(values).fillna("").map(label_key) + "\t"
    return strata
