"""Moodle's marks: the gradebook, an assignment's worksheet and the quiz reports."""

import re

import numpy as np
import pandas as pd

from engine.exports.export import Export, Item, Listing, span_of
from engine.exports.people import HEADERS, SOMEONE, people_in
from engine.exports.readers.gradebook import (
    NUMERIC,
    Column,
    find_totals,
    marks_of,
    number_in,
    read_cells,
    signal_of,
    title_in,
)
from engine.exports.readers.markup import plain_text
from engine.exports.tables.read_tables import plain
from engine.exports.tables.source import Grid, Source, spellings

DOWNLOADED = (
    "Last downloaded from this course|Zuletzt aus diesem Kurs geladen|Última descarga de este curso|"
    "Último download realizado neste curso.|Dernier téléchargement depuis ce cours|最后从此课程下载"
)
REAL = "Real|Punkte|Brut|分数|实际"
PERCENT = "Percentage|Prozent|Porcentaje|Porcentagem|Percentual|Pourcentage|百分比"
LETTER = "Letter|Note|Notenstufe|Letra|Lettre|分数段"
FEEDBACK = "Feedback|Retroalimentación|Comentários|反馈"
SHOWN_AS = rf"\s*[(（]({REAL}|{PERCENT}|{LETTER}|{FEEDBACK})[)）]$"
QUIZZES = "Quiz|Test|Cuestionario|Examen|Questionário|测验"
REGISTERS = "Attendance|Anwesenheit|Asistencia|Presença|Présence|考勤"
ACTIVITIES = (
    f"{QUIZZES}|{REGISTERS}|Assignment|Aufgabe|Tarea|Tarefa|Devoir|作业|Workshop|Forum|Lesson|H5P|"
    "Interactive Content|SCORM package|External tool|Database|Glossary|Journal|Turnitin Assignment 2"
)
STATUS = "State|Status|Estado|État|Statut|状态"
STARTED = "Started on|Started|Begonnen am|Begonnen|Comenzado el|Iniciado em|Commencé le|开始时间"
COMPLETED = "Completed|Beendet|Abgeschlossen|Finalizado|Completo|Terminé|完成时间|完成于"
QUIZ_GRADE = r"(?:Grade|Mark|Bewertung|Calificación|Avaliar|Nota|Note|成绩|评分)\s*/\s*([\d.,]+)"
UNFINISHED = "In progress|Never submitted|Overdue|In Bearbeitung|En curso|Em progresso|En cours|进行中"


def read_gradebook(source: Source) -> Export | None:
    grid = source.find(SOMEONE, DOWNLOADED) or source.find(SOMEONE, pattern=rf"{SHOWN_AS}|^Course total$")
    if grid is None:
        return None
    stamps = grid.column(DOWNLOADED)
    taken = span_of(source.moments(stamps[stamps.str.fullmatch(r"\d{10}")]))
    grid = grid.only(~grid.holds("Suspended|Gesperrt|Suspendido|Suspenso", "Yes|Ja|Sí|Sim|1"))
    people, persons = people_in(grid)
    columns, suspects = [], []
    for (name, _), shown in _item_columns(grid).items():
        typed = re.match(rf"({ACTIVITIES})\s*[:：]\s*(.+)", name, re.I | re.S)
        kind, title = (plain(typed[1]), typed[2]) if typed else ("", name)
        form = next((form for form in (PERCENT, REAL, LETTER) if form in shown), None)
        if form is None:
            continue
        item = Item(
            title,
            "quiz" if kind in spellings(QUIZZES) else "practical" if kind else signal_of(title),
            total=kind in spellings(REGISTERS),
        )
        cells = grid.at(shown[form])
        if form == PERCENT and not cells.str.endswith("%").any():
            # A spreadsheet has turned 56.00 % into 56 or 0.56.
            shares = np.nan_to_num(read_cells(cells, source.path)[1]).max(initial=0) <= 1
            cells = cells.mask(cells.str.fullmatch(NUMERIC), cells + ("/1" if shares else "%"))
        columns.append(Column(item, cells, plain_text(grid.at(shown.get(FEEDBACK)))))
        suspects.append(not typed)
    items, marks = marks_of(columns, persons, source.path)
    return Export(
        source.kind,
        people,
        Listing.GRADEBOOK,
        snapshot=True,
        taken=taken[1] if taken else None,
        items=items if marks is None else find_totals(items, marks, suspects),
        marks=marks,
    )


