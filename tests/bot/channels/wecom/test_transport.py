import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.channels.channel import BlockedError, MisconfiguredError, WaitError
from bot.channels.envelope import Anchor, Envelope
from bot.channels.wecom.transport import fitted
from tests.support.wecom import Note


@pytest.fixture
async def ada(campus):
    student, *_ = campus.enrol(5, channels=["wecom"])
    await campus.join("wecom", student)
    return student


async def test_one_token_serves_until_it_lapses_and_is_then_fetched_once(campus, ada):
    await campus.send(ada)
    assert campus.wecom.tokens_issued == 1
    campus.wecom.expire_tokens()
    await campus.invite("wecom")
    assert [len(campus.inbox(student, "wecom")) for student in campus.students[1:]] == [1] * 4
    assert campus.wecom.tokens_issued == 2


async def test_a_token_is_renewed_before_its_time_is_up(campus):
    campus.wecom.token_life = 60
    for _ in range(2):
        await campus.term.channels["wecom"].check()
    assert campus.wecom.tokens_issued == 2


@pytest.mark.parametrize("field", ["invaliduser", "unlicenseduser"])
async def test_a_refusal_inside_a_success_is_not_recorded_as_sent(campus, ada, field):
    campus.wecom.fail(field)
    message = await campus.send(ada)
    assert (message.state, message.reason) == ("failed", "blocked")


async def test_a_repeat_is_the_same_request_so_that_wecom_drops_it(campus, ada):
    message = await campus.send(ada)
    for _ in range(2):
        await campus.send_again("wecom", message)
    await campus.send(ada, week=2)
    # The week, the same words with no buttons, and the next week.
    assert len(campus.inbox(ada, "wecom", "Made-up feedback")) == 3


async def test_errors_are_told_apart_and_no_id_reaches_several_members(campus, ada):
    message = await campus.send(ada)
    for code, error in ((45009, WaitError), (60020, MisconfiguredError)):
        campus.wecom.fail(code)
        with pytest.raises(error):
            await campus.send_again("wecom", message)
    for handle in ("@all", "ada|bob"):
        with pytest.raises(BlockedError):
            await campus.send_again("wecom", message, handle)


async def test_a_long_message_keeps_its_buttons_and_links_to_the_whole(campus, ada):
    words = "很长的建议。" * 200 + "结束"
    await campus.send(ada, words)
    note = campus.inbox(ada, "wecom")[-1]
    assert {"Got it", "I need help", "This looks wrong"} < note.links.keys()
    page = await campus.open(note.links["Read the whole message"])
    assert words in page.text
    await campus.post(page.forms["Got it"])
    assert campus.stored(ada).acknowledged_at


async def test_a_students_data_shows_on_the_page(campus, ada):
    page = await campus.post((await campus.options(ada, "wecom")).forms["Get a copy of my data"])
    assert f'"student_id": "{ada.student_id}"' in page.text


@given(
    st.lists(st.sampled_from(["好" * 150, "😀", " ", '<a href="https://example.org">x</a>'])),
    st.integers(0, 20),
)
def test_any_text_fits_and_makes_no_link_of_its_own(pieces, count):
    def anchor(label):
        return Anchor(label, "https://headway.example.edu/a/" + "t" * 150)

    envelope = Envelope(
        "", "", tuple(anchor(str(n)) for n in range(count)), anchor("options"), None, anchor("read")
    )
    note = Note("ada", fitted("".join(pieces), envelope))
    assert len(note.content.encode()) <= 2048
    assert "x" not in note.links
    assert "read" in note.links or len(note.links) == count + 1
