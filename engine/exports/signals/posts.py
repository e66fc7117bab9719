"""Discussion and reflection, from forum posts and journals."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.exports.course_files import DAY, CourseFiles
from engine.exports.findings_builder import FindingsBuilder
from engine.short_list import some

LEAST_POSTING = 0.25
"""If fewer of a section posted in a week, posting was not expected of the rest."""


def post_signals(course: CourseFiles, findings: FindingsBuilder) -> dict[str, NDArray[np.float64]]:
    frames, prompts, reach = [], set[str](), 0
    unsure = np.zeros(len(course.students), dtype=bool)
    for file, rows in course.each("posts"):
        download, everyone = file.download, file.download.export.posts
        assert everyone is not None
        weeks = rows["week"].fillna(pd.Series(course.weeks_of(rows["at"]), rows.index))
        frames.append(rows.assign(week=weeks.fillna(np.nan if download.week is None else download.week)))
        by_staff = np.append(file.students, -1)[everyone["person"]] < 0
        in_time = ~(course.weeks_of(everyone["at"]) > course.week)
        prompts.update(everyone["text"][by_staff & in_time & everyone["opens"]])
        unsure[file.unsure] = True
        spanned = np.fmax(course.weeks_of(everyone["at"] + DAY) - 1, everyone["week"].to_numpy(float))
        reach = max(reach, download.week or 0, int(np.nanmax(spanned, initial=0)))
    if not frames:
        return {}
    posts = pd.concat(frames).drop_duplicates(["student", "key", "at", "week"], keep="last")
    posts = posts[posts["week"].between(1, course.week)].sort_values(
        ["week", "student", "key"], ignore_index=True
    )
    if posts.empty:
        return {}
    # The text models load only for a course that has text.
    from engine.text.reflection import reflective_levels
    from engine.text.relevance import relevance

    asked = sorted(prompts)
    posts["level"] = reflective_levels(posts["text"].tolist(), course.settings.exports.encoder, prompts=asked)
    if unjudged := int((posts["level"].isna() & (posts["text"] != "")).sum()):
        findings.remarks.append(
            f"Reflection could not be judged in {unjudged:,} of {len(posts):,} texts, for their language or "
            "length. Give your own levels in weeks.csv, or for Chinese set encoder = true under [exports]."
        )
    signals = {"reflection": course.spread(posts, "level", "max")}
    forum = posts[~posts["journal"].astype(bool)].assign(relevance=np.nan, count=1)
    if forum.empty:
        return signals

    keywords = {week: topic.keywords for week, topic in course.settings.topics.items() if topic.keywords}
    weeks_with_posts = forum["week"].astype(int).unique().tolist()
    for week in keywords.keys() & weeks_with_posts:
        rows = forum["week"] == week
        forum.loc[rows, "relevance"] = relevance(forum["text"][rows].tolist(), keywords[week], asked)
    if lacking := [week for week in weeks_with_posts if week not in keywords]:
        findings.remarks.append(f"Discussion is blank in week {some(lacking)}: add keywords under [topics].")
    counts = course.spread(forum, "count", "sum")
    numbers = np.arange(1, course.week + 1)
    silent = np.isnan(counts) & (numbers <= reach) & ~unsure[:, None]
    expected = (course.share(counts > 0, course.enrolled[:, None]) >= LEAST_POSTING) & np.isin(
        numbers, list(keywords)
    )
    signals["discussion"] = np.where(silent & expected, 0, course.spread(forum, "relevance", "max"))
    if all(file.download.export.events is None for file in course.files):
        signals["forum_activity"] = np.where(silent & (counts > 0).any(axis=0), 0, counts)
    return signals
