"""What staff are asked about a file itself: its encoding, its dates, its tabs, or what it is."""

import re
from itertools import islice
from typing import get_args

from engine.course.export_settings import DateOrder
from engine.course.findings import Choice, Question
from engine.exports.readers.own.proposal import Proposal, propose
from engine.exports.recognition import NOT_TABLES, is_table, why_unknown
from engine.exports.tables.dates import UnknownDateOrderError
from engine.exports.tables.source import Source
from engine.exports.tables.text import LEGACY, UNICODE
from engine.short_list import some

FOREIGN_CELL = re.compile(r'(?<![^,;\t\r\n"])[^,;\t\r\n"]{0,30}[^\x00-\x7f][^,;\t\r\n"]{0,30}')
PUNCTUATION = "‘’“”„–—…€£°\xa0"
ENCODING_KEY = "encoding"
MAPPINGS = ("exports", "mappings")


def about_encoding(source: Source, name: str) -> tuple[Question, ...]:
    """Asked once for the course. Each choice shows the same few names as that encoding reads them."""
    if source.legacy_encoding or not (readings := legacy_readings(source)):
        return ()
    choices = [
        Choice(f"{names} ({LEGACY[encoding]})", ("exports", "encoding"), encoding)
        for encoding, names in readings.items()
    ]
    text = f"{name} is in an older encoding, so its letters could be misread. Which is right?"
    return (Question(ENCODING_KEY, text, tuple(sorted(choices, key=_looks_garbled))),)


def legacy_readings(source: Source) -> dict[str, str]:
    """A few of a file's names in each encoding that it could be in. None, if it is in Unicode."""
    if source.path.suffix.lower() in NOT_TABLES or set(source.encodings[:1]) <= set(UNICODE):
        return {}
    sample = b"\n".join(islice((line for line in source.content.splitlines() if not line.isascii()), 200))
    texts = {one: sample.decode(one, "replace") for one in source.encodings if one not in UNICODE}
    readings = {}
    for encoding, text in texts.items():
        cells = dict.fromkeys(cell.strip() for cell in FOREIGN_CELL.findall(text))
        # The cells that the encodings disagree about tell them apart.
        telling = sorted(islice(cells, 100), key=lambda cell: sum(cell in other for other in texts.values()))
        # Of encodings that read this file alike, the commoner is likelier to suit the next.
        readings[next((one for one in LEGACY if texts.get(one) == text), encoding)] = ", ".join(telling[:3])
    return readings


def _looks_garbled(choice: Choice) -> bool:
    """Names are made of letters, so a reading with signs among them is not the one to propose."""
    return any(
        "\x7f" < sign < "\u3000" and not sign.isalpha() and sign not in PUNCTUATION for sign in choice.label
    )


def about_date_order(source: Source, name: str, unknown: UnknownDateOrderError) -> Question:
    choices = [
        Choice(way.replace("-", " ").capitalize(), ("exports", "date_order", source.kind), way)
        for way in get_args(DateOrder)
    ]
    return Question(
        f"date_order:{source.kind}",
        f'{name}, row {unknown.row}: "{unknown.text}" could have the day or the month first. Which is it? '
        "The answer is kept as exports.date_order.",
        tuple(choices[:: -1 if re.search("(?i)[ap]m$", unknown.text) else 1]),
    )


def about_unknown(source: Source, name: str) -> tuple[Question, str]:
    """The question; and what the file looks like, if there is a way of reading it to propose."""
    leave_out = Choice("Leave it out", ("exports", "files", name, "use"), False)
    proposals: list[Proposal] = []
    for tab in source.sheets if is_table(source) else ():
        source.tab = tab
        proposals += filter(None, [propose(source)])
    source.tab = None
    if not proposals:
        text = (
            f"{name} is no kind of file that Headway knows. {why_unknown(source)}. Or shall it be left out?"
        )
        return Question(f"unknown:{name}", text, (leave_out,)), ""
    proposal = min(proposals, key=lambda one: one.mapping is None)
    choices = [*_ways_of_reading(proposal, name), leave_out]
    later = ", and later files with these columns" if proposal.mapping else ""
    text = (
        f"{name} is no download that Headway knows. It looks like {proposal.what}. Read it that way{later}?"
    )
    return Question(f"unknown:{name}", text, tuple(choices)), f"it looks like {proposal.what}"


def about_marks_in_roster(source: Source, name: str) -> list[Question]:
    if (proposal := propose(source)) is None or proposal.mapping is None:
        return []
    text = f"{name} is read as a roster, but looks like {proposal.what}. Read it that way?"
    return [Question(f"unknown:{name}", text, tuple(_ways_of_reading(proposal, name)))]


def _ways_of_reading(proposal: Proposal, name: str) -> list[Choice]:
    only_a_list = ("exports", "files", name, "class_list")
    if proposal.mapping is None:
        return [Choice("Yes, a class list", only_a_list, True)]
    choices = [Choice("Yes, read it that way", MAPPINGS, [proposal.mapping])]
    return choices + (
        [Choice("No, it only lists the class", only_a_list, True)] if "items" in proposal.mapping else []
    )


def about_tab(name: str, tab: str, first: str, titles: list[str]) -> Question:
    setting = ("exports", "tabs", tab)
    choices = [
        Choice("Resits: the better mark counts", setting, "resit"),
        Choice("Other work with the same title", setting, "separate"),
        Choice("Leave the tab out", setting, "leave out"),
    ]
    # Tabs such as "Week 1" and "Week 2" are a series.
    if re.sub(r"\d+", "", tab) == re.sub(r"\d+", "", first):
        choices.insert(0, choices.pop(1))
    both = f'"{first}" and "{tab}" both have {some(titles)}'
    text = f'In {name}, the tabs {both} for the same students. What is "{tab}"?'
    return Question(f"tab:{tab}", text, tuple(choices))
