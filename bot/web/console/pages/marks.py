"""Confirming new marks, and answering what the files leave open."""

from bot.replies.course.questions import MOST_LISTED, as_question, identified
from bot.store.people import STAFF
from bot.web.console.results import Done, Later, Show
from bot.web.console.route import form, page
from bot.web.console.visit import Visit
from bot.workflows.courses import questions
from bot.workflows.courses.marks import MarksAnswered, confirm_marks
from bot.workflows.courses.reading import Open
from bot.workflows.refusal import RefusedError
from bot.workflows.week.drafts import last_released
from bot.workflows.week.redrafting import redraft_now
from engine.course.confirmation import KEY, Acceptance, Aspect, Change
from engine.folder.confirmation_text import cautions_text, item_text


def marks(visit: Visit) -> Show | Later:
    found = questions.open_questions(visit.actor)
    if isinstance(found, questions.IdQuestions):
        return Show("who_is_who.html", question=as_question(visit.reader, found.unanswered[0], MOST_LISTED))
    return Later(found, _show_open)


def _show_open(visit: Visit, found: Open) -> Show:
    items = (*found.confirmation.items, *found.confirmation.settled)
    return Show(
        "marks.html",
        found=found,
        texts={item.tag: item_text(item, visit.say) for item in items},
        cautions=cautions_text(found.confirmation, visit.say),
        setting_up=last_released(visit.work, visit.course) is None,
    )


def identify(visit: Visit) -> Done:
    result = questions.identify(visit.actor, visit.text("key"), visit.text("answer"))
    redraft_now(visit.work, visit.course)
    return Done(identified(visit.reader, result)[0].text)


def answer_question(visit: Visit) -> Later:
    def saved(visit: Visit, result: questions.Answered) -> Done:
        redraft_now(visit.work, visit.course)
        return Done(visit.say("identity.saved", answer=result.choice.label, newcomers=False))

    reply = visit.number("choice") or visit.text("number")
    return Later(questions.answer(visit.actor, visit.text("tag"), reply), saved)


def confirm(visit: Visit) -> Later:
    key, reply = visit.text("key"), visit.text("reply")
    if key == KEY or reply not in list(Acceptance):
        raise RefusedError("staff.question_gone")
    return Later(confirm_marks(visit.actor, key, Acceptance(reply)), _marks_saved)


def change_item(visit: Visit) -> Later:
    if visit.text("aspect") not in list(Aspect):
        raise RefusedError("staff.question_gone")
    change = Change(visit.text("item"), Aspect(visit.text("aspect")), visit.text("value"))
    return Later(confirm_marks(visit.actor, KEY, None, [change]), _marks_saved)


def _marks_saved(visit: Visit, result: MarksAnswered) -> Done:
    redraft_now(visit.work, visit.course)
    return Done(visit.say("console.marks_saved", titles=[item.title for item in result.items]))


ROUTES = (
    page("/marks", marks, STAFF),
    form("/marks/identify", identify, STAFF),
    form("/marks/answer", answer_question, STAFF),
    form("/marks/confirm", confirm, STAFF),
    form("/marks/change/{item}", change_item, STAFF),
)
