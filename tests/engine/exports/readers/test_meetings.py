import pytest

from tests.engine.exports.made_up import NAMES, email, text

NAME = [" ".join(name) for name in NAMES]
MINUTES = [60, 58, 5]
AT = "26/01/2027, 10:{:02}:00"
STAYS = [[NAME[who], AT.format(0), AT.format(min(stay, 59))] for who, stay in enumerate(MINUTES)]
UNIQUE = [["Name (Original Name)", "User Email", "Total Duration (Minutes)", "Guest"]]
UNIQUE += [[NAME[who], email(who), stay, "No"] for who, stay in enumerate(MINUTES)]


def actions(header, joined, left):
    return [header, *([NAME[who], joined, AT.format(0)] for who in range(3)), [NAME[2], left, AT.format(5)]]


def teams(header, unit):
    return [header, *([*stay, f"{MINUTES[who]}{unit}", email(who)] for who, stay in enumerate(STAYS))]


REPORTS = {
    "unique.csv": UNIQUE,
    "dated.csv": [
        ["Topic", "Host", "Start time"],
        ["Bio", "Tess (t@example.org)", AT.format(0)],
        [],
        *UNIQUE,
    ],
    "participants_812.csv": [
        ["Ad (asıl ad)", "Katılma", "Ayrılma", "Süre (minutes)"],
        *([*stay, 1] for stay in STAYS),
    ],
    "summary.csv": [
        ["Meeting Summary"],
        [],
        *teams(["Full Name", "Join Time", "Leave Time", "Duration", "Email", "Role"], "m"),
    ],
    "sections.csv": [
        ["1. Yhteenveto"],
        [],
        ["2. Osallistujat"],
        *teams(["Nimi", "Tuli", "Lähti", "Kesto", "Posti"], " minuuttia"),
    ],
    "upn.csv": teams(["Imię i nazwisko", "Pierwsze", "Ostatnie", "Czas", "Identyfikator (UPN)"], " min 2 s"),
    "actions.csv": actions(["Full Name", "User Action", "Timestamp"], "Joined", "Left"),
    "meetingAttendanceList (2).csv": actions(["Koko nimi", "Toiminto", "Aika"], "Liittyi", "Poistui"),
}


@pytest.mark.parametrize("name", REPORTS)
def test_every_kind_of_report_tells_who_stayed(course, name):
    course.roster(4).put(f"week-01/{name}", text(REPORTS[name], "\t"), "utf-16")
    assert (course.column("attendance", 1), course.questions()) == ([1, 1, 0, 0], {})


def test_a_report_with_no_date_is_asked_about(course):
    course.roster(4).own("weeks.csv", "student_id,week,quiz\n001,2,50\n").put("zoom.csv", text(UNIQUE))
    course.answer("date:zoom.csv")
    assert course.column("attendance", 2) == [1, 1, 0, 0]


def zoom(who, start, end):
    rows = [[NAME[one], f"2027-01-{start}", f"2027-01-{end}"] for one in who]
    return text([["Name (Original Name)", "Join Time", "Leave Time"], *rows])


@pytest.mark.parametrize(
    ("first", "second", "attendance"),
    [
        (("26 10:00", "26 10:04"), ("26 10:05", "26 11:00"), [0, 1, 1, 1]),
        (("26 10:00", "26 10:50"), ("26 10:55", "26 11:00"), [1, 1, 1, 0]),
        (("26 23:40", "26 23:55"), ("27 00:01", "27 00:50"), [0, 1, 1, 1]),
        (("26 08:00", "26 08:03"), ("26 10:00", "26 11:00"), [0, 1, 1, 1]),
        (("26 10:00", "26 11:00"), ("26 14:00", "26 15:00"), [0.5, 1, 1, 0.5]),
    ],
)
def test_a_restarted_meeting_is_one_class(course, first, second, attendance):
    course.roster(4).put("a.csv", zoom([0, 1, 2], *first)).put("b.csv", zoom([1, 2, 3], *second))
    assert course.column("attendance", 1) == attendance
