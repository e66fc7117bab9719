"""Every command and button, tried by everyone who may not use it."""

import pytest
from sqlalchemy import select
from sqlmodel import SQLModel

from bot.chat.actions import ACTIONS
from bot.store.database import signing_key
from bot.store.people import STAFF, STUDENT, Enrolment
from bot.workflows.views.term import audit_trail
from engine.folder.made_up import made_up_class
from tests.support.files import stored_in
from tests.support.term import weekly

CHATTER = {"incoming", "attempt", "person", "address"}
STAFF_COMMANDS = sorted(name for name, action in ACTIONS[STAFF].items() if action.command)


def everything_about(term, course):
    """Each stored row, but for the intruder's own conversation and other courses' audit."""
    with term.runtime.work() as work:
        signing_key(work.session)  # It is made on its first use, in whichever course.
        rows = {
            name: [row._asdict() for row in work.session.exec(select(table).order_by(table.c.id))]
            for name, table in SQLModel.metadata.tables.items()
            if name not in CHATTER
        }
        ours = {row["id"] for row in rows["enrolment"] if row["course_id"] == course.id}
        addresses = {row["address_id"] for row in rows["link"] if row["enrolment_id"] in ours}
    rows["signinlink"] = [row for row in rows["signinlink"] if row["address_id"] in addresses]
    for name, found in rows.items():
        key = "id" if name == "courserun" else "course_id"
        rows[name] = [
            row
            for row in found
            if (row[key] == course.id if key in row else row.get("enrolment_id", min(ours)) in ours)
        ]
    return rows, stored_in(course.folder)


def enrolment_ids(term, course):
    with term.runtime.reading() as work:
        rows = work.session.exec(select(Enrolment).where(Enrolment.course_id == course.id)).scalars()
        return {row.student_id or row.role: row.id for row in rows}


@pytest.fixture
async def busy(term, bio):
    """Week 3 has gone, a student has written, and week 4 is drafted."""
    await term.send_week(bio, 3, bio.tutor)
    await term.say(bio.students["s001"], "a private worry")
    await term.end_week(bio, 4)
    return bio


@pytest.mark.parametrize("who", ["stranger", "classmate", "student elsewhere", "staff elsewhere"])
async def test_nothing_leaks_or_changes(term, busy, who):
    table = made_up_class(3, 10, 5)
    table.students["name"] = table.students["given_name"] = ["Uma", "Vic", "Wen"]
    table.students.index = table.students.index.str.replace("s00", "u")
    art = term.course("art", table=table)
    outsiders = await term.students(art)
    intruder = {
        "stranger": term.person(),
        "classmate": busy.students["s002"],
        "student elsewhere": outsiders["u1"],
        "staff elsewhere": await term.staff(art),
    }[who]
    await term.say(intruder, "/help")
    ids = enrolment_ids(term, busy)
    victim, tutor = ids["s001"], ids["staff"]
    own = {"classmate": ids["s002"], "staff elsewhere": enrolment_ids(term, art)["staff"]}.get(who)
    before, seen = everything_about(term, busy), len(intruder.messages)
    heard = [len(user.messages) for user in (busy.tutor, busy.students["s001"])]

    for name in STAFF_COMMANDS:
        if not (who == "classmate" and name == "resume"):
            intruder.say(f"/{name} s001 hello")
    for name, role in [(name, role) for role, actions in ACTIONS.items() for name in actions]:
        arguments = ["3", "sure"] if role == STUDENT else [f"§{victim} sure", "4.1 anyway"]
        for argument in arguments:
            intruder.press_data(f"{name}:{victim if role == STUDENT else tutor}:{argument}")
        if own and role == STAFF and name not in ("language", "switch", "resume"):
            intruder.press_data(f"{name}:{own}:{tutor if name == 'dismiss' else f'§{victim}'} sure")
    if who != "staff elsewhere":
        intruder.upload("weeks.csv", b"student_id,week,quiz\ns001,4,0\n")
    await term.exchange()

    assert everything_about(term, busy) == before
    assert [len(user.messages) for user in (busy.tutor, busy.students["s001"])] == heard
    replies = intruder.messages[seen:]
    assert replies
    assert not any(reply.photo for reply in replies)
    said = "\n".join([reply.text + (reply.document or b"").decode() for reply in replies])
    said += "\n".join(answer.text or "" for answer in intruder.answers)
    for secret in ("Ada", "private worry", "Made-up bio ·", *busy.table.students["name"].drop("s002")):
        assert secret not in said


@pytest.mark.parametrize("how", [{"group": True}, {"forwarded": True}, {"edited": True}])
async def test_staff_commands_count_only_when_typed_in_a_private_chat(term, bio, how):
    before = everything_about(term, bio)
    seen = len(bio.tutor.messages)
    for text in ("/approve", "/atrisk"):
        bio.tutor.say(text, **how)
    await term.exchange()
    assert everything_about(term, bio) == before
    assert not bio.tutor.group_messages
    assert all("forwarded" in message.text for message in bio.tutor.messages[seen:])


async def test_a_dismissed_colleagues_buttons_stop_working(term, bio):
    colleague = await term.staff(bio, term.person("Colleague"))
    digest = colleague.last
    await term.say(bio.tutor, "/staff")
    await term.press(bio.tutor, "Remove Colleague")
    await term.press(bio.tutor, "Yes, remove them")
    await term.press(colleague, "Approve", digest)
    assert colleague.answers[-1].text == "That button no longer works."
    assert "Nothing is sent until" in (await term.say(bio.tutor, "/status")).text


async def test_a_student_cannot_acknowledge_a_message_that_was_never_sent(term, bio):
    bio.students["s001"].press_data(f"ack:{enrolment_ids(term, bio)['s001']}:3")
    await term.send_week(bio, 3, bio.tutor)
    assert len(weekly(bio.students["s001"])) == 1
    assert not any(row.acknowledged_at for row in term.record(bio))


async def test_every_staff_command_works_and_is_in_the_audit_trail(term, busy):
    arguments = {
        "student": "s001",
        "skip": "s001",
        "note": "s001 Hi",
        "reply": "s001 Hi",
        "contact": "s001 Rang",
        "extend": "s001 Essay: 2027-03-12",
    }
    for name in STAFF_COMMANDS:
        reply = await term.say(busy.tutor, f"/{name} {arguments.get(name, '')}")
        assert "went wrong" not in reply.text
    trail = term.operate(busy, audit_trail)[-len(STAFF_COMMANDS) :]
    assert [(actor, action, student) for _, actor, action, student, *_ in trail] == [
        (
            f"telegram:{busy.tutor.id}",
            {"write": "groups"}.get(name, name),
            "s001" if name in arguments else None,
        )
        for name in STAFF_COMMANDS
    ]
    assert set(STAFF_COMMANDS) < set(busy.tutor.commands)
    assert not set(STAFF_COMMANDS) - {"resume", "reminders"} & set(busy.students["s001"].commands)
