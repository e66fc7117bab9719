"""xAPI statements: video played, quizzes scored and forum posts."""

import json
import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from engine.errors import InputError
from engine.exports.export import CellState, Export, Item, span_of
from engine.exports.people import people_of
from engine.exports.readers.gradebook import mark_rows
from engine.exports.readers.markup import plain_text
from engine.exports.tables.dates import local
from engine.exports.tables.source import Source
from engine.exports.tables.text import open_text
from engine.short_list import some

VIDEO = "https://w3id.org/xapi/video/"
EXTENSION = f"{VIDEO}extensions/"
ADL = "http://adlnet.gov/expapi/"
SCORED = tuple(f"{ADL}verbs/{verb}" for verb in ("completed", "passed", "failed", "scored"))
QUIZZES = (f"{ADL}activities/assessment", f"{ADL}activities/attempt")
POSTS = (
    "http://id.tincanapi.com/activitytype/forum-reply",
    "http://id.tincanapi.com/activitytype/discussion",
)
POSTED = ("http://id.tincanapi.com/verb/replied", "http://activitystrea.ms/create")
Statement = dict[str, Any]


def read_statements(source: Source) -> Export | None:
    start = source.content[:100_000].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if not (start.startswith((b"{", b"[")) and b'"verb"' in start):
        return None
    try:
        return _export(source, *_statements(open_text(source.content, source.encodings[0]).read()))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source.path}, line {error.lineno}: {error.msg}. Download the statements again."
        ) from None
    except (KeyError, TypeError, AttributeError, ValueError, RecursionError) as error:
        raise InputError(
            f"{source.path}: a statement does not follow xAPI ({error!r:.80}). Download the statements again."
        ) from None


def _statements(text: str) -> tuple[list[Statement], bool]:
    """One statement, a list, a record store's pages or one a line, without those that were voided.

    Also whether the last page links to more.
    """
    found: list[Statement] = []
    more = False
    decoder, word, position = json.JSONDecoder(), re.compile(r"\S"), 0
    while start := word.search(text, position):
        value, position = decoder.raw_decode(text, start.start())
        found += value if isinstance(value, list) else value.get("statements", [value])
        more = isinstance(value, dict) and bool(value.get("more"))
    voided = {each["object"]["id"] for each in found if each["verb"]["id"] == f"{ADL}verbs/voided"}
    return [each for each in found if each.get("id") not in voided], more


def _export(source: Source, statements: list[Statement], more: bool) -> Export:
    people, persons = people_of(pd.DataFrame([_actor(each["actor"]) for each in statements], dtype=object))
    stamps = pd.Series([each.get("timestamp") or each.get("stored") for each in statements], dtype=object)
    times = local(pd.to_datetime(stamps, format="ISO8601", utc=True), source.zone)
    items: dict[str, Item] = {}
    plays, scores, posts = [], [], []
    others: Counter[str] = Counter()
    for statement, person, at in zip(statements, persons, times, strict=True):
        verb, thing, result = statement["verb"]["id"], statement["object"], statement.get("result", {})
        kind = thing.get("definition", {}).get("type", "")
        if kind.startswith(VIDEO) or verb.startswith(VIDEO):
            if thing["id"] not in items or "name" in thing.get("definition", {}):
                title = _text(thing, "name") or f"Video {thing['id'].rstrip('/')[-8:]}"
                items[thing["id"]] = Item(title, "video", 100, True, key=thing["id"])
            plays.append((person, at, thing["id"], verb.rpartition("/")[2], *_playing(statement)))
        elif verb in SCORED and kind in QUIZZES and (score := _score(result.get("score", {}))) is not None:
            parents = statement.get("context", {}).get("contextActivities", {}).get("parent", [])
            parents = [parents] if isinstance(parents, dict) else parents
            quiz = next(
                (p for p in [thing, *parents] if p.get("definition", {}).get("type") == QUIZZES[0]), thing
            )
            items[quiz["id"]] = Item(_text(quiz, "name") or quiz["id"], "quiz", 100, True, key=quiz["id"])
            scores.append((person, quiz["id"], score, at))
        elif verb in POSTED and kind in POSTS:
            text = result.get("response") or _text(thing, "description")
            posts.append((person, at, np.nan, thing["id"], text, kind == POSTS[1], False))
        else:
            others[verb.rpartition("/")[2]] += 1

    positions = {key: position for position, key in enumerate(items)}
    columns = ["person", "at", "item", "verb", "position", "target", "length", "progress", "segments"]
    played = pd.DataFrame(plays, columns=columns).astype(
        {"at": times.dtype} | dict.fromkeys(columns[4:8], float)
    )
    scored = pd.DataFrame(scores, columns=["person", "item", "points", "at"])
    posted = pd.DataFrame(posts, columns=["person", "at", "week", "key", "text", "opens", "journal"])
    unread = [f"{count:,} {verb}" for verb, count in others.most_common()]
    return Export(
        source.kind,
        people,
        span=span_of(times),
        notes=(f"statements on video: {len(plays):,}; quiz scores: {len(scores):,}; posts: {len(posts):,}",),
        left_out=(f"statements not read: {some(unread)}",) if unread else (),
        partial=more,
        items=tuple(items.values()),
        plays=played.assign(item=played["item"].map(positions)) if plays else None,
        marks=mark_rows(
            scored["person"],
            scored["item"].map(positions),
            CellState.MARKED,
            scored["points"],
            at=scored["at"],
        )
        if scores
        else None,
        posts=posted.assign(text=plain_text(posted["text"])).astype({"at": times.dtype}) if posts else None,
    )


def _actor(actor: Statement) -> dict[str, str]:
    account = str(actor.get("account", {}).get("name", ""))
    number, login = (account, "") if account.isdigit() else ("", account)
    return {"email": actor.get("mbox", ""), "number": number, "login": login, "name": actor.get("name", "")}


def _text(thing: Statement, field: str) -> str:
    return str(next(iter(thing.get("definition", {}).get(field, {}).values()), "")).strip()


def _score(score: Statement) -> float | None:
    """Raw points come first, as some platforms send a `scaled` of 0 for every score."""
    if "raw" in score and (width := score.get("max", 0) - score.get("min", 0)) > 0:
        return float(100 * (score["raw"] - score.get("min", 0)) / width)
    return 100 * float(score["scaled"]) if "scaled" in score else None


def _playing(statement: Statement) -> tuple[object, ...]:
    result = statement.get("result", {}).get("extensions", {})
    length = statement.get("context", {}).get("extensions", {}).get(f"{EXTENSION}length")
    return (
        result.get(f"{EXTENSION}time", result.get(f"{EXTENSION}time-from")),
        result.get(f"{EXTENSION}time-to"),
        length,
        result.get(f"{EXTENSION}progress"),
        str(result.get(f"{EXTENSION}played-segments", "")),
    )
