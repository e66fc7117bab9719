"""Wrong answers in classic quizzes. New Quizzes give theirs only through a report that must be created."""

import html
from datetime import datetime

from bot.platforms.canvas import replies
from bot.platforms.canvas.api import CanvasApi
from bot.platforms.canvas.marks import MARKS
from bot.platforms.fetching import RECENT, Occasion, carry_wrong_answers, enrolled
from engine.pulls.records import Pull, WrongAnswer, key_of

QUIZZES = "Manage Assignments and Quizzes - edit"


def read_wrong_answers(
    api: CanvasApi, assignments: dict[str, replies.Assignment], occasion: Occasion, pull: Pull
) -> None:
    since = occasion.now - RECENT
    short = {
        key: [
            student
            for student in enrolled(pull)
            if (cell := pull.cells[key_of(student, key)]).points is not None
            and cell.points < (assignment.points_possible or 0)
            and max(cell.handed_in or since, assignment.due_at or since) > since
        ]
        for key, assignment in assignments.items()
        if assignment.quiz_id
    }
    if not any(short.values()):
        return
    shown = {
        quiz.id for quiz in api.each(replies.Quiz, "quizzes", QUIZZES) if _shows_answers(quiz, occasion.now)
    }
    for key, students in short.items():
        if (quiz := assignments[key].quiz_id) not in shown:
            continue
        new = {one for one in students if not carry_wrong_answers(pull, occasion.before, key_of(one, key))}
        if not new:
            continue
        questions = {one.id: one for one in api.each(replies.Question, f"quizzes/{quiz}/questions", QUIZZES)}
        query = {"include[]": ["submission_history"]}
        for submission in api.each(replies.Submission, f"assignments/{key}/submissions", MARKS, query):
            if str(submission.user_id) in new:
                pull.wrong_answers[key_of(submission.user_id, key)] = _wrong(submission, questions)


def _shows_answers(quiz: replies.Quiz, now: datetime) -> bool:
    """Whether every student who has taken it can now see their answers and the right ones."""
    held_back = quiz.hide_results or quiz.one_time_results or quiz.show_correct_answers_last_attempt
    in_time = (quiz.show_correct_answers_at or now) <= now <= (quiz.hide_correct_answers_at or now)
    return bool(quiz.show_correct_answers and in_time and not held_back)


def _wrong(submission: replies.Submission, questions: dict[int, replies.Question]) -> tuple[WrongAnswer, ...]:
    """From the attempt whose score was kept, or else the last. A question drawn from a bank has no text."""
    attempts = [one for one in submission.submission_history if one and isinstance(one.submission_data, list)]
    kept = max(
        attempts, key=lambda one: (one.score == submission.entered_score, one.attempt or 0), default=None
    )
    answers = kept.submission_data if kept and isinstance(kept.submission_data, list) else []
    return tuple(
        WrongAnswer(
            number,
            question.question_text,
            question.neutral_comments_html or html.escape(question.neutral_comments or ""),
        )
        for number, answer in enumerate(answers, 1)
        if answer.correct in (False, "partial")
        and (question := questions.get(answer.question_id))
        and question.question_text
    )
