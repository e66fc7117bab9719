"""A made-up course, six weeks into its term, with everything that a careless reader would get wrong."""

from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

ZONE = ZoneInfo("America/Chicago")
START = date(2026, 11, 16)
THEMES = ("Cells", "Membranes", "Enzymes", "Respiration", "Photosynthesis", "Genetics", "Evolution")
TEACHER, TUTOR = 15, 16


def on(week, day=0, hour=0, minute=0):
    return datetime.combine(START + timedelta(weeks=week - 1, days=day), time(hour, minute), ZONE)


MONDAY_AFTER_WEEK_6 = on(7, 0, 8)


@dataclass
class Student:
    number: int
    login: str
    name: str
    group: str
    id: str
    joined: datetime = field(default_factory=lambda: on(0, 2, 10))
    suspended: bool = False
    visits: list = field(default_factory=list)

    @property
    def email(self):
        return f"{self.login}@example.org"


@dataclass
class Work:
    number: int
    module: int
    instance: int
    title: str
    category: str
    due: datetime
    maximum: float
    steps: tuple = ()
    questions: tuple = ()
    """Of a quiz, each with its explanation."""
    marks_hidden: bool = False
    visible: bool = True
    shows_answers: bool = True
    only_group: str = ""


@dataclass
class Cell:
    points: float | None = None
    handed_in: datetime | None = None
    draft: bool = False
    comment: str = ""
    hidden: bool = False
    unreleased: bool = False
    excused: bool = False
    extension: datetime | None = None
    override: datetime | None = None
    attempts: tuple = ()
    """Each has a character a question: 1 right, 0 wrong, ? not marked yet."""


@dataclass
class Post:
    number: int
    author: int
    at: datetime
    text: str
    private: bool = False


@dataclass
class Course:
    students: list
    work: list
    categories: dict
    """Each one's weight, and how many marks it drops."""
    cells: dict = field(default_factory=dict)
    threads: dict = field(default_factory=dict)
    pages: dict = field(default_factory=dict)
    """By module: a title and a week."""
    completed: dict = field(default_factory=dict)
    now: datetime = MONDAY_AFTER_WEEK_6

    def student(self, who):
        return next(one for one in self.students if who in (one.login, one.number))

    def piece(self, title):
        return next(one for one in self.work if one.title == title)

    def cell(self, who, title):
        return self.cells.setdefault((self.student(who).number, title), Cell())

    def peek(self, student, work):
        return self.cells.get((student.number, work.title)) or Cell()

    def last_visit(self, student):
        return max((at for at in student.visits if at <= self.now), default=None)

    def is_for(self, student, work):
        return work.only_group in ("", student.group)


CELLS = (
    ("Which organelle makes most of a cell's ATP?", "Mitochondria make ATP by respiration."),
    ("Plant cells have a wall.", "The wall is made of cellulose."),
    ("The nucleus holds the DNA.", "Nearly all DNA is in the nucleus."),
    ("Ribosomes make proteins.", "They translate RNA."),
)
GENETICS = (
    ("Alleles are forms of a gene.", "Each parent gives one allele."),
    ("A recessive trait needs two copies.", "One dominant copy masks it."),
    ("Explain a test cross.", "Cross with a recessive homozygote."),
)
# Name, group; Lab 1, Lab 2, Poster, Essay, Lab 3, Lab 4, the two quizzes; visits and posts in each week.
CLASS = """\
Amara Okafor  A 18 19 3 88    46 17 1111      111 444444 111111
Ben Carter    A 12 14 2 61    33 13 0101,1101 101 223232 101010
Chloé Dubois  A 16 15 2 72    in 16 1110      11? 333333 111111
Diego Ramos   A 9  -  1 draft -  -  0100      -   321100 100000
Wei Li        A 19 18 3 91    47 20 1111      111 444434 111111
Wei Li        B 7  8  1 35    18 6  0001      000 111111 010000
Farah Haddad  B 15 16 2 70    -  14 1011      -   333312 111100
Gus O'Neill   B 14 5  2 64    35 15 1110,0100 110 232323 010101
Hana Sato     B 4  17 3 79    42 18 1111      111 133333 011111
Ivan Petrov   B 10 9  - -     -  -  0011      -   221000 110000
Jo Mensah     A -  -  2 66    36 14 -         011 002333 001111
Kiran Rao     B 13 12 2 58    -  11 1100      -   222222 000000"""
VISIT_TIMES = ((2, 14, 0), (3, 19, 0), (6, 23, 35), (0, 11, 0))


