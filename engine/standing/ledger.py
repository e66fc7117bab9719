"""The ledger: the gradebook laid against the syllabus, at one moment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from engine.course.gradebook import Gradebook, Progress, Work
from engine.course.syllabus import Syllabus, moment_of
from engine.course.titles import title_key
from engine.standing.arithmetic import ROUNDING, Marks, Standings, work_out
from engine.standing.scheme import Flags, Floats, Scheme

Moments = NDArray[np.datetime64]
RESIT_MARKED_WITHIN = np.timedelta64(14, "D")


@dataclass(frozen=True, eq=False)
class Ledger:
    """Every array is students by the syllabus's assessments. Times are local."""

    scheme: Scheme
    book: Gradebook
    """With one work for each assessment, and each student's own deadline in `extended_to`."""
    now: np.datetime64
    """NaT for a course with no calendar, in which nothing is ahead and nothing has closed."""

    @classmethod
    def of(
        cls, syllabus: Syllabus, gradebook: Gradebook, student_ids: Sequence[str], now: datetime | None
    ) -> Self:
        scheme = Scheme.of(syllabus)
        found = [gradebook.find(title) for title in scheme.titles]
        works = tuple(
            Work(title) if at is None else replace(gradebook.works[at], title=title)
            for title, at in zip(scheme.titles, found, strict=True)
        )
        book = replace(Gradebook.blank(len(student_ids), works), platform_total=gradebook.platform_total)
        cells = [name for name, values in vars(book).items() if np.ndim(values) == 2]
        rows = {student_id: row for row, student_id in enumerate(student_ids)}
        for column, (at, assessment) in enumerate(zip(found, scheme.assessments, strict=True)):
            if at is not None:
                own: Any = slice(None)
                if column in scheme.resits and found[scheme.resits[column]] == at:
                    # The gradebook has merged the two sittings, and names the one whose mark counts.
                    titles, wanted = gradebook.title[:, at], title_key(scheme.titles[column])
                    own = np.isin(titles, [title for title in set(titles) if title_key(title) == wanted])
                for name in cells:
                    getattr(book, name)[own, column] = getattr(gradebook, name)[own, at]
            if assessment.hidden:
                _withhold(book, column)
            for student_id in assessment.extensions.keys() & rows.keys():
                book.extended_to[rows[student_id], column] = moment_of(assessment.extensions[student_id])
        return cls(scheme, book, np.datetime64(now, "s"))

    @cached_property
    def due(self) -> Moments:
        """Each student's own deadline, or NaT."""
        usual = _moments([assessment.due for assessment in self.scheme.assessments])
        return np.where(np.isnat(self.book.extended_to), usual, self.book.extended_to)

    @cached_property
    def closes(self) -> Moments:
        late_until = _moments([assessment.late_until for assessment in self.scheme.assessments])
        return np.asarray(np.fmax(self.due, late_until))

    @cached_property
    def exams(self) -> Flags:
        """By column."""
        return np.array([assessment.exam for assessment in self.scheme.assessments], bool)

    @cached_property
    def named(self) -> Flags:
        """By column: students may be told of it."""
        return np.array([not assessment.hidden for assessment in self.scheme.assessments], bool)

    @cached_property
    def not_done(self) -> Flags:
        """It is set for the student, and nothing shows that they did it."""
        return np.isin(self.book.progress, (Progress.NOTHING_SEEN, Progress.NO_MARK))

    @cached_property
    def missed(self) -> Flags:
        """It was due, and either marking is over or the files show that it was not handed in."""
        seen_until = _moments([work.submissions_as_of for work in self.book.works])
        # Where the platform does not list extensions, anyone may have had more time.
        unlisted = np.array([each.unlisted_extensions for each in self.scheme.assessments], bool)
        overdue = (seen_until >= self.due) & ~self.exams & ~(unlisted & np.isnat(self.book.extended_to))
        shown = (self.book.progress == Progress.NO_MARK) | overdue
        missed = self.not_done & shown & ~(self.due > self.now) & ~self.book.uncertain & self.named
        missed[:, list(self.scheme.resits)] = False
        return np.asarray(missed)

    @cached_property
    def marks(self) -> Marks:
        progress = self.book.progress
        lapsed = (progress == Progress.NO_MARK) & ~(self.closes > self.now)
        score = np.where(lapsed, 0, self.book.score)
        counted, can_resit = progress > Progress.EXCUSED, np.zeros(progress.shape, bool)
        awaited = np.isin(progress, (Progress.HANDED_IN, Progress.WITHHELD))
        for resit, first in self.scheme.resits.items():
            sat = (progress[:, resit] == Progress.MARKED) & ~awaited[:, first]
            score[sat, first] = np.fmax(score[sat, first], score[sat, resit])
            counted[sat, first] = True
            over = self.closes[:, resit] + RESIT_MARKED_WITHIN < self.now
            over |= lapsed[:, resit]
            can_resit[:, first] |= awaited[:, resit] | self.not_done[:, resit] & ~over
        return Marks(score, counted, can_resit)

    @cached_property
    def likely_marks(self) -> Marks:
        """With 0 for work that closed with nothing handed in, though it is not marked yet. Only for risks."""
        lost = self.missed & (self.closes <= self.now) & np.isnan(self.marks.score)
        return replace(self.marks, score=np.where(lost, 0, self.marks.score))

    @cached_property
    def failed(self) -> Flags:
        """The mark that counts is under its minimum, or else under the pass mark. No mark counts as 0."""
        minimums = self.scheme.minimums
        bar = np.where(np.isnan(minimums), self.scheme.syllabus.pass_mark or ROUNDING * 2, minimums)
        failed = self.marks.counted & (self.marks.score < bar - ROUNDING)
        failed[:, list(self.scheme.resits)] = False
        return np.asarray(failed)

    @cached_property
    def standings(self) -> Standings:
        return work_out(self.scheme, self.marks, self.scheme.syllabus.pass_mark)

    @cached_property
    def worth(self) -> Floats:
        """Points of each student's final 100, before any mark is dropped. 0 where that is not known."""
        points = self.scheme.points
        if not self.scheme.complete:
            # Weights that add up to less than 100 may be a syllabus half written. More is a mistake,
            # and so is 1 or less: those are fractions, and would be told as "0.4% of your grade".
            sound = 1 < round(sum(pool.points.sum() for pool in self.scheme.pools), 1) < 100
            return np.broadcast_to(points * sound, self.book.progress.shape)
        undropped = replace(
            self.scheme, pools=tuple(replace(pool, drop_lowest=0) for pool in self.scheme.pools)
        )
        worth = undropped.weights(np.zeros(self.book.score.shape), self.marks.counted)
        worth[:, list(self.scheme.resits)] = worth[:, list(self.scheme.resits.values())]
        return worth

    def column_of(self, title: str, gradebook: Gradebook) -> int | None:
        """The assessment that one of the gradebook's titles belongs to. Of two sittings, the first."""
        if (at := gradebook.find(title)) is None:
            return self.book.find(title)
        found = [column for column, own in enumerate(self.scheme.titles) if gradebook.find(own) == at]
        return min(found, key=self.scheme.resits.__contains__, default=None)

    def only(self, rows: NDArray[np.intp]) -> Self:
        return replace(self, book=self.book.only(rows))

    def up_to(self, week: int, now: datetime | None) -> Self:
        """As it stood after an earlier week."""
        book = self.book.up_to(week)
        later = book.marked_in > week
        book = replace(
            book,
            progress=np.where(later, Progress.HANDED_IN, book.progress).astype(np.int8),
            score=np.where(later, np.nan, book.score),
        )
        return replace(self, book=book, now=np.datetime64(now, "s"))


def _withhold(book: Gradebook, column: int) -> None:
    book.progress[book.progress[:, column] > Progress.WITHHELD, column] = Progress.WITHHELD
    book.score[:, column], book.word[:, column], book.marked_in[:, column] = np.nan, "", 0


def _moments(deadlines: Sequence[datetime | date | None]) -> Moments:
    return np.array([deadline and moment_of(deadline) for deadline in deadlines], "datetime64[s]")
