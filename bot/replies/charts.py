"""Charts from what a draft stored. These run in the worker, which alone loads Matplotlib."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bot.letter import Attachment
from engine.feedback.week import Dendrogram
from engine.wording import Wording


def trend(folder: str, language: str, detail: Mapping[str, Any], name: str, student_id: str) -> Attachment:
    from engine.charts import can_draw
    from engine.feedback.pictures import trend_png

    title = name if can_draw(name) else student_id
    picture = trend_png(
        detail["risks"], detail["progress"], title, language, Wording(Path(folder)), detail.get("labels")
    )
    return Attachment("trend.png", picture)


def progress(folder: str, language: str, values: Mapping[str, Any]) -> Attachment:
    from engine.feedback.pictures import progress_png

    return Attachment("progress.png", progress_png(values, language, Wording(Path(folder))))


def dendrogram(folder: str, language: str, tree: Dendrogram, names: Mapping[str, str]) -> Attachment:
    from engine.feedback.pictures import dendrogram_png

    picture = dendrogram_png(tree, names, language, Wording(Path(folder)))
    return Attachment("clusters.png", picture)
