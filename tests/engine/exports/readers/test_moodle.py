from datetime import datetime

import pandas as pd
import pytest

from engine.exports.export import Scale
from engine.exports.words import words
from tests.engine.exports.made_up import NAMES, day, event, gradebook, log, steady, text
from tests.engine.exports.readers.reading import cells, export_of, inactive

LANGUAGES = ["en", "de", "es", "fr", "it", "nl", "pt", "ru", "zh"]


def speaker(language):
    return lambda key: words(key, language=language).split("|")[0]


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_gradebook_reads_alike_in_every_language(language):
    say, colon = speaker(language), "\xa0" if language == "fr" else ": "
    lab, quiz, total = (
        f"{say('titles.work')}{colon}Cells",
        f"{say('moodle.quiz')}{colon}Genes",
        say("titles.course_total"),
    )
    shown = [
        f"{title} ({say(form)})"
        for title in (lab, quiz, total)
        for form in ("moodle.real", "moodle.percentage")
    ]
    header = [
        *map(say, ("people.given_name", "people.family_name", "people.email", "moodle.suspended")),
        *shown,
    ]
    rows = [["Ada", "Example", "a@example.org", "", 18, "72,00 %", 9, "90,00 %", 27, "77,14 %"]]
    rows += [["Bo", "Sample", "b@example.org", say("cells.yes"), *"------"]]
    export = export_of(text([header, *rows]))
    assert cells(export) == {"Cells": [72, "MISSING"], "Genes": [90, "MISSING"]}
    assert [(item.signal, item.course_total) for item in export.items][1:] == [
        ("quiz", False),
        ("practical", True),
    ]
    assert (export.people["email"][0], inactive(export)) == ("a@example.org", [("Bo Sample", "suspended")])


def test_colons_may_separate_a_gradebook():
    header = '"First name":"Last name":"Email address":"Assignment: Lab (Real)":"Assignment: Lab (Feedback)"'
    export = export_of(
        f'{header}\nAda:Example:a@example.org:12.00:"Late, but sound."\nBo:Sample:b@example.org:-:\n'
    )
    assert (cells(export), export.marks["comment"][0]) == ({"Lab": [12, "MISSING"]}, "Late, but sound.")


def test_a_scales_percentages_only_order_its_steps():
    header = ["First name", "Last name", "Assignment: Poster (Real)", "Assignment: Poster (Percentage)"]
    steps = [("Competent", "50.00 %"), ("Excellent", "100.00 %"), ("Not yet", "0.00 %"), ("-", "-")]
    export = export_of(text([header, *([*name, *step] for name, step in zip(NAMES, steps, strict=False))]))
    assert cells(export) == {"Poster": ["Competent", "Excellent", "Not yet", "MISSING"]}
    assert export.items[0].scale == Scale(("Not yet", "Competent", "Excellent"))


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_worksheet_reads_alike_in_every_language(language):
    say = speaker(language)
    keys = ("identifier", "status", "grade", "maximum", "workflow", "handed_in_at")
    header = [say("people.name"), *(say(f"moodle.{key}") for key in keys)]
    handed_in = say("moodle.submitted")
    rows = [
        ["Ada Example", "P 1", handed_in, "18,00", "20,00", say("moodle.released"), "2027-01-27 10:00"],
        ["Bo Sample", "P 2", handed_in, "9,00", "20,00", say("moodle.unreleased"), "2027-01-27 10:00"],
        ["Chen Madeup", "P 3", handed_in, "", "20,00", "", "2027-01-27 10:00"],
        ["Dara Demo", "P 4", "Nothing", "", "20,00", "", "-"],
    ]
    export = export_of(text([header, *rows]), "Notes-BIO-TP 1--44.csv")
    assert cells(export) == {"TP 1": [18, "UNRELEASED", "SUBMITTED", "MISSING"]}
    assert (export.items[0].maximum, set(export.people["id"])) == (20, {""})


def test_a_worksheet_states_its_scale_deadline_and_extensions():
    due, steps = "Friday, 29 January 2027, 5:00 PM", "Not yet   Competent   Excellent"
    rows = [
        ["Identifier", "Full name", "Status", "Due date", "Grade", "Scale"],
        ["Participant 1", "Ada Example", "Submitted for grading - Graded -  - ", due, "Competent", steps],
        [
            "Participant 2",
            "Bo Sample",
            "No submission - Assignment is overdue by: 9 days 15 hours",
            due,
            "",
            steps,
        ],
        [
            "Participant 3",
            "Chen Madeup",
            "No submission - Extension granted until: Friday, 5 March 2027, 5:00 PM -  - ",
            due,
            "",
            steps,
        ],
        ["Participant 4", "Dara Demo", "No submission -  - ", "Monday, 1 March 2027, 9:00 AM", "", steps],
    ]
    export = export_of(text(rows), "Grades-BIO-Poster-18.csv")
    (item,) = export.items
    assert cells(export) == {"Poster": ["Competent", "MISSING", "MISSING", "MISSING"]}
    assert (item.scale.steps, item.due) == (("Not yet", "Competent", "Excellent"), datetime(2027, 1, 29, 17))
    assert export.marks["due"].tolist() == [pd.NaT, pd.NaT, datetime(2027, 3, 5, 17), datetime(2027, 3, 1, 9)]


