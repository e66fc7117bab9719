import io
import json

import openpyxl
import pytest

from engine.errors import InputError
from tests.engine.exports.made_up import NAMES, canvas, day, email, gradebook, log, steady, text

VIDEO = "https://w3id.org/xapi/video/"


def test_canvas_excuses_and_leaves_out_its_test_student(course):
    course.put("week-01/g.csv", canvas({"Lab (1)": (20, ["10.00", "EX", "N/A", "22"])}))
    assert course.column("practical", 1) == [50, None, None, 100]
    assert course.load().table.students.loc["001", ["name", "given_name"]].tolist() == ["Ada Example", "Ada"]


def test_blackboard_is_tab_text_called_xls(course):
    header = [
        "Last Name",
        "First Name",
        "Username",
        "Quiz [A] [Total Pts: 10 Score] |7",
        "All [Total Pts: up to 10] |8",
    ]
    marks = ["5", "0", "Needs Grading(9.00)", ""]
    rows = [[last, first, first.lower(), mark, 1] for (first, last), mark in zip(NAMES, marks, strict=False)]
    course.put("gc_X_fullgc_2027-02-01-04-47-12.xls", text([header, *rows], "\t"), "utf-16")
    assert course.column("quiz", 1) == [50, 0, None, None]
    assert course.load().table.signals == ("quiz",)


def test_brightspace(course):
    course.roster(2).put(
        "X_GradesExport_2027-02-01-23-45.csv",
        "OrgDefinedId,Lab 4 Points Grade <Numeric MaxPoints:8 Weight:16.6>,Calculated Final Grade Numerator,"
        "Calculated Final Grade Denominator,End-of-Line Indicator\n#001,6,6,8,#\n#002,Exempt,,,#\n",
    )
    assert course.column("practical", 1) == [75, None]


def test_moodle_gradebook_prefers_percentages_and_keeps_comments(course):
    items = {
        "Assignment: Lab (Real)": [4, 5],
        "Lab": [40, 50],
        "Assignment: Lab (Feedback)": ["<p>Label &amp; cite.</p>", ""],
    }
    course.put("week-01/g.csv", gradebook(items))
    assert course.details("mark") == [["001", "Lab", "Label & cite."], ["002", "Lab", ""]]


def test_a_worksheet_gives_its_gradebook_item_a_maximum_a_week_and_comments(course):
    header = "Identifier,Full name,Status,Grade,Maximum Grade,Last modified (submission),Feedback comments"
    when = '"Monday, February 1, 2027, 10:45 PM"'
    rows = f"Participant 1,Ada Example,Submitted for grading,4,8,{when},Good\n"
    rows += f"Participant 2,Bo Sample,Submitted for grading,,8,{when},"
    course.put("week-03/Grades-BIO-101-Lab 1--33.csv", f"{header}\n{rows}")
    course.put("week-03/g.csv", gradebook({"Assignment: Lab 1 (Real)": [4, None]}))
    assert (course.column("practical", 2), course.details("mark")) == ([50, None], [["001", "Lab 1", "Good"]])


def attempts(columns, rows):
    header = [
        "Last name",
        "First name",
        "Email address",
        "Status",
        "Started",
        "Completed",
        "Grade/2.00",
        *columns,
    ]
    times = [f"{day(1, 2, hour):%d %B %Y  %I:%M %p}" for hour in range(len(rows))]
    return text(
        [
            header,
            *(
                [*NAMES[who][::-1], email(who), "Finished", at, at, *rest]
                for (who, *rest), at in zip(rows, times, strict=True)
            ),
        ]
    )


def test_wrong_answers_come_from_the_best_attempt_with_explanations(course):
    grades = attempts(["Q. 1 /1.00", "Q. 2 /1.00"], [(0, 0, 0, 0), (0, 1, 1, 0), (1, 2, 1, 1), (2, 1, 0, 1)])
    course.roster(4).put("BIO-Cells-grades.csv", grades + "Overall average,,,,,,1,1,1\n")
    course.own("explanations.csv", "Quiz,Question,Explanation\ncells,Q2,Mitochondria make ATP.\n")
    assert course.column("quiz", 1) == [50, 100, 50, 0]
    assert course.details("wrong_answer") == [
        ["001", "Cells, Q2", "Mitochondria make ATP."],
        ["003", "Cells, Q1", ""],
    ]
    asked = "What makes ATP?\n: A\n; B"
    responses = [
        (0, 0, asked, "A", "B"),
        (0, 1, asked, "A", "B"),
        (1, 2, asked, "B", "B"),
        (2, 1, asked, "b.", "B"),
    ]
    course.put("BIO-Cells-responses.csv", attempts(["Question 2", "Response 2", "Right answer 2"], responses))
    assert [title for _, title, _ in course.details("wrong_answer")] == ["What makes ATP?", "Cells, Q1"]


