"""Research consent and questionnaires, as a student meets them in the chat."""

import json
import re
from datetime import timedelta

import pytest
from sqlmodel import select

from bot.store.people import CourseRun, Enrolment, Recipient
from bot.store.study import Answer, Consent
from bot.workflows.backup.after_restore import doubt_course
from bot.workflows.joining.invitations import revoke
from bot.workflows.study import calls
from bot.workflows.study.consent import research_question
from tests.bot.workflows.study.conftest import PUBLISHED, everyone_presses, labels
from tests.support.campus import running_campus

YES, NO, WITHDRAW = "I will take part", "I won't take part", "Withdraw and erase my answers"
UNDRAFTED = "breaks = [1, 2]" + PUBLISHED
"""No draft falls due in the weeks that these tests pass through."""


def stored(term, table):
    with term.runtime.reading() as work:
        return [row.model_dump() for row in work.session.exec(select(table))]


def answers(term):
    return {row["item"]: row["value"] for row in stored(term, Answer)}


def calls_to(user):
    return [message for message in user.messages if "How demanding" in message.text]


async def opening(term, course, days=0):
    await term.go_to(course, 1, days=4 + days, hour=10)


@pytest.fixture
def course(term):
    return term.course("bio", students=6, settings=UNDRAFTED)


@pytest.fixture
async def student(term, course):
    """In the control arm, and asked about the research."""
    return (await term.students(course, only=["s006"]))["s006"]


async def test_a_course_with_no_study_shows_none_of_it(term):
    (student,) = (await term.students(term.course("plain", students=3), only=["s001"])).values()
    await term.say(student, "/help")
    await term.say(student, "/research")
    assert not any("research" in message.text.lower() for message in student.messages)


async def test_a_yes_is_to_the_wording_that_was_shown(term, course, student):
    assert labels(student.last) == [YES, NO]
    (course.folder / "templates/en").mkdir(parents=True)
    (course.folder / "templates/en/study.txt").write_text("{% block consent %}New terms.{% endblock %}")
    await term.settle()
    assert (await term.press(student, YES)).text == "New terms."
    assert not stored(term, Consent)
    await term.press(student, YES)
    (consent,) = stored(term, Consent)
    assert consent["agreed"] and len(consent["version"]) == 8


async def test_questionnaires_go_to_every_arm_but_only_to_those_who_take_part(term, course, monkeypatch):
    monkeypatch.setattr(calls, "BATCH", 2)
    tutor = await term.staff(course)
    students = await term.students(course)
    await everyone_presses(term, [students[who] for who in ("s001", "s002", "s005", "s006")], YES)
    await term.press(students["s003"], NO)
    await term.say(students["s002"], "/stop")
    await term.go_to(course, 1, days=4, hour=9)
    assert not any(map(calls_to, students.values()))
    await opening(term, course)
    for _ in range(3):
        await term.tick()
    assert [len(calls_to(user)) for user in students.values()] == [1, 0, 0, 0, 1, 1]
    asked = [sum(YES in labels(message) for message in user.messages) for user in students.values()]
    assert asked == [0, 0, 0, 2, 0, 0], "only the student who let the question pass is asked again"
    for command in ("/status", "/acks", "/student s003", "/student s002", "/report", "/help"):
        await term.say(tutor, command)
    assert not any(word in m.text.lower() for m in tutor.messages for word in ("research", "questionnaire"))


async def test_one_tap_an_item_with_a_way_back_and_a_reminder_where_it_was_left(term, course, student):
    await term.press(student, YES)
    await opening(term, course)
    assert labels(student.last) == list("123456789")
    count = len(student.messages)
    assert "2 of 2" in (await term.press(student, "3")).text
    await term.press(student, "Back")
    await term.press(student, "4")
    assert (answers(term), len(student.messages)) == ({"effort": 4}, count)

    await opening(term, course, days=2)
    assert "if you have a moment" in student.last.text and "2 of 2" in student.last.text
    assert "2 of 2" in (await term.say(student, "/research")).text
    assert "saved" in (await term.press(student, "9")).text
    count = len(student.messages)
    await opening(term, course, days=5)
    assert len(student.messages) == count

    await opening(term, course, days=7)
    assert "not open" in (await term.press(student, "1")).text
    assert answers(term) == {"effort": 4, "load": 9}
    own = json.loads((await term.say(student, "/mydata")).document)
    assert [answer["value"] for answer in own["questionnaire_answers"]] == [4, 9]


