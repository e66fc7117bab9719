from engine.prediction.model import shipped_model
from engine.prediction.risk import assess
from tests.engine.exports.made_up import IDS, Folder, gradebook, log, steady, text


def last_verdicts(course):
    loaded = course.load()
    return assess(loaded.table, loaded.settings, shipped_model("default")).verdict[:, -1].tolist()


def test_a_class_that_has_gone_silent_is_not_encouraged(tmp_path):
    rows = [
        [who, week, *([70 + at, 30] if week < 3 else [0, 0])]
        for week in range(1, 7)
        for at, who in enumerate(IDS)
    ]
    course = Folder(tmp_path).own("weeks.csv", text([["student_id", "week", "quiz", "clicks"], *rows]))
    assert "encouragement" not in last_verdicts(course)


def test_nobody_is_encouraged_in_the_week_of_a_missed_or_failed_exam(tmp_path):
    marks = {f"Week {week} homework": [81] * 10 for week in (3, 4, 5)} | {
        "Midterm exam": [70] * 7 + [30, None, None]
    }
    course = Folder(tmp_path).put("week-06/g.csv", gradebook(marks)).put("log.csv", log(steady(range(1, 7))))
    assert [verdict == "encouragement" for verdict in last_verdicts(course)] == [True] * 7 + [False] * 3
