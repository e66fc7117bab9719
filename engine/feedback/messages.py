"""Putting an outline into words, within the length that a message may have."""

from collections.abc import Iterator, Mapping
from functools import cache

from engine.course.settings import CourseSettings
from engine.course.signals import POSITION, SIGNALS
from engine.errors import InputError
from engine.feedback.details import TITLE_BYTES
from engine.feedback.facts import IMPROVEMENTS, Fact
from engine.feedback.outline import MOST_STEPS, Outline, is_final
from engine.feedback.typed_text import clipped
from engine.wording import Wording

MOST_WORDS = 119
# WeCom cuts a text off at 2,048 bytes, and staff may still add a personal note.
MOST_BYTES = 1500
COURSE_BYTES = 150


class Writer:
    """Writes one week's messages in one language.

    A class shares most of its sentences, so each is rendered once and only the frame once a student.
    """

    def __init__(
        self, wording: Wording, language: str, settings: CourseSettings, week: int, sources: Mapping[str, str]
    ) -> None:
        self.wording, self.language, self.settings = wording, language, settings
        self.sources = sources
        self.everywhere: dict[str, object] = {
            "course": clipped(settings.name, COURSE_BYTES),
            "week": week,
            "contact": " ".join(settings.contact.split()).rstrip(".。"),
            "final": is_final(settings, week),
            "in_break": week in settings.breaks,
            "theme": self._theme(week),
        }
        self._phrase, self._about, self._when = cache(self._wordings), cache(self._worded), cache(self._weeks)

    def message(self, outline: Outline, name: str) -> tuple[str, tuple[str, ...]]:
        """The text, and the signals that it had room to give advice on."""
        verdict, turn = outline.verdict, outline.turn
        about = {"verdict": verdict, "situation": outline.situation, "told": outline.told}
        opening = _pick(self._phrase(f"message.{verdict}", **about), turn)
        closing = _pick(self._phrase("message.closing", **about), turn)
        for strengths, advice in self._ever_shorter(outline.praise, outline.advice):
            praise = [
                _pick(self._about(f"praise.{fact.signal}", fact), turn + place)
                for place, fact in enumerate(strengths)
            ]
            steps = [self._step(fact, turn + place) for place, fact in enumerate(advice)]
            text = self.say(
                "message.message",
                name=name,
                opening=opening,
                praise=praise,
                steps=steps or [_pick(self._phrase("message.general_step", **about), turn)],
                closing=closing,
                **about,
            )
            size = len(text.encode())
            if size <= MOST_BYTES and _words(text, size) <= MOST_WORDS:
                break
        if size > MOST_BYTES:
            raise InputError(
                f"A message comes to {size:,} bytes, and {MOST_BYTES:,} is the most that every channel takes."
                f" Shorten contact in course.toml, or the wording in {self.wording.overrides or 'templates'}."
            )
        return text, tuple(fact.signal for fact in advice)

    def reason(self, fact: Fact) -> str:
        return self._about("reasons.reason", fact)[0]

    def say(self, phrase: str, **values: object) -> str:
        return self.wording.say(phrase, self.language, **self.everywhere | values)

    def _ever_shorter(
        self, praise: list[Fact], advice: list[Fact]
    ) -> Iterator[tuple[list[Fact], list[Fact]]]:
        """Everything, then less and less. The advice that matters most keeps its substance longest."""
        yield praise, advice
        advice = [fact._replace(quotes=fact.quotes[:1]) for fact in advice]
        if len(advice) >= MOST_STEPS:
            # For someone with this much to do, a step is worth more than routine praise.
            yield [fact for fact in praise[:1] if fact.kind in IMPROVEMENTS], advice
        for kept in range(len(advice), 0, -1):
            yield praise[:1], advice[:kept] + self._in_brief(advice[kept:])
        first, rest = advice[:1], self._in_brief(advice[1:])
        yield [], first + rest
        yield [], [fact._replace(comment="", quotes=()) for fact in first] + rest
        brief = self._in_brief(advice)
        for kept in range(len(brief), 0, -1):
            yield [], brief[:kept]

    def _in_brief(self, advice: list[Fact]) -> list[Fact]:
        """The published feedback gives all eligible advice, so it is cut to a prompt instead of dropped."""
        return [Fact(fact.signal, "habit", (), 0) for fact in advice if self.settings.method.gives_all_advice]

    def _step(self, fact: Fact, turn: int) -> str:
        if fact.kind == "habit":
            return _pick(self._about("advice.prompt", fact), turn)
        said = _pick(self._about(f"advice.{fact.signal}", fact), turn)
        step = _pick(self._about(f"advice.{fact.signal}_step", fact), turn)
        return self._phrase("advice.joined", fact=said, step=step)[0]

    def _worded(self, phrase: str, fact: Fact) -> tuple[str, ...]:
        values = fact._asdict() | {
            "value": _plain(fact.value),
            "before": _plain(fact.before),
            "percent": int(100 * fact.value / (SIGNALS[POSITION[fact.signal]].maximum or 100) + 1e-6),
            "label": self._phrase(f"labels.{fact.signal}")[0],
            "when": self._when(fact.weeks),
            "source": self.sources.get(fact.signal, ""),
        }
        if fact.weeks:
            values["theme"] = self._theme(fact.weeks[-1])
        return self._wordings(phrase, **values)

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


def _plain(number: float) -> float:
    """62.5 keeps its half, since 39.6 shown as 40 could pass for a pass. 62.0 loses its zero."""
    return round(number) if round(number, 1) % 1 == 0 else round(number, 1)


def _words(text: str, size: int) -> int:
    """A Chinese word is about two characters, each of which takes two bytes more than a Latin letter."""
    return len(text.split()) + (size - len(text)) // 4
