from datetime import timedelta

import pytest

from bot.cli.inviting import left_out_remarks, outcome_remarks
from bot.store.people import Enrolment
from bot.workflows.joining import outreach
from bot.workflows.joining.invitations import revoke
from bot.workflows.joining.staff import add_staff_mail
from engine.errors import InputError
from tests.support.campus import YES


async def test_each_student_who_has_not_joined_is_invited_once(campus):
    ada, bob, cy = campus.enrol(3)
    await campus.join("telegram", cy)
    assert await campus.invite("email") == 2
    await campus.press(bob, "email", "No, thanks")
    assert await campus.invite("email") == 0
    assert [len(campus.inbox(each, "email")) for each in (ada, bob, cy)] == [1, 1, 0]
    assert list(campus.inbox(ada, "email")[0].links)[:4] == [
        YES["email"],
        "Use Telegram",
        "Use WeCom",
        "No, thanks",
    ]
    assert campus.link(ada, "email", "Use Telegram") != campus.link(bob, "email", "Use Telegram")
    assert [(await campus.send(each)).reason for each in (ada, bob)] == ["no_consent"] * 2


async def test_a_telegram_course_can_mail_its_invitations(campus):
    ada, _ = campus.enrol(channels=["telegram"])
    await campus.invite("email")
    assert YES["email"] not in campus.inbox(ada, "email")[0].links
    ada.phone.open(campus.link(ada, "email", "Use Telegram"))
    await campus.term.exchange()
    await campus.press(ada, "telegram", YES["telegram"])
    assert (await campus.send(ada)).channel == "telegram"


@pytest.mark.parametrize(
    ("channel", "column", "cells"),
    [
        (
            "email",
            "email",
            [
                "Ada <ADA@example.edu>",
                "a@example.edu, b@example.edu",
                "a@example.edu\nBcc: b@example.edu",
                "Home@example.edu",
                "home@example.edu",
                "",
            ],
        ),
        ("wecom", "wecom_id", ["Ada", "@all", "ada|bob", "Home", "home", ""]),
    ],
)
async def test_only_an_address_of_one_students_own_is_written_to(campus, channel, column, cells):
    ids = [student.student_id for student in campus.enrol(6)]
    campus.edit_roster({(student_id, column): cell for student_id, cell in zip(ids, cells, strict=True)})
    assert await campus.invite(channel) == 1
    assert [message.to.partition("@")[0] for message in campus.servers[channel].messages] == ["ada"]
    blank, malformed, shared = left_out_remarks(channel, await campus.run(outreach.invite_directly, channel))
    assert f"blank: {ids[5]}." in blank
    assert f"{ids[1]}, {ids[2]}." in malformed
    assert f"another student's: {ids[3]}, {ids[4]}." in shared


async def test_a_roster_without_addresses_is_refused(campus):
    campus.edit_roster({(student.student_id, "email"): "" for student in campus.enrol()})
    with pytest.raises(InputError, match=r"students\.csv.*column email"):
        await campus.invite("email")


async def test_an_invitation_that_never_arrived_is_sent_by_inviting_again(campus):
    ada, _ = campus.enrol()
    campus.block(ada, "wecom")
    await campus.invite("wecom")
    sent, failed = outcome_remarks("wecom", await campus.run(outreach.invitation_outcomes, "wecom"))
    assert sent == "Invited by wecom so far: 1."
    assert f"Not delivered: {ada.student_id}. There is no such recipient." in failed
    campus.wecom.blocked.clear()
    assert await campus.invite("wecom") == 1
    assert len(campus.inbox(ada, "wecom")) == 1


async def test_a_corrected_address_cuts_off_the_old_one(campus):
    ada, _ = campus.enrol()
    await campus.run(add_staff_mail, "tutor@example.edu")
    await campus.invite("email")
    await campus.press(ada, "email", YES["email"])
    campus.edit_roster({(ada.student_id, "email"): "right@example.edu"})
    assert (await campus.send(ada)).reason == "not_joined"
    assert "Nothing more goes to the old one" in campus.mail.received("tutor@example.edu")[-1].text
    assert (await campus.post(campus.link(ada, "email", YES["email"]))).status == 403
    ada.phone.open(campus.link(ada, "email", "Use Telegram"))
    assert await campus.invite("email") == 1
    assert not ada.phone.last.buttons
    assert len(campus.mail.received("right@example.edu")) == 1


async def test_links_from_before_a_reissue_do_nothing(campus):
    ada, _ = campus.enrol()
    await campus.invite("email")
    old = campus.link(ada, "email", YES["email"])
    await campus.run(lambda actor: revoke(actor.work, actor.session.get(Enrolment, ada.id)))
    assert await campus.invite("email", []) == 0
    assert await campus.invite("email", [ada.student_id]) == 1
    assert (await campus.post(old)).status == 403
    assert "signed up" in (await campus.press(ada, "email", YES["email"])).text


async def test_a_printed_link_has_the_invitation_sent_to_the_roster_address(campus):
    ada, _ = campus.enrol(channels=["email", "wecom"])
    url = campus.term.links(campus.course)[ada.student_id]
    before = campus.everything_stored()
    assert list((await campus.open(url)).forms) == ["Use e-mail", "Use WeCom"]
    assert campus.everything_stored() == before
    for _ in range(2):
        await campus.post(url, choice="email")
    assert len(campus.inbox(ada, "email")) == 1
    assert (await campus.send(ada)).reason == "no_consent"
    await campus.press(ada, "email", YES["email"])
    assert len(campus.inbox(ada, "email", "Made-up feedback")) == 1
    campus.runtime.clock.now += timedelta(days=31)
    assert (await campus.open(url)).status == 403


async def test_a_telegram_student_adds_mail_as_a_fallback(campus):
    ada, _ = campus.enrol()
    await campus.join("telegram", ada)
    await campus.term.say(ada.phone, "/channels")
    await campus.press(ada, "telegram", "Use e-mail")
    await campus.press(ada, "email", YES["email"])
    campus.block(ada, "telegram")
    assert (await campus.send(ada)).channel == "email"


async def test_staff_are_added_once_and_only_at_a_real_address(campus):
    campus.enrol()
    for _ in range(2):
        await campus.run(add_staff_mail, "tutor@example.edu")
    assert len(campus.mail.received("tutor@example.edu")) == 1
    with pytest.raises(InputError, match="bad_address"):
        await campus.run(add_staff_mail, "tutor at example")
