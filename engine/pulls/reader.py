"""Saved pulls as exports: the gradebook as it stood after each week, and one record of what students did."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, time
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.course.calendar import Calendar
from engine.course.settings import CourseSettings
from engine.exports.export import CellState, Export, Group, Item, Listing, Material, Scale
from engine.exports.people import Person
from engine.exports.readers.markup import plain_text
from engine.exports.readers.moodle.reports import is_video
from engine.exports.registry import Download
from engine.files.fingerprint import PULLS_FOLDER
from engine.pulls.records import Cell, Member, Pull, Work, student_in, thing_in
from engine.pulls.saved import Change, read_changes, replay

STATES = {
    "missing": CellState.MISSING,
    "not_set": CellState.NOT_SET,
    "excused": CellState.EXCUSED,
    "submitted": CellState.SUBMITTED,
    "hidden": CellState.UNRELEASED,
    "marked": CellState.MARKED,
}
TOTAL = Item("Course total", maximum=100, percent=True, key="total", total=True, course_total=True)


def read_pulls(folder: Path, settings: CourseSettings) -> list[Download]:
    """Earliest first. The last is the gradebook as it stands."""
    if not (changes := read_changes(folder)):
        return []
    reader = _Reader(changes, settings)
    # A week is known from the first pull after its end, and the latest week from the latest pull.
    chosen = {reader.weeks_ended(change.taken): at for at, change in reversed(list(enumerate(changes)))}
    chosen[reader.weeks_ended(changes[-1].taken)] = len(changes) - 1
    exports = []
    for at, (change, pull) in enumerate(zip(changes, replay(changes), strict=True)):
        reader.note_idle_weeks(pull, change.taken, changes[at - 1].taken if at else None)
        if at == len(changes) - 1:
            exports.append(reader.doings(pull, change.taken))
        if at in chosen.values():
            exports.append(reader.gradebook(pull, change.taken))
    return [
        Download(
            folder / PULLS_FOLDER,
            PULLS_FOLDER,
            export,
            digest=f"{number:04}",
            taken=export.taken,
            week=reader.weeks_ended(export.taken.replace(tzinfo=reader.zone)) if settings.start else None,
            dated_by="the pull",
        )
        for number, export in enumerate(exports)
        if export.taken
    ]


class _Reader:
    def __init__(self, changes: Sequence[Change], settings: CourseSettings) -> None:
        self.changes, self.settings = changes, settings
        self.zone = ZoneInfo(settings.timezone or "UTC")
        self.calendar = Calendar.of(settings) if settings.start else None
        self.members: dict[str, Member] = {}
        """Everyone whom any pull listed, as last listed."""
        self.left: dict[str, datetime] = {}
        """Since when each of those who are not enrolled now has been so."""
        for change in changes:
            self._follow_roster(change)
        self.position = {number: at for at, number in enumerate(self.members)}
        self.people = pd.DataFrame(
            [
                Person(
                    one.id, one.login, one.email, number, one.name, "", one.given_name, one.section, one.staff
                )
                for number, one in self.members.items()
            ],
            columns=list(Person._fields),
        ).astype(dict.fromkeys(Person._fields, object) | {"staff": bool})
        self.titles: dict[str, str] = {}
        """Of the work in the gradebooks so far, by key."""
        self.cells: dict[str, Cell] = {}
        self.rows: pd.DataFrame | None = None
        """The cells of the last gradebook, and the same as a frame."""
        self.idle: list[tuple[int, int]] = []

    def _follow_roster(self, change: Change) -> None:
        gone = {
            number: replace(self.members[number], inactive="unenrolled")
            for number in change.removed.get("members", ())
            if number in self.members
        }
        for number, member in (change.new.members | gone).items():
            if not member.inactive or member.staff:
                self.left.pop(number, None)
            elif number not in self.left:
                # Of someone who had gone before they were first listed, only the last visit is known.
                last_visit = change.new.last_seen.get(number, change.taken)
                self.left[number] = change.taken if number in self.members else last_visit
            self.members[number] = member

    def weeks_ended(self, moment: datetime) -> int:
        return max(self.calendar.week_at(moment) - 1, 0) if self.calendar else 0

    def note_idle_weeks(self, pull: Pull, taken: datetime, previous: datetime | None) -> None:
        """A student stayed away for a week if a pull after its end shows no visit since its start."""
        # A site can hide everyone's last visit.
        if not (self.calendar and pull.last_seen):
            return
        last = min(self.weeks_ended(taken), self.calendar.weeks)
        for week in range(self.weeks_ended(previous) + 1 if previous else 1, last + 1):
            start = self.calendar.end(week - 1)
            self.idle += [
                (self.position[number], week)
                for number, member in pull.members.items()
                if not member.inactive and (number not in pull.last_seen or pull.last_seen[number] < start)
            ]

    def gradebook(self, pull: Pull, taken: datetime) -> Export:
        column = {key: at for at, key in enumerate(pull.work)}
        marks = self._marks(pull).reset_index(drop=True)
        marks["item"] = marks.pop("work").map(column)
        # Everyone has a row, so that a total which now holds a hidden mark replaces the last one.
        points = np.array([pull.totals.get(number) for number in self.members], dtype=float)
        state = np.where(np.isnan(points), CellState.MISSING, CellState.MARKED)
        totals = {"person": range(len(points)), "item": len(column), "state": state, "points": points}
        marks = pd.concat([marks, pd.DataFrame(totals).assign(word="", comment="")], ignore_index=True)
        words = marks[marks["word"] != ""].groupby("item")["word"].unique()
        wrong = [(key, answer) for key, answers in pull.wrong_answers.items() for answer in answers]
        answers = {
            "person": self._persons(key for key, _ in wrong),
            "item": [column[thing_in(key)] for key, _ in wrong],
            "at": self._local(pull.cells[key].handed_in or taken for key, _ in wrong),
            "number": [answer.number for _, answer in wrong],
            "question": _text(answer.question for _, answer in wrong),
            "explanation": _text(answer.explanation for _, answer in wrong),
        }
        left = {number: since for number, since in self.left.items() if since <= taken}
        inactive = {
            "person": self._persons(left),
            "reason": [self.members[number].inactive for number in left],
            "at": self._local(left.values()),
        }
        items = [self._item(key, pull.work[key], words.get(at, ())) for key, at in column.items()]
        self.titles |= {key: work.title for key, work in pull.work.items()}
        # Deleted work is listed as no work, or earlier gradebooks would keep it alive. One that was made
        # again under the same title takes the old one's place.
        current = {work.title for work in pull.work.values()}
        deleted = [
            Item(title, key=key, total=True, visible=False)
            for key, title in self.titles.items()
            if title not in current and key not in pull.work
        ]
        return Export(
            f"{pull.summary.platform} pull",
            self.people,
            Listing.GRADEBOOK,
            snapshot=True,
            authoritative=True,
            taken=self._moment(taken),
            notes=(f"from {pull.summary.url}, as it stood on {self._moment(taken):%Y-%m-%d at %H:%M}",),
            left_out=pull.summary.notes,
            items=(*items, TOTAL, *deleted),
            groups=tuple(Group(one.name, one.weight, one.drop_lowest) for one in pull.summary.categories),
            marks=marks,
            answers=pd.DataFrame(answers).assign(wrong=True, scored=True),
            inactive=pd.DataFrame(inactive),
        )

    def _marks(self, pull: Pull) -> pd.DataFrame:
        """A row for each cell, by its key. Only those that are new since the last gradebook are built."""
        new = {key: cell for key, cell in pull.cells.items() if self.cells.get(key) is not cell}
        cells = list(new.values())
        rows = pd.DataFrame(
            {
                "person": self._persons(new),
                "work": pd.Series([thing_in(key) for key in new], dtype=object),
                "state": np.array([STATES[cell.state] for cell in cells], dtype=np.int8),
                "points": np.array([cell.points for cell in cells], dtype=float),
                "word": pd.Series([cell.word for cell in cells], dtype=object),
                "comment": _text(cell.comment for cell in cells),
                "at": self._local(cell.handed_in for cell in cells),
                "due": self._local(cell.due for cell in cells),
            }
        ).set_axis(pd.Index(list(new), dtype=object))
        if self.rows is not None:
            outdated = [*new, *(self.cells.keys() - pull.cells.keys())]
            rows = pd.concat([self.rows[~self.rows.index.isin(outdated)], rows])
        self.cells, self.rows = dict(pull.cells), rows
        return rows

    def _item(self, key: str, work: Work, words: Iterable[str]) -> Item:
        if not work.visible:
            # It keeps its weight, but students must not be sent to it, or blamed for it.
            work = replace(work, link="", due=None, late_until=None, tells_submission=False)
        return Item(
            work.title,
            "quiz" if work.quiz else "practical",
            work.maximum,
            scale=Scale(work.steps, work.passing_step) if work.steps else None,
            words=tuple(sorted(words)),
            pass_mark=work.pass_mark,
            key=key,
            link=work.link,
            week=self._week(work.due),
            due=self._moment(work.due),
            late_until=self._moment(work.late_until),
            deadlines_complete=work.deadlines_complete,
            group=work.category,
            weight=work.weight,
            visible=work.visible,
            tells_release=True,
            tells_submission=work.tells_submission,
        )

    def doings(self, pull: Pull, taken: datetime) -> Export:
        """What has a time of its own, and so can be cut off at any week."""
        materials = tuple(
            Material(one.title, one.link, self._week(one.expected), is_video(one.title, self.settings))
            for one in pull.materials.values()
        )
        number = {key: at for at, key in enumerate(pull.materials)}
        opened = pd.DataFrame(
            {
                "person": self._persons(pull.completed),
                "material": np.array([number[thing_in(key)] for key in pull.completed], dtype=int),
                "at": self._local(pull.completed.values()),
            }
        )
        videos = [at for at, material in enumerate(materials) if material.video]
        watched = opened[opened["material"].isin(videos)]
        posts = {
            "person": self._persons(pull.posts),
            "at": self._local(post.at for post in pull.posts.values()),
            "key": [thing_in(key) for key in pull.posts],
            "text": _text(post.text for post in pull.posts.values()),
            "opens": [post.opens for post in pull.posts.values()],
        }
        visits = self._visits(pull)
        return Export(
            f"{pull.summary.platform} pull",
            self.people,
            Listing.LIST,
            authoritative=True,
            taken=self._moment(taken),
            source="completion",
            items=tuple(
                Item(materials[at].title, "video", 100, True, week=materials[at].week) for at in videos
            ),
            marks=watched.drop(columns="material").assign(
                item=np.searchsorted(videos, watched["material"]), state=CellState.MARKED, points=100
            ),
            materials=materials,
            opened=opened,
            posts=pd.DataFrame(posts) if pull.posts else None,
            joins=self._joins(visits),
            visits=visits,
            idle=pd.DataFrame(self.idle, columns=["person", "week"]),
        )

    def _visits(self, pull: Pull) -> pd.DataFrame:
        """Every moment at which any pull shows a student on the site, and the page views if there are any."""
        seen = [pair for change in self.changes for pair in _sightings(change.new)]
        hours = pull.clicks if pull.summary.has_clicks else {}
        times = [*(moment.timestamp() for _, moment in seen), *(int(thing_in(key)) for key in hours)]
        return pd.DataFrame(
            {
                "person": self._persons([*(key for key, _ in seen), *hours]),
                "at": self._from_seconds(times),
                "count": np.array([*[math.nan] * len(seen), *hours.values()], dtype=float),
            }
        )

    def _joins(self, visits: pd.DataFrame) -> pd.DataFrame:
        """A site that enrols its students anew dates them all late, so an earlier visit takes precedence."""
        days = [one.joined and datetime.combine(one.joined, time(12)) for one in self.members.values()]
        stated = pd.Series(days, dtype="datetime64[s]").dropna()
        first_visit = visits.groupby("person")["at"].min().reindex(stated.index)
        return pd.DataFrame(
            {"person": stated.index, "at": np.fmin(stated.to_numpy(), first_visit.to_numpy())}
        )

    def _persons(self, keys: Iterable[str]) -> NDArray[np.int64]:
        return np.array([self.position.get(student_in(key), -1) for key in keys], dtype=np.int64)

    def _week(self, moment: datetime | None) -> int | None:
        return max(self.calendar.week_at(moment), 1) if self.calendar and moment else None

    def _moment(self, moment: datetime | None) -> datetime | None:
        return moment and moment.astimezone(self.zone).replace(tzinfo=None)

    def _local(self, moments: Iterable[datetime | None]) -> "pd.Series[pd.Timestamp]":
        return self._from_seconds([moment.timestamp() if moment else math.nan for moment in moments])

    def _from_seconds(self, seconds: Sequence[float]) -> "pd.Series[pd.Timestamp]":
        moments = pd.to_datetime(pd.Series(seconds, dtype=float), unit="s", utc=True)
        return moments.dt.tz_convert(self.zone).dt.tz_localize(None).astype("datetime64[s]")


def _sightings(pull: Pull) -> Iterator[tuple[str, datetime]]:
    yield from pull.last_seen.items()
    yield from pull.completed.items()
    yield from ((key, post.at) for key, post in pull.posts.items())
    yield from ((key, cell.handed_in) for key, cell in pull.cells.items() if cell.handed_in)


def _text(html: Iterable[str]) -> "pd.Series[str]":
    return plain_text(pd.Series(list(html), dtype=object))
