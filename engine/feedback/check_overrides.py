"""Trying a course's own wording on samples, so that a fault shows before the week that would reach it."""

from collections.abc import Iterator
from datetime import date, datetime, time
from itertools import product
from pathlib import PurePosixPath
from typing import get_args

from engine.course.settings import LANGUAGES, CourseSettings, Topic
from engine.course.signals import NAMES
from engine.feedback.content.facts import SHORTFALLS, STRENGTHS, Fact, Quote
from engine.feedback.content.outline import SITUATIONS, Outline
from engine.feedback.content.outlook import Ahead, ExamResult
from engine.feedback.messages import Writer
from engine.feedback.week import VERDICTS
from engine.standing.arithmetic import Standing
from engine.standing.due import Kind, Task
from engine.wording import Wording

FILES = ("message", "praise", "advice", "reasons", "ahead")
OTHER_SOURCES = {"attendance": "meeting", "video": "completion", "clicks": "days"}
LINK = "https://example.org"
QUOTES = (Quote("Question", "Explanation"), Quote("Question"))


def rehearse(wording: Wording, settings: CourseSettings) -> None:
    """Raise InputError, with the file and line, if an overridden phrase fails for some student or week."""
    paths = [PurePosixPath(name) for name in wording.overridden]
    for language in {path.parent.name for path in paths if path.stem in FILES}.intersection(LANGUAGES):
        for writer in _writers(wording, language, settings):
            for outline in _outlines():
                writer.message(outline, "Name" if outline.told else "")
                for fact in outline.advice:
                    writer.reason(fact)


def _writers(wording: Wording, language: str, settings: CourseSettings) -> Iterator[Writer]:
    """For a bare week, a break with a theme and the other sources, and the last week."""
    topics = {week: Topic(theme="Theme", link=LINK, advice="Advice") for week in (2, 4)}
    sample = settings.model_copy(update={"weeks": 5, "breaks": (4,), "topics": topics, "recipe": "default"})
    for week, sources in ((3, {}), (4, OTHER_SOURCES), (5, {})):
        yield Writer(wording, language, sample, week, sources)


def _outlines() -> Iterator[Outline]:
    for verdict, situation, count in product(VERDICTS, SITUATIONS, (0, 1, 2)):
        praise, advice = ([Fact("quiz", kind, (1,), 50)] * count for kind in ("good", "low"))
        yield Outline(verdict, situation, count > 0, 0, praise, advice, [])
    for signal, weeks in product(NAMES, ((1,), (2,), (1, 2, 3), (1, 3))):
        for place, kind in enumerate((*SHORTFALLS, "habit")):
            shortfall = Fact(signal, kind, weeks, 1, 2)
            if 2 in weeks:
                shortfall = shortfall._replace(title="Title", comment="Comment", quotes=QUOTES[: len(weeks)])
            strength = shortfall._replace(kind=STRENGTHS[place % len(STRENGTHS)])
            yield Outline("warning", "usual", False, 0, [strength], [shortfall], [])
    in_words = Fact("practical", "low", (2,), 1, title="Title", word="Word")
    closed = Fact("quiz", "none", (2,), 0, title="Title", not_handed_in=True, closed=True)
    yield Outline(
        "warning", "usual", False, 0, [in_words], [in_words, closed], [], material=Quote("Title", LINK)
    )
    deadline = datetime.combine(date(2027, 1, 1), time(12))
    for kind, result, number in product(get_args(Kind), ("missed", "failed", "passed"), (None, 40)):
        task = Task("Title", kind, deadline)
        if number:
            task = Task("Title", kind, deadline, True, 10, "Group", number, "Exam", True, LINK, "Advice")
        ahead = Ahead((ExamResult("Title", result, number, "", number),), Standing(1, 2, number), (task,))
        yield Outline("warning", "usual", False, 0, [], [], [], ahead=ahead)
