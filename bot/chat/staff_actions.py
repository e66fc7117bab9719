"""The commands and buttons of teaching staff."""

from collections.abc import Callable
from dataclasses import replace

from bot.chat import pending, question_actions, syllabus_actions, writing_actions
from bot.chat.ask import Action, Ask, paged, plain, version, whole_number
from bot.letter import Letter
from bot.replies import digest, joining, requests, views
from bot.replies import review as decisions
from bot.replies.reader import ANYWAY, SURE, Reader, reference
from bot.workflows.access import Actor
from bot.workflows.courses import pausing
from bot.workflows.courses.find_student import Who, find_student
from bot.workflows.joining import staff, student_links
from bot.workflows.refusal import RefusedError
from bot.workflows.requests import answering
from bot.workflows.views.at_risk import at_risk
from bot.workflows.views.clusters import clusters
from bot.workflows.views.digest import status
from bot.workflows.views.messages import message_at, message_for
from bot.workflows.views.student import student_record
from bot.workflows.views.term import term_report
from bot.workflows.week import follow_up, review


def _student(ask: Ask) -> Letter:
    return views.student_record(ask.reader, student_record(ask.actor, ask.student()[0]))


def _preview(ask: Ask) -> Letter:
    """One student's message. With no name, the whole class's in turn."""
    if ask.argument and not ask.turns_page:
        return views.drafted_message(ask.reader, message_for(ask.actor, ask.student()[0]))
    return views.drafted_message(ask.reader, message_at(ask.actor, ask.page(1).number))


def _approve(ask: Ask) -> Letter:
    seen, _, override = ask.argument.partition(" ")
    return decisions.approval(ask.reader, review.approve(ask.actor, version(seen), anyway=override == ANYWAY))


def _hold(ask: Ask) -> Letter:
    return decisions.held(ask.reader, review.hold(ask.actor, version(ask.argument)))


def _adjusting(
    workflow: Callable[[Actor, Who, review.Version | None], review.Adjusted],
    reply: Callable[[Reader, review.Adjusted], Letter],
) -> Callable[[Ask], Letter]:
    def run(ask: Ask) -> Letter:
        who, week = ask.student()
        return reply(ask.reader, workflow(ask.actor, who, version(week)))

    return run


def _note(ask: Ask) -> Letter:
    who, text = ask.student_and_text()
    if text:
        return decisions.noted(ask.reader, review.add_note(ask.actor, who, text))
    student, week = review.begin_note(ask.actor, who)
    pending.expect(ask.actor, "note", reference(student))
    return ask.reader.letter("staff.type_the_note", name=student.label, week=week)


def _resend(ask: Ask) -> Letter:
    who, message = ask.student()
    return requests.resending(
        ask.reader, follow_up.resend(ask.actor, who, whole_number(message) if message else None)
    )


def _reply(ask: Ask) -> Letter:
    who, text = ask.student_and_text()
    student = find_student(ask.actor, who)
    if text and ask.argument.split()[0] in (reference(student), student.student_id):
        return requests.replied(ask.reader, answering.reply(ask.actor, who, text))
    answering.check_reply(ask.actor, who, text)
    if not text:
        pending.expect(ask.actor, "reply", reference(student))
        return ask.reader.letter("staff.type_the_reply", name=student.label)
    # In "Will do, thanks" a name may be no name, and a reply can't be taken back.
    pending.keep(ask.actor, pending.UNCONFIRMED, reference(student, text))
    send = ask.reader.student_button("buttons.send_to", "send_reply", student)
    return ask.reader.letter("staff.confirm_reply", [[send]], name=student.label, text=text)


def _send_reply(ask: Ask) -> Letter:
    kept = pending.take(ask.actor, pending.UNCONFIRMED)
    if not kept or not kept.startswith(f"{ask.argument} "):
        raise RefusedError("account.write_again")
    return _reply(Ask(ask.actor, kept))


