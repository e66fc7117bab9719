"""What the bot says to a student about their messages and their data."""

import json
from collections.abc import Sequence
from functools import partial

from bot.letter import Attachment, Button, Letter
from bot.phrases import fixed_phrase
from bot.replies import charts, study
from bot.replies.coursework import ON
from bot.replies.reader import SURE, Reader
from bot.workflows.joining.outreach import Invited, Offer, OtherChannels
from bot.workflows.joining.subscription import Agreed, Subscription
from bot.workflows.views.student import OwnProgress
from bot.workflows.week.release import WeeklyMessage

WEEKLY_BUTTONS = (("ack",), ("help", "wrong"))
EVERY_WEEK, ONLY_ATTENTION = "every_week", "only_attention"
WITH_REMINDERS = "reminders"
"""The argument of a yes to a question that tells of deadline reminders."""


def weekly_message(reader: Reader, message: WeeklyMessage) -> Letter:
    def button(name: str) -> Button:
        return reader.named_button(
            fixed_phrase(reader.course, f"buttons.{name}", reader.language), name, message.week
        )

    buttons = [list(map(button, row)) for row in WEEKLY_BUTTONS]
    if message.offers_reminders:
        label = fixed_phrase(reader.course, "coursework.on_button", reader.language)
        buttons.append([reader.named_button(label, "reminders", ON)])
    return Letter(message.text, buttons)


def consent_question(reader: Reader, name: str) -> Letter:
    settings = reader.course.settings
    words = partial(reader.say, "student.consent", name=name, in_study=settings.study is not None)
    text = words(reminders=settings.reminds)
    # A course's own wording may say nothing of reminders, and then a yes is not a yes to them.
    covers = WITH_REMINDERS if text != words(reminders=False) else ""
    yes, no = reader.button("buttons.agree", "agree", covers), reader.button("buttons.decline", "decline")
    return Letter(text, [[yes], [no]])


def invitation(reader: Reader, invited: Invited) -> Letter:
    """A course may send invitations by a channel that it does not otherwise use."""
    others = _offers(reader, invited.offers)
    if reader.channel not in reader.course.settings.channels:
        return reader.letter("channels.invitation_elsewhere", others, name=invited.name, more=bool(others))
    question = consent_question(reader, invited.name)
    yes = question.buttons[0][0]._replace(label=reader.say("channels.agree_here", channel=reader.channel))
    buttons = [[yes], *others, *question.buttons[1:]]
    return reader.letter("channels.invitation", buttons, question=question.text, more=bool(others))


def other_channels(reader: Reader, found: OtherChannels) -> Letter:
    values = {"order": reader.course.settings.channels, "agreed": found.agreed_on, "more": bool(found.offers)}
    return reader.letter("channels.others", _offers(reader, found.offers), **values)


def agreed(reader: Reader, result: Agreed) -> list[Letter]:
    if result.already:
        return [reader.toast("student.already_agreed")]
    return [reader.letter("student.welcome"), *study.prompts(reader, result.study)]


def declined(reader: Reader, now: Subscription) -> Letter:
    again = reader.button("buttons.agree_after_all", "agree")
    return reader.letter("student.declined", [[again]], elsewhere=bool(now.agreed_on) and not now.stopped)


def stopped(reader: Reader, _: None) -> Letter:
    return reader.letter("student.stopped", [[reader.button("buttons.start_again", "resume")]])


def which_weeks(reader: Reader, now: Subscription) -> Letter:
    other = EVERY_WEEK if now.only_attention else ONLY_ATTENTION
    switch = reader.button(f"student.{other}_button", "weekly", other)
    in_study = reader.course.settings.study is not None
    return reader.letter("student.which_weeks", [[switch]], in_study=in_study, **vars(now))


def progress(reader: Reader, found: OwnProgress | None) -> Letter:
    if found is None:
        return reader.letter("student.no_progress")
    chart = partial(charts.progress, reader.course.folder, reader.language, found.values)
    return Letter(reader.say("student.progress", week=found.week), make_attachment=chart)


def own_data(reader: Reader, document: dict[str, object]) -> Letter:
    content = json.dumps(document, ensure_ascii=False, indent=1, default=str).encode()
    return Letter(reader.say("student.mydata"), attachment=Attachment("my-data.json", content))


def forget_question(reader: Reader) -> Letter:
    buttons = [[reader.button("buttons.erase", "forget", SURE)], [reader.button("buttons.only_stop", "stop")]]
    return reader.letter("student.forget_question", buttons)


def _offers(reader: Reader, offers: Sequence[Offer]) -> list[list[Button]]:
    def button(offer: Offer) -> Button:
        label = reader.say("channels.use", channel=offer.channel)
        return Button(label, offer.url) if offer.url else reader.named_button(label, "reach", offer.channel)

    return [[button(offer)] for offer in offers]
