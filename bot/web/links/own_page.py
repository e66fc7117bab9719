"""A student's own page: what is due, where they stand, and their weeks so far."""

from collections.abc import Sequence

from bot.channels.envelope import OWN_PAGE, UNLOCKED
from bot.letter import Button, Letter
from bot.replies import coursework
from bot.replies.reader import Reader
from bot.web.links.page import Bar, Chart, Page
from bot.workflows.access import Actor
from bot.workflows.joining.subscription import subscription
from bot.workflows.syllabus.standing import has_syllabus, own_due, own_standing
from bot.workflows.views.student import own_progress
from engine.course.signals import SIGNALS, Signal

MAIL_THE_LINK = "mail_link"
LEAD_HERE = (OWN_PAGE, "due", "standing", "progress")
"""The actions that this page answers."""


def own_page(actor: Actor) -> Page:
    reader, now, progress = Reader.of(actor), subscription(actor), own_progress(actor)
    letters = []
    if now.left:
        letters.append(reader.letter("student.has_left"))
    elif not now.agreed_here:
        yes = reader.button("buttons.agree", "resume")
        letters.append(reader.letter("student.not_signed_up", [[yes]]))
    elif has_syllabus(actor):
        letters += [coursework.due(reader, own_due(actor)), coursework.standing(reader, own_standing(actor))]
    weeks = progress.values if progress else {}
    charts = [
        Chart(reader.say(f"labels.{signal.name}"), _bars(signal, weeks[signal.name]))
        for signal in SIGNALS
        if any(value is not None for value in weeks.get(signal.name, ()))
    ]
    if not (letters or charts):
        letters.append(reader.letter("student.no_progress"))
    return Page(actor.course, actor.language, letters, tab=OWN_PAGE, charts=charts)


def locked(actor: Actor) -> Page:
    """In place of the page, for a link that may have been forwarded with its mail."""
    reader = Reader.of(actor)
    letter = reader.letter("visits.locked", [[Button(reader.say("visits.mail_link"), MAIL_THE_LINK)]])
    return Page(actor.course, actor.language, [letter], tab=OWN_PAGE)


def unlocking_letter(reader: Reader) -> Letter:
    return reader.letter("visits.unlocking", [[reader.button("visits.open_page", OWN_PAGE, UNLOCKED)]])


def _bars(signal: Signal, values: Sequence[float | None]) -> list[Bar]:
    top = signal.maximum or max(value or 0 for value in values) or 1

    def bar(week: int, value: float | None) -> Bar:
        if value is None:
            return Bar(week, "", 0)
        share = round(100 * value / top)
        return Bar(week, f"{share}%" if signal.maximum else f"{value:.0f}", min(share, 100))

    return [bar(week, value) for week, value in enumerate(values, 1)]