async def test_the_round_before_the_messages_closes_when_the_first_is_due(term):
    course = term.course("bio", students=6, settings=UNDRAFTED.replace("weeks = [2, 6]", "weeks = [3, 6]"))
    student = (await term.students(course, only=["s001"]))["s001"]
    await term.press(student, YES)
    await term.go_to(course, 2, days=4, hour=10)
    assert "open until Tue 16 Feb, 10:00" in student.last.text
    await term.press(student, "3")
    await term.go_to(course, 3, days=1, hour=10)
    assert "not open" in (await term.press(student, "9")).text
    assert answers(term) == {"effort": 3}


async def test_by_mail_a_student_agrees_corrects_an_answer_and_withdraws(tmp_path, monkeypatch):
    async with running_campus(tmp_path, monkeypatch) as campus:
        ada, _ = campus.enrol(channels=["email"], settings=UNDRAFTED)
        await campus.invite("email")
        welcome = await campus.press(ada, "email", "Yes, by e-mail")
        await campus.post(welcome.forms[YES])
        await opening(campus.term, campus.course)
        await campus.term.settle()
        await campus.open(campus.link(ada, "email", "5"))
        assert not answers(campus.term), "a mail scanner opens every link"
        second = await campus.press(ada, "email", "3")
        first = await campus.post(second.forms["Back"])
        second = await campus.post(first.forms["4"])
        assert "saved" in (await campus.post(second.forms["9"])).text
        assert answers(campus.term) == {"effort": 4, "load": 9}

        await campus.post(
            (await campus.options(ada, "email")).forms["Take part in the research, or withdraw"]
        )
        await campus.press(ada, "email", WITHDRAW)
        await campus.post(second.forms["1"])
        assert not answers(campus.term)
        assert [consent["agreed"] for consent in stored(campus.term, Consent)] == [False]


async def test_a_late_yes_gets_the_open_questionnaire_in_their_language(term, course, student):
    await opening(term, course)
    await term.say(student, "/language")
    await term.press(student, "中文")
    await term.say(student, "/research")
    assert "第 1 题，共 2 题" in (await term.press(student, "我愿意参加")).text


async def test_withdrawing_erases_the_answers_and_ends_the_questions(term, course, student):
    await term.press(student, YES)
    await opening(term, course)
    await term.press(student, "5")
    await term.press(student, "Change my choice")
    assert "You have withdrawn" in (await term.press(student, WITHDRAW)).text
    assert "for those who take part" in (await term.press(student, "5")).text
    await opening(term, course, days=2)
    assert (answers(term), len(calls_to(student))) == ({}, 1)


@pytest.mark.parametrize("choice", [YES, NO])
async def test_a_links_next_holder_is_asked_afresh(term, course, student, choice):
    await opening(term, course)
    await term.press(student, choice)
    if choice == YES:
        await term.press(student, "5")
    with term.runtime.work() as work:
        revoke(work, work.session.exec(select(Enrolment).where(Enrolment.student_id == "s006")).one())
    rightful = (await term.students(course, only=["s006"]))["s006"]
    assert labels(rightful.last) == [YES, NO]
    assert not answers(term) and not any(consent["agreed"] for consent in stored(term, Consent))


