"""A command does all that it was asked, or says so and exits 2."""

import pytest

from tests.support.rosters import read_rows, write_rows


def test_approve_exits_2_when_it_has_not_approved(headway, course):
    rows = read_rows(course / "weeks.csv")
    silent = [row | dict.fromkeys(list(row)[2:], "0") if row["week"] == "4" else row for row in rows]
    write_rows(course / "weeks.csv", silent)
    headway("draft", course)
    refused = headway("approve", course)
    assert (refused.code, "Not approved yet" in refused.err) == (2, True)
    assert "approve" not in headway("audit", course).out
    assert headway("approve", course, "--force").code == 0


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--staff-email tutor@example.edu --email --reissue s001", "--email and --reissue"),
        ("--instructor --staff-email tutor@example.edu", "--staff-email"),
        ("--instructor --mail-merge links.csv", "--mail-merge"),
        ("--researcher --slips slips.html", "--slips"),
        ("--instructor --format json", "--format"),
        ("--email --format json", "--format"),
    ],
)
def test_invite_refuses_options_that_it_would_pass_over(headway, course, options, named):
    result = headway("invite", course, *options.split())
    assert (result.code, result.out, named in result.err) == (2, "", True)
    assert "Nobody yet" in headway("staff", course).out


@pytest.mark.parametrize(
    "command",
    [["invite", "--staff-email", ""], ["requests", "--handled", ""], ["report", "--out", "term.csv"]],
)
def test_an_option_that_can_do_nothing_is_an_error(headway, course, command):
    assert headway(command[0], course, *command[1:]).code == 2
