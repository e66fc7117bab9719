"""A student's rights over their own data: to have a copy, and to have it erased."""

from sqlmodel import col, select

from bot.store.messages import WEEKLY, Contact, Message, Purpose, State
from bot.store.people import STUDENT, Address, Link
from bot.workflows.access import Permit, allowed
from bot.workflows.courses.open import lock_course
from bot.workflows.privacy.erasure import erase
from bot.workflows.study.consent import study_data
from bot.workflows.syllabus.standing import own_work
from bot.workflows.views.student import own_progress


@allowed(STUDENT)
def own_data(permit: Permit) -> dict[str, object]:
    """As a document, ready to be written as JSON."""
    session, student = permit.session, permit.student
    links = session.exec(select(Link, Address).join(Address).where(Link.enrolment_id == student.id)).all()
    since = min(link.linked_at for link, _ in links)
    messages = select(Message).where(
        Message.enrolment_id == student.id,
        col(Message.purpose).in_((*WEEKLY, Purpose.DEADLINE)),
        Message.state == State.SENT,
    )
    # An earlier holder of the link may have written too, and their words are theirs.
    contacts = select(Contact).where(
        Contact.enrolment_id == student.id, Contact.kind != "note", Contact.at >= since
    )
    # What staff wrote is no part of the conversation until it has left.
    gone = select(Message.key).where(
        Message.enrolment_id == student.id, col(Message.state).in_((State.SENT, State.UNKNOWN))
    )
    contacts = contacts.where((col(Contact.kind) != "written") | col(Contact.message_key).in_(gone))
    progress, work = own_progress(permit), own_work(permit)
    return {
        "course": permit.course.settings.name,
        **student.model_dump(include={"student_id", "name", "email", "wecom_id", "section", "stopped_at"}),
        "addresses": [
            {"channel": link.channel, "address": address.handle, "agreed_at": link.agreed_at}
            for link, address in links
        ],
        "your_weeks": progress.values if progress else {},
        "your_work": [
            {**vars(line), "progress": line.progress.name.lower()} for line in (work.lines if work else ())
        ],
        "deadline_reminders": bool(student.wants_reminders),
        "only_when_something_needs_attention": student.only_attention,
        "messages": [
            message.model_dump(include={"week", "text", "sent_at", "acknowledged_at"})
            for message in (
                session.exec(messages.order_by(col(Message.week), col(Message.id)))
                if permit.link.agreed_at
                else ()
            )
        ],
        "conversation": [
            contact.model_dump(include={"at", "kind", "text"})
            for contact in session.exec(contacts.order_by(col(Contact.id)))
        ],
        **study_data(session, student),
    }


@allowed(STUDENT)
def erase_own_data(permit: Permit) -> None:
    erase(permit.work, lock_course(permit.work, permit.course.id), [permit.student], tell_staff=True)
