"""What can truthfully be said of each student's own record: where it falls short, and what went well."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.course.signals import NAMES, POSITION
from engine.feedback.content.deviations import SMALLEST_GROUP
from engine.feedback.levels import IS_COUNT, MARKS, Flags, Floats, Numbers, known_mean

SHORTFALLS = ("none", "fewer", "low", "gaps")
IMPROVEMENTS = ("back", "rose")
STRENGTHS = (*IMPROVEMENTS, "good", "fair")
RECENT_WEEKS = 3
GOOD_RISE = 10
LOWEST_MARK_PRAISED = 50
# Someone who is doing well hears of a mark, or of videos, as a shortfall only below this.
FAIR_PERCENT = 60


class Bars(NamedTuple):
    enough: float
    """From here up, nobody is told to improve, whatever the class did."""
    good: float
    """From here up, the student may be praised."""


BARS = {
    "attendance": Bars(0.75, 0.9),
    "video": Bars(75, 90),
    "practical": Bars(70, 70),
    "discussion": Bars(0.3, 0.6),
    "reflection": Bars(1, 2),
    "quiz": Bars(70, 70),
    "content_views": Bars(15, 3),
    "forum_activity": Bars(1, 2),
    "clicks": Bars(30, 5),
}
DAYS_ACTIVE = Bars(2, 3)
CAN_CATCH_UP = ("attendance", "video", "content_views", "clicks", *MARKS)
# Any of these shows that the student was there, whatever a log that lacks them says.
PROVES_PRESENCE = {
    "clicks": ("video", "quiz", "discussion", "content_views", "forum_activity"),
    "content_views": ("video",),
    "forum_activity": ("discussion",),
}


class Quote(NamedTuple):
    """A quiz question with its explanation, or a video's title."""

    title: str
    text: str = ""


class Fact(NamedTuple):
    signal: str
    kind: str
    """One of SHORTFALLS or STRENGTHS, or "habit".

    "habit" is advice that only a comparison calls for, so it says nothing of the student's record.
    """
    weeks: tuple[int, ...]
    value: float
    before: float = 0
    """The value that it rose or fell from."""
    title: str = ""
    comment: str = ""
    quotes: tuple[Quote, ...] = ()
    word: str = ""
    """The mark as the student knows it, if that is a word. It is said in place of `value`."""
    not_handed_in: bool = False
    """The files show that, where otherwise only a mark is known to be missing."""
    closed: bool = False
    """The syllabus says that the work can't be handed in any more."""


@dataclass(frozen=True, eq=False)
class Facts:
    """At most one fact for each student and signal. Every array is students by signals."""

    kind: NDArray[np.str_]
    """Empty where there is nothing to say."""
    weeks: NDArray[np.int64]
    """One bit a week."""
    value: Floats
    before: Floats

    @classmethod
    def blank(cls, students: int) -> Self:
        shape = (students, len(NAMES))
        return cls(np.full(shape, "", "U5"), np.zeros(shape, np.int64), np.zeros(shape), np.zeros(shape))

    def note(self, track: "Track", kind: str, who: Flags, weeks: Flags, before: Floats | float = 0) -> None:
        """Record a fact for those who have none on this signal yet."""
        column = POSITION[track.signal]
        who = who & (self.kind[:, column] == "")
        self.kind[who, column] = kind
        self.weeks[who, column] = weeks[who] @ (1 << np.arange(weeks.shape[1]))
        self.value[who, column] = track.latest[who].round(2)
        self.before[who, column] = np.broadcast_to(before, who.shape)[who].round(2)

    def listed(self, chosen: Flags, order: Numbers) -> list[list[Fact]]:
        """Each student's chosen facts, with the signals in that student's order."""
        rows, places = np.nonzero(np.take_along_axis(chosen, order, 1))
        columns = order[rows, places]
        fields = (field[rows, columns].tolist() for field in (self.kind, self.weeks, self.value, self.before))
        found: list[list[Fact]] = [[] for _ in chosen]
        for row, column, kind, weeks, value, before in zip(
            rows.tolist(), columns.tolist(), *fields, strict=True
        ):
            found[row].append(Fact(NAMES[column], kind or "habit", _weeks(weeks), value, before))
        return found