@pytest.mark.parametrize(
    ("asked", "right", "quoted"),
    [
        ("What makes ATP?: Nucleus; Mitochondrion; Ribosome", "Mitochondrion", "What makes ATP?"),
        ("Recall: what is the ratio?: 1: 2; 3: 1", "3: 1", "Recall: what is the ratio?"),
        ("Pick two: A; B; C", "C; A", "Pick two"),
        ("Match these. {A; B} -> {1; 2}", "A -> 1; B -> 2", "Match these."),
        ("Given: x = 1; y = 2. What is x + y?", "3", "Given: x = 1; y = 2. What is x + y?"),
    ],
)
def test_a_question_is_quoted_without_its_options(asked, right, quoted):
    header = ["Last name", "Started", "Completed", "Grade/1.00", "Question 1", "Response 1", "Right answer 1"]
    export = export_of(
        text([header, ["Example", "2027-01-27 10:00", "2027-01-27 10:05", 0, asked, "?", right]])
    )
    assert export.answers["question"].tolist() == [quoted]


@pytest.mark.parametrize("over_times", ["", "Completed", "Abgeschlossen"])
def test_completion_times_may_have_a_header(over_times):
    rows = [
        ["", "Email address", "Video 1", over_times],
        ["Ada Example", "a@example.org", "Completed", "2027-01-27 10:00:00"],
    ]
    assert cells(export_of(text(rows))) == {"Video 1": [100]}


def test_a_tick_for_handing_in_does_not_keep_the_mark_waiting(course):
    ticks = ["Completed", "2027-01-27 10:00:00"] * 2
    course.put("week-01/progress.csv", text([["", "Video 1", "", "Lab", ""], ["Ada Example", *ticks]]))
    assert course.put("week-01/g.csv", gradebook({"Lab": [70]})).column("practical", 1) == [70]


def register(sessions, columns, letters="PLEA"):
    header = ["Last name", "First name", "Student ID", *sessions, *letters]
    rows = [[*NAMES[at][::-1], 100 + at, *row, *[0] * 4] for at, row in enumerate(zip(*columns, strict=True))]
    return text([["Course", "Made-up"], [], header, *rows], "\t")


@pytest.mark.parametrize(
    ("session", "letters"),
    [
        ("26 Jan 2027 1.00PM All students Unit 3\nUnit 4", "PLEA"),
        ("26. Jan. 2027 13:00 Alle Teilnehmer/innen", "AVEU"),
        ("26.01.2027 13:00 Tous les étudiants", "PREA"),
        ("26/01/2027 13:00 Todos os estudantes", ["Pr", "At", "Di", "Au"]),
        ("26 1月 2027 01. 下午 00 所有学生", "准迟假缺"),
    ],
)
def test_statuses_worth_no_points_are_read_by_their_letters(course, session, letters):
    course.put("register.txt", register([session], [[f"{letter} (0/0)" for letter in letters]], letters))
    assert course.column("attendance", 1) == [1, 1, None, 0]


def test_a_register_states_who_is_no_longer_enrolled():
    column = ["P (2/2)", "User enrolment ends 02.02.2027", "Enrolment suspended"]
    export = export_of(register(["3 Feb 2027 1.00PM All students"], [column]))
    assert inactive(export) == [("Bo Sample", "enrolment ended"), ("Chen Madeup", "suspended")]
    assert export.inactive["at"].tolist() == [datetime(2027, 2, 2), pd.NaT]


def test_logs_of_different_activities_add_up_and_a_wider_log_does_not_double_them(course):
    def viewed(title):
        return [
            event(0, day(1, offset), "Course module viewed", f"Page: {title}", "Page") for offset in (0, 6)
        ]

    course.put("a.csv", log(viewed("A"))).put("b.csv", log(viewed("B"))).put("b2.csv", log(viewed("B")))
    assert course.column("clicks", 1) == [4]
    course.put("all.csv", log(viewed("A renamed") + viewed("B") + steady([1], [0])))
    assert course.column("clicks", 1) == [6]


def test_a_log_says_who_opened_what_and_announcements_are_no_forum_activity(course):
    events = [event(0, day(1, offset), "Course module viewed", "File: Notes", "File") for offset in (2, 1)]
    events += [
        event(1, day(1), "Discussion viewed", f"Forum: {name}", "Forum") for name in ("Announcements", "Talk")
    ]
    export = export_of(log(events))
    assert ([one.title for one in export.materials], export.opened["at"].tolist()) == (["Notes"], [day(1, 1)])
    assert course.put("log.csv", log(events + steady([1], [0, 1]))).column("forum_activity", 1) == [0, 1]


def test_namesakes_keep_their_numbers_when_enrolled_or_marked_automatically():
    rows = [event("Wei Li", day(1), number=number) for number in (7, 8, 8)] + [
        event("Tess", day(1), "Enrolled")
    ]
    rows[2][6] = "The attempt with id 18 for for quiz with course module id 24 by user with id 8 was graded."
    rows[3][2], rows[3][6] = (
        "Wei Li",
        "The user with id '900' enrolled the user with id '7' using the method.",
    )
    assert export_of(log(rows)).people["number"].tolist() == ["7", "8", "900"]


def test_an_empty_forum_export_says_what_to_untick():
    assert (
        'untick "Posts from"'
        in export_of("id,discussion,parent,userid,userfullname,created,message\n").notes[0]
    )
