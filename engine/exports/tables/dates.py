"""Dates as platforms and spreadsheets spell them, as local times."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd
from babel.dates import get_month_names

from engine.course.export_settings import DateOrder
from engine.errors import InputError
from engine.exports.tables.read_tables import BLANKS

MONTH_LANGUAGES = ("en", "de", "de_AT", "es", "fr", "it", "nl", "pt", "ca", "sv", "pl", "tr", "ru", "uk")
AFTER_HOUR = re.compile(
    r"(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.?\s?m\.?|uhr)?\s*(z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?)?"
)
EPOCH = date(1970, 1, 1)
SPREADSHEET_EPOCH = 25569
DAY = 86400


@dataclass
class UnknownDateOrderError(Exception):
    row: int
    text: str


class Stamp(NamedTuple):
    """A date and hour. Where the order is open, `day` is the first number and `month` the second."""

    year: int | None
    month: int
    day: int
    hour: int = 0
    half: str = ""
    open: bool = False
    seconds: int = 0
    universal: bool = False


def moments(
    column: "pd.Series[str]",
    path: Path,
    zone: str,
    term: tuple[date, date] | None,
    order: DateOrder | None,
    downloaded: date | None = None,
) -> "pd.Series[pd.Timestamp]":
    """A column of dates, with blanks as NaT.

    The term supplies a missing year; it or the download's day may settle 03/04.
    """
    codes, texts = pd.factorize(column.to_numpy(object))
    # Split at the first colon, a million different times have only some thousands of different halves.
    head_codes, heads = pd.factorize(np.array([t[: t.find(":") + 1] or t for t in texts], dtype=object))
    tail_codes, tails = pd.factorize(np.array([t.partition(":")[2] for t in texts], dtype=object))
    head_codes, tail_codes = head_codes[codes], tail_codes[codes]

    def cell(wrong: np.ndarray) -> tuple[int, str]:
        first = int(np.argmax(wrong))
        return column.index[first], column.iloc[first]

    blank = np.array([head.lower() in BLANKS for head in heads], dtype=bool)
    stamps = [_stamp(head) for head in heads]
    readings = {
        way: np.array([_day(stamp, way, term) for stamp in stamps], dtype=float)
        for way in get_args(DateOrder)
    }
    fewest = min(np.isnan(days).sum() for days in readings.values())
    possible = [way for way, days in readings.items() if np.isnan(days).sum() == fewest]
    days = readings[order if order in possible else possible[0]]
    clocks = np.array([_clock(tail) for tail in tails], dtype=float).reshape(-1, 3)
    seconds, half, offset = clocks[tail_codes].T
    if (wrong := (np.isnan(days) & ~blank)[head_codes] | np.isnan(seconds)).any():
        row, text = cell(wrong)
        raise InputError(
            f'{path}, row {row}, column {column.name}: "{text[:60]}" is not a date. '
            "Write it as 2027-03-04 14:30, or download the file again."
        )
    if len(possible) == 2 and order is None and (differ := (days != readings["month-first"]) & ~blank).any():
        window = term and (term[0], min(term[1], downloaded or term[1]))
        if (settled := _within_term([days[differ] for days in readings.values()], window)) is None:
            raise UnknownDateOrderError(*cell(differ[head_codes]))
        days = readings[possible[settled]]

    parts = [(s.hour, " ap".index(s.half), s.seconds, s.universal) if s else (0, 0, 0, 0) for s in stamps]
    hour, early_half, extra, universal = np.array(parts, dtype=float).reshape(-1, 4)[head_codes].T
    half = np.maximum(half, early_half)
    hour = np.where(half > 0, hour % 12 + 12 * (half == 2), hour)
    total = days[head_codes] * DAY + hour * 3600 + seconds + extra - np.nan_to_num(offset)
    times = pd.Series(total.astype("datetime64[s]"), index=column.index)
    if (zoned := ~np.isnan(offset) | (universal > 0)).any():
        times = times.mask(zoned, local(times.dt.tz_localize("UTC"), zone))
    return times


def local(times: "pd.Series[pd.Timestamp]", zone: str) -> "pd.Series[pd.Timestamp]":
    return times.dt.tz_convert(zone).dt.tz_localize(None)


@cache
def _months() -> dict[str, int]:
    """Months by their names and abbreviations. Where languages disagree, the earlier one stands."""
    months: dict[str, int] = {"mrz": 3}
    for language in MONTH_LANGUAGES:
        for width in ("wide", "abbreviated"):
            for context in ("format", "stand-alone"):
                for month, name in get_month_names(width, context, language).items():
                    word = re.findall(r"\w+", _unaccented(name))[-1]
                    months = dict.fromkeys((word, word[:3], word[:4]), month) | months
    return months


def _unaccented(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).lower()


def _stamp(head: str) -> Stamp | None:
    if re.fullmatch(r"\d{10}(\d{3}|\.\d+)?", head):
        return Stamp(1970, 1, 1, seconds=int(head[:10]), universal=True)
    if re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", head):
        return Stamp(1970, 1, 1, seconds=round((float(head.replace(",", ".")) - SPREADSHEET_EPOCH) * DAY))
    text = _unaccented(head[:80])
    digits = re.findall(r"\d+", re.sub(r"^(20\d\d)(\d\d)(\d\d)\b", r"\1 \2 \3", text))
    hour = int(digits.pop()) if digits and text.endswith(":") else 0
    half = "p" if re.search("下午|晚上", text) else "a" if "上午" in text else ""
    named = [_months()[word] for word in re.findall("[a-zа-яіłı]{3,}", text) if word in _months()]
    if hour > 24 or len(digits) + bool(named) not in (2, 3):
        return None
    if len(digits[0]) == 4 and len(digits) + bool(named) == 3:
        return Stamp(int(digits[0]), named[-1] if named else int(digits[1]), int(digits[-1]), hour, half)
    year = int(digits.pop()) if len(digits) + bool(named) == 3 else None
    year = year + 2000 if year is not None and year < 100 else year
    if named:
        return Stamp(year, named[-1], int(digits[0]), hour, half)
    if "月" in text:
        return Stamp(year, int(digits[0]), int(digits[1]), hour, half)
    return Stamp(year, int(digits[1]), int(digits[0]), hour, half, open=True)


def _day(stamp: Stamp | None, order: DateOrder, term: tuple[date, date] | None) -> int | None:
    """Days since 1970. With no year given, the date nearest the middle of the term."""
    if stamp is None:
        return None
    month, day = (stamp.day, stamp.month) if stamp.open and order == "month-first" else stamp[1:3]
    middle = term[0] + (term[1] - term[0]) / 2 if term else date(1972, 7, 1)
    dates = []
    for year in [stamp.year] if stamp.year else range(middle.year - 1, middle.year + 2):
        with suppress(ValueError, OverflowError):
            dates.append(date(year, month, day))
    return (min(dates, key=lambda found: abs(found - middle)) - EPOCH).days if dates else None


def _clock(tail: str) -> tuple[float, int, float]:
    """Seconds past the hour; 1 for a.m. and 2 for p.m.; the zone's offset in seconds."""
    if not tail:
        return 0, 0, np.nan
    if not (found := AFTER_HOUR.fullmatch(tail.lower())):
        return np.nan, 0, np.nan
    minute, second, half, universal, sign, hours, minutes = found.groups("")
    offset = int(f"{sign}1") * (int(hours or 0) * 3600 + int(minutes or 0) * 60)
    return int(minute) * 60 + int(second or 0), " ap".index(half), offset if universal or sign else np.nan


def _within_term(readings: list[np.ndarray], term: tuple[date, date] | None) -> int | None:
    """Which reading keeps the dates in the term, if the other plainly does not."""
    if term is None:
        return None
    first, last = (term[0] - timedelta(weeks=1) - EPOCH).days, (term[1] + timedelta(weeks=1) - EPOCH).days
    inside = [((days >= first) & (days <= last)).mean() for days in readings]
    return int(np.argmax(inside)) if max(inside) >= 0.9 > min(inside) else None
