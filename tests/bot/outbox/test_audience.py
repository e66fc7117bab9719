import itertools

from sqlmodel import select

from bot.outbox.audience import can_reach, in_audience, never_joined
from bot.outbox.gate import NOT_JOINED, Veto, may_receive
from bot.store.messages import Purpose
from bot.store.people import Address, CourseRun, Enrolment, Link
from tests.support.cohort import Cohort, join


def test_the_audience_is_whom_the_gate_lets_a_weekly_message_reach(runtime):
    now = runtime.clock()
    states = [
        {},
        {"listed": False},
        {"left_week": 1},
        {"left_week": 5},
        {"stopped_at": now},
        {"unidentified": True},
    ]
    cases = list(itertools.product(states, ("agreed", "undecided", "blocked", "elsewhere", "no link")))
    cohort = Cohort(runtime, len(cases), joined=False)
    for student, (state, way) in zip(cohort.students, cases, strict=True):
        cohort.change(Enrolment, student, **state)
        if way != "no link":
            join(runtime, [student], "email" if way == "elsewhere" else "telegram")
        if way == "undecided":
            cohort.change(Link, cohort.rows(Link)[-1].id, agreed_at=None)
        if way == "blocked":
            cohort.change(Address, cohort.address(student).id, blocked_at=now)

    with runtime.reading() as work:
        course, students = work.session.get(CourseRun, cohort.course_id), cohort.rows(Enrolment)
        gate = {each.id: may_receive(work, each, Purpose.FEEDBACK, 1) for each in students}
        allowed = {number for number, answer in gate.items() if not isinstance(answer, Veto)}
        assert len(allowed) == 2
        assert set(work.session.exec(select(Enrolment.id).where(in_audience(work, course)))) == allowed
        assert {each.id for each in students if can_reach(work, course, each)} == allowed
        unjoined = work.session.exec(select(Enrolment.id).where(never_joined()))
        assert [gate[number] for number in unjoined] == [Veto(NOT_JOINED)]
