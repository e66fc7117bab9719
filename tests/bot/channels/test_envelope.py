from bot.letter import Letter
from bot.outbox.queue import enqueue
from bot.store.messages import RESEARCH, Purpose
from bot.store.people import Enrolment
from engine.wording import Wording


async def subject_of(campus, student, key, topic):
    with campus.runtime.work() as work:
        enrolment = work.session.get(Enrolment, student.id)
        enqueue(work, key, Purpose.INVITATION, Letter("Made-up"), topic=topic, enrolment=enrolment)
    await campus.term.exchange()
    return campus.inbox(student, "email")[-1].parsed["Subject"]


async def test_a_subject_follows_the_topic_and_not_the_key(campus):
    (ada,) = campus.enrol(1)
    await campus.join("email", ada)
    assert "a short message each week" in campus.inbox(ada, "email")[0].parsed["Subject"]
    assert "about research" in await subject_of(campus, ada, "one", RESEARCH)
    assert "a short message each week" in await subject_of(campus, ada, "research:two", "email")


async def test_a_courses_own_subject_may_read_kinds(campus):
    (ada,) = campus.enrol(1)
    override = campus.course.folder / "templates/en/channels.txt"
    override.parent.mkdir(parents=True)
    override.write_text('{% block subject %}{{ "Study" if "research" in kinds else "Other" }}{% endblock %}')
    Wording(campus.course.folder).check()
    await campus.join("email", ada)
    assert await subject_of(campus, ada, f"research:{ada.id}", RESEARCH) == "Study"
