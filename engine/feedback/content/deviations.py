"""The two published rules for who is eligible for which advice."""

import numpy as np

from engine.feedback.levels import Flags, Floats, Numbers, known_mean

SMALLEST_GROUP = 5
ROUNDING = 1e-9


def deviations(level: Floats, clusters: Numbers, passing: Flags, smallest_group: int) -> Flags:
    """Students by signals: whom the group rule or the personal rule picks out. A blank earns no advice.

    Group rule: the student's cluster has a lower mean than the class.
    Personal rule: the student is below the mean of the predicted passes in their cluster. Where those
    are fewer than `smallest_group`, the whole cluster stands in, and then the class.
    """

    def mean(members: Flags) -> Floats:
        group = level[members]
        return np.where((~np.isnan(group)).sum(axis=0) >= smallest_group, known_mean(group), np.nan)

    whole_class = mean(np.ones(len(level), bool))
    eligible = np.zeros(level.shape, bool)
    for number in np.unique(clusters):
        members = clusters == number
        cluster, peers = mean(members), mean(members & passing)
        for wider in (cluster, whole_class):
            peers = np.where(np.isnan(peers), wider, peers)
        eligible[members] = (cluster < whole_class - ROUNDING) | (level[members] < peers - ROUNDING)
    return np.asarray(eligible & ~np.isnan(level))
