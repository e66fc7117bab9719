"""Moodle's course log."""

import re

import numpy as np
import pandas as pd

from engine.exports.export import ACTIONS, Action, Export, Item, State, span_of
from engine.exports.people import people_of
from engine.exports.readers.gradebook import mark_rows
from engine.exports.tables.source import Grid, Source

TIME = "Time|Hora|Zeit|Heure|时间"
USER = (
    "User full name|Nombre completo del usuario|Nome completo|Vollständiger Name|"
    "Nom complet de l'utilisateur|Nom complet|用户全名"
)
AFFECTED = (
    "Affected user|Usuario afectado|Usuário afetado|Betroffene/r Nutzer/in|Utilisateur touché|受影响的用户"
)
CONTEXT = (
    "Event context|Contexto del evento|Contexto do Evento|Ereigniskontext|Contexte de l'événement|事件情境"
)
COMPONENT = "Component|Componente|Komponente|Composant|组件"
EVENT = "Event name|Nombre evento|Nombre del evento|Nome do evento|Ereignisname|Nom de l'événement|事件名称"
DESCRIPTION = "Description|Descripción|Descrição|Beschreibung|描述"
ORIGIN = "Origin|Origen|Origem|Herkunft|Origine|来源"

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
NEWS = re.compile("announcement|news forum|ankündigung|avisos|annonces|公告|通知", re.I)
SLIDES = re.compile("slide|ppt|folien|diapositiva|课件|幻灯片", re.I)
ACTOR = re.compile(r"(?:The u|U)ser with (?:the )?id '?(\d+)")


def read_log(source: Source) -> Export | None:
    if (grid := source.find(TIME, USER, CONTEXT, EVENT)) is None:
        return None
    times = source.moments(grid.column(TIME))
    at = times.to_numpy()
    parts = pd.DataFrame(
        {"part": grid.column(COMPONENT), "event": grid.column(EVENT), "in": grid.column(CONTEXT)}
    )
    kinds = parts.groupby(list(parts), sort=False).ngroup().to_numpy()
    firsts = np.unique(kinds, return_index=True)[1]
    examples = (
        parts.iloc[firsts].assign(description=grid.column(DESCRIPTION).iloc[firsts]).to_numpy().tolist()
    )
    lines = [f"{part}|{event}|{description}".lower() for part, event, _, description in examples]
    titles = np.array([example[2].partition(":")[2].strip() for example in examples], dtype=object)
    action = np.array([_action(*both) for both in zip(lines, titles, strict=True)], dtype=np.int8)[kinds]
    teaching = np.array([bool(TEACHING.search(line)) for line in lines], dtype=bool)[kinds]
    enrolling = np.array([bool(ENROLLED.search(line)) for line in lines], dtype=bool)[kinds]

    joiners = pd.DataFrame({"name": grid.column(AFFECTED)[enrolling], "number": ""})
    people, everyone = people_of(pd.concat([_actors(grid), joiners]))
    person, joiner = everyone[: len(at)], everyone[len(at) :]
    people["staff"] = people.index.isin(person[teaching]) | _stand_ins(people["name"])
    real = ~grid.holds(ORIGIN, "cli|restore").to_numpy() & ~np.isnat(at) & (person >= 0)
    handed_in = real & np.isin(action, [ACTIONS.index(Action.HOMEWORK), ACTIONS.index(Action.TEST)])
    nameless = (person < 0).sum()
    item, work = pd.factorize(titles[kinds[handed_in]])
    return Export(
        source.kind,
        people,
        span=span_of(times),
        notes=(
            f"{len(at):,} events" + (f", {nameless:,} of them by nobody identifiable" if nameless else ""),
        ),
        events=pd.DataFrame({"person": person, "at": at, "action": action, "count": 1})[real],
        joins=pd.DataFrame({"person": joiner, "at": at[enrolling]}),
        items=tuple(Item(title, mention=True) for title in work),
        marks=mark_rows(person[handed_in], item, State.SUBMITTED, np.nan, at=at[handed_in]),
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
    only = owned.drop_duplicates("name", keep=False).set_index("name")["number"]
    seen["number"] = owned["number"].reindex(seen.index).fillna(seen["name"].map(only)).fillna("")
    return seen.iloc[pair]


def _stand_ins(names: "pd.Series[str]") -> "pd.Series[bool]":
    """Staff logged in as a student, and the site's own accounts."""
    return names.str.contains(r"\S as \S|^(?:Guest user|Admin User)$")
