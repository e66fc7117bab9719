"""Which marks are news, so that no message quotes one that an earlier message did."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from engine.course.signals import POSITION
from engine.course.table import WeeklyTable
from engine.feedback.levels import MARKS, Flags, Numbers
from engine.feedback.week import Told


def previous_week(teaching: Flags) -> int:
    """The teaching week before the last week, or 0."""
    return int(np.flatnonzero(teaching[:-1]).max(initial=-1)) + 1


def last_told(told: Sequence[Sequence[Told]], teaching: Flags) -> Numbers:
    """The week of each student's last message or, for someone who had none, of the one they missed."""
    usual = previous_week(teaching)
    return np.array([messages[-1].week if messages else usual for messages in told], np.intp)


def last_verdicts(told: Sequence[Sequence[Told]]) -> NDArray[np.str_]:
    """Empty for a student who has had no message."""
    return np.array([messages[-1].verdict if messages else "" for messages in told], str)


def new_values(table: WeeklyTable, since: Numbers, teaching: Flags) -> Flags:
    """Like the table's values: those that came to be known after each student's week `since`."""
    weeks = np.arange(1, table.week + 1)
    new = np.broadcast_to((weeks > since[:, None])[:, :, None], table.values.shape).copy()
    book = table.gradebook
    for signal in MARKS:
        column = POSITION[signal]
        marked = np.asarray(~np.isnan(table.values[:, :, column]).all(axis=0))
        if marked[teaching][-3:].tolist() == [True, True, False]:
            # A table that has marks every week but its last is filled in a week late.
            new[:, :, column] = weeks >= since[:, None]
        for week in {work.week for work in book.works if work.signal == signal} & set(weeks.tolist()):
            marked_in = book.marked_in[:, [(work.signal, work.week) == (signal, week) for work in book.works]]
            if week and marked_in.any():
                new[:, week - 1, column] = marked_in.max(axis=1) > since
    return new