def test_explanations_that_fit_no_question_are_named(course):
    course.roster(2).put("BIO-Cells-grades.csv", attempts(["Q. 1 /2.00"], [(0, 0, 0), (1, 2, 2)]))
    course.own("explanations.csv", "quiz,question,explanation\nCells,1,A\nCells,7,B\nCels,1,C\n")
    said = 'so far: row 3 ("Cells" has no question "7"), row 4 (no quiz report is titled "Cels")'
    assert said in course.notes()


def test_no_answers_are_given_away_while_most_have_yet_to_take_the_quiz(course):
    course.roster().put("BIO-Cells-grades.csv", attempts(["Q. 1 /2.00"], [(0, 0, 0), (1, 2, 2)]))
    assert (course.column("quiz", 1), course.details("wrong_answer")) == ([0, 100] + [None] * 8, [])


def test_canvas_quiz_analysis_joins_its_gradebook_item(course):
    header = [
        "name",
        "id",
        "submitted",
        "11: Why?",
        "1.0",
        "12: How?",
        "1.0",
        "n correct",
        "n incorrect",
        "score",
    ]
    rows = [
        [" ".join(NAMES[who]), 500 + who, "2027-01-27 10:00:00 UTC", "a", 1, "b", who, 1, 1, 1 + who]
        for who in (0, 1)
    ]
    course.put("Cells Quiz Student Analysis Report.csv", text([header, *rows]))
    course.put("week-02/g.csv", canvas({"Cells (3)": (2, [1, 2])}, NAMES[:2]))
    assert (course.column("quiz", 1), course.details("wrong_answer")) == ([50, 100], [["001", "How?", ""]])


def test_completion_ticks_stand_in_for_video(course):
    rows = [["", "Email address", "Video 1", "", "Reading", ""]]
    for who, status in enumerate(["Completed", "Completed (set by T)", "Not completed"]):
        rows.append([" ".join(NAMES[who]), email(who), status, "2027-01-27 10:00:00", "Not completed", ""])
    course.put("progress.bio.csv", text(rows, "\t"), "utf-16")
    assert (course.column("video", 1), course.details("unwatched")) == (
        [100, 100, 0],
        [[email(2), "Video 1", ""]],
    )
    assert course.load().table.sources == {"video": "completion"}


def test_a_register_counts_late_as_present_and_excused_as_blank(course):
    cells = [
        ("P (2/2)", "A (0/2)"),
        ("L (1/2)", "?"),
        ("E (1/2)", ""),
        ("User enrolment starts 03.02.2027", "←"),
    ]
    header = [
        "Last name",
        "First name",
        "Student ID",
        "26 Jan 2027 1.00PM All students",
        "28 Jan 2027 9.00AM A",
        "P",
        "Points",
    ]
    rows = [[*NAMES[who][::-1], 100 + who, *marks, 1, "2 / 4"] for who, marks in enumerate(cells)]
    course.roster(4).put(
        "attendance.txt", text([["Course", "Made-up"], ["Group", "All"], [], header, *rows], "\t")
    )
    assert course.column("attendance", 1) == [0.5, 1, None, None]
    assert course.load().table.students["joined_week"].iloc[3] == 2


def zoom(stays, date="01/26/2027"):
    rows = [
        [name, mail, f"{date} 10:{start:02}:00 AM", f"{date} 10:{end:02}:00 AM"]
        for name, mail, start, end in stays
    ]
    return text([["Name (Original Name)", "User Email", "Join Time", "Leave Time"], *rows])


def test_zoom_merges_connections_and_learns_no_address(course):
    stays = [("x", email(0), 0, 20), ("y", email(0), 25, 50), ("B (Bo Sample)", "other@example.org", 0, 50)]
    stays += [("Chen Madeup", "", 0, 15), ("Chen Madeup", "", 0, 15)]
    course.own(
        "students.csv", f"student_id,name,email\n1,Ada,{email(0)}\n2,Bo Sample,\n3,Chen Madeup,\n4,Dara,\n"
    )
    table = course.put("zoom.csv", zoom(stays)).load().table
    assert course.column("attendance", 1) == [1, 1, 0, 0]
    assert (table.sources, table.students["email"].iloc[1]) == ({"attendance": "meeting"}, "")