class Track:
    """One signal over the weeks, for the whole class."""

    def __init__(self, signal: str, values: Floats, teaching: Flags) -> None:
        self.signal, self.values = signal, values
        self.numbers = np.arange(1, values.shape[1] + 1)
        known = ~np.isnan(values)
        self.last = self._last_of(known)
        self.earlier, self.at_last = self.numbers < self.last, self.numbers == self.last
        self.latest = self._at(self.last)
        self.previous = self._at(self._last_of(known & self.earlier))
        self.age = ((self.numbers > self.last) & teaching).sum(axis=1)
        """Teaching weeks since the latest value."""

    def run(self, holds: Flags) -> Flags:
        """The unbroken run of weeks, ending at the latest value, in which something holds."""
        start = self._last_of(~holds & self.earlier)
        return np.asarray(holds & (self.numbers > start) & (self.numbers <= self.last))

    def _last_of(self, weeks: Flags) -> Numbers:
        return np.asarray((weeks * self.numbers).max(axis=1, keepdims=True))

    def _at(self, week: Numbers) -> Floats:
        return np.where(week > 0, np.take_along_axis(self.values, week - 1, 1), np.nan)[:, 0]


@dataclass(frozen=True, eq=False)
class Conduct:
    """How each student of a class has been going about the course."""

    shortfalls: Facts
    strengths: Facts
    fresh: Flags
    """Students by signals: there is a value for the last teaching week."""
    told: Flags
    """Students by signals: the latest value is a mark that an earlier message could quote."""
    slipped: Flags
    """Students: something falls short, and is worse than the time before."""
    absent: Flags
    """Students: nothing at all was recorded in the last teaching week, when something was expected."""
    silent_weeks: Numbers
    """Students: how many such weeks there have been since anything was recorded."""


def read_conduct(values: Floats, teaching: Flags, new: Flags, in_days: bool = False) -> Conduct:
    """The facts in a class's expected values, of which `new` are news. `teaching` weeks were not breaks.

    With `in_days`, clicks are days active.
    """
    students = len(values)
    shortfalls, strengths = Facts.blank(students), Facts.blank(students)
    fresh, told = np.zeros((2, students, len(NAMES)), bool)
    expected = np.zeros(values.shape[:2], bool)
    slipped, missed, active = np.zeros((3, students), bool)
    for column, signal in enumerate(NAMES):
        if np.isnan(values[:, :, column]).all():
            continue
        track = Track(signal, _fair_values(values, signal), teaching)
        if signal in MARKS:
            told[:, column] = ~(new[:, :, column] & track.at_last).any(axis=1)
        if IS_COUNT[column]:
            _note_counts(
                track, DAYS_ACTIVE if in_days and signal == "clicks" else BARS[signal], shortfalls, strengths
            )
        else:
            _note_scores(track, shortfalls, strengths, told[:, column])
        now = fresh[:, column] = (track.age == 0) & ~np.isnan(track.latest)
        kind = shortfalls.kind[:, column]
        fell = (kind == "none") & (track.previous > 0) | (kind == "fewer")
        fell |= (kind == "low") & (track.latest < 0.92 * track.previous) & ~IS_COUNT[column]
        active |= now & (track.latest > 0)
        if signal in CAN_CATCH_UP:
            slipped |= now & fell
            expected |= track.values == 0
            missed |= now & (track.latest == 0) & (signal not in MARKS)
    seen_since = np.logical_or.accumulate(np.asarray((values[:, ::-1] > 0).any(axis=2)), axis=1)[:, ::-1]
    silent_weeks = (expected & ~seen_since).sum(axis=1)
    return Conduct(shortfalls, strengths, fresh, told, slipped, missed & ~active, silent_weeks)


