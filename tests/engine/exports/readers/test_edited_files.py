"""Downloads as people really keep them: trimmed, anonymised, respaced, reordered or with totals added."""

import pytest

from tests.engine.exports.made_up import NAMES, email, text
from tests.engine.exports.readers.reading import cells, export_of, reading

NAME = [" ".join(name) for name in NAMES]
AT = "2027-01-27 10:00:00"
FORUM = [
    ["id", "discussion", "parent", "userid", "userfullname", "created", "message"],
    [1, 1, 0, 7, NAME[0], 1801044000, "Cells divide."],
    [2, 1, 1, 8, NAME[1], 1801047600, "They do."],
]
BLACKBOARD = [
    ["Last Name", "First Name", "Username", "Lab 1 [Total Pts: 10 Score] |51"],
    ["Example", "Ada", "ada", 9],
]
BRIGHTSPACE = [
    [
        "OrgDefinedId",
        "Lab 1 Points Grade <Numeric MaxPoints:10 Weight:50 Category:Labs CategoryWeight:40>",
        "Labs Subtotal Numerator",
        "Labs Subtotal Denominator",
        "End-of-Line Indicator",
    ],
    ["#1", 9, 9, 10, "#"],
]
GRADESCOPE = [["Name", "Email", "Lab 1", "Lab 1 - Max Points"], [NAME[0], email(0), 9, 10]]
LOG = [
    ["Time", "Event context", "Component", "Event name", "Description"],
    *(
        [
            AT,
            "Course: Bio",
            "System",
            "Course viewed",
            f"The user with id '{user}' viewed the course with id '2'.",
        ]
        for user in (7, 8, 7)
    ),
]


@pytest.mark.parametrize("rows", [FORUM, BLACKBOARD, BRIGHTSPACE, GRADESCOPE, LOG])
@pytest.mark.parametrize("figure", ["", 15])
def test_a_last_row_of_totals_is_nobody_and_is_named(rows, figure):
    plain = export_of(text(rows))
    export = export_of(text([*rows, ["Total", *[figure] * (len(rows[0]) - 1)]]))
    assert export.people.equals(plain.people)
    assert (export.span, export.left_out) == (
        plain.span,
        (f"row {len(rows) + 1} not read, as no student is named",),
    )


def test_an_item_called_total_is_no_row_of_totals():
    mapping = '[[exports.mappings]]\nstudent = "ID"\nitem = "Task"\nscore = "Mark"\n'
    export = export_of("Task,ID,Mark\nLab,1,5\nLab,2,6\nTotal,1,5\nTotal,2,6\n", settings=mapping)
    assert (len(export.marks), export.left_out) == (4, ())


@pytest.mark.parametrize("rows", [BLACKBOARD, BRIGHTSPACE, GRADESCOPE])
@pytest.mark.parametrize(("old", "new"), [(" ", "  "), (" ", "\xa0"), (" ", "_"), (" ", ""), (":", " : ")])
def test_respaced_headers_give_the_same_marks(rows, old, new):
    plain = export_of(text(rows))
    export = export_of(text([[header.replace(old, new) for header in rows[0]], *rows[1:]]))
    assert (export.kind, list(cells(export).values())) == (plain.kind, [[9]])
    assert (export.items[0].maximum, export.items[0].weight) == (10, plain.items[0].weight)


@pytest.mark.parametrize("space", ["_", ""])
def test_a_respaced_total_is_still_no_item(space):
    header, rows = "First name,Last name,Assignment: Lab (Real),Labs total (Real)", "Ada,Example,70,70"
    assert list(cells(export_of(f"{header.replace(' ', space)}\n{rows}")).values()) == [[70]]


@pytest.mark.parametrize("over_times", ["", "Completed"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_completion_report_is_read_either_way_round(over_times, order):
    rows = [
        ["", "Email address", "Video 1", over_times, "Video 2", over_times],
        [NAME[0], "2027@example.org", "Completed", AT, "Not completed", ""],
        [NAME[1], "2028@example.org", "Not completed", "", "Completed", "2027-02-03 10:00:00"],
    ]
    export = export_of(text([row[::order] for row in rows]))
    assert cells(export) == {"Video 1": [100, "MISSING"], "Video 2": ["MISSING", 100]}
    assert export.people["name"].tolist() == NAME[:2]
    ticks = export.marks.dropna(subset="at").sort_values("person")
    assert [moment.day for moment in ticks["at"]] == [27, 3]


def test_a_log_with_no_names_is_read_by_its_accounts():
    export = export_of(text(LOG))
    assert (export.people["number"].tolist(), export.events["person"].tolist()) == (["7", "8"], [0, 1, 0])


def test_a_canvas_quiz_with_no_times_is_one_item_in_the_week_of_its_download(course):
    rows = [["name", "attempt", "12: How many?", 10, "n correct", "n incorrect", "score"]]
    rows += [[NAME[0], 1, 6600, 0, 0, 1, 0], [NAME[1], 1, 2000, 10, 1, 0, 10]]
    assert cells(export_of(text(rows), "Beams.csv")) == {"Beams": [0, 10]}
    assert course.put("week-02/Beams.csv", text(rows)).column("quiz", 2) == [0, 100]


@pytest.mark.parametrize(
    "header",
    [
        "id,username,grade,HW 01,HW 02,HW Avg,Enrollment Track",
        "id,username,grade,HW_01,HW_02,HW_Avg,Cohort_Name",
    ],
)
def test_a_zero_in_an_older_open_edx_report_is_no_mark(header):
    export = export_of(f"{header}\n9,ada,0.4,0.75,0.0,0.375,honor\n10,bo,0.0,0.0,0.0,0.0,honor\n")
    assert export.kind == "Open edX grade report"
    assert list(cells(export).values()) == [[75, "MISSING"], ["MISSING", "MISSING"]]


def test_a_teachers_sheet_with_an_average_is_not_open_edx():
    found = reading("id,username,grade,HW 01,HW Avg\n9,ada,64,8,8\n")
    assert "Open edX grade report" not in [one.export.kind for one in found.downloads]


def meeting(names, address):
    header = ["Name", "First Join", "Last Leave", "In-Meeting Duration", "Email", "Participant ID (UPN)"]
    return text([header, *([name, AT, "2027-01-27 11:00:00", "1h", address, address] for name in names)])


def test_people_with_one_placeholder_address_stay_apart(course):
    course.put("teams.csv", meeting(NAME[:4], "removed@example.org"))
    assert course.column("attendance", 1) == [1] * 4
    assert "not used, as someone else has the same" in course.notes()


def test_one_account_under_two_names_is_one_student(course):
    assert course.put("teams.csv", meeting([NAME[0], "Phone"], email(0))).column("attendance", 1) == [1]