def test_coming_to_one_of_two_group_meetings_is_full_attendance(course):
    course.roster(5).put("a.csv", zoom([("", email(who), 0, 50) for who in (0, 1)]))
    course.put("b.csv", zoom([("", email(who), 0, 50) for who in (2, 3)], "01/27/2027"))
    assert course.column("attendance", 1) == [1, 1, 1, 1, 0]


def test_teams(course):
    times = ["26/01/27, 09:00:07", "26/01/27, 10:10:00"]
    rows = [["1. Summary"], ["Meeting title", "Bio"], [], ["2. Participants"]]
    rows.append(
        ["Name", "First Join", "Last Leave", "In-Meeting Duration", "Email", "Participant ID (UPN)", "Role"]
    )
    rows += [
        ["T", *times, "1h 9m", "t@example.org", "", "Organizer"],
        ["A", *times, "1h 2m 7s", email(0), "", "Presenter"],
    ]
    rows += [["Bo Sample (Guest)", *times, "4m", "", "", "Attendee"], [], ["3. In-Meeting Activities"]]
    rows += [["Name", "Join Time", "Leave Time", "Duration"], ["A", *times, "1h"]]
    assert course.roster(2).put("teams.csv", text(rows, "\t"), "utf-16").column("attendance", 1) == [1, 0]


def statement(who, verb, second, **extensions):
    return {
        "actor": {"mbox": f"mailto:{email(who)}"},
        "verb": {"id": f"{VIDEO}verbs/{verb}"},
        "object": {
            "id": "v1",
            "definition": {"type": f"{VIDEO}activity-type/video", "name": {"en": "Cells"}},
        },
        "timestamp": f"2027-01-26T10:{second // 60:02}:{second % 60:02}Z",
        "result": {
            "extensions": {
                f"{VIDEO}extensions/{key.replace('_', '-')}": value for key, value in extensions.items()
            }
        },
        "context": {"extensions": {f"{VIDEO}extensions/length": 200}},
    }


def test_video_coverage_is_what_was_played_not_where_the_playhead_got(course):
    first = [statement(0, "played", 0, time=0), statement(0, "seeked", 40, time_from=40, time_to=190)]
    second = [statement(0, "paused", 50, time=200), statement(1, "paused", 9, time=9, progress=0.95)]
    second += [
        statement(2, "paused", 9, played_segments="0[.]60[,]20[.]100"),
        statement(3, "played", 0, time=0),
    ]
    course.roster(5).put("a.json", json.dumps({"statements": first}))
    course.put("b.jsonl", "\n".join(map(json.dumps, first + second)))
    assert course.column("video", 1) == [25, 95, 50, None, 0]
    assert [student for student, *_ in course.details("unwatched")] == ["001", "003", "005"]


@pytest.mark.parametrize("content", ['[{"verb": 3}]', '{"verb": {"id": "x"'])
def test_broken_statements_get_a_message(course, content):
    with pytest.raises(InputError, match="Download the statements again"):
        course.put("a.json", content).load()


def test_posts_give_discussion_and_reflection_and_a_teachers_level_overrides(course):
    prompt = "Explain how the membrane and the nucleus work together to protect a living cell from harm."
    answer = "<p>I realised the membrane decides what enters, while the nucleus keeps genes safe.</p>"
    posts = [
        ("Tess Teacher", 0, prompt),
        ("Ada Example", 1, answer),
        ("Bo Sample", 1, prompt),
        ("Chen Madeup", 1, "membrane " * 40),
    ]
    rows = [
        [at, 1, parent, at + 1, name, 1801000000, message] for at, (name, parent, message) in enumerate(posts)
    ]
    forum = text([["id", "discussion", "parent", "userid", "userfullname", "created", "message"], *rows])
    course.set('[topics.1]\nkeywords = ["membrane", "nucleus"]').roster(4).put(
        "week-01/discussion.csv", forum
    )
    course.put("week-01/discussion (1).csv", forum).own("weeks.csv", "student_id,week,R\n002,1,2\n")
    real, pasted, stuffed, silent = course.column("discussion", 1)
    assert real > max(pasted, stuffed) >= silent == 0
    assert course.column("forum_activity", 1) == [1, 1, 1, 0]
    assert course.column("reflection", 1)[1::2] == [2, None]


