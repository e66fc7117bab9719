"""Moodle's quizzes: attempts that await a mark, and the wrong answers that students may look back at."""

from collections.abc import Mapping
from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser

from bot.platforms.fetching import RECENT, Occasion, carry_wrong_answers, enrolled
from bot.platforms.moodle import replies
from bot.platforms.moodle.api import ACCOUNT_GONE, MoodleApi
from engine.pulls.records import Pull, WrongAnswer, key_of

HIGHEST, FIRST = 1, 3
"""Two of the ways to mark several attempts. For the average and the last, the last is looked at."""
WRONG = ("gradedwrong", "gradedpartial", "mangrwrong", "mangrpartial", "gaveup")
REVIEWS_A_REQUEST = 25
Taken = tuple[str, str]
"""A student, and the key of a quiz's work."""


def list_quizzes(api: MoodleApi) -> dict[int, replies.Quiz]:
    """By course module id."""
    found = api.call(replies.Quizzes, "mod_quiz_get_quizzes_by_courses", courseids=[api.course_id])
    return {quiz.coursemodule: quiz for quiz in found.quizzes}


class QuizReader:
    def __init__(self, api: MoodleApi, quizzes: Mapping[str, replies.Quiz], functions: set[str]) -> None:
        """`quizzes` are by the key of their work, and `functions` are those that the site offers."""
        self.api, self.quizzes = api, quizzes
        newer = "mod_quiz_get_user_quiz_attempts"
        self.attempts_function = newer if newer in functions else "mod_quiz_get_user_attempts"

    def read(self, occasion: Occasion, pull: Pull) -> None:
        for key, quiz in self.quizzes.items():
            # The mobile service can't read a quiz's overrides.
            pull.work[key] = replace(
                pull.work[key],
                due=quiz.timeclose,
                deadlines_complete=not quiz.timeclose,
                tells_submission=True,
            )
        cells = {
            (student, key): pull.cells[key_of(student, key)]
            for key, quiz in self.quizzes.items()
            if pull.work[key].visible and (quiz.timeopen or occasion.now) <= occasion.now
            for student in enrolled(pull)
            if key_of(student, key) in pull.cells
        }
        unmarked = [taken for taken, cell in cells.items() if cell.state == "missing"]
        for taken, attempts in self._finished(unmarked, "Attempts").items():
            at = attempts[-1].timefinish
            pull.cells[key_of(*taken)] = replace(cells[taken], state="submitted", handed_in=at)

        since = occasion.now - RECENT
        short = [
            (student, key)
            for (student, key), cell in cells.items()
            if cell.points is not None
            and cell.points < (pull.work[key].maximum or 0)
            and max(cell.handed_in or since, pull.work[key].due or since) > since
        ]
        self._read_wrong_answers(short, occasion.before, pull)

    def _finished(self, which: list[Taken], task: str) -> dict[Taken, list[replies.Attempt]]:
        calls = [self._arguments(taken) | {"status": "all"} for taken in which]
        found = self.api.each(replies.Attempts, self.attempts_function, calls, task)
        finished = {
            taken: [attempt for attempt in reply.attempts if attempt.state in ("finished", "submitted")]
            for taken, reply in zip(which, found, strict=True)
            if reply
        }
        return {taken: attempts for taken, attempts in finished.items() if attempts}

    def _read_wrong_answers(self, which: list[Taken], before: Pull, pull: Pull) -> None:
        """Only what the quiz's review options show to that student now."""
        calls = [self._arguments(taken) for taken in which]
        found = self.api.each(replies.ReviewOptions, "mod_quiz_get_combined_review_options", calls, "Quizzes")
        shown = {
            taken: {option.name for option in reply.alloptions if option.value}
            for taken, reply in zip(which, found, strict=True)
            if reply
        }
        new = []
        for taken, options in shown.items():
            if not options & {"feedback", "generalfeedback", "rightanswer"}:
                continue
            explained = any(answer.explanation for answer in before.wrong_answers.get(key_of(*taken), ()))
            withdrawn = explained and "generalfeedback" not in options
            if withdrawn or not carry_wrong_answers(pull, before, key_of(*taken)):
                new.append(taken)
        counted = {
            taken: _counted(attempts, self.quizzes[taken[1]].grademethod)
            for taken, attempts in self._finished(new, "Marked attempts").items()
        }
        reviews = self.api.each(
            replies.Review,
            "mod_quiz_get_attempt_review",
            [{"attemptid": attempt.id} for attempt in counted.values()],
            "Wrong answers",
            REVIEWS_A_REQUEST,
            (*ACCOUNT_GONE, "noreviewattempt"),
        )
        for taken, review in zip(counted, reviews, strict=True):
            pull.wrong_answers[key_of(*taken)] = tuple(
                _wrong_answer(question, "generalfeedback" in shown[taken])
                for question in (review.questions if review else ())
                if question.state in WRONG and question.number
            )

    def _arguments(self, taken: Taken) -> dict[str, object]:
        return {"quizid": self.quizzes[taken[1]].id, "userid": int(taken[0])}


def _counted(attempts: list[replies.Attempt], method: int) -> replies.Attempt:
    if method == HIGHEST:
        return max(reversed(attempts), key=lambda attempt: attempt.sumgrades or 0)
    return attempts[0 if method == FIRST else -1]


def _wrong_answer(question: replies.Question, explained: bool) -> WrongAnswer:
    page = LexborHTMLParser(question.html)
    # Some kinds of question have their answer boxes, with the marking, inside their text.
    for box in page.css(".qtext .subquestion, .qtext select, .qtext input, .qtext .accesshide"):
        box.replace_with("…")
    text, explanation = (
        (node.inner_html or "") if (node := page.css_first(part)) else ""
        for part in (".qtext", ".generalfeedback")
    )
    return WrongAnswer(question.number or question.slot, text, explanation if explained else "")
