"""Putting an outline into words, within the length that a message may have."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from engine.course.settings import CourseSettings, Topic
from engine.course.signals import DAYS, POSITION, SIGNALS
from engine.errors import InputError
from engine.feedback.content.facts import IMPROVEMENTS, Fact, Quote
from engine.feedback.content.outline import MOST_STEPS, Outline, is_final
from engine.feedback.content.outlook import ExamResult
from engine.feedback.deadlines import standing_values, task_values
from engine.feedback.typed_text import TITLE_BYTES, clipped, plain_number
from engine.standing.arithmetic import Standing
from engine.standing.due import Task
from engine.wording import Wording

MOST_WORDS = 119
# WeCom cuts a text off at 2,048 bytes, and staff may still add a personal note.
MOST_BYTES = 1500
COURSE_BYTES = 150
Step = Task | Fact | Quote | Topic
"""Something that is due, advice, an unopened material, or the coming week's topic."""


class Written(NamedTuple):
    text: str
    steps: list[Step]
    """Those that there was room for."""


class Writer:
    """Writes one week's messages in one language.

    A class shares most of its sentences, so each is rendered once and only the frame once a student.
    """

    def __init__(
        self,
        wording: Wording,
        language: str,
        settings: CourseSettings,
        week: int,
        sources: Mapping[str, str],
        labels: Mapping[str, str] | None = None,
    ) -> None:
        """`labels` are the course's own names for its work, by signal."""
        self.wording, self.language, self.settings = wording, language, settings
        self.sources = sources
        self.labels = {} if f"{language}/labels.txt" in wording.overridden else labels or {}
        topic = settings.topics.get(week + 1)
        self.topics = [topic] if topic and (topic.link or topic.advice) else []
        self.everywhere: dict[str, object] = {
            "course": clipped(settings.name, COURSE_BYTES),
            "week": week,
            "contact": " ".join(settings.contact.split()).rstrip(".。"),
            "final": is_final(settings, week),
            "in_break": week in settings.breaks,
            "theme": self._theme(week),
        }
        self._phrase, self._about, self._when = cache(self._wordings), cache(self._worded), cache(self._weeks)
        self._task = cache(self._task_worded)

    def message(self, outline: Outline, name: str) -> Written:
        verdict, turn, ahead = outline.verdict, outline.turn, outline.ahead
        about = {"verdict": verdict, "situation": outline.situation, "told": outline.told}
        # An exam's result is part of the opening, so that no course's own frame can leave it out.
        opening = _pick(self._phrase(f"message.{verdict}", **about), turn)
        for result in ahead.results:
            opening = self.phrase("advice.joined", fact=opening, step=self._result(result))
        standing = ""
        if ahead.standing and outline.situation != "silent":
            pass_mark = plain_number(self.settings.syllabus.likely_pass_mark)
            standing = self.phrase("ahead.standing", **standing_values(ahead.standing), pass_mark=pass_mark)
        closing = _pick(self._phrase("message.closing", **about), turn)
        wanted = self._steps(outline)
        for strengths, chosen in self._ever_shorter(outline.praise, wanted):
            praise = [
                _pick(
                    self._about("praise.in_words" if fact.word else f"praise.{fact.signal}", fact),
                    turn + place,
                )
                for place, fact in enumerate(strengths)
            ]
            steps = [self._step(step, turn + place) for place, step in enumerate(chosen)]
            steps = steps or list(filter(None, [_pick(self._phrase("message.general_step", **about), turn)]))
            text = self.say(
                "message.message",
                name=name,
                opening=opening,
                praise=praise,
                standing=standing,
                steps=steps or [self.phrase("message.no_step")],
                brief=not steps,
                closing=closing,
                **about,
            )
            size = len(text.encode())
            if size <= MOST_BYTES and _words(text, size) <= MOST_WORDS:
                break
        lost_a_deadline = any(
            isinstance(step, Task) and step in ahead.tasks for step in wanted[len(chosen) :]
        )
        if (size > MOST_BYTES or lost_a_deadline) and (ahead.standing or len(ahead.results) > 1):
            shorter = ahead._replace(standing=None, results=ahead.results[-1:])
            return self.message(outline._replace(ahead=shorter), name)
        if size > MOST_BYTES:
            raise InputError(
                f"A message comes to {size:,} bytes, and {MOST_BYTES:,} is the most that every channel takes."
                f" Shorten contact in course.toml, or the wording in {self.wording.overrides or 'templates'}."
            )
        return Written(text, chosen)

    def reason(self, fact: Fact) -> str:
        return self._about("reasons.reason", fact)[0]

    def standing_for_staff(self, standing: Standing) -> str:
        return self.phrase("reasons.standing", **standing_values(standing))

    def label(self, signal: str) -> str:
        if self.sources.get(signal) == DAYS:
            return self.phrase("reasons.days_active")
        return self.labels.get(signal) or self.phrase(f"labels.{signal}")

    def phrase(self, phrase: str, **values: object) -> str:
        """A phrase that has one wording, on one line."""
        return self._phrase(phrase, **values)[0]

    def say(self, phrase: str, **values: object) -> str:
        return self.wording.say(phrase, self.language, **self.everywhere | values)

    def _steps(self, outline: Outline) -> list[Step]:
        """What is due comes first. Advice keeps a place unless three things are due."""
        tasks, advice = outline.ahead.tasks, outline.advice
        if self.settings.method.gives_all_advice:
            return [*advice]
        if outline.situation in ("silent", "talk"):
            return [*tasks[:1]]
        if outline.material:
            advice = [fact for fact in advice if fact.signal != "content_views"]
        if tasks:
            # Beside a real deadline, a nudge to visit more often is only a stock tip.
            advice = [fact for fact in advice if not _is_a_nudge(fact)]
        # Named work is worth more of the little room than a habit is.
        named = [fact for fact in advice if fact.title or fact.quotes] if tasks or outline.material else []
        others = [fact for fact in advice if fact not in named]
        steps: list[Step] = [
            *tasks,
            *named,
            *outline.ahead.later,
            *filter(None, [outline.material]),
            *others,
            *self.topics,
        ]
        return steps[:MOST_STEPS]

    def _ever_shorter(self, praise: list[Fact], steps: list[Step]) -> Iterator[tuple[list[Fact], list[Step]]]:
        """Everything, then less and less. The step that matters most keeps its substance longest."""
        yield praise, steps
        steps = [step._replace(quotes=step.quotes[:1]) if isinstance(step, Fact) else step for step in steps]
        if len(steps) >= MOST_STEPS:
            # For someone with this much to do, a step is worth more than routine praise.
            yield [fact for fact in praise[:1] if fact.kind in IMPROVEMENTS], steps
        if (tasks := sum(isinstance(step, Task) for step in steps)) > 1:
            # So is a deadline, and more than the advice that comes with any but the first.
            steps = [
                steps[0],
                *(replace(step, advice="") if isinstance(step, Task) else step for step in steps[1:]),
            ]
            for kept in range(len(steps), tasks - 1, -1):
                yield praise[:1], steps[:kept]
                yield [], steps[:kept]
        for kept in range(len(steps), 0, -1):
            yield praise[:1], steps[:kept] + self._in_brief(steps[kept:])
        first, rest = steps[:1], self._in_brief(steps[1:])
        yield [], first + rest
        yield [], [_bare(step) for step in first] + rest
        brief = self._in_brief(steps)
        for kept in range(len(brief), 0, -1):
            yield [], brief[:kept]

    def _in_brief(self, steps: list[Step]) -> list[Step]:
        """The published feedback gives all eligible advice, so it is cut to a prompt instead of dropped."""
        facts = [step for step in steps if isinstance(step, Fact) and self.settings.method.gives_all_advice]
        return [Fact(fact.signal, "habit", (), 0) for fact in facts]

    def _step(self, step: Step, turn: int) -> str:
        if isinstance(step, Task):
            return self._task(step)
        if isinstance(step, Quote):
            source = self.sources.get("materials", "")
            return self.phrase("ahead.material", title=step.title, link=step.text, source=source)
        if isinstance(step, Topic):
            theme = clipped(step.theme, TITLE_BYTES)
            return self.phrase("ahead.topic", theme=theme, advice=step.advice, link=step.link)
        if step.kind == "habit":
            return _pick(self._about("advice.prompt", step), turn)
        fact = "in_words" if step.word else "not_handed_in" if step.not_handed_in else step.signal
        said = _pick(self._about(f"advice.{fact}", step), turn)
        then = _pick(
            self._about("advice.closed_step" if step.closed else f"advice.{step.signal}_step", step), turn
        )
        return self.phrase("advice.joined", fact=said, step=then)

    def _task_worded(self, task: Task) -> str:
        return self._wordings("ahead.task", **task_values(task, self.wording, self.language))[0]

    def _result(self, result: ExamResult) -> str:
        return self.phrase(
            "ahead.result",
            title=clipped(result.title, TITLE_BYTES),
            kind=result.kind,
            value=None if result.value is None else plain_number(result.value),
            word=clipped(result.word, TITLE_BYTES),
            minimum=result.minimum and plain_number(result.minimum),
        )

    def _worded(self, phrase: str, fact: Fact) -> tuple[str, ...]:
        values = fact._asdict() | {
            "value": plain_number(fact.value),
            "before": plain_number(fact.before),
            "percent": int(100 * fact.value / (SIGNALS[POSITION[fact.signal]].maximum or 100) + 1e-6),
            "label": self.label(fact.signal),
            "when": self._when(fact.weeks),
            "source": self.sources.get(fact.signal, ""),
        }
        if fact.weeks:
            values["theme"] = self._theme(fact.weeks[-1])
        # Facts that differ only in decimals that are not said share their sentence.
        return self._phrase(phrase, **values)

    def _wordings(self, phrase: str, **values: object) -> tuple[str, ...]:
        """Each line that starts with a bar is another way to say the phrase."""
        ways = f"\n{self.say(phrase, **values)}".split("\n| ")
        return tuple(" ".join(way.split()) for way in ways if way.strip()) or ("",)

    def _weeks(self, weeks: tuple[int, ...]) -> str:
        return self.say("advice.when", weeks=weeks) if weeks else ""

    def _theme(self, week: int) -> str:
        topic = self.settings.topics.get(week)
        return clipped(topic.theme, TITLE_BYTES) if topic else ""


def _pick(wordings: tuple[str, ...], turn: int) -> str:
    return wordings[turn % len(wordings)]


def _is_a_nudge(fact: Fact) -> bool:
    return fact.signal == "forum_activity" or (
        fact.kind == "low" and SIGNALS[POSITION[fact.signal]].maximum is None
    )


def _bare(step: Step) -> Step:
    if isinstance(step, Task):
        return replace(step, advice="", link="")
    if isinstance(step, Topic):
        return step.model_copy(update={"advice": ""})
    return step._replace(comment="", quotes=()) if isinstance(step, Fact) else step._replace(text="")


def _words(text: str, size: int) -> int:
    """A Chinese word is about two characters, each of which takes two bytes more than a Latin letter."""
    return len(text.split()) + (size - len(text)) // 4
