"""The weekly table: what each student did in each week."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.course.gradebook import Gradebook, Progress
from engine.course.signals import NAMES

MAX_STUDENTS = 50_000
STUDENT_DEFAULTS: dict[str, object] = {
    "name": "",
    "given_name": "",
    "email": "",
    "section": "",
    "arm": "",
    "joined_week": np.nan,
    "left_week": np.nan,
    "held": False,
    "passed": np.nan,
    "grade": np.nan,
}
DETAIL_COLUMNS = ("student_id", "week", "signal", "kind", "title", "score", "text", "word", "marked_in")


def complete_roster(students: pd.DataFrame) -> pd.DataFrame:
    """The roster with every column of STUDENT_DEFAULTS."""
    missing = {name: value for name, value in STUDENT_DEFAULTS.items() if name not in students}
    return students.assign(**missing).rename_axis("student_id")  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class WeeklyTable:
    students: pd.DataFrame
    """Indexed by student_id, with the columns of STUDENT_DEFAULTS and any others of the roster, as text.

    `given_name` is filled only where a file tells it apart. A `held` student may have left and is being
    asked about. `passed` and `grade` are outcomes: only training and evaluation read them.
    """
    values: NDArray[np.float64]
    """Students by weeks by SIGNALS. NaN is not offered, excused or not marked yet; 0 is due and not done."""
    details: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=list(DETAIL_COLUMNS)))
    """Released facts that advice may quote, by `kind`:

    - "mark": the item `title` has `score` out of 100, with the marker's comment in `text`;
      on a scale, the student knows it as `word`, and must be told that and not the score;
    - "not_handed_in": `title` has a mark of 0, and the files show that nothing was handed in;
    - "no_mark": marking of `title` is finished and no mark is recorded;
    - "wrong_answer": the quiz question `title` was missed, with the instructor's explanation in `text`;
    - "unwatched": the video `title` has been watched to `score` percent;
    - "unopened": most of the class has opened the material `title`, whose link is in `text`.

    `title` is that of the version that the student did. `marked_in` is as in the gradebook.
    """
    sources: Mapping[str, str] = field(default_factory=dict)
    """Where that changes what may be said: attendance from a "meeting", video from "completion" ticks."""
    gradebook: Gradebook = field(default_factory=lambda: Gradebook.blank(0))
    """The same students by each piece of work. It has no works if the course has no files of marks."""

    def __post_init__(self) -> None:
        if not self.gradebook.works:
            object.__setattr__(self, "gradebook", Gradebook.blank(len(self.students)))

    @property
    def week(self) -> int:
        """The last week covered."""
        return int(self.values.shape[1])

    @property
    def enrolled(self) -> NDArray[np.bool_]:
        """Students by weeks: who had joined and not left. A held student is out of the last week."""
        weeks = np.arange(1, self.week + 1)
        joined = self.students["joined_week"].to_numpy(float)[:, None]
        left = self.students["left_week"].to_numpy(float)[:, None]
        held = self.students["held"].to_numpy(bool)[:, None]
        enrolled: NDArray[np.bool_] = ~((weeks < joined) | (weeks >= left) | (held & (weeks == self.week)))
        return enrolled

    @property
    def signals(self) -> tuple[str, ...]:
        """The signals that have any value."""
        known = np.asarray(~np.isnan(self.values).all(axis=(0, 1)))
        return tuple(name for name, present in zip(NAMES, known, strict=True) if present)

    def as_marked(self, signal: str) -> NDArray[np.float64]:
        """Students by weeks, for a chart. A step of a scale has the value that it adds to the grade.

        `values` moves the steps for the predictor's sake, so there a "Not yet" that is worth 0 stands at 20.
        """
        book, values = self.gradebook, self.values[:, :, NAMES.index(signal)].copy()
        for week in range(1, self.week + 1):
            works = [at for at, work in enumerate(book.works) if (work.signal, work.week) == (signal, week)]
            on_scale = (book.word[:, works] != "").any(axis=1) & ~np.isnan(values[:, week - 1])
            if on_scale.any():
                cells = np.ix_(on_scale, works)
                scores = np.where(book.progress[cells] == Progress.NO_MARK, 0, book.score[cells].clip(0, 100))
                values[on_scale, week - 1] = np.nanmean(scores, axis=1)
        return values

    def up_to(self, week: int) -> Self:
        details = self.details[self.details["week"] <= week]
        gradebook = self.gradebook.up_to(week) if week < self.week else self.gradebook
        return replace(self, values=self.values[:, :week], details=details, gradebook=gradebook)

    def only(self, chosen: NDArray[np.bool_] | NDArray[np.intp]) -> Self:
        """Some of the students, by mask or position."""
        students = self.students.iloc[chosen]
        details = self.details[self.details["student_id"].isin(students.index)]
        gradebook = self.gradebook.only(chosen)
        return replace(
            self, students=students, values=self.values[chosen], details=details, gradebook=gradebook
        )

    def to_frame(self) -> pd.DataFrame:
        """One row for each enrolled student and week, with the signals that the course has."""
        student, week = np.nonzero(self.enrolled)
        frame = pd.DataFrame(self.values[student, week], columns=list(NAMES))[list(self.signals)]
        frame.insert(0, "student_id", self.students.index[student])
        frame.insert(1, "week", week + 1)
        return frame
