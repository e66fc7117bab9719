"""A student who chooses to hear only when something needs attention."""

from sqlmodel import select, update

from bot.store.drafts import Entry
from bot.store.people import Enrolment
from bot.workflows.week.review import add_note
from tests.support.console import signed_in
from tests.support.term import weekly

STUDY = """
[study]
baseline_weeks = 1
arms.feedback = { treatment = "feedback", sections = ["A"] }
arms.placebo = { treatment = "neutral", sections = ["B"] }
"""


async def choose(term, user):
    await term.say(user, "/weekly")
    await term.press(user, "Only when something needs attention")
    return user.last.text


async def test_only_what_needs_attention_goes_and_staff_are_told_before_and_after(term, bio):
    for user in bio.students.values():
        assert "only when something needs your attention" in await choose(term, user)
    verdicts = {row.student_id: row.verdict for row in term.record(bio, 3)}
    noted, missed, fine, *_ = (who for who, verdict in verdicts.items() if verdict == "encouragement")
    term.operate(bio, add_note, noted, "Well done on the essay.")
    with term.runtime.work() as work:
        theirs = Entry.enrolment_id.in_(select(Enrolment.id).where(Enrolment.student_id == missed))
        work.session.exec(update(Entry).where(theirs).values(attention='[["missed", "Lab 1"]]'))
    before = (await term.say(bio.tutor, "/status")).text
    assert "by their choice" in (await term.say(bio.tutor, f"/preview {fine}")).text
    assert "by their choice" not in (await term.say(bio.tutor, f"/preview {noted}")).text
    console = await signed_in(term.runtime, bio)
    assert "unless you add a personal line" in (await console.open("messages", q=fine)).text

    await term.send_week(bio, 3, bio.tutor)
    states = {row.student_id: row.state for row in term.record(bio, 3)}
    spared = {who for who, state in states.items() if state == "not_needed"}
    warned = {who for who, verdict in verdicts.items() if verdict == "warning"}
    assert warned and fine in spared and not spared & {noted, missed, *warned}
    assert spared == {who for who, user in bio.students.items() if not weekly(user)}
    assert f"{len(spared)} students hear only when" in before
    assert f"nothing needs attention: {len(spared)}" in (await term.say(bio.tutor, "/acks")).text

    await term.press(bio.students[fine], "Write to me every week")
    assert len(weekly(bio.students[fine])) == 1


async def test_a_neutral_message_never_comes_or_stays_away_because_of_a_risk(term):
    course = term.course("bio", students=6, settings=STUDY)
    tutor, students = await term.staff(course), await term.students(course)
    answers = {await choose(term, user) for user in students.values()}
    assert len(answers) == 1 and "doesn't mean that all is well" in answers.pop()
    await term.end_week(course, 4)
    with term.runtime.work() as work:
        work.session.exec(update(Entry).values(verdict="warning"))
    await term.send_week(course, 4, tutor)
    placebo = [row for row in term.record(course, 4) if row.treatment == "neutral"]
    assert "warning" in {row.verdict for row in placebo}
    assert {row.state for row in placebo} == {"not_needed"}