def _item_columns(grid: Grid) -> dict[tuple[str, int], dict[str, int]]:
    """For each item (by title, and which of that title), its column for each way of showing it."""
    found = [(match[1], match[2], at) for at, match in grid.matching(f"(.+?){SHOWN_AS}").items()]
    if not found:
        first = max(grid.position(words) or 0 for words in (*HEADERS.values(), "Institution", "Department"))
        found = [(grid.headers[at], "Real", at) for at in range(first + 1, len(grid.headers))]
    items: dict[tuple[str, int], dict[str, int]] = {}
    for name, word, at in found:
        form = next(form for form in (REAL, PERCENT, LETTER, FEEDBACK) if plain(word) in spellings(form))
        if name and plain(name) not in spellings(f"{DOWNLOADED}|Suspended"):
            repeat = sum(title == name and form in shown for (title, _), shown in items.items())
            items.setdefault((name, repeat), {})[form] = at
    return items


def read_worksheet(source: Source) -> Export | None:
    maximum, grade = "Maximum Grade|Bestwertung|Calificación máxima", "Grade|Bewertung|Calificación"
    if (grid := source.find("Identifier|ID|Identificador", STATUS, grade, maximum)) is None:
        return None
    people, persons = people_in(grid, id="ID number|ID-Nummer|Número de ID")
    title = title_in(source.path, r"^Grades-[^-]*-|-+\d+$")
    top = number_in(next(iter(grid.column(maximum)[persons >= 0].mode()), ""), source.path, 2)
    submitted = grid.column(STATUS).str.match(r"(?i)submitted|zur bewertung abgegeben|enviado")
    times = source.moments(grid.column("Last modified (submission)|Zuletzt geändert (Abgabe)"))
    workflow = "Marking workflow state|Marking workflow"
    column = Column(
        Item(title, "practical", top, from_file_name=True, tells_release=grid.position(workflow) is not None),
        grid.column(grade),
        plain_text(grid.column("Feedback comments|Feedback als Kommentar|Comentarios de retroalimentación")),
        times.where(submitted),
        submitted,
        ~grid.holds(workflow, "Released") & (grid.column(workflow) != "")
        | grid.column(STATUS).str.contains("(?i)in marking|marking completed|in review|ready for release"),
    )
    items, marks = marks_of([column], persons, source.path)
    return Export(source.kind, people, Listing.LIST, True, span=span_of(times), items=items, marks=marks)


def read_quiz(source: Source) -> Export | None:
    """The grades report and the responses report: one row for each attempt."""
    if (grid := source.find(SOMEONE, STARTED, COMPLETED, pattern=f"^{QUIZ_GRADE}$")) is None:
        return None
    people, persons = people_in(grid)
    grid, persons = grid.only(pd.Series(persons >= 0, grid.body.index)), persons[persons >= 0]
    position, grade = next(iter(grid.matching(QUIZ_GRADE).items()))
    both = source.moments(pd.concat([grid.column(COMPLETED), grid.column(STARTED)]))
    ended, started = both.iloc[: len(persons)], both.iloc[len(persons) :]
    finished = ended.notna() & ~grid.holds(STATUS, UNFINISHED)
    title = title_in(source.path, r"^[^-]*-(?=.+-(grades|responses)$)|-(grades|responses)$")
    item = Item(title, "quiz", number_in(grade[1], source.path, 1), from_file_name=True)
    column = Column(
        item, grid.at(position).where(finished, ""), times=ended.fillna(started), submitted=finished
    )
    items, marks = marks_of([column], persons, source.path)

    answers = []
    attempts = pd.DataFrame({"person": persons, "at": ended}, index=ended.index)
    for at, header in grid.matching(r"(?:Q|F|P)\.?\s*(\d+)\s*/\s*([\d.,]+)").items():
        points = read_cells(grid.at(at), source.path)[1]
        lost = points < (number_in(header[2], source.path, 1) or 0) - 0.005
        rows = attempts.assign(
            number=int(header[1]), question="", wrong=lost | (grid.at(at) == "-"), scored=True
        )
        answers.append(rows[finished])
    for at, header in grid.matching(r"(?:Response|Antwort|Respuesta|Resposta|Réponse)\s*(\d+)").items():
        right = grid.column(
            f"Right answer {header[1]}|Richtige Antwort {header[1]}|Respuesta correcta {header[1]}"
        )
        # A question's text runs on into its choices, each after a line break and a colon.
        question = grid.column(f"Question {header[1]}|Frage {header[1]}|Pregunta {header[1]}").str.replace(
            r"(?s)\s*\n\s*: .*", "", regex=True
        )
        wrong = ~right.isin(["", "-"]) & (grid.at(at).map(_choices) != right.map(_choices))
        answers.append(
            attempts.assign(number=int(header[1]), question=question, wrong=wrong, scored=False)[finished]
        )
    return Export(
        source.kind,
        people,
        span=span_of(both),
        notes=(f"{len(persons):,} attempts, {finished.sum():,} of them finished; the best one counts",),
        items=items,
        marks=marks,
        answers=pd.concat(answers) if answers else None,
    )


def _choices(response: str) -> str:
    return ";".join(sorted(plain(choice) for choice in response.split(";")))
