"""An id that comes to name someone else."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.workflows.courses.identity import Identity, match
from tests.support.campus import running_campus
from tests.support.rosters import add_settings, change, drop_emails, fill_down, id_questions, rows_of
from tests.support.term import weekly

STUDY = """
[study]
assignment = "individual"
arms.treated = { treatment = "feedback" }
arms.control = { treatment = "nothing" }
"""


def about(phone, week):
    return [message.text for message in weekly(phone) if f"week {week}" in message.text.split("\n")[0]]


@pytest.mark.parametrize("emails", ["kept", "filled down too", "none"])
def test_filled_down_ids_send_nothing_until_staff_answer_and_then_follow_the_people(
    headway, course, joined, emails
):
    if emails == "none":
        drop_emails(course)
    phones = joined()
    fill_down(course, "s002", emails_too=emails == "filled down too")

    assert headway("send", course, "--week", 2, "--force").code == 0
    assert [name for name, phone in phones.items() if about(phone, 2)] == ["Ada"]
    assert "Nothing goes to Bo Sample, Chen Madeup" in headway("digest", course).out
    assert "say who is who" in headway("send", course, "--week", 3).err
    assert "Chen Madeup was s003, and is now s002" in headway("check", course).out
    assert "use their name" in headway("forget", course, "s003", "--yes").err

    (key,) = id_questions(headway, course)
    assert headway("answer", course, key, "a").code == 0
    assert not id_questions(headway, course)
    assert headway("send", course, "--week", 3, "--force").code == 0
    assert not about(phones.pop("Bo"), 3)
    for name, phone in phones.items():
        (text,) = about(phone, 3)
        assert f"Hi {name}" in text
    assert "Chen Madeup (s002)" in (record := headway("student", course, "s002").out)
    assert "Week 1" in record


def test_arms_follow_the_people_and_the_study_waits_for_the_answer(headway, course):
    add_settings(course, STUDY)

    def arms():
        listed = rows_of(headway("study", "assign", course, "--list", "--format", "csv"))
        return {row["student_id"]: row["arm"] for row in listed}

    before = arms()
    fill_down(course, "s001")
    assert "who is who" in headway("study", "assign", course).err
    headway("answer", course, *id_questions(headway, course), "a")
    after = arms()
    assert [after[f"s00{number}"] for number in range(1, 6)] == [
        before[f"s00{number}"] for number in range(2, 7)
    ]


def test_a_newcomer_under_a_leavers_id_needs_a_link_of_their_own(headway, course, joined):
    phones = joined()
    change(course, "s002", name="Zoe Newcomer", given_name="Zoe")
    headway("send", course, "--week", 2, "--force")
    assert not about(phones["Bo"], 2)
    headway("answer", course, *id_questions(headway, course), "a")
    headway("send", course, "--week", 3, "--force")
    assert not about(phones["Bo"], 3)
    assert not id_questions(headway, course)
    unused = [row["name"] for row in rows_of(headway("invite", course, "--format", "csv")) if row["link"]]
    assert unused == ["Zoe Newcomer"]


def test_putting_the_roster_right_takes_the_question_away(headway, course, joined):
    phones = joined()
    change(course, "s002", name="Zoe Newcomer")
    assert headway("send", course, "--week", 2).code == 2
    (key,) = id_questions(headway, course)
    change(course, "s002", name="Bo Sample")
    assert headway("answer", course, key, "a").code == 2
    assert headway("send", course, "--week", 2, "--force").code == 0
    assert about(phones["Bo"], 2)


def test_a_spelling_costs_nothing_beside_an_address_and_else_one_answer_for_all(headway, course, joined):
    phones = joined()
    change(course, "s001", name="Ada Exampel")
    change(course, "s002", name="SAMPLE, Bó", email="")
    assert not id_questions(headway, course)
    change(course, "s003", name="Chen Maddeup", email="")
    change(course, "s004", name="Dara J. Demo", email="")
    first, _ = id_questions(headway, course)
    assert headway("answer", course, first, "c").code == 0
    headway("send", course, "--week", 2, "--force")
    assert all(about(phone, 2) for phone in phones.values())


@pytest.mark.parametrize("emails", [True, False])
@pytest.mark.parametrize("leaver", ["s001", "s003"])
def test_an_erased_student_stays_erased_and_their_old_id_is_freed(headway, course, joined, leaver, emails):
    if not emails:
        drop_emails(course)
    joined()
    headway("forget", course, "s003", "--yes")
    fill_down(course, leaver)
    headway("answer", course, *id_questions(headway, course), "a")
    names = [row["name"].split()[0] for row in rows_of(headway("invite", course, "--format", "csv"))]
    assert names == ["Ada", "Bo", "Dara", "Eli", "Femi"][leaver == "s001" :]


async def test_in_the_chat_the_old_link_sees_only_its_own_and_one_tap_settles_it(term, bio):
    await term.send_week(bio, 3, bio.tutor)
    chen = bio.students["s003"]
    bio.publish(4)
    fill_down(bio.folder, "s001")
    await term.go_to(bio, 4)
    await term.settle()
    digest = next(m for m in reversed(bio.tutor.messages) if "· week 4" in m.text)
    assert "Nothing goes to Ada Example, Bo Sample" in digest.text

    own = json.loads((await term.say(chen, "/mydata")).document)
    assert own["name"] == "Chen Madeup"
    assert "week 3" in (await term.say(chen, "/progress")).text

    await term.press(bio.tutor, "Say who is who")
    await term.press(bio.tutor, "The ids changed: each person keeps their link and record")
    await term.tick()
    await term.go_to(bio, 4, days=1, hour=10)
    await term.tick()
    (text,) = about(chen, 4)
    assert "Hi Chen" in text
    assert not about(bio.students["s001"], 4)


@pytest.mark.parametrize("channel", ["telegram", "email", "wecom"])
async def test_what_was_queued_waits_for_the_answer_on_every_channel(tmp_path, monkeypatch, channel):
    async with running_campus(tmp_path, monkeypatch) as campus:
        ada, _ = campus.enrol()
        tutor = await campus.term.staff(campus.course)
        await campus.join(channel, ada)
        campus.queue(ada)
        campus.edit_roster({("s001", "name"): "Ada Married"})
        await campus.term.exchange()
        assert not campus.inbox(ada, channel, "Made-up feedback")
        await campus.term.press(tutor, "The same person")
        assert len(campus.inbox(ada, channel, "Made-up feedback")) == 1


@given(st.data())
def test_nobody_is_ever_certainly_someone_else(data):
    """Namesakes, with and without addresses, of whom some leave while the rest are sorted and numbered."""
    names = data.draw(
        st.lists(st.sampled_from(["Li Wei", "Li Wen", "Ada Example", "Bo Sample"]), min_size=2, max_size=8)
    )
    addressed = data.draw(st.booleans())
    people = [Identity(f"s{n}", name, f"p{n}@example.org" * addressed) for n, name in enumerate(names)]
    staying = data.draw(st.lists(st.sampled_from(range(len(people))), min_size=1, unique=True))
    if not addressed:
        staying.sort()  # Nothing could show that two namesakes had changed places.
    roster = {f"s{place}": people[n]._replace(student_id=f"s{place}") for place, n in enumerate(staying)}
    matching = match(dict(enumerate(people)), roster, set())
    assert all(staying[int(new[1:])] == n for n, new in matching.certain.items())
    proposed = [new for new in (*matching.certain.values(), *matching.moved.values()) if new]
    assert len(proposed) == len(set(proposed))
    if addressed:
        assert all(staying[int(new[1:])] == n for n, new in matching.moved.items() if new)


def test_force_does_not_spend_a_week_that_nobody_can_be_sent(headway, course, joined):
    phones = joined()
    fill_down(course, "s001")
    assert headway("send", course, "--week", 4, "--force").code == 2
    assert headway("approve", course, "--force").code == 2
    headway("answer", course, *id_questions(headway, course), "a")
    assert headway("send", course, "--week", 4).code == 0
    assert [name for name, phone in phones.items() if not about(phone, 4)] == ["Ada"]


def test_the_question_outlasts_the_draft_that_was_the_students_only_record(headway, course):
    headway("draft", course)
    fill_down(course, "s003")
    assert "say who is who" in headway("draft", course).out
    assert headway("answer", course, *id_questions(headway, course), "a").code == 0
    assert "who is who" not in headway("draft", course).out
