"""Discussion and reflection, from forum posts and journals."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.exports.findings_builder import Notebook, some
from engine.exports.known import DAY, Known

LEAST_POSTING = 0.25
"""If fewer of a section posted in a week, posting was not expected of the rest."""


def post_signals(known: Known, notebook: Notebook) -> dict[str, NDArray[np.float64]]:
    frames, prompts, reach = [], set[str](), 0
    unsure = np.zeros(len(known.students), dtype=bool)
    for file, rows in known.each("posts"):
        download, everyone = file.download, file.download.export.posts
        assert everyone is not None
        weeks = rows["week"].fillna(pd.Series(known.weeks_of(rows["at"]), rows.index))
        frames.append(rows.assign(week=weeks.fillna(np.nan if download.week is None else download.week)))
        by_staff = np.append(file.students, -1)[everyone["person"]] < 0
        in_time = ~(known.weeks_of(everyone["at"]) > known.week)
        prompts.update(everyone["text"][by_staff & in_time & everyone["opens"]])
        unsure[file.unsure] = True
        spanned = np.fmax(known.weeks_of(everyone["at"] + DAY) - 1, everyone["week"].to_numpy(float))
        reach = max(reach, download.week or 0, int(np.nanmax(spanned, initial=0)))
    if not frames:
        return {}
    posts = pd.concat(frames).drop_duplicates(["student", "key", "at", "week"], keep="last")
    posts = posts[posts["week"].between(1, known.week)].sort_values(
        ["week", "student", "key"], ignore_index=True
    )
    if posts.empty:
        return {}
    # The text models load only for a course that has text.
    from engine.text.reflection import reflective_levels
    from engine.text.relevance import relevance

    asked = sorted(prompts)
    posts["level"] = reflective_levels(posts["text"].tolist(), known.settings.exports.encoder, prompts=asked)
    if unjudged := int((posts["level"].isna() & (posts["text"] != "")).sum()):
        notebook.remarks.append(
            f"Reflection could not be judged in {unjudged:,} of {len(posts):,} texts, for their language or "
            "length. Give your own levels in weeks.csv, or for Chinese set encoder = true under [exports]."
        )
    signals = {"reflection": known.spread(posts, "level", "max")}
    forum = posts[~posts["journal"].astype(bool)].assign(relevance=np.nan, count=1)
    if forum.empty:
        return signals

    keywords = {week: topic.keywords for week, topic in known.settings.topics.items() if topic.keywords}
    weeks_with_posts = forum["week"].astype(int).unique().tolist()
    for week in keywords.keys() & weeks_with_posts:
        rows = forum["week"] == week
        forum.loc[rows, "relevance"] = relevance(forum["text"][rows].tolist(), keywords[week], asked)
    if lacking := [week for week in weeks_with_posts if week not in keywords]:
        notebook.remarks.append(f"Discussion is blank in week {some(lacking)}: add keywords under [topics].")
    counts = known.spread(forum, "count", "sum")
    numbers = np.arange(1, known.week + 1)
    silent = np.isnan(counts) & (numbers <= reach) & ~unsure[:, None]
    expected = (known.share(counts > 0, known.enrolled[:, None]) >= LEAST_POSTING) & np.isin(
        numbers, list(keywords)
    )
    signals["discussion"] = np.where(silent & expected, 0, known.spread(forum, "relevance", "max"))
    if all(file.download.export.events is None for file in known.files):
        signals["forum_activity"] = np.where(silent & (counts > 0).any(axis=0), 0, counts)
    return signals
