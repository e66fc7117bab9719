"""The questions that each student got wrong, with the instructor's explanations."""

import numpy as np
import pandas as pd

from engine.exports.marks.markbook import Markbook
from engine.exports.tables.read_tables import plain

ATTEMPT = ["student", "item", "at"]


def wrong_answers(book: Markbook, marks: pd.DataFrame) -> pd.DataFrame:
    """Details of kind "wrong_answer", from the attempt that counts, once classmates have taken the quiz."""
    frames = [
        rows.assign(item=book.catalogue.positions[file][0]) for file, rows in book.course.each("answers")
    ]
    if not frames:
        return marks.iloc[:0]
    answers = pd.concat(frames, ignore_index=True)
    answers = answers[answers["at"].to_numpy() == book.best_attempt[answers["student"], answers["item"]]]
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
    short = marks[(marks["kind"] == "mark") & marks["finished"] & (marks["value"] < 100)]
    wrong: pd.DataFrame = answers[answers["wrong"]].merge(short, on=["student", "item"])

    explained = {}
    for file in book.course.files:
        if (table := file.download.export.explanations) is not None:
            for quiz, question, explanation in table.to_numpy().tolist():
                explained[book.catalogue.find(quiz), plain(question).removeprefix("q").lstrip(".")] = (
                    explanation
                )
    titles, texts = [], []
    for item, quiz, number, question, fixed in (
        wrong[["item", "title", "number", "question", "fixed"]].to_numpy().tolist()
    ):
        by_number = explained.get((item, str(number)), "") if fixed else ""
        texts.append(explained.get((item, plain(question).removeprefix("q").lstrip(".")), by_number))
        titles.append(" ".join(question.split()) or f"{quiz}, Q{number}")
    return wrong.assign(kind="wrong_answer", title=titles, text=texts, score=np.nan)
