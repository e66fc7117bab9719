"""Wording what a workflow sends of its own accord: notices, invitations, and the weekly message's buttons."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Any

from bot.channels.registry import CHAT
from bot.letter import Button, Letter
from bot.outbox.faults import Fault
from bot.replies import coursework, digest, joining, requests, students, study, views, writing
from bot.replies.course import questions
from bot.replies.course.platforms import pull_failing
from bot.replies.reader import Reader
from bot.store.people import Recipient
from bot.workflows.courses.questions import FileQuestions, IdQuestions
from bot.workflows.joining.outreach import Invited
from bot.workflows.joining.redeeming import LinkMisused
from bot.workflows.notices import Notice, WithPage
from bot.workflows.platforms.status import PullFailing
from bot.workflows.requests.passing_on import Request
from bot.workflows.study.answering import Step
from bot.workflows.study.consent import ResearchQuestion
from bot.workflows.syllabus.reminders import Reminder
from bot.workflows.views.digest import Digest
from bot.workflows.views.messages import Rehearsed
from bot.workflows.week.follow_up import DeliveryReport
from bot.workflows.week.release import WeeklyMessage
from bot.workflows.writing.outcomes import WritingReport
from bot.workflows.writing.sending import Written


def _notice(reader: Reader, notice: Notice) -> Letter:
    facts = {name: reader.local(v) if isinstance(v, datetime) else v for name, v in notice.facts.items()}
    return reader.letter(notice.phrase, **facts)


def _with_page(reader: Reader, notice: WithPage) -> Letter:
    letter, label = compose(reader, notice.content), reader.say("console.open")
    if reader.channel == CHAT.name:
        return replace(letter, text=f"{letter.text}\n\n{label}\n{notice.url}")
    return replace(letter, buttons=[[Button(label, notice.url)]])


WORDERS: dict[type, Callable[[Reader, Any], Letter]] = {
    Notice: _notice,
    WithPage: _with_page,
    PullFailing: pull_failing,
    Digest: digest.digest,
    Fault: digest.channel_fault,
    FileQuestions: questions.next_question,
    IdQuestions: questions.next_question,
    Rehearsed: views.rehearsed,
    DeliveryReport: views.delivery_report,
    Request: requests.request,
    LinkMisused: joining.link_misused,
    Invited: students.invitation,
    WeeklyMessage: students.weekly_message,
    Reminder: coursework.reminder,
    ResearchQuestion: study.research_question,
    Step: study.step,
    Written: writing.student_copy,
    WritingReport: writing.report,
}


def compose(recipient: Recipient, content: object) -> Letter:
    return WORDERS[type(content)](Reader(**vars(recipient)), content)
