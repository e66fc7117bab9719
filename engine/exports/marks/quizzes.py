"""The questions that each student got wrong, with the instructor's explanations."""

import re

import numpy as np
import pandas as pd

from engine.exports.marks.markbook import Markbook
from engine.exports.tables.read_tables import plain
from engine.short_list import some

ATTEMPT = ["student", "item", "at"]


def wrong_answers(book: Markbook, marks: pd.DataFrame) -> pd.DataFrame:
    """Details of kind "wrong_answer", from the attempt that counts, once classmates have taken the quiz."""
    found = list(book.course.each("answers"))
    # A pull holds just the answers that students can see now, and only from the attempts that count.
    pulls = [file for file, _ in found if file.download.export.authoritative]
    frames = [
        rows.assign(item=book.catalogue.positions[file][rows["item"]], counts=file in pulls)
        for file, rows in found
        if file not in pulls[:-1]
    ]
    answers = pd.concat(frames, ignore_index=True) if frames else None
    explained = _explanations(book, answers)
    if answers is None:
        return marks.iloc[:0]
    best = answers["at"].to_numpy() == book.best_attempt[answers["student"], answers["item"]]
    pulled = answers.groupby(["student", "item"])["counts"].transform("any")
    answers = answers[answers["counts"] | (best & ~pulled)]
    # Points say more than comparing a response with one right answer does, but only responses have the text.
    answers["question"] = (
        answers["question"]
        .replace("", None)
        .groupby([answers[key] for key in (*ATTEMPT, "number")])
        .transform("last")
        .fillna("")
    )
    answers["file"] = np.arange(len(answers))
    answers = answers.sort_values(["scored", "file"]).drop_duplicates([*ATTEMPT, "number"], keep="last")
    # With random questions, a number is only a position.
    answers["fixed"] = answers.groupby(["item", "number"])["question"].transform("nunique") == 1
    short = marks[(marks["kind"] == "mark") & (marks["value"] < 100)]
    wrong: pd.DataFrame = answers[answers["wrong"]].merge(short, on=["student", "item"])
    wrong = wrong[wrong["finished"] | wrong["counts"]]

    titles, texts = [], []
    for item, quiz, number, question, fixed, stated in (
        wrong[["item", "title", "number", "question", "fixed", "explanation"]].to_numpy().tolist()
    ):
        by_number = explained.get((item, str(number)), "") if fixed else ""
        texts.append(explained.get((item, _key(question)), by_number) or stated)
        titles.append(" ".join(question.split()) or f"{quiz}, Q{number}")
    return wrong.assign(kind="wrong_answer", title=titles, text=texts, score=np.nan)


def _explanations(book: Markbook, answers: pd.DataFrame | None) -> dict[tuple[int | None, str], str]:
    """By quiz, and the question's number or text. Those that fit no question are reported."""
    asked: dict[int | None, set[str]] = {}
    if answers is not None:
        questions = answers[["item", "number", "question"]].drop_duplicates()
        for item, number, question in questions.to_numpy().tolist():
            asked.setdefault(item, set()).update((str(number), _key(question)))
    explained = {}
    for file in book.course.files:
        if (table := file.download.export.explanations) is None:
            continue
        unmatched = []
        for row, quiz, question, explanation in table.itertuples():
            item = book.catalogue.find(quiz)
            explained[item, _key(question)] = explanation
            if item not in asked:
                unmatched.append(f'row {row} (no quiz report is titled "{quiz}")')
            elif _key(question) not in asked[item]:
                unmatched.append(f'row {row} ("{quiz}" has no question "{question[:40]}")')
        if unmatched:
            note = f"explanations that fit no question so far: {some(unmatched)}"
            book.findings.attention[file.download.name].append(note)
    return explained


def _key(question: str) -> str:
    """A question's text or number, however "Q. 2" is written."""
    return re.sub(r"^(?:q|question)\.?(?=\d+$)", "", plain(question))
