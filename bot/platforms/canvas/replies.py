"""The parts of Canvas's replies that Headway uses, under Canvas's own names."""

from pydantic import AwareDatetime, BaseModel

Moment = AwareDatetime | None


class Dates(BaseModel):
    start_at: Moment = None
    end_at: Moment = None


class Course(Dates):
    name: str
    original_name: str | None = None
    """Given if `name` is the teacher's own nickname for the course."""
    time_zone: str | None = None
    term: Dates | None = None
    apply_assignment_group_weights: bool | None = False
    hide_final_grades: bool | None = False


class Section(BaseModel):
    id: int
    name: str


class User(BaseModel):
    id: int
    name: str
    sortable_name: str = ""
    email: str | None = None
    sis_user_id: str | None = None
    login_id: str | None = None


class Grades(BaseModel):
    current_score: float | None = None
    """Of posted marks only."""


class Enrollment(BaseModel):
    type: str
    enrollment_state: str
    course_section_id: int
    created_at: AwareDatetime
    last_activity_at: Moment = None
    grades: Grades = Grades()
    user: User


class Assignment(BaseModel):
    id: int
    name: str
    html_url: str = ""
    due_at: Moment = None
    lock_at: Moment = None
    points_possible: float | None = None
    grading_type: str = "points"
    submission_types: list[str] = []
    published: bool = True
    omit_from_final_grade: bool | None = False
    quiz_id: int | None = None
    is_quiz_lti_assignment: bool = False


class Rules(BaseModel):
    drop_lowest: int = 0
    drop_highest: int = 0
    never_drop: list[int] = []


class AssignmentGroup(BaseModel):
    name: str
    group_weight: float | None = None
    rules: Rules | None = None
    assignments: list[Assignment] = []


class Comment(BaseModel):
    author_id: int | None = None
    comment: str | None = None


class Answer(BaseModel):
    question_id: int
    correct: bool | str | None = None
    """Also "partial", and "defined" or "undefined" for what is marked by hand."""


class Attempt(BaseModel):
    score: float | None = None
    attempt: int | None = None
    submission_data: list[Answer] | dict[str, object] | None = None
    """A table while the attempt is in progress."""


class Submission(BaseModel):
    assignment_id: int
    user_id: int
    workflow_state: str
    score: float | None = None
    entered_score: float | None = None
    grade: str | None = None
    excused: bool | None = None
    posted_at: Moment
    submitted_at: Moment = None
    cached_due_date: Moment = None
    late_policy_status: str | None = None
    custom_grade_status_id: int | None = None
    grade_matches_current_submission: bool = True
    assignment_visible: bool = True
    submission_comments: list[Comment] = []
    submission_history: list[Attempt | None] = []


class StudentSubmissions(BaseModel):
    submissions: list[Submission]


class Quiz(BaseModel):
    id: int
    hide_results: str | None = None
    one_time_results: bool | None = False
    show_correct_answers: bool | None = True
    show_correct_answers_last_attempt: bool | None = False
    show_correct_answers_at: Moment = None
    hide_correct_answers_at: Moment = None


class Question(BaseModel):
    id: int
    question_text: str | None = None
    neutral_comments: str | None = None
    neutral_comments_html: str | None = None


class GroupTopic(BaseModel):
    id: int
    group_id: int


class Author(BaseModel):
    id: int | None = None


class Topic(BaseModel):
    id: int
    message: str | None = None
    author: Author | None = None
    posted_at: Moment = None
    last_reply_at: Moment = None
    discussion_subentry_count: int = 0
    published: bool = True
    group_topic_children: list[GroupTopic] = []


class Entry(BaseModel):
    id: int
    user_id: int | None = None
    message: str | None = None
    created_at: Moment = None
    deleted: bool = False
    replies: list["Entry"] = []


class View(BaseModel):
    view: list[Entry]
    new_entries: list[Entry] = []


class Activity(BaseModel):
    page_views: dict[AwareDatetime, int]
