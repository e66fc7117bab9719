"""Staff write first, and each student gets their own copy once."""

import itertools
import json

import pandas as pd
import pytest
from sqlmodel import select

from bot.outbox.gate import Veto, may_receive, refusal_sql
from bot.store.messages import Purpose, Writing
from bot.store.people import Address, CourseRun, Enrolment, Link
from bot.workflows.backup.create import back_up
from bot.workflows.backup.restore import restore
from bot.workflows.refusal import RefusedError
from bot.workflows.study.consent import record_consent
from bot.workflows.study.gathering import gather
from bot.workflows.study.results import report_page
from bot.workflows.writing.groups import Group, group_sizes
from bot.workflows.writing.outcomes import writings
from bot.workflows.writing.sending import Proposal, propose, write
from engine.study.export import export_files
from tests.support.exam_term import ExamTerm
from tests.support.term import weekly

WORDS = "Office hours move to Friday."
STUDY = """
[study]
baseline_weeks = 1
arms.feedback = { treatment = "feedback", sections = ["A"] }
arms.control = { treatment = "nothing", sections = ["B"] }
"""


def copies(user, words=WORDS):
    return [message for message in user.messages if words in message.text]


def got(course):
    return {who: len(copies(user)) for who, user in course.students.items() if copies(user)}


def members(term, course, group):
    return {each.student_id for each in term.operate(course, propose, Group.typed(group), WORDS).members}


def send(term, course, to):
    return term.operate(course, write, to, WORDS, term.operate(course, propose, to, WORDS).fingerprint)


def outcomes(term, course):
    return dict(term.operate(course, writings)[0][0].outcomes)


async def test_the_chat_shows_who_gets_it_sends_once_and_reports_back(term, bio):
    (stopped, quitter), (_, replier), *_ = bio.students.items()
    await term.say(quitter, "/stop")
    await term.say(replier, "/language zh")
    await term.say(bio.tutor, "/write")
    await term.press(bio.tutor, "The whole class (12)")
    shown = await term.say(bio.tutor, WORDS)
    assert "11 students would each get their own copy" in shown.text
    assert "Left out, stopped the messages (1)" in shown.text and not got(bio)

    await term.press(bio.tutor, "Send to 11 students")
    assert "sent nothing" in (await term.press(bio.tutor, "Send to 11 students")).text
    assert got(bio) == {who: 1 for who in bio.students if who != stopped}
    assert replier.last.text == f"Made-up bio · Tutor的消息\n\n{WORDS}"
    await term.tick()
    await term.tick()
    assert len(copies(bio.tutor, "delivered: 11 · stopped the messages: 1")) == 1

    await term.press(replier, "回复")
    await term.say(replier, "Friday suits me")
    assert "Friday suits me" in (await term.say(bio.tutor, "/requests")).text


async def test_the_same_words_reach_nobody_twice_through_another_group_until_a_day_has_passed(term, bio):
    first = next(iter(bio.students))
    await term.say(bio.tutor, f"/write {first} {WORDS}")
    await term.press(bio.tutor, "Send to 1 student")
    assert "already sent these words (1)" in (await term.say(bio.tutor, f"/write ALL {WORDS}")).text
    await term.press(bio.tutor, "Send to 11 students")
    assert isinstance(send(term, bio, Group("all")), Proposal)
    assert got(bio) == dict.fromkeys(bio.students, 1)
    await term.wait(hours=25)
    assert len(term.operate(bio, propose, Group("all"), WORDS).reached) == 12


async def test_a_yes_counts_only_for_the_students_who_were_shown(term, bio):
    user = next(iter(bio.students.values()))
    await term.say(user, "/stop")
    await term.say(bio.tutor, f"/write all {WORDS}")
    await term.say(user, "/resume")
    assert "has changed" in (await term.press(bio.tutor, "Send to 11 students")).text and not got(bio)
    await term.press(bio.tutor, "Send to 12 students")
    assert len(got(bio)) == 12