def _handled(ask: Ask) -> Letter:
    return requests.handled(ask.reader, answering.mark_handled(ask.actor, ask.student()[0]))


def _contact_note(ask: Ask) -> Letter:
    who, text = ask.student_and_text()
    if text:
        return requests.contact_noted(ask.reader, answering.add_contact_note(ask.actor, who, text))
    student = find_student(ask.actor, who)
    pending.expect(ask.actor, "contact", reference(student))
    return ask.reader.letter("staff.type_the_contact_note", name=student.label)


def _invite(ask: Ask) -> Letter:
    """With a name, that student's link. Otherwise everyone's, as a file."""
    if not ask.argument:
        return joining.class_links(ask.reader, student_links.class_links(ask.actor))
    student, invitee = student_links.link_of(ask.actor, ask.student()[0])
    again = ask.reader.student_button("buttons.reissue", "reissue", student)
    return ask.reader.letter("staff.link", [[again]], name=student.label, link=invitee.link)


def _slips(ask: Ask) -> Letter:
    page = joining.slips(ask.actor.course, student_links.unused_links(ask.actor))
    return Letter(ask.reader.say("staff.slips"), make_attachment=page)


def _reissue(ask: Ask) -> Letter:
    who, sure = ask.student()
    if sure == SURE:
        student, invitee = student_links.reissue(ask.actor, who)
        return replace(
            ask.reader.letter("staff.reissued", name=student.label, link=invitee.link), in_place=True
        )
    student = find_student(ask.actor, who)
    yes = ask.reader.student_button("buttons.reissue_sure", "reissue", student, SURE)
    return ask.reader.letter("staff.reissue_question", [[yes]], name=student.label)


def _dismiss(ask: Ask) -> Letter:
    number, _, sure = ask.argument.partition(" ")
    if sure == SURE:
        return joining.removed(ask.reader, staff.remove_member(ask.actor, whole_number(number)))
    member = staff.removable_member(ask.actor, whole_number(number))
    yes = ask.reader.button("buttons.remove_sure", "dismiss", f"{member.id} {SURE}")
    return ask.reader.letter("staff.dismiss_question", [[yes]], name=member.label)


ACTIONS = (
    Action("status", plain(status, digest.status), command=True),
    Action("atrisk", paged(at_risk, views.at_risk, 8), command=True),
    Action("student", _student, command=True),
    Action("clusters", plain(clusters, views.clusters), command=True),
    Action("preview", _preview, command=True),
    Action("approve", _approve, command=True),
    Action("hold", _hold, command=True),
    Action("skip", _adjusting(review.skip, decisions.skipped), command=True),
    Action("unskip", _adjusting(review.unskip, decisions.skipped)),
    Action("note", _note, command=True),
    Action("unnote", _adjusting(review.remove_note, decisions.noted)),
    *question_actions.ACTIONS,
    Action(
        "acks",
        paged(follow_up.last_delivery, views.delivery_report, follow_up.LISTED_IN_A_NOTICE),
        command=True,
    ),
    Action("resend", _resend),
    Action("requests", paged(answering.open_requests, requests.open_requests, 5), command=True),
    Action("reply", _reply, command=True),
    Action("send_reply", _send_reply),
    Action("handled", _handled),
    *writing_actions.ACTIONS,
    Action("contact", _contact_note, command=True),
    *syllabus_actions.ACTIONS,
    Action("invite", _invite, command=True),
    Action("slips", _slips),
    Action("reissue", _reissue),
    Action("staff", plain(staff.team, joining.team), command=True),
    Action("add_staff", lambda ask: ask.reader.letter("staff.staff_link", link=staff.member_link(ask.actor))),
    Action("dismiss", _dismiss),
    Action("pause", plain(pausing.pause, decisions.paused), command=True),
    Action(
        "resume",
        plain(pausing.resume, decisions.resumed),
        command=True,
        needed=lambda actor: actor.course.paused,
    ),
    Action("report", plain(term_report, views.term_report), command=True),
)
