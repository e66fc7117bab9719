"""The syllabus that a course's files state, and the one that they suggest."""

import difflib
import re
from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from pydantic import ValidationError

from engine.course.findings import Choice
from engine.course.gradebook import Gradebook
from engine.course.settings import CourseSettings
from engine.course.syllabus import MOST_LINK_LETTERS, Assessment, Group, Syllabus
from engine.course.table import WeeklyTable
from engine.course.titles import NUMBER, title_key
from engine.exports.course_files import CourseFiles
from engine.exports.export import Group as StatedGroup
from engine.exports.export import Item
from engine.exports.findings_builder import FindingsBuilder
from engine.standing.checks import mistakes
from engine.standing.setbacks import EXAM, PRACTICE

RESIT = re.compile(r"\b(re-?take|re-?sit|make-?up|resubmission)\b|补考|重考", re.IGNORECASE)


def stated_syllabus(course: CourseFiles, gradebook: Gradebook) -> Syllabus:
    """What platforms say of weights, deadlines and links. A later file corrects an earlier one."""
    pass_mark = None
    groups: dict[str, StatedGroup] = {}
    versions: dict[str, dict[str, Assessment]] = {}
    for export in (file.download.export for file in course.without_later_snapshots().files):
        pass_mark = pass_mark if export.pass_mark is None else export.pass_mark
        groups |= {group.name: group for group in export.groups}
        for item in export.items:
            if item.total or item.mention or item.signal == "video":
                continue
            at = gradebook.find(item.title)
            if (at is not None or item.visible is False) and (assessment := _as_stated(item)):
                title = item.title if at is None else gradebook.works[at].title
                versions.setdefault(title, {})[item.key or item.title] = assessment
    # Staff may list the work under the title of one of its versions.
    own = {
        gradebook.find(title): title
        for title, one in course.settings.syllabus.assessments.items()
        if not one.resit_of
    }
    own.pop(None, None)
    assessments = {
        own.get(gradebook.find(title), title): _shared(found.values()) for title, found in versions.items()
    }
    used = {assessment.group for assessment in assessments.values()}
    weighted = {
        name: Group(weight=group.weight, drop_lowest=group.drop_lowest)
        for name, group in groups.items()
        if name in used and (group.weight or 0) <= 100
    }
    return Syllabus(pass_mark=pass_mark, groups=weighted, assessments=assessments)


def _as_stated(item: Item) -> Assessment | None:
    def to_the_minute(moment: datetime | None) -> datetime | None:
        return moment and moment.replace(second=0, microsecond=0)

    due, closes = to_the_minute(item.due), to_the_minute(item.late_until)
    keys = {
        "weight": item.weight,
        "group": item.group or None,
        "due": due or closes,
        "late_until": closes if due and closes and closes > due else None,
        "link": item.link if 0 < len(item.link) <= MOST_LINK_LETTERS else None,
        "unlisted_extensions": bool(due and not item.deadlines_complete) or None,
        "hidden": item.visible is False or None,
    }
    try:
        assessment = Assessment.model_validate(
            {key: value for key, value in keys.items() if value is not None}
        )
    except ValidationError:
        # A platform's oddity, such as a weight over 100, is left for staff to fill in.
        return None
    return assessment if assessment.model_fields_set else None


def _shared(versions: Iterable[Assessment]) -> Assessment:
    """Only what every version agrees on, since nobody may be told another group's deadline."""
    first, *others = (version.model_dump(exclude_unset=True) for version in versions)
    return Assessment(
        **{key: value for key, value in first.items() if all(one.get(key) == value for one in others)}
    )


def report_on_syllabus(table: WeeklyTable, settings: CourseSettings, findings: FindingsBuilder) -> None:
    findings.remarks += mistakes(table, settings)
    if settings.syllabus.unchecked:
        findings.ask(
            "syllabus",
            "The syllabus was carried over from last term. Are its dates and links right for this one?",
            Choice("Yes, they are checked", ("syllabus", "unchecked"), False),
        )


def proposed_syllabus(syllabus: Syllabus, gradebook: Gradebook) -> Syllabus:
    """The syllabus, and the work that it lacks, with groups, exams and resits guessed from their titles.

    It is for staff to complete. Nothing reads it until they hand it back.
    """
    listed = {gradebook.find(title) for title in syllabus.assessments}
    known = {title_key(title) for title in syllabus.assessments}
    works = [work for at, work in enumerate(gradebook.works) if at not in listed]
    stems = {work.title: NUMBER.split(work.title)[0].strip(" -_:第") for work in gradebook.works}
    numbered = Counter(stem for title, stem in stems.items() if stem and stem != title)
    firsts = [title for title in (*syllabus.assessments, *stems) if not RESIT.search(title)]
    added = {}
    for work in sorted(works, key=lambda work: work.week or 99):
        exam = bool(EXAM.search(work.title)) and not PRACTICE.search(work.title)
        first = (
            difflib.get_close_matches(RESIT.sub("", work.title), firsts, 1)
            if RESIT.search(work.title)
            else []
        )
        group = stems[work.title] if numbered[stems[work.title]] > 1 and not exam else None
        added[work.title] = Assessment(
            group=None if first else group, exam=exam, resit_of=next(iter(first), None)
        )
        for title in work.titles:
            if RESIT.search(title) and title != work.title and title_key(title) not in known:
                added[title] = Assessment(exam=exam, resit_of=work.title)
    groups = {one.group: Group() for one in added.values() if one.group}
    # A download may state one lab's deadline and nothing more. That lab belongs with the others.
    regrouped = {
        title: one.model_copy(update={"group": stems[title]})
        for title, one in syllabus.assessments.items()
        if stems.get(title) in groups.keys() - syllabus.groups.keys()
        and not (one.group or one.weight is not None or one.exam or one.resit_of)
    }
    assessments = syllabus.assessments | regrouped | added
    return syllabus.model_copy(update={"groups": groups | syllabus.groups, "assessments": assessments})