async def test_it_waits_for_the_morning_and_a_pause_and_a_stop_meanwhile_holds(term, bio):
    who, user = next(iter(bio.students.items()))
    await term.go_to(bio, 3, hour=23)
    assert "quiet hours" in (await term.say(bio.tutor, f"/write all {WORDS}")).text
    await term.press(bio.tutor, "Send to 12 students")
    assert outcomes(term, bio) == {"quiet_hours": 12}
    assert "(waiting for the morning)" in (await term.say(bio.tutor, f"/student {who}")).text
    await term.say(user, "/stop")
    await term.say(bio.tutor, "/pause")
    await term.go_to(bio, 3, days=1, hour=9)
    assert not got(bio) and outcomes(term, bio) == {"paused": 11, "stopped": 1}
    await term.say(bio.tutor, "/resume")
    await term.wait(minutes=2)
    assert outcomes(term, bio) == {"sent": 11, "stopped": 1} and who not in got(bio)
    assert WORDS not in (await term.say(user, "/mydata")).document.decode()


async def test_a_copy_that_may_not_have_arrived_is_reported_and_resent_only_when_asked(term, bio):
    who, user = next(iter(bio.students.items()))
    await term.say(bio.tutor, f"/write {who} {WORDS}")
    term.server.fail("reset_after", chat=user.id)
    await term.press(bio.tutor, "Send to 1 student")
    await term.tick()
    assert "may not have arrived: 1" in bio.tutor.last.text
    await term.wait(minutes=30)
    assert got(bio) == {who: 1}
    await term.press(bio.tutor, bio.tutor.last.buttons[0].label)
    assert got(bio) == {who: 2}


async def test_the_warned_the_silent_and_a_cluster(term):
    bio = term.course("bio", students=30)
    bio.tutor, bio.students = await term.staff(bio), await term.students(bio)
    await term.send_week(bio, 3, bio.tutor)
    warned = {row.student_id for row in term.record(bio, 3) if row.verdict == "warning"}
    assert members(term, bio, "warned") == members(term, bio, "silent") == warned
    answered, wrote, *silent = sorted(warned)
    await term.press(bio.students[answered], "Got it", weekly(bio.students[answered])[-1])
    await term.say(bio.students[wrote], "I have been ill")
    sizes = term.operate(bio, group_sizes)
    assert sizes.get(Group("silent"), 0) == len(silent)
    clusters = [members(term, bio, str(group)) for group in sizes if group.kind == "cluster"]
    assert len(clusters) > 1 and sorted(itertools.chain(*clusters)) == sorted(bio.students)


@pytest.mark.parametrize("syllabus", [True, False])
async def test_those_who_missed_or_failed_an_assessment(term, syllabus):
    exam = ExamTerm(term, students=20)
    if not syllabus:
        exam.edit(exam.truth.syllabus(), "[syllabus]\npass_mark = 50\n")
    await exam.open()
    await exam.send(5)
    marks = exam.truth.marks.iloc[:, :3]
    title, hard = marks.isna().sum().idxmax(), (marks < 50).sum().idxmax()
    missed, failed = set(marks.index[marks[title].isna()]), set(marks.index[marks[hard] < 50])
    assert members(term, exam.course, f"missed:{title.upper()}") == missed
    assert members(term, exam.course, f"failed: {hard}") == failed
    await exam.tell(f"/write missed:{title} {WORDS}")
    await term.press(exam.tutor, exam.tutor.last.buttons[0].label)
    assert set(got(exam)) == missed
    assert all(title not in copies(exam.students[who])[0].text for who in missed)
    assert f"missed:{title}" in await exam.tell("/write missed:Lab 99 Hello")


