import io
import json
import sys
from pathlib import Path

from engine.course.settings import read_settings
from tests.engine.exports.made_up import Folder, gradebook, log, steady

BOOK = gradebook({"Quiz: One (Real)": [8, 9, 4]})


def test_init_needs_no_prompt_and_never_overwrites(headway):
    assert headway("init", "biology").code == 0
    settings = read_settings(Path("biology"))
    assert settings.id.startswith("biology-")
    assert "0 students" in headway("check", "biology").out
    assert headway("init", "biology").code == 2
    assert read_settings(Path("biology")) == settings


def test_init_with_a_bad_option_or_file_leaves_nothing(headway):
    Path("w.csv").write_text("student_id,week,quiz\na,1,140\n")
    for options in (["--timezone", "Mars"], ["--from", "w.csv"], ["--from", "absent.csv"]):
        assert headway("init", "c", *options).code == 2
    assert not Path("c").exists()


def test_a_course_goes_from_downloads_to_a_table(headway):
    Path("week-01").mkdir()
    Path("week-01/g.csv").write_text(BOOK)
    Path("log.csv").write_text(log(steady([1], range(3))))
    assert "When does week 1 begin?" in headway("init", "c", "--from", "week-01", "log.csv").out
    assert "start" in headway("table", "c").err
    assert headway("answer", "c", "start", "a").code == 0
    checked = headway("check", "c", "--all").out
    for said in ("log.csv: Moodle log", "matched: 3 of 3", "One, out of 10", "For attendance, download"):
        assert said in checked
    assert "what a yes to the new marks would give: One" in headway("table", "c").err
    replies = ("z", "One: out of 0", "One: out of 12,5", "yes")
    assert [headway("answer", "c", "marks", reply).code for reply in replies] == [2, 2, 0, 0]
    assert not headway("table", "c").err
    rows = json.loads(headway("table", "c", "--format", "json").out)
    assert rows[0] == {"student_id": "001", "week": 1, "quiz": 64, "clicks": 2}


def test_check_asks_at_a_terminal(headway, monkeypatch):
    course = Folder(Path("c")).put("week-01/g.csv", BOOK)
    monkeypatch.setattr(sys, "stdin", io.StringIO("many\n1: out of 20\n\n"))
    for stream in (sys.stdin, sys.stdout):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    assert "Questions still open: 0" in headway("check", "c").out
    assert course.column("quiz", 1) == [40, 45, 20]


def test_add_files_a_download_and_csv_is_safe_in_a_spreadsheet(headway):
    headway("init", "c")
    Path("w.csv").write_text("student_id,week,quiz\n=1+1,1,50\n")
    assert "weekly table" in headway("add", "c", "w.csv").out
    assert headway("table", "c", "--format", "csv").out == "student_id,week,quiz\n'=1+1,1,50\n"


def test_an_unknown_key_gets_one_message(headway):
    Folder(Path("c"), "[exports]\nstaf = []")
    result = headway("check", "c")
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert "Did you mean staff?" in result.err


def test_each_question_is_accepted_by_its_key_and_proposed_answer(headway):
    course = Folder(Path("c")).put("week-01/g.csv", gradebook({"Lab": [50, 60, 70, 80, 90]}))
    course.put("week-02/g.csv", gradebook({"Lab": [50, 60, 70, 80]}))
    keys = []
    while rows := json.loads(headway("questions", "c", "--format", "json").out):
        assert list(rows[0]) == ["key", "question", "proposed"]
        keys.append(rows[0]["key"].partition(":")[0])
        assert headway("answer", "c", rows[0]["key"], rows[0]["proposed"]).code == 0
    assert keys == ["left", "marks"] and course.told().table.signals == ("practical",)


def test_a_yes_does_not_cover_an_item_that_came_after_the_listing(headway):
    course = Folder(Path("c")).put("week-01/g.csv", gradebook({"Lab": [50, 60, 70]}))
    (row,) = json.loads(headway("questions", "c", "--format", "json").out)
    course.put("week-01/g.csv", gradebook({"Lab": [50, 60, 70], "Exam": [20, 30, 40]}))
    assert headway("answer", "c", row["key"], "yes").code == 2
    assert set(course.waiting()) == {"Lab", "Exam"}


def test_check_stays_short_as_the_term_goes_on(headway):
    course, labs = Folder(Path("c"), "[exports]\nnever_hides_marks = true", weeks=14), {}
    for week in range(1, 15):
        labs[f"Lab {week}"] = [50 + week, 60, 70]
        course.put(f"week-{week:02}/g.csv", gradebook(labs))
        course.put(f"week-{week:02}/log.csv", log(steady(range(1, week + 1), range(3))))
    brief, whole = (headway("check", "c", *option).out for option in ((), ("--all",)))
    assert brief.count("\n") < 20 and "week-14/g.csv" in brief and "week-13/" not in brief
    assert "week-01/log.csv" in whole and "Lab 7: practical" in whole


def test_an_undated_gradebook_takes_one_question_for_all_its_items(headway):
    Folder(Path("c")).put("g.csv", gradebook({f"Lab {number}": [50, 60, 70] for number in range(9)}))
    rows = json.loads(headway("questions", "c", "--format", "json").out)
    assert [row["key"].partition(":")[0] for row in rows] == ["date", "marks"]
    headway("answer", "c", "date:g.csv", "4")
    assert headway("table", "c", "--format", "csv").out.count(",4,") == 3
