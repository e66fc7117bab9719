"""What staff are given to bring people into a course: links, slips to print, and the list of colleagues."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from bot.channels.registry import CHAT
from bot.letter import Attachment, Letter
from bot.replies.reader import NAME_ON_A_BUTTON, Reader
from bot.replies.views import csv_file
from bot.store.people import STUDENT, CourseRun
from bot.workflows.joining.redeeming import LinkMisused
from bot.workflows.joining.staff import Removal, Team
from bot.workflows.joining.student_links import Invitee
from engine.course.settings import CourseSettings
from engine.wording import Wording


def class_links(reader: Reader, everyone: list[Invitee]) -> Letter:
    waiting = [invitee for invitee in everyone if invitee.link]
    buttons = [
        [reader.button("buttons.slips", "slips")] if waiting else [],
        [reader.button("buttons.staff", "staff")],
    ]
    text = reader.say("staff.invitations", waiting=len(waiting), students=len(everyone))
    return Letter(text, buttons, attachment=mail_merge(waiting) if waiting else None)


def mail_merge(waiting: Sequence[Invitee]) -> Attachment:
    return csv_file("invitations.csv", Invitee._fields, waiting)


def slips(course: CourseRun, waiting: Sequence[Invitee]) -> Callable[[], Attachment]:
    return partial(_slips, Path(course.folder), course.settings, waiting)


def _slips(folder: Path, settings: CourseSettings, waiting: Sequence[Invitee]) -> Attachment:
    import segno

    # Any mask scans. Choosing the best would take eight times as long.
    codes = [segno.make_qr(invitee.link, mask=0).svg_inline(omitsize=True, border=2) for invitee in waiting]
    wording, course, language = Wording(folder), settings.name, settings.language
    advice = wording.say(
        "student.slip",
        language,
        course=course,
        contact=settings.contact,
        telegram=CHAT.name in settings.channels,
    )
    page = wording.render(
        "pages/slips.html",
        course=course,
        language=language,
        advice=advice,
        slips=list(zip(waiting, codes, strict=True)),
    )
    return Attachment("invitation-slips.html", page.encode())


def link_misused(reader: Reader, misuse: LinkMisused) -> Letter:
    if misuse.owner and misuse.owner.role == STUDENT:
        remedy = reader.student_button("buttons.reissue", "reissue", misuse.owner)
    else:
        remedy = reader.button("buttons.staff", "staff")
    return reader.letter("staff.link_misused", [[remedy]], **vars(misuse))


def team(reader: Reader, found: Team) -> Letter:
    removals = [
        [reader.button("buttons.remove", "dismiss", member.id, name=member.label[:NAME_ON_A_BUTTON])]
        for member in found.removable
    ]
    return reader.letter(
        "staff.team", [[reader.button("buttons.add_staff", "add_staff")], *removals], team=found.members
    )


def removed(reader: Reader, removal: Removal) -> Letter:
    remarks = reader.say("identity.links_after_removal", name=removal.name, removal=removal)
    return Letter(f"{reader.say('staff.dismissed', name=removal.name)}\n\n{remarks}".strip())