async def test_no_group_by_performance_holds_a_control_student(term):
    exam = ExamTerm(term, students=20)
    roster = exam.made_up.table.students
    roster["section"] = ["A", "B"] * 10
    exam.made_up.add_week(1)
    path = exam.folder / "course.toml"
    path.write_text(path.read_text() + STUDY)
    await exam.open()
    await exam.send(5)
    control = set(roster.index[roster["section"] == "B"])
    groups = [
        group for group in term.operate(exam.course, group_sizes) if group.kind not in ("all", "section")
    ]
    assert {"warned", "silent", "cluster", "missed", "failed"} == {group.kind for group in groups}
    for group in groups:
        assert not members(term, exam.course, str(group)) & control, group
    assert members(term, exam.course, "section:b") == control
    assert members(term, exam.course, "all") == set(roster.index)

    send(term, exam.course, Group("all"))
    await term.exchange()
    taking_part = {min(control), min(set(roster.index) - control)}
    with term.runtime.work() as work:
        for student in work.session.exec(
            select(Enrolment).where(Enrolment.student_id.in_(taking_part))
        ).all():
            record_consent(work, student, True, "made-up", "file")
            student.only_attention = student.student_id in control
    record = gather(term.runtime, exam.course.id).record
    files = export_files(record, pd.DataFrame())
    assert [line.split(",")[1:] for line in files["written.csv"].replace('"', "").split()[1:]] == [
        ["6", "all", "sent"]
    ] * 2
    assert record.students.groupby("arm")["only_attention"].sum().to_dict() == {"control": 1, "feedback": 0}
    report = " ".join(report_page(term.runtime, exam.course.id).split())
    assert "by arm: feedback, 1; control, 1." in report and "by arm: feedback, 0; control, 1." in report


async def test_it_is_in_the_students_own_data_and_goes_with_their_erasure(campus):
    (student,) = campus.enrol(1)
    term = campus.term
    await campus.join("telegram", student)
    send(term, campus.course, student.student_id)
    await term.exchange()
    document = json.loads((await term.say(student.phone, "/mydata")).document)
    assert [(each["kind"], each["text"]) for each in document["conversation"]] == [("written", WORDS)]
    await term.say(student.phone, "/forget")
    await term.press(student.phone, "Yes, erase my data")
    stored = str(campus.everything_stored())
    assert WORDS not in stored and student.student_id not in stored


@pytest.mark.parametrize("backed_up", ["before the yes", "while queued"])
async def test_a_restore_sends_nothing_again(term, bio, backed_up):
    archive = term.root.parent / f"{term.root.name}.zip"
    await term.say(bio.tutor, f"/write all {WORDS}")
    if backed_up == "while queued":
        send(term, bio, Group("all"))
    back_up(term.runtime, archive)
    question = bio.tutor.last
    await term.press(bio.tutor, "Send to 12 students", question)
    await term.wait(minutes=2)
    restore(term.runtime, archive, term.root, replace=True)
    await term.say(bio.tutor, "/resume")
    await term.press(bio.tutor, "Send to 12 students", question)
    await term.wait(minutes=2)
    assert got(bio) == dict.fromkeys(bio.students, 1)
    again = (await term.say(bio.tutor, f"/write all {WORDS}")).text
    assert ("nobody left" if backed_up == "while queued" else "A backup was restored") in again


@pytest.mark.parametrize("text", [" \n", "长" * 600])
async def test_empty_or_overlong_words_are_refused(term, text):
    course = term.course("bio", students=2)
    with pytest.raises(RefusedError):
        term.operate(course, propose, Group("all"), text)
    with term.runtime.reading() as work:
        assert not work.session.exec(select(Writing)).all()


async def test_the_reason_shown_beforehand_is_the_gates(term):
    course = term.course("bio", students=1)
    await term.students(course)
    for gone, stopped, unagreed, blocked, unidentified, elsewhere in itertools.product((0, 1), repeat=6):
        with term.runtime.work() as work:
            student, link, address = (work.session.exec(select(t)).one() for t in (Enrolment, Link, Address))
            student.listed, student.unidentified = not gone, bool(unidentified)
            student.stopped_at, address.blocked_at = (work.now if on else None for on in (stopped, blocked))
            link.agreed_at, link.channel = (
                None if unagreed else work.now,
                "wecom" if elsewhere else "telegram",
            )
            answer = may_receive(work, student, Purpose.WRITTEN)
            shown = select(refusal_sql(work, work.session.get(CourseRun, course.id))).select_from(Enrolment)
            assert work.session.exec(shown).one() == (answer.reason if isinstance(answer, Veto) else "")
