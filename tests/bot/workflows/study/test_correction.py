"""Arms that were typed the wrong way round."""

import pytest

from bot.store.people import Forgotten
from bot.workflows.study.correction import correct_arms
from bot.workflows.week import drafting
from tests.bot.workflows.study.conftest import PUBLISHED
from tests.bot.workflows.study.test_arms import arms
from tests.bot.workflows.study.test_results import write_marks
from tests.bot.workflows.study.test_taking_part import stored
from tests.support.term import weekly

OTHER = {"feedback": "control", "control": "feedback"}


@pytest.fixture
def course(term):
    return term.course("bio", students=8, settings=PUBLISHED)


def swap_sections(course):
    path = course.folder / "course.toml"
    path.write_text(
        path.read_text().replace('["A"]', "[A]").replace('["B"]', '["A"]').replace("[A]", '["B"]')
    )


def correct(headway, course, reason="A and B were <b>swapped"):
    return headway("study", "assign", course.folder, "--correct", reason)


async def test_a_correction_moves_everyone_and_is_in_the_report(term, course, headway, tmp_path):
    before = arms(headway, course)
    assert headway("forget", course.folder, "s001", "--yes").code == 0
    swap_sections(course)
    assert "--correct" in headway("study", "assign", course.folder).err
    assert correct(headway, course).code == 0
    assert arms(headway, course) == {who: OTHER[arm] for who, arm in before.items() if who != "s001"}
    assert [row["arm"] for row in stored(term, Forgotten)] == [OTHER[before["s001"]]]

    write_marks(course).assign(consent="yes").to_csv("forms.csv")
    headway("study", "consent", course.folder, "forms.csv")
    assert headway("study", "report", course.folder, "--tables", "tables").code == 0
    page = (tmp_path / "study-report.html").read_text()
    assert (
        "of 7 students" in page
        and "A and B were &lt;b&gt;swapped" in page
        and "arms.control.sections" in page
    )
    assert "may have seen" not in page and "made up" not in page
    assert "assigned late,0,0,0" in (tmp_path / "tables/flow.csv").read_text().replace('"', "")
    assert "the arms were corrected" in headway("study", "analyze", course.folder).out


async def test_a_slip_in_the_roster_alone_can_be_corrected(term, course, headway):
    before = arms(headway, course)
    assert "already as" in correct(headway, course).err
    course.table.students.loc["s008", "section"] = "A"
    course.publish(1)
    assert correct(headway, course, " ").code == 2 and arms(headway, course) == before
    assert "of 1 student." in correct(headway, course).err
    assert arms(headway, course) == before | {"s008": "feedback"}


@pytest.mark.parametrize("released", [False, True])
async def test_a_week_drafted_for_the_old_arms_is_drafted_and_approved_again(
    database_url, term, course, headway, released
):
    tutor, before = await term.staff(course), arms(headway, course)
    await term.end_week(course, 3)
    await term.say(tutor, "/note s001 A NOTE")
    if released:
        # Nobody has joined, so its messages wait for them.
        await term.send_week(course, 3, tutor)
    else:
        await term.say(tutor, "/approve anyway")
    swap_sections(course)
    assert "may have seen the risks" in correct(headway, course).err
    assert "Madeup" not in (await term.say(tutor, "/atrisk")).text
    users = await term.students(course)
    await term.settle()
    await term.go_to(course, 3, days=2, hour=12)
    assert not any(map(weekly, users.values()))

    await term.say(tutor, "/approve anyway")
    await term.wait(minutes=5)
    assert {who: len(weekly(user)) for who, user in users.items()} == {
        who: int(arm == "control") for who, arm in before.items()
    }
    assert not any("A NOTE" in message.text for message in users["s001"].messages)


@pytest.mark.parametrize("erased", [False, True])
async def test_once_a_message_has_gone_nothing_can_be_corrected(term, course, headway, erased):
    tutor, users = await term.staff(course), await term.students(course, only=["s001"])
    await term.send_week(course, 3, tutor)
    assert weekly(users["s001"])
    if erased:
        assert headway("forget", course.folder, "s001", "--yes").code == 0
    before = arms(headway, course), term.record(course)
    swap_sections(course)
    refused = correct(headway, course)
    assert refused.code == 2 and "no longer be corrected" in refused.err
    swap_sections(course)
    assert (arms(headway, course), term.record(course)) == before


@pytest.mark.parametrize("before_it_is_stored", [True, False])
async def test_a_correction_that_crosses_a_draft_is_not_lost(term, course, monkeypatch, before_it_is_stored):
    tutor, users = await term.staff(course), await term.students(course, only=["s008"])
    course.table.students.loc["s008", "section"] = "A"
    step = "plan_course" if before_it_is_stored else "draft_week"
    real = getattr(drafting, step)

    def then_correct(*arguments, **options):
        monkeypatch.setattr(drafting, step, real)
        result = real(*arguments, **options)
        term.operate(course, correct_arms, "One student was in the wrong section")
        return result

    monkeypatch.setattr(drafting, step, then_correct)
    await term.send_week(course, 3, tutor)
    assert len(weekly(users["s008"])) == 1
