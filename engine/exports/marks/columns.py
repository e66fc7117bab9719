"""Turning each column's marks into scores out of 100, by what is stated or else by a guess to confirm."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.course.confirmation import Edit, scale_edit, typed_number
from engine.course.export_settings import ScaleSettings, step_number
from engine.course.titles import pattern_of
from engine.exports.export import CellState
from engine.exports.marks.markbook import MOST_EXTRA_CREDIT, Markbook
from engine.exports.marks.scales import covers, propose_scale, scale_behind, step_of
from engine.exports.tables.read_tables import plain

USUAL_MAXIMA = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 100, 110, 120, 150, 200, 500, 1000)
LEAST_BEST = 0.6
"""A maximum fits a column whose highest mark is over this share of it."""


@dataclass(frozen=True)
class Reading:
    """How a column's marks were scored."""

    maximum: float | None = None
    highest: float | None = None
    """Where the maximum is a guess."""
    scale_name: str = ""
    scale: ScaleSettings | None = None
    guessed: bool = False
    edits: tuple[Edit, ...] = ()
    """What makes the guess a setting."""


def score_columns(book: Markbook, works: Sequence[Sequence[int]]) -> dict[int, Reading]:
    """Fills in `book.score` and `book.word`. Each of `works` is the columns of one piece of work."""
    readings = {at: _on_a_scale(book, at) for columns in works for at in columns}
    unscaled = [[at for at in columns if not readings[at] and _lacks_maximum(book, at)] for columns in works]
    readings |= _maxima(book, [columns for columns in unscaled if columns])
    return {at: reading or Reading(book.entries[at].maximum()) for at, reading in readings.items()}


def likely_maximum(points: NDArray[np.float64]) -> float:
    highest = float(np.nanmax(points))
    if highest > 0 and highest % 5 == 0 and (points == highest).sum() > max(1, (points > 0).sum() / 10):
        return highest
    return float(next((top for top in USUAL_MAXIMA if top >= highest), np.ceil(highest)))


def fits(maximum: float | None, points: NDArray[np.float64]) -> bool:
    return maximum is not None and LEAST_BEST * maximum < float(np.nanmax(points)) <= maximum


def _on_a_scale(book: Markbook, at: int) -> Reading | None:
    entry, marked = book.entries[at], book.state[:, at] == CellState.MARKED
    if entry.signal == "video" or not marked.any():
        return None
    stated, scales = entry.stated("scale"), book.course.settings.exports.scales
    names = [*entry.titles, pattern_of(entry.title), *([stated.name] if stated and stated.name else [])]
    named = [name for own in names for name in scales if plain(name) == plain(own)]
    authoritative = any(file.download.export.authoritative for file, _ in entry.appearances)

    if words := sorted(set(book.word[marked, at]) - {""}):
        # Two numbered scales may share their numbers and nothing else, so only a name chooses one.
        others = [name for name in scales if scales[name].steps and not any(map(step_number, words))]
        if name := next((name for name in (*named, *others) if covers(scales[name], words)), None):
            return _scored(book, at, name, scales[name], guessed=False)
        if authoritative and not np.isnan(book.score[marked, at]).any() and not (stated and stated.passing):
            return None  # The platform states what each word is worth.
        scale = propose_scale(words, stated, scales[named[0]] if named else None)
        complete = authoritative and bool(stated and stated.passing and not scale.blank)
        return _scored(book, at, (named or names[-1:])[0], scale, guessed=not complete)

    if entry.settings.maximum or np.isnan(book.points[marked, at]).any():
        return None
    points = book.points[marked, at]
    percent = any(item.percent for item in entry.items)
    scores = book.score[marked, at]
    candidates = [(name, scales[name], False) for name in named]
    maximum = 100 if percent else entry.maximum()
    # A short quiz scores 0, 50 or 100% without being on a scale.
    if not authoritative and (behind := scale_behind(points, maximum, percent and entry.signal != "quiz")):
        candidates.append((entry.title if named else pattern_of(entry.title), behind, True))
    for name, scale, guessed in candidates:
        first, which = np.unique(points, return_index=True, return_inverse=True)[1:]
        steps = np.array([step_of(scale, points[one], scores[one]) for one in first], dtype=object)
        if steps.all():
            book.word[marked, at] = steps[which]
            return _scored(book, at, name, scale, guessed)
    return None


def _scored(book: Markbook, at: int, name: str, scale: ScaleSettings, guessed: bool) -> Reading:
    worded = (book.state[:, at] == CellState.MARKED) & (book.word[:, at] != "")
    which, words = pd.factorize(book.word[worded, at])
    book.score[worded, at] = np.array([scale.value_of(word) for word in words], dtype=float)[which]
    # A word with no value shows only that there is work.
    book.state[worded & np.isnan(book.score[:, at]), at] = CellState.SUBMITTED
    edits = (scale_edit(name, scale),) if guessed else ()
    return Reading(scale_name=name, scale=scale, guessed=guessed, edits=edits)


def _lacks_maximum(book: Markbook, at: int) -> bool:
    marked = (book.state[:, at] == CellState.MARKED) & ~np.isnan(book.points[:, at])
    score = book.score[marked, at]
    exceeded = bool(book.entries[at].settings.maximum) and (score > 100 * MOST_EXTRA_CREDIT).any()
    return bool(np.isnan(score).any() or exceeded)


def _maxima(book: Markbook, works: Sequence[Sequence[int]]) -> Mapping[int, Reading]:
    """Like items share a maximum wherever it fits their marks, so that it is given once."""
    readings: dict[int, Reading] = {}
    carried = {pattern_of(book.entries[at].title): book.entries[at].carried.maximum for at in _all(works)}
    for columns in works:
        points = book.points[:, columns]
        patterns = {pattern_of(book.entries[at].title) for at in columns}
        alike = [at for at in _all(works) if pattern_of(book.entries[at].title) in patterns]
        said = [top for at in columns if (top := book.entries[at].carried.maximum)]
        offers = [
            *said,
            *filter(None, map(carried.get, sorted(patterns))),
            likely_maximum(book.points[:, alike]),
        ]
        guess = next((top for top in offers if fits(top, points)), likely_maximum(points))
        for at in columns:
            entry, pattern = book.entries[at], pattern_of(book.entries[at].title)
            own = entry.carried.maximum
            # Staff who confirmed an item were shown its carried maximum, whatever marks have come since.
            shown = book.confirmed(at).visible is not None
            holds = own and shown and np.nanmax(book.points[:, at]) <= MOST_EXTRA_CREDIT * own
            if not entry.settings.maximum and (own == guess or holds):
                readings[at] = Reading(own)
            else:
                shares = pattern != entry.title and not own and carried[pattern] in (None, guess)
                name = pattern if shares and not entry.settings.maximum else entry.title
                carried[pattern] = guess if name == pattern else carried[pattern]
                edit = Edit(("exports", "items", name, "maximum"), typed_number(f"{guess:f}"))
                readings[at] = Reading(guess, float(np.nanmax(points)), guessed=True, edits=(edit,))
            fresh = np.isnan(book.score[:, at]) | bool(entry.settings.maximum)
            book.score[fresh, at] = 100 * book.points[fresh, at] / (readings[at].maximum or np.nan)
    return readings


def _all(works: Sequence[Sequence[int]]) -> list[int]:
    return [at for columns in works for at in columns]
