from datetime import date
from pathlib import Path

import pandas as pd
import pytest

from engine.errors import InputError
from engine.exports.tables.dates import UnknownDateOrderError, moments

TERM = (date(2027, 3, 1), date(2027, 6, 1))


def read(*texts, term=TERM, order=None):
    return moments(
        pd.Series(texts, dtype=object, name="Time"), Path("log.csv"), "Europe/Dublin", term, order
    ).tolist()


@pytest.mark.parametrize(
    "written",
    [
        "14/04/27, 13:05",
        "4/14/2027 1:05:00 PM",
        "14.04.2027 13:05",
        "14 Apr, 13:05",
        "14 April 2027  1:05 PM",
        "Wednesday, April 14, 2027, 1:05 PM",
        "Mittwoch, 14. April 2027, 13:05",
        "miércoles, 14 de abril de 2027, 13:05",
        "2027年4月14日 星期三 下午1:05",
        "2027-04-14 13:05:00",
        "2027-04-14T12:05:00.25Z",
        "2027-04-14 20:05:00 +0800",
        "2027-04-14 12:05:00 UTC",
        "1807704300",
        "1807704300000",
        "46491.5451388889",
    ],
)
def test_every_spelling_gives_the_same_local_time(written):
    assert read(written, "-") == [pd.Timestamp("2027-04-14 13:05"), pd.NaT]


@pytest.mark.parametrize(
    ("written", "month"),
    [
        ("martedì, 4 maggio 2027, 13:05", 5),
        ("mar. 4 juil. 2027, 13:05", 7),
        ("dinsdag, 4 maart 2027, 13:05", 3),
        ("4. Jänner 2027, 13:05", 1),
        ("вторник, 4 мая 2027, 13:05", 5),
        ("4 października 2027, 13:05", 10),
        ("dimarts, 4 d’abril 2027, 13:05", 4),
    ],
)
def test_months_are_known_in_many_languages(written, month):
    assert read(written) == [pd.Timestamp(2027, month, 4, 13, 5)]


def test_a_missing_year_follows_the_term_across_new_year():
    assert [
        time.year
        for time in read("20 Dec, 10:00", "5 Jan, 10:00", term=(date(2026, 10, 1), date(2027, 2, 1)))
    ] == [2026, 2027]


def test_day_and_month_are_settled_by_other_rows_the_term_or_the_setting():
    assert read("03/04/27", "03/13/27")[0].month == 3
    assert read("10/04/27")[0].month == 4
    assert read("03/04/27", order="month-first")[0].month == 3
    with pytest.raises(UnknownDateOrderError):
        read("03/04/27")


@pytest.mark.parametrize("written", ["31/02/27", "soon", "14/04/27 25:00", "14/04/27 10:xx"])
def test_what_is_no_date_is_named(written):
    with pytest.raises(InputError, match=f'row 1, column Time: "{written}"'):
        read("14/04/27", written)
