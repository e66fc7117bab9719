"""What sets each cluster apart from the class, in plain words."""

import numpy as np

from engine.course.signals import SIGNALS
from engine.feedback.levels import Flags, Floats, Numbers, known_mean
from engine.feedback.messages import Writer
from engine.feedback.week import Cluster, Trait

NOTICEABLE_DEVIATIONS = 0.3
MOST_TRAITS = 3


def describe_clusters(level: Floats, numbers: Numbers, warned: Flags, writer: Writer) -> tuple[Cluster, ...]:
    whole_class = known_mean(level)
    spread = np.sqrt(known_mean((level - whole_class) ** 2))
    clusters = []
    for number in np.unique(numbers).tolist():
        members = numbers == number
        mean = known_mean(level[members])
        gap = np.nan_to_num((mean - whole_class) / np.where(spread > 1e-9, spread, np.inf))
        higher, lower = (
            [
                _trait(column, mean[column], whole_class[column], writer)
                for column in np.argsort(-side, kind="stable")[:MOST_TRAITS]
                if side[column] >= NOTICEABLE_DEVIATIONS
            ]
            for side in (gap, -gap)
        )
        profile = writer.say("reasons.profile", higher=higher, lower=lower, whole_class=members.all())
        size, warnings = int(members.sum()), int(warned[members].sum())
        clusters.append(
            Cluster(number, size, warnings, " ".join(profile.split()), tuple(higher), tuple(lower))
        )
    return tuple(clusters)


def _trait(column: int, mean: float, class_mean: float, writer: Writer) -> Trait:
    signal = SIGNALS[column]
    label = writer.label(signal.name)
    if signal.maximum is None:
        return Trait(
            signal.name, label, "", *(f"{value:.{0 if value >= 10 else 1}f}" for value in (mean, class_mean))
        )
    return Trait(
        signal.name, label, "%", *(f"{100 * value / signal.maximum:.0f}" for value in (mean, class_mean))
    )
