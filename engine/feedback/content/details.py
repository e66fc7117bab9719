"""Giving facts substance: the item's name, the marker's comment, the questions missed, the videos left."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from engine.course.table import WeeklyTable
from engine.feedback.content.facts import BARS, FAIR_PERCENT, LOWEST_MARK_PRAISED, STRENGTHS, Fact, Quote
from engine.feedback.content.outline import FEWER_STEPS, MOST_STEPS, Outline
from engine.feedback.content.outlook import always_told
from engine.feedback.levels import MARKS, Flags, Numbers
from engine.feedback.typed_text import TITLE_BYTES, clipped, guidance
from engine.standing.ledger import Ledger

QUESTION_BYTES, COMMENT_BYTES = 150, 270
MOST_QUOTES = 2
KEY = ["student_id", "signal", "week"]
MISSING = ("no_mark", "not_handed_in")


class Detail(NamedTuple):
    kind: str
    title: str
    score: float
    text: str
    word: str
    new: bool
    closed: bool
    said: bool
    """The outlook speaks of it, as an exam or as work that can still be handed in. Or it is hidden."""


class Details:
    """A class's details, read beside its syllabus and what each student was told before."""

    def __init__(self, table: WeeklyTable, ledger: Ledger, since: Numbers) -> None:
        self.student_ids = table.students.index
        self.pass_mark = ledger.scheme.syllabus.likely_pass_mark
        rows = table.details.astype({"week": int, "score": float, "marked_in": float})
        student = self.student_ids.get_indexer(pd.Index(rows["student_id"]))
        codes, titles = pd.factorize(rows["title"].fillna(""))
        columns = np.array([ledger.column_of(title, table.gradebook) for title in titles], float)[codes]
        listed = ~np.isnan(columns) & rows["kind"].isin(["mark", *MISSING]).to_numpy()
        cell = student[listed], columns[listed].astype(np.intp)
        closed, said = np.zeros((2, len(rows)), bool)
        closed[listed] = (ledger.closes <= ledger.now)[cell]
        said[listed] = (always_told(ledger) | ~ledger.named | ledger.not_done & (ledger.closes > ledger.now))[
            cell
        ]
        marked_in = rows["marked_in"].where(rows["marked_in"] > 0, rows["week"]).to_numpy()
        self.rows = rows.assign(student=student, new=marked_in > since[student], closed=closed, said=said)

    def bad_marks(self, weeks: tuple[int, ...]) -> Flags:
        """Students: some work of these weeks is missing or failed."""
        return np.isin(np.arange(len(self.student_ids)), self._setbacks(weeks)["student"])

    def fill(self, outlines: list[Outline], quote_again: bool) -> list[Outline]:
        """The outlines, with each fact made specific, and without those that have nothing new to say."""
        if self.rows.empty or not outlines:
            return outlines
        outlines = self._with_materials(self._with_setbacks(outlines))
        wanted = {
            (student_id, fact.signal, week)
            for student_id, outline in zip(self.student_ids.tolist(), outlines, strict=True)
            for fact in (*outline.praise, *outline.advice, *outline.reasons)
            for week in fact.weeks
        }
        if not wanted:
            return outlines
        rows = self.rows[self.rows["kind"] != "unopened"].merge(pd.DataFrame(list(wanted), columns=KEY))
        rows = rows.fillna({"title": "", "text": "", "word": "", "score": 0}).sort_values(
            ["score", "title", "text"]
        )
        found: dict[tuple[str, str, int], list[Detail]] = defaultdict(list)
        columns = (rows[name].tolist() for name in (*KEY, *Detail._fields))
        for student_id, signal, week, *detail in zip(*columns, strict=True):
            found[student_id, signal, week].append(Detail(*detail))

        def specific(student_id: str, facts: list[Fact], only_news: bool) -> list[Fact]:
            by_week = (
                [found.get((student_id, fact.signal, week), []) for week in fact.weeks] for fact in facts
            )
            made = (self._specific(fact, own, only_news) for fact, own in zip(facts, by_week, strict=True))
            return [fact for fact in made if fact]

        return [
            outline._replace(
                praise=specific(student_id, outline.praise, not quote_again),
                advice=specific(student_id, outline.advice, not quote_again),
                reasons=specific(student_id, outline.reasons, False),
            )
            for student_id, outline in zip(self.student_ids.tolist(), outlines, strict=True)
        ]

    def _setbacks(self, weeks: tuple[int, ...]) -> pd.DataFrame:
        rows = self.rows[self.rows["week"].isin(weeks) & self.rows["signal"].isin(MARKS)]
        failed = (rows["kind"] == "mark") & (rows["score"] < self.pass_mark)
        return rows[rows["kind"].isin(MISSING) | failed]

    def _with_setbacks(self, outlines: list[Outline]) -> list[Outline]:
        """Adds the missing or failed item that other marks would hide."""
        rows = self._setbacks(outlines[0].recent)
        rows = rows[rows["new"] & ~rows["said"]].sort_values(["week", "signal", "score"], na_position="first")
        outlines = outlines.copy()
        columns = rows.drop_duplicates(KEY)[["student", "signal", "week", "kind", "score"]]
        for student, signal, week, kind, score in columns.to_numpy().tolist():
            outline = outlines[student]
            fact = Fact(signal, "low", (week,), score) if kind == "mark" else Fact(signal, "none", (week,), 0)
            if any(step.signal == signal and week in step.weeks for step in outline.advice):
                continue
            advice, reasons = (
                [fact, *(other for other in facts if other.signal != signal)]
                for facts in (outline.advice, outline.reasons)
            )
            changes = {("warning", "plain"): "usual", ("encouragement", "usual"): "mixed"}
            outlines[student] = outline._replace(
                situation=changes.get((outline.verdict, outline.situation), outline.situation),
                advice=advice[: MOST_STEPS if outline.verdict == "warning" else FEWER_STEPS],
                reasons=reasons,
            )
        return outlines

    def _with_materials(self, outlines: list[Outline]) -> list[Outline]:
        rows = self.rows[(self.rows["kind"] == "unopened") & self.rows["new"]]
        rows = rows.sort_values("week", ascending=False, kind="stable").drop_duplicates("student")
        outlines = outlines.copy()
        for student, title, link in rows[["student", "title", "text"]].to_numpy().tolist():
            outlines[student] = outlines[student]._replace(material=Quote(clipped(title, TITLE_BYTES), link))
        return outlines

    def _specific(self, fact: Fact, by_week: list[list[Detail]], only_news: bool) -> Fact | None:
        """`by_week` has the details of each of the fact's weeks, lowest score first."""
        if not any(by_week):
            return fact
        marks, missing, wrong, unwatched = (
            [detail for detail in by_week[-1] if detail.kind in kinds]
            for kinds in (("mark",), MISSING, ("wrong_answer",), ("unwatched",))
        )
        itemised = bool(marks or missing)
        marks, missing = ([item for item in items if not item.said] for items in (marks, missing))
        if only_news:
            marks = [item for item in marks if item.new]
            missing = [item for item in missing if item.new or not item.closed]
        if fact.kind in STRENGTHS:
            if not itemised:
                return fact
            # A rise between two weeks' means may compare an exam with homework, so only the mark is named.
            bar = max(self.pass_mark, LOWEST_MARK_PRAISED if fact.kind != "fair" else FAIR_PERCENT)
            best = [item for item in marks if item.score >= bar][-1:]
            return _about(fact._replace(kind=fact.kind.replace("rose", "back")), best[0]) if best else None
        if fact.signal in MARKS and missing:
            # Work that was marked 0 was still done, and must not be called missing.
            weeks = [week for week, own in zip(fact.weeks, by_week, strict=True) if not _was_done(own)]
            item = missing[0]
            fact = fact._replace(kind="none", weeks=tuple(weeks[-1:] if item.closed and only_news else weeks))
            return _about(fact, item)._replace(not_handed_in=item.kind == "not_handed_in", closed=item.closed)
        if fact.signal in MARKS and itemised:
            # A step that passes, such as "Competent", is no shortfall.
            enough = (
                FAIR_PERCENT if marks and marks[0].word else max(BARS[fact.signal].enough, self.pass_mark)
            )
            if not marks or marks[0].score >= enough:
                return None
            fact = _about(fact._replace(kind="low", weeks=fact.weeks[-1:]), marks[0])
            fact = fact._replace(comment=clipped(guidance(marks[0].text), COMMENT_BYTES))
        # A question is quoted for its explanation, so those that have one come first.
        quoted = (sorted(wrong, key=lambda detail: not detail.text) + unwatched)[:MOST_QUOTES]
        quotes = (
            Quote(clipped(item.title, QUESTION_BYTES), clipped(item.text, COMMENT_BYTES)) for item in quoted
        )
        return fact._replace(quotes=tuple(quotes))


def _was_done(details: list[Detail]) -> bool:
    return bool(details) and all(detail.kind not in MISSING for detail in details)


def _about(fact: Fact, item: Detail) -> Fact:
    return fact._replace(
        title=clipped(item.title, TITLE_BYTES), value=item.score, word=clipped(item.word, TITLE_BYTES)
    )
