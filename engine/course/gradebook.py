"""The gradebook: how each student stands with each piece of work, as far as students may be told."""

from dataclasses import dataclass, replace
from datetime import datetime
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray

from engine.course.export_settings import ItemSignal


class Progress(IntEnum):
    """How far one student's piece of work has come."""

    NOT_SET = 0
    """It is another section's, or was due before they joined."""
    EXCUSED = 1
    NOTHING_SEEN = 2
    """No file shows anything. That means not handed in only where `Work.submissions_as_of` is set."""
    HANDED_IN = 3
    WITHHELD = 4
    """It has a mark, which students can't see yet or which staff have not confirmed."""
    MARKED = 5
    NO_MARK = 6
    """Marking is over, and they have no mark. It counts as 0."""


@dataclass(frozen=True)
class Work:
    """One piece of work, with all its versions. Work that has a column but no marks yet is listed too."""

    title: str
    """The `counts_as` name, or else the item's own."""
    titles: tuple[str, ...] = ()
    """Every title that it has in any file: those of its versions, and earlier ones."""
    signal: ItemSignal = "practical"
    week: int | None = None
    """The week of the weekly table that it counts in, if that is known."""
    maximum: float | None = None
    optional: bool = False
    submissions_as_of: datetime | None = None
    """The local time up to which the files show who has handed it in. None if they can't show that."""


@dataclass(frozen=True, eq=False)
class Gradebook:
    """Every array is students by `works`, in the order of the weekly table's students. Times are local.

    A hidden or unconfirmed score is never in it.
    """

    works: tuple[Work, ...]
    progress: NDArray[np.int8]
    score: NDArray[np.float64]
    """Out of 100, and over that with extra credit. NaN unless the cell is MARKED."""
    word: NDArray[np.object_]
    """The mark as the student sees it where that is a word, a letter or a step, such as "Competent"."""
    title: NDArray[np.object_]
    """The title of the version that the student did, or else the work's."""
    marked_in: NDArray[np.int16]
    """The first week in which a message could tell of this mark, or of its lack. 0 if none can yet."""
    uncertain: NDArray[np.bool_]
    """A file may have the student's work under a name that is not settled, so nothing seen means nothing."""
    handed_in: NDArray[np.datetime64]
    extended_to: NDArray[np.datetime64]
    """The student's own deadline, or NaT if they have the class's."""
    platform_total: NDArray[np.float64]
    """For each student, the platform's course total out of 100. NaN if it may hold a withheld mark."""

    @classmethod
    def blank(cls, students: int, works: tuple[Work, ...] = ()) -> Self:
        """A gradebook in which nothing is seen of anyone."""
        shape = (students, len(works))
        return cls(
            works,
            progress=np.full(shape, Progress.NOTHING_SEEN, dtype=np.int8),
            score=np.full(shape, np.nan),
            word=np.full(shape, "", dtype=object),
            title=np.tile(np.array([work.title for work in works], dtype=object), (students, 1)),
            marked_in=np.zeros(shape, dtype=np.int16),
            uncertain=np.zeros(shape, dtype=bool),
            handed_in=np.full(shape, np.datetime64("NaT", "s")),
            extended_to=np.full(shape, np.datetime64("NaT", "s")),
            platform_total=np.full(students, np.nan),
        )

    def find(self, title: str) -> int | None:
        """The position of the work that has this title in any version, whatever its case and spacing."""
        wanted = "".join(title.casefold().split())
        for at, work in enumerate(self.works):
            if any("".join(own.casefold().split()) == wanted for own in (work.title, *work.titles)):
                return at
        return None

    def only(self, chosen: NDArray[np.bool_] | NDArray[np.intp]) -> Self:
        """Some of the students, by mask or position."""
        arrays = {name: values[chosen] for name, values in vars(self).items() if name != "works"}
        return replace(self, **arrays)

    def up_to(self, week: int) -> Self:
        """Without anything that is known of the work of later weeks."""
        later = np.array([(work.week or 0) > week for work in self.works], dtype=bool)
        if not later.any():
            return self
        forgotten = later & (self.progress > Progress.NOTHING_SEEN)
        return replace(
            self,
            works=tuple(
                replace(work, submissions_as_of=None) if is_later else work
                for work, is_later in zip(self.works, later, strict=True)
            ),
            progress=np.where(forgotten, Progress.NOTHING_SEEN, self.progress).astype(np.int8),
            score=np.where(forgotten, np.nan, self.score),
            word=np.where(forgotten, "", self.word),
            marked_in=np.where(forgotten, 0, self.marked_in).astype(np.int16),
            handed_in=np.where(forgotten, np.datetime64("NaT", "s"), self.handed_in),
            platform_total=np.full(len(self.platform_total), np.nan),
        )
