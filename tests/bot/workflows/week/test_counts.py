"""The counts come from indexes, and must agree with the rows that a report lists."""

import json
import random
from collections import Counter

import pytest
from sqlmodel import select

from bot.outbox.queue import weekly_key
from bot.store.drafts import Adjustment, Draft, Entry
from bot.store.messages import Message, State
from bot.store.people import FEEDBACK, NEUTRAL, NOTHING, CourseRun, Enrolment
from bot.workflows.access import operator
from bot.workflows.backup.stand_ins import add_stand_ins
from bot.workflows.views.deliveries import deliveries, tallies
from bot.workflows.views.digest import digest
from bot.workflows.views.term import term_report
from tests.support.cohort import Cohort

BASELINE, LOST, WAITING = 1, 4, 5


def add_week(work, cohort, week, dice):
    work.session.add(draft := Draft(course_id=cohort.course_id, week=week))
    work.session.flush()
    for student in cohort.students:
        treatment = NOTHING if week == BASELINE else dice.choice([FEEDBACK, FEEDBACK, NEUTRAL, NOTHING])
        whose, verdict = {"draft_id": draft.id, "enrolment_id": student}, dice.choice(["warning", "unsure"])
        texts = dict.fromkeys(("language", "wording", "text", "buttons", "detail"), "made-up")
        work.session.add(Entry(**whose, treatment=treatment, risk=0.5, verdict=verdict, **texts))
        work.session.add(Adjustment(**whose, skipped=(skipped := dice.random() < 0.2)))
        if treatment == NOTHING or skipped or week == WAITING:
            continue
        state = dice.choice([*State, State.SENT, State.SENT, State.WITHHELD])
        message = Message(
            key=weekly_key(student, week),
            purpose=treatment,
            course_id=cohort.course_id,
            enrolment_id=student,
            week=week,
            state=state,
            reason=dice.choice(["stopped", "not_joined"]),
            acknowledged_at=dice.choice([None, work.now]) if state == State.SENT else None,
            text="made-up",
            **dict.fromkeys(("created_at", "not_before", "expires_at"), work.now),
        )
        work.session.add(message)


@pytest.mark.parametrize("seed", range(2))
def test_the_counts_are_those_of_the_rows(runtime, seed):
    cohort, other, dice = (
        Cohort(runtime, 40),
        Cohort(runtime, 5, joined=False, code="other"),
        random.Random(seed),
    )
    with runtime.work() as work:
        for week in (BASELINE, 2, 3, WAITING):
            add_week(work, cohort, week, dice)
            add_week(work, other, week, dice)
        course = work.session.get(CourseRun, cohort.course_id)
        course.restored_at = work.now
        add_stand_ins(work, course, LOST, work.session.exec(select(Enrolment).limit(30)).all())

        expected = []
        for week in range(1, WAITING + 1):
            rows = deliveries(work.session, course, week)
            states = Counter(row.state for row in rows)
            answered = Counter(row.state for row in rows if row.acknowledged_at)
            assert list(tallies(work.session, course, week).items()) == [
                (state, (count, answered[state])) for state, count in sorted(states.items())
            ]
            warned = sum((row.treatment, row.verdict) == (FEEDBACK, "warning") for row in rows)
            expected.append((week, warned, states["sent"], answered.total()))
        assert term_report(operator(work, course)).weeks == expected[BASELINE:]
    assert expected[1][3] > 0


def test_a_student_may_have_missed_more_titles_than_an_index_could_hold(runtime):
    cohort, dice = Cohort(runtime, 20), random.Random(0)
    titles = [dice.randbytes(40).hex() for _ in range(60)]
    with runtime.work() as work:
        add_week(work, cohort, WAITING, dice)
        entry = work.session.exec(select(Entry).where(Entry.treatment == FEEDBACK)).first()
        entry.attention = json.dumps([("missed", title) for title in titles])
        course, draft = work.session.get(CourseRun, cohort.course_id), work.session.get(Draft, entry.draft_id)
        assert list(digest(work, course, draft).attention.missed) == titles
