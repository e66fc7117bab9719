"""Moodle's course log."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.exports.export import ACTIONS, Action, CellState, Export, Item, Material, span_of
from engine.exports.people import people_of
from engine.exports.readers.columns import SAMPLE
from engine.exports.readers.gradebook import mark_rows
from engine.exports.readers.moodle.reports import VIDEO
from engine.exports.tables.source import Grid, Source, among
from engine.exports.words import any_of, words

TIME, USER, AFFECTED, CONTEXT, COMPONENT, EVENT, DESCRIPTION, ORIGIN = (
    words(f"moodle.{key}")
    for key in ("time", "user", "affected", "context", "component", "event", "description", "origin")
)

# Searched in "component|event|description", first match first. Descriptions stay English in translated logs.
CONTENT = "resource|folder|page|url|book|lesson|scorm|imscp|h5pactivity|hvp|label"
RULES = (
    (r"\|(some content has been posted|.*has posted content in the forum)", Action.OTHER),
    (r"\|(discussion|post) created|has created the (discussion|post)", Action.POST),
    (r"^forum\||'forum'|the forum with", Action.FORUM),
    (r"\|course viewed|viewed the course with", Action.VISIT),
    (
        rf"^(file|{CONTENT}|scorm package|h5p)\|(course module|chapter) viewed"
        f"|viewed the '({CONTENT})' activity|viewed the chapter",
        Action.PAGE,
    ),
    (r"\|a submission has been submitted|has submitted the submission", Action.HOMEWORK),
    (r"\|quiz attempt submitted|has submitted the attempt", Action.TEST),
    (r"\|submission (re-?)?assessed|assessed the submission", Action.PEER_ASSESSMENT),
    (
        r"\|quiz attempt reviewed|has (reviewed|had their) .*attempt.* (reviewed|quiz)",
        Action.REVIEW_QUESTIONS,
    ),
    (
        r"\|grade (user|overview) report viewed|viewed the (user|overview) report in the gradebook",
        Action.MY_GRADES,
    ),
    (r"^assignment\|course module viewed|viewed the 'assign' activity", Action.TASK),
    ("", Action.OTHER),
)
TEACHING = re.compile(
    r"\|((live )?log report viewed|grader report viewed|grading table viewed|the submission has been graded|"
    r"course (module|section) (created|updated|deleted)|course updated|attendance taken\|)|"
    r"viewed the (log|grader) report|has graded the submission|(created|updated) the '\w+' activity"
)
ENROLLED = re.compile(r"\|user enrolled in course|enrolled the user with id")
NEWS = re.compile(any_of("titles.announcements"), re.I)
SLIDES = re.compile(any_of("titles.slides"), re.I)
ACTOR = re.compile(r"(?:The u|U|The attempt with .{0,80}? by u)ser with (?:the )?id '?(\d+)")
ACTIVITY = re.compile(r"course module id '?(\d+)")


def read_log(source: Source) -> Export | None:
    if (grid := source.find(TIME, USER, CONTEXT, EVENT) or _nameless_log(source)) is None:
        return None
    times, enrolling = source.moments(grid.column(TIME)), _enrolling(grid).to_numpy()
    accounts = grid.column(DESCRIPTION)[enrolling].str.extract(r"enrolled the user with id '(\d+)")[0]
    joiners = pd.DataFrame({"name": grid.column(AFFECTED)[enrolling], "number": accounts.fillna("")})
    people, everyone = people_of(pd.concat([_actors(grid), joiners]))
    person, joiner = everyone[: len(times)], everyone[len(times) :]
    people["staff"] = _stand_ins(people["name"])
    scripted = grid.holds(ORIGIN, "cli|restore").to_numpy()
    export = clicks_of(
        source, grid, people, np.where(scripted, -1, person), times, grid.column(EVENT), grid.column(CONTEXT)
    )
    return replace(export, joins=pd.DataFrame({"person": joiner, "at": times.to_numpy()[enrolling]}))


def _nameless_log(source: Source) -> Grid | None:
    """A log whose names were taken out still has the accounts in its descriptions."""
    if (grid := source.find(TIME, DESCRIPTION, CONTEXT, EVENT)) is None:
        return None
    sample = grid.body.iloc[:SAMPLE]
    known = {grid.position(header) for header in (TIME, AFFECTED, CONTEXT, COMPONENT, EVENT, DESCRIPTION)}
    # Names under another header would match more students than accounts do, so that is left to staff.
    has_names = any(sample[at].str.contains(r"\w \w").any() for at in sample if at not in known)
    has_accounts = grid.column(DESCRIPTION).iloc[:SAMPLE].str.match(ACTOR).mean() > 0.5
    return grid if has_accounts and not has_names else None


def _enrolling(grid: Grid) -> "pd.Series[bool]":
    """The rows in which somebody is enrolled."""
    events = grid.column(EVENT).drop_duplicates()
    lines = ("|" + events + "|" + grid.column(DESCRIPTION)[events.index]).str.lower()
    return grid.column(EVENT).isin(events[lines.str.contains(ENROLLED)])


def clicks_of(
    source: Source,
    grid: Grid,
    people: pd.DataFrame,
    person: NDArray[np.intp],
    times: "pd.Series[pd.Timestamp]",
    events: "pd.Series[str]",
    contexts: "pd.Series[str]",
) -> Export:
    """The export of a log with one click a row. Events named as Moodle names them are told apart."""
    at = times.to_numpy()
    parts = pd.DataFrame({"part": grid.column(COMPONENT), "event": events, "in": contexts})
    kinds = parts.groupby(list(parts), sort=False).ngroup().to_numpy()
    firsts = np.unique(kinds, return_index=True)[1]
    examples = parts.iloc[firsts].assign(about=grid.column(DESCRIPTION).iloc[firsts]).to_numpy().tolist()
    lines = [
        f"{part or where.partition(':')[0]}|{event}|{about}".lower() for part, event, where, about in examples
    ]
    titles = np.array([example[2].partition(":")[2].strip() for example in examples], dtype=object)
    action = np.array([_action(*both) for both in zip(lines, titles, strict=True)], dtype=np.int8)[kinds]
    teaching = np.array([bool(TEACHING.search(line)) for line in lines], dtype=bool)[kinds]
    numbered = {where: found[1] for *_, where, about in examples if (found := ACTIVITY.search(about))}

    real = ~np.isnat(at) & (person >= 0)
    handed_in = real & np.isin(action, [ACTIONS.index(Action.HOMEWORK), ACTIONS.index(Action.TEST)])
    item, work = pd.factorize(titles[kinds[handed_in]])
    reading = (
        real
        & np.isin(action, [ACTIONS.index(Action.PAGE), ACTIONS.index(Action.SLIDES)])
        & (titles != "")[kinds]
    )
    material, read = pd.factorize(titles[kinds[reading]])
    opened = pd.DataFrame({"person": person[reading], "material": material, "at": at[reading]})
    nameless = (person < 0).sum()
    return Export(
        source.kind,
        people.assign(staff=people["staff"] | people.index.isin(person[teaching])),
        span=span_of(times),
        notes=(
            f"{len(at):,} events" + (f", {nameless:,} of them by nobody identifiable" if nameless else ""),
        ),
        events=pd.DataFrame({"person": person, "at": at, "action": action, "count": 1})[real],
        places=frozenset(numbered.get(example[2], example[2]) for example in examples),
        items=tuple(Item(title, mention=True) for title in work),
        marks=mark_rows(person[handed_in], item, CellState.SUBMITTED, np.nan, at=at[handed_in]),
        materials=tuple(Material(title, video=bool(VIDEO.search(title))) for title in read),
        opened=opened.groupby(["person", "material"], as_index=False).min(),
    )


def _action(line: str, title: str) -> int:
    action = next(action for pattern, action in RULES if re.search(pattern, line))
    if action is Action.FORUM and NEWS.search(title):
        action = Action.ANNOUNCEMENT
    elif action is Action.PAGE and SLIDES.search(title):
        action = Action.SLIDES
    return ACTIONS.index(action)


def _actors(grid: Grid) -> pd.DataFrame:
    """Each row's name and account number, which is all that tells two namesakes apart."""
    codes, descriptions = pd.factorize(grid.column(DESCRIPTION).to_numpy())
    found = np.array(
        [match[1] if (match := ACTOR.match(text)) else "" for text in descriptions], dtype=object
    )
    number, accounts = pd.factorize(found)
    name, names = pd.factorize(grid.column(USER).to_numpy())
    pair, pairs = pd.factorize(name * len(accounts) + number[codes])
    seen = pd.DataFrame(
        {"name": names[pairs // len(accounts)], "number": accounts[pairs % len(accounts)]}, dtype=object
    )
    # A few descriptions start with the user acted on, so an account belongs to its commonest name.
    ranked = seen.assign(rows=np.bincount(pair)).sort_values(["rows", "name"], ascending=False)
    owned = ranked[~ranked["number"].isin(["", "0"]) & (ranked["name"] != "-")].drop_duplicates("number")
    only = owned[owned["name"] != ""].drop_duplicates("name", keep=False).set_index("name")["number"]
    seen["number"] = owned["number"].reindex(seen.index).fillna(seen["name"].map(only)).fillna("")
    return seen.iloc[pair]


def _stand_ins(names: "pd.Series[str]") -> "pd.Series[bool]":
    """Staff logged in as a student, and the site's own accounts."""
    return names.str.contains(r"\S as \S") | among(names, words("moodle.guest") + "|Admin User")