def test_a_teachers_sheet_needs_no_mapping_and_can_give_the_outcome(course):
    course.set('[exports]\noutcome = "Overall"\npass_mark = 40')
    course.put(
        "week-01/m.csv",
        "Marks 2027\n\nStudent ID;Lab (out of 15);Total (out of 15);Overall\na;7,5;7,5;39\nb;15;15;40\n",
    )
    assert (course.column("practical", 1), course.load().table.students["passed"].tolist()) == (
        [50, 100],
        [0, 1],
    )
    with pytest.raises(InputError, match="student a has 140 out of 15"):
        course.put("week-01/m.csv", "Student ID,Lab (out of 15)\na,140\n").load()


@pytest.mark.parametrize(
    ("mapping", "content", "signal"),
    [
        ('signals = {attendance = "Wk {week}"}', "Who,Wk 1,Wk 2\n001,A,P\nBo Sample,P,1/2\n", "attendance"),
        (
            'date = "Day"\nsignals = {attendance = "Here"}',
            "Who,Day,Here\n1,2027-02-02,yes\n2,2027-02-02,no\n2,2027-02-03,yes\n",
            "attendance",
        ),
        (
            'week = "W"\nitem = "Task"\nscore = "Got"\nmaximum = "Of"',
            "Who,W,Task,Got,Of\n1,2,Lab,1,100\n2,2,Lab,0.5,100\n",
            "practical",
        ),
    ],
)
def test_a_mapping_reads_long_and_wide_sheets(course, mapping, content, signal):
    course.roster(2).set(f'[[exports.mappings]]\nfile = "my*.csv"\nstudent = "Who"\n{mapping}').put(
        "My sheet.csv", content
    )
    assert course.column(signal, 2) == [1, 0.5]
    with pytest.raises(InputError, match='no column or tab "Who"'):
        course.put("My sheet.csv", content.replace("Who", "Whom")).load()


def test_mappings_read_a_workbook_with_tabs_and_sub_headers(course):
    book = openpyxl.Workbook()
    tabs = {
        "学生学习进度详情": [
            ["进度"],
            ["姓名", "学号", "课程视频进度"],
            ["甲", "001", "3/4"],
            ["乙", "002", "4/4"],
        ],
        "作业统计": [
            ["作业"],
            ["学号", "作业1", None],
            [None, "成绩", "状态"],
            ["001", 80, "已完成"],
            ["002", "待批阅", ""],
        ],
    }
    for title, rows in tabs.items():
        tab = book.create_sheet(title)
        for row in rows:
            tab.append(row)
    book.save(out := io.BytesIO())
    mapping = '[[exports.mappings]]\nfile = "*.xlsx"\nstudent = "学号"\n'
    course.set(
        f'{mapping}tab = "学生学习进度详情"\nsignals = {{video = "课程视频进度"}}\n'
        f'{mapping}tab = "作业统计"\nheader_rows = 2\nitems = ["* 成绩"]\nout_of = 100\n'
    ).put("week-02/一键导出.xlsx", out.getvalue())
    assert (course.column("video", 2), course.column("practical", 2)) == ([75, 100], [80, None])


def test_a_journal_gives_reflection_only(course):
    course.roster(2).set(
        '[[exports.mappings]]\nfile = "j.csv"\nstudent = "id"\nweek = "week"\njournal = "entry"'
    )
    course.put(
        "j.csv", "id,week,entry\n001,1,I realised that next time I should plan my work much earlier.\n"
    )
    assert course.load().table.signals == ("reflection",)


def test_an_unknown_file_is_named_and_holds_the_draft_until_it_is_left_out(course):
    course.put("log.csv", log(steady([1]))).put(".DS_Store", b"\0").put("notes.pdf", b"%PDF")
    course.put("cut.csv", log(steady([1])).replace("User full name", "By"))
    assert set(course.questions()) == {"unknown:cut.csv", "unknown:notes.pdf"}
    assert "Moodle log without its User full name column" in course.notes()
    course.answer("unknown:notes.pdf")
    assert set(course.questions()) == {"unknown:cut.csv"}