def _fair_values(values: Floats, signal: str) -> Floats:
    """A signal's values, less the zero counts that it would be wrong to hold against anyone."""
    own = values[:, :, POSITION[signal]]
    if signal not in PROVES_PRESENCE:
        return own
    excused = (values[:, :, [POSITION[name] for name in PROVES_PRESENCE[signal]]] > 0).any(axis=2)
    if len(own) >= SMALLEST_GROUP:
        # A holiday that nobody declared, or a forum that most of the class has no use for.
        share = np.nan_to_num(known_mean(np.sign(own)))
        lately = np.array([share[max(week - 3, 0) : week].max(initial=0) for week in range(len(share))])
        lull = share < np.maximum(lately * 2 / 3, 0.5 if signal == "forum_activity" else 0.25)
        # But it does not interrupt the silence of someone who was away both before and since.
        around = pd.DataFrame(np.where(lull, np.nan, own))
        away = ((around.ffill(axis=1) == 0) & ~(around.bfill(axis=1) > 0)).to_numpy()
        excused |= lull & ~(away & (signal in CAN_CATCH_UP))
    return np.where((own == 0) & excused, np.nan, own)


def _note_scores(track: Track, shortfalls: Facts, strengths: Facts, told: Flags) -> None:
    bars, latest, zero = BARS[track.signal], track.latest, track.values == 0
    is_mark, recent = track.signal in MARKS, track.age < RECENT_WEEKS
    shortfalls.note(track, "none", recent & (latest == 0), zero if is_mark else track.run(zero))
    if is_mark:
        # The piece before, still missing, costs more than a middling mark on this one.
        shortfalls.note(track, "gaps", (track.previous == 0) & (latest >= LOWEST_MARK_PRAISED), zero)
    shortfalls.note(track, "low", recent & (latest < bars.enough), track.at_last)
    if track.signal in CAN_CATCH_UP:
        shortfalls.note(track, "gaps", zero.sum(axis=1) >= (1 if is_mark else 2), zero)

    news = recent & ~told if is_mark else track.age == 0
    if is_mark:
        rose = (latest >= LOWEST_MARK_PRAISED) & (latest >= track.previous + GOOD_RISE)
        strengths.note(track, "back", news & rose & (track.previous == 0), track.at_last)
        strengths.note(track, "rose", news & rose, track.at_last, track.previous)
    elif track.signal in CAN_CATCH_UP:
        strengths.note(track, "back", news & (latest >= bars.enough) & _returned(track), track.at_last)
    streak = track.run(track.values >= bars.good) if track.signal == "attendance" else track.at_last
    strengths.note(track, "good", news & (latest >= bars.good), streak)
    strengths.note(track, "fair", news & (latest >= FAIR_PERCENT) & is_mark, track.at_last)


def _note_counts(track: Track, bars: Bars, shortfalls: Facts, strengths: Facts) -> None:
    latest, zero = track.latest, track.values == 0
    recent, news = track.age < RECENT_WEEKS, track.age == 0
    earlier = np.where(track.earlier, track.values, np.nan)
    usual = known_mean(earlier, axis=1)
    # A count has no scale of its own, and a light week for everyone is nobody's lapse.
    typical = np.array([np.median(week[week > 0]) if (week > 0).any() else 0 for week in track.values.T])
    light = latest < typical[track.last[:, 0] - 1] / 2
    halved = (latest < usual / 2) & (usual >= 2 * bars.good) & ((earlier > 0).sum(axis=1) >= 2)
    halved &= latest < track.previous
    shortfalls.note(track, "none", recent & (latest == 0), track.run(zero))
    if track.signal in CAN_CATCH_UP:
        shortfalls.note(track, "fewer", news & halved & light, track.at_last, usual)
        shortfalls.note(track, "gaps", zero.sum(axis=1) >= 2, zero)
        shortfalls.note(track, "low", recent & light & (latest < bars.enough), track.at_last)
        strengths.note(track, "back", news & (latest >= bars.good) & _returned(track), track.at_last)
        doubled = (latest >= 2 * track.previous + GOOD_RISE) & (latest > 1.25 * usual) & (track.previous > 0)
        strengths.note(track, "rose", news & doubled & ~light, track.at_last, track.previous)
    streak = track.run(track.values > 0)
    strengths.note(track, "good", news & (latest >= bars.good) & ~light, streak)
    strengths.note(track, "fair", news & (latest > 0), streak)


def _returned(track: Track) -> Flags:
    return np.asarray((track.previous == 0) & ((track.values > 0) & track.earlier).any(axis=1))


@cache
def _weeks(bits: int) -> tuple[int, ...]:
    return tuple(week + 1 for week in range(bits.bit_length()) if bits >> week & 1)
