"""Activity where no log spans the week: a platform's own page views, or else the days a student was seen."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.course.signals import DAYS
from engine.exports.course_files import CourseFiles


def pulled_activity(course: CourseFiles) -> tuple[NDArray[np.float64], str] | None:
    """Students by weeks, and the source. Every week is in one unit, so that weeks can be compared.

    A platform shows only each student's last visit, so days can be missed and none is invented. A week is 0
    only if the student is known to have stayed away, and blank if they were merely not seen.
    """
    if not (frames := [rows for _, rows in course.each("visits")]):
        return None
    visits = pd.concat(frames, ignore_index=True)
    logged = [rows[["student", "at"]] for _, rows in course.each("events")]
    seen = pd.concat([visits[["student", "at"]], *logged], ignore_index=True)
    seen = seen.assign(at=seen["at"].dt.normalize()).drop_duplicates()
    days = course.spread(seen.assign(week=course.weeks_of(seen["at"]), days=1), "days", "sum")
    if visits["count"].notna().any():
        views = course.spread(visits.assign(week=course.weeks_of(visits["at"])), "count", "sum")
        # Page views are counted hours late, and leave out some of what is done in an app.
        return np.nan_to_num(np.fmax(views, days)), ""
    idle = pd.concat([rows for _, rows in course.each("idle")]).assign(days=0)
    days = np.fmax(days, course.spread(idle, "days", "max"))
    return None if np.isnan(days).all() else (days, DAYS)