async def test_a_file_never_overrides_a_no_given_in_the_bot(term, course, student, headway, tmp_path):
    await term.press(student, NO)
    (tmp_path / "forms.csv").write_text("student_id,consent\ns006,Yes\ns001,yes\ns002,no\ns003,\nx,yes\n")
    result = headway("study", "consent", course.folder, "forms.csv", "--version", "paper-2")
    assert "Recorded: 2. Left as answered in the bot: 1." in result.err
    assert "passed over: x." in result.err
    assert [(row["agreed"], row["source"]) for row in stored(term, Consent)] == [
        (False, "bot"),
        (True, "file"),
        (False, "file"),
    ]

    (tmp_path / "load.csv").write_text("student_id,effort,load\ns001,2,\ns006,3,3\n")
    assert "--week" in headway("study", "answers", course.folder, "cognitive_load", "load.csv").err
    assert (
        "Rows stored: 1. No consent: 1."
        in headway("study", "answers", course.folder, "cognitive_load", "load.csv", "--week", 2).err
    )
    assert answers(term) == {"effort": 2}
    (tmp_path / "load.csv").write_text("student_id,week,effort,load\ns001,2,,7\n")
    headway("study", "answers", course.folder, "cognitive_load", "load.csv")
    assert answers(term) == {"load": 7}


async def test_a_questionnaire_with_no_words_is_reported_once_and_sent_when_mended(term):
    course = term.course(
        "bio", students=6, settings=UNDRAFTED.replace("weeks = [2, 6]", 'weeks = [2], file = "own.toml"')
    )
    definition = (
        'title = "How demanding"\npoints = 3\nlow = "low"\nhigh = "high"\nitems = [{ id = "a", text = "%s" }]'
    )
    (course.folder / "own.toml").write_text(definition % "")
    tutor = await term.staff(course)
    (student,) = (await term.students(course, only=["s001"])).values()
    await term.press(student, YES)
    await opening(term, course)
    await term.settle()
    await term.tick()
    assert sum("a has no text" in message.text for message in tutor.messages) == 1
    assert not calls_to(student)
    (course.folder / "own.toml").write_text(definition % "Is <b>{{ this }}</b> text?")
    await term.settle()
    assert "Is <b>{{ this }}</b> text?" in student.last.text


async def test_whoever_lets_the_question_pass_is_asked_once_more_however_late_they_join(term):
    course = term.course("bio", students=6, settings="breaks = [1, 2, 3, 4, 5]" + PUBLISHED)
    users = await term.students(course, only=["s001"])
    await term.go_to(course, 2, days=1, hour=11)
    users |= await term.students(course, only=["s002", "s003"])
    await term.press(users["s003"], NO)

    def asked():
        return [sum(YES in labels(message) for message in user.messages) for user in users.values()]

    await term.wait(hours=5)
    assert asked() == [2, 1, 0]
    for _ in range(4):
        await term.wait(days=1)
    assert asked() == [2, 2, 0]


async def test_after_a_restore_only_those_whose_turn_is_still_to_come_are_asked_again(term):
    course = term.course("bio", students=6, settings="breaks = [1, 2, 3, 4, 5]" + PUBLISHED)
    users = await term.students(course, only=["s001"])
    term.runtime.clock.now = course.calendar.end(2) + timedelta(hours=12)
    with term.runtime.work() as work:
        doubt_course(work, work.session.get(CourseRun, course.id), course.calendar.end(1), term.now)
    users |= await term.students(course, only=["s002"])
    await term.wait(days=2)
    assert [sum(YES in labels(message) for message in user.messages) for user in users.values()] == [1, 2]


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("channels", [["telegram"], ["email"], ["wecom"], ["email", "telegram", "wecom"]])
async def test_the_consent_names_only_the_courses_channels(term, language, channels):
    course = term.course("bio", students=2, settings=f"channels = {channels}" + PUBLISHED)
    with term.runtime.reading() as work:
        student = Recipient(work.session.get(CourseRun, course.id), language, 1, channels[0])
        text = research_question(work.session, student).text
    names = {"email": "e-mail|邮件", "telegram": "Telegram", "wecom": "WeCom|企业微信"}
    assert [channel for channel, name in names.items() if re.search(name, text)] == channels
