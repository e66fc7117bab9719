from engine.folder.sent_marks import confirm_sent_marks
from tests.engine.exports.made_up import canvas, gradebook

ALL = [50, 55, 60, 65, 70, 75, 80, 85, 90, None]


def labs(count):
    return gradebook({f"Lab {number}": ALL for number in range(1, count + 1)})


def test_only_what_had_gone_out_counts_as_confirmed(course):
    # Lab 3 came in a second download for week 2, after that week was sent.
    course.put("week-01/g.csv", labs(1)).put("week-02/g.csv", labs(3)).put("week-03/g.csv", labs(4))
    confirm_sent_marks(course.path, 2, ["Lab 2"])
    assert set(course.waiting()) == {"Lab 3", "Lab 4"}
    assert course.told().table.values[-1, 0, 2] == 0


def test_the_gradebook_of_the_time_need_not_be_there_still(course):
    confirm_sent_marks(course.put("week-03/g.csv", labs(3)).path, 2, ["Lab 1", "Lab 2"])
    assert set(course.waiting()) == {"Lab 3"}


def test_what_canvas_had_not_posted_still_waits(course):
    items = {"Lab (1)": (10, [5, 6, 7, 8]), "Exam (2)": (10, [1, 2, 3, 4])}
    course.put("week-01/g.csv", canvas(items, policy=["", "Manual Posting"], totals=[(50, 30)] * 4))
    confirm_sent_marks(course.path, 1, [])
    assert set(course.waiting()) == {"Exam"}
