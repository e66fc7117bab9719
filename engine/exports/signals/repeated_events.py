"""A log that is downloaded each week repeats all the earlier weeks, which then need counting only once."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.exports.export import TIME, Export
from engine.exports.identity.class_list import Matched
from engine.exports.identity.matcher import NOBODY


def without_repeats(files: Sequence[Matched]) -> tuple[Matched, ...]:
    """The files, less the events that the next log has too. Every count stays the same.

    Where logs overlap, the fullest count of each minute stands, so minutes that are alike in both can go.
    """
    logs = [file for file in files if file.download.export.events is not None and file.download.export.span]
    shorter = {earlier: _without_those_of(earlier, later) for earlier, later in pairwise(logs)}
    return tuple(shorter.get(file, file) for file in files)


def _without_those_of(earlier: Matched, later: Matched) -> Matched:
    export = earlier.download.export
    assert export.span and export.events is not None
    if not _always_overlap(export, later.download.export):
        return earlier
    # Its last minute may have gone on after it was downloaded.
    first, last = (np.datetime64(moment, "m").astype(TIME.dtype) for moment in export.span)
    if not all(map(np.array_equal, _between(earlier, first, last), _between(later, first, last))):
        return earlier
    rest = export.events[export.events["at"].to_numpy() >= last]
    return replace(earlier, download=replace(earlier.download, export=replace(export, events=rest)))


def _always_overlap(one: Export, other: Export) -> bool:
    """Whatever other logs there are. Those of one activity each are added up before they are compared."""
    if len(one.places) == 1 or len(other.places) == 1:
        return False
    return not other.places or not one.places.isdisjoint(other.places)


def _between(log: Matched, first: np.datetime64, last: np.datetime64) -> list[NDArray[Any]]:
    """The events from one moment until before another, as columns, in the file's order."""
    events = log.download.export.events
    assert events is not None
    at = events["at"].to_numpy().view(np.int64)
    within = (at >= first.astype(np.int64)) & (at < last.astype(np.int64))
    start = int(within.argmax()) if len(at) else 0
    # A log is nearly always in order of time, and a slice of it costs no copy.
    run = slice(start, start + np.count_nonzero(within))
    rows = run if within[run].all() else within
    person, action, count = (events[name].to_numpy()[rows] for name in ("person", "action", "count"))
    return [np.append(log.students, NOBODY).astype(np.int32).take(person), at[rows], action, count]
