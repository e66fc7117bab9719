from datetime import time
from pathlib import Path

import pytest

from engine.course.settings import parse_settings
from engine.errors import InputError


def parse(line):
    return parse_settings(f'name = "Made up"\nweeks = 10\n{line}', Path("course.toml"))


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('time_zone = "UTC"', "unknown key time_zone. Did you mean timezone?"),
        ('timezone = "Mars/Base"', "Europe/Dublin"),
        ("breaks = [11]", "weeks 1 to 10"),
        ("send_day = 1", "monday"),
        ("send_time = 10", '"10:00"'),
        ("expected_fail_rate = 15", "less than 1"),
        ('[topics.1]\nlanguage = "zh"', "above the first [table]"),
        ("[syllabus]\npass_mark = 0.5", "out of 100, as 50"),
        ("[syllabus.assessments]\nExam = { minimum = 0.4 }", "out of 100, as 40"),
        ("[syllabus.assessments]\nExam = { weight = 40% }", "no % sign"),
        ("[syllabus.assessments]\nExam = { due = 2027-02-09T12:15 }", "with its seconds"),
        ("[syllabus.assessments]\nExam = { due = 09/02/2027 }", "as 2027-02-09"),
        ("contact = “Tutor”", "plain double quotes"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(line, said):
    with pytest.raises(InputError, match=r"^course\.toml") as error:
        parse(line)
    assert said in str(error.value)


def test_days_and_times_are_read_as_people_type_them():
    settings = parse('send_day = "Wed"\nsend_time = "9:30"')
    assert (settings.send_day, settings.send_time) == ("wednesday", time(9, 30))
