"""Whether the files can show who has not handed a piece of work in."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from engine.exports.course_files import first_moment, log_reach
from engine.exports.export import CellState
from engine.exports.marks.markbook import Markbook

NEARLY_ALL = 0.9
WEEK = timedelta(weeks=1)


def submissions_as_of(book: Markbook, at: int) -> datetime | None:
    """The local time up to which a column's submissions are all in the files, if they can show that."""
    course, moments, logs = book.course, [], []
    for file, item in book.entries[at].appearances:
        download, export = file.download, file.download.export
        if export.partial:
            continue
        if item.tells_submission or (not export.snapshot and not item.mention):
            moments.append(download.taken or (export.span[1] if export.span else None))
        elif export.events is not None and export.span:
            logs.append(download)
    handed_in = book.handed_in[:, at]
    if logs and not np.isnat(handed_in).all():
        # Work that is handed in on paper, or by one student for a group, leaves marks without submissions.
        earned = (book.state[:, at] >= CellState.UNRELEASED) & (book.points[:, at] != 0)
        downloads = [
            file.download for file in course.files if file.download.export.kind == logs[0].export.kind
        ]
        begins = min(download.export.span[0] for download in downloads if download.export.span)
        in_time = begins <= max(first_moment(course.settings) + WEEK, pd.Series(handed_in).min() - WEEK)
        if in_time and (~np.isnat(handed_in[earned])).sum() >= NEARLY_ALL * earned.sum():
            moments += [log_reach(download) for download in downloads if download.export.span]
    latest = max(filter(None, moments), default=None)
    return latest if latest is None or course.latest else min(latest, course.end)