def biology(students=12):
    """With more than twelve students, the rest repeat the first twelve's records under other names."""
    work = [
        Work(5, 16, 1, "Lab 1", "Labs", on(1, 4, 17), 20),
        Work(6, 17, 2, "Lab 2", "Labs", on(2, 4, 17), 20),
        Work(7, 18, 3, "Poster", "Written work", on(3, 4, 17), 3, ("Not yet", "Competent", "Excellent")),
        Work(8, 19, 4, "Essay", "Written work", on(4, 4, 17), 100),
        Work(9, 20, 5, "Lab 3", "Labs", on(5, 4, 17), 50),
        Work(10, 21, 6, "Lab 4", "Labs", on(6, 4, 17), 20, marks_hidden=True),
        Work(12, 23, 1, "Cells quiz", "Quizzes", on(2, 6, 23, 59), 10, questions=CELLS),
        Work(13, 24, 2, "Genetics check", "Quizzes", on(6, 6, 23, 59), 10, questions=GENETICS),
        Work(11, 22, 7, "Final project", "Written work", on(12, 4, 17), 100),
    ]
    course = Course([], work, {"Labs": (40, 1), "Quizzes": (20, 0), "Written work": (40, 0)})
    for week, theme in enumerate(THEMES, 1):
        course.pages |= {
            2 * week: (f"Week {week} video: {theme}", week),
            2 * week + 1: (f"Reading: {theme}", week),
        }
        if week < 7:
            course.threads[week] = [Post(week, TEACHER, on(week, 0, 9), f"What did you learn about {theme}?")]
    rows = [line.split() for line in CLASS.splitlines()]
    for at in range(students):
        given, family, group, *marks, visits, posts = rows[at % 12]
        name = f"{given} {family}" if at < 12 else f"{given} {family}-{at + 1}"
        student = Student(
            at + (3 if at < 12 else 5), f"s{at + 1:02}", name, f"Group {group}", f"0026{at + 1:02}"
        )
        course.students.append(student)
        _add_marks(course, student, marks)
        _add_activity(course, student, visits, posts)

    course.student("s10").suspended = True
    course.student("s11").joined = on(3, 1, 9)
    course.student("s12").id = ""
    course.cell("s02", "Lab 1").handed_in = on(2, 1, 10)
    course.cell("s09", "Lab 1").excused = True
    course.cell("s08", "Lab 2").hidden = True
    course.cell("s01", "Essay").unreleased = course.cell("s06", "Essay").unreleased = True
    course.cell("s07", "Lab 3").extension = on(8, 4, 17)
    course.cell("s12", "Lab 3").override = on(8, 2, 17)
    course.cell("s07", "Genetics check").override = on(8, 6, 23, 59)
    course.cell("s12", "Genetics check").draft = True
    course.cell("s06", "Lab 3").comment = "Check your units: 3 < 5."
    course.cell("s04", "Poster").comment = "Add your sources."
    course.cell("s08", "Lab 2").comment = "HIDDEN: on hold."
    course.cell("s06", "Lab 4").comment = "HIDDEN: see me."
    course.cell("s06", "Essay").comment = "HIDDEN: needs a rewrite."
    course.threads[2].append(Post(7, course.student("s06").number, on(2, 3, 9), "PRIVATE: a reply.", True))
    return course


def _add_marks(course, student, marks):
    for work, mark in zip(course.work, marks, strict=False):
        if mark == "-":
            continue
        week = (work.due.date() - START).days // 7 + 1
        cell = course.cells[student.number, work.title] = Cell(handed_in=on(week, 2, 14, 20))
        if work.questions:
            cell.attempts = tuple(mark.split(","))
            best = max(attempt.count("1") for attempt in cell.attempts)
            cell.points = None if "?" in mark else round(work.maximum * best / len(work.questions), 5)
        elif mark == "draft":
            cell.handed_in, cell.draft = None, True
        elif mark != "in":
            cell.points = int(mark)


def _add_activity(course, student, visits, posts):
    for week, (count, posted) in enumerate(zip(visits, posts, strict=True), 1):
        times = [on(week, *when) for when in VISIT_TIMES[: int(count)]]
        student.visits += times
        course.completed |= {
            (student.number, page): at for page, at in zip((2 * week + 1, 2 * week), times, strict=False)
        }
        if posted == "1":
            text = f"I learnt how {THEMES[week - 1].lower()} work, and next time I will test myself first."
            course.threads[week].append(
                Post(100 * student.number + week, student.number, on(week, 2, 14, 10), text)
            )
