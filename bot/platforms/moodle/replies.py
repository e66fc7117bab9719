"""The parts of Moodle's replies that Headway uses, under Moodle's own names."""

import html
from typing import Annotated

from pydantic import AfterValidator, AwareDatetime, BaseModel, BeforeValidator, Field

Moment = Annotated[AwareDatetime | None, BeforeValidator(lambda seconds: seconds or None)]
"""Unix seconds, with 0 for none."""
Name = Annotated[str, BeforeValidator(lambda text: text or ""), AfterValidator(html.unescape)]


class Named(BaseModel):
    name: Name
    id: int = 0


class SiteInfo(BaseModel):
    functions: list[Named]


class Course(BaseModel):
    fullname: Name
    startdate: Moment = None
    enddate: Moment = None
    format: str = ""
    showgrades: bool = True
    enablecompletion: bool = False


class Courses(BaseModel):
    courses: list[Course]


class Date(BaseModel):
    timestamp: Moment
    dataid: str = ""


class Module(BaseModel):
    id: int
    name: Name
    modname: str
    instance: int = 0
    url: str = ""
    visible: bool = True
    availability: str | None = None
    completion: int = 0
    dates: list[Date] = []
    customdata: str = ""


class CourseSection(BaseModel):
    id: int
    section: int = 0
    component: str | None = None
    modules: list[Module]


class ModuleSettings(BaseModel):
    scale: str = ""
    gradepass: str = ""


class ModuleDetails(BaseModel):
    cm: ModuleSettings


class Event(BaseModel):
    modulename: str | None = None
    instance: int | None = None
    eventtype: str
    timestart: Moment


class Events(BaseModel):
    events: list[Event]


class Role(BaseModel):
    shortname: str


class User(BaseModel):
    id: int
    fullname: Name
    firstname: Name = ""
    email: str = ""
    username: str = ""
    lastcourseaccess: Moment = None
    groups: list[Named] = []
    roles: list[Role] = []


class GradedUser(BaseModel):
    id: int
    suspended: bool = False
    """The account is, on the whole site."""


class GradedUsers(BaseModel):
    users: list[GradedUser]


class Table(BaseModel):
    html: str


class ListedItem(BaseModel):
    id: int
    itemname: Name
    category: Name = ""


class ListedItems(BaseModel):
    gradeItems: list[ListedItem]


class Grade(BaseModel):
    id: int
    itemname: Name
    itemtype: str
    itemmodule: str | None = None
    iteminstance: int | None = None
    itemnumber: int | None = None
    categoryid: int | None = None
    outcomeid: int | None = None
    cmid: int | None = None
    weightraw: float | None = None
    status: str = ""
    graderaw: float | None = None
    gradeformatted: str = ""
    gradeishidden: bool | None = None
    gradeneedsupdate: bool = False
    gradedatesubmitted: Moment = None
    grademin: float = 0
    grademax: float | None = None
    rangeformatted: Name = ""
    feedback: str | None = None


class StudentGrades(BaseModel):
    useridnumber: str | None = None
    gradeitems: list[Grade]


class Report(BaseModel):
    usergrades: list[StudentGrades]


class TableCell(BaseModel):
    id: str = ""
    style: str = Field("", alias="class")
    content: str = ""


class TableRow(BaseModel):
    itemname: TableCell | None = None


class GradeTable(BaseModel):
    tabledata: list[TableRow | list[object]]
    """PHP sends an empty row as a list."""


class GradeTables(BaseModel):
    tables: list[GradeTable]


class Assignment(BaseModel):
    id: int
    cmid: int
    duedate: Moment
    cutoffdate: Moment
    nosubmissions: bool
    introfiles: list[object] = []


class CourseAssignments(BaseModel):
    assignments: list[Assignment]


class Assignments(BaseModel):
    courses: list[CourseAssignments]


class Submission(BaseModel):
    userid: int
    status: str
    timemodified: Moment


class Flags(BaseModel):
    userid: int
    extensionduedate: Moment
    workflowstate: str | None = None


class AssignmentRows(BaseModel):
    assignmentid: int
    submissions: list[Submission] = []
    userflags: list[Flags] = []


class RowsByAssignment(BaseModel):
    assignments: list[AssignmentRows]


class Participant(BaseModel):
    id: int
    submitted: bool
    duedate: Moment = None


class Quiz(BaseModel):
    id: int
    coursemodule: int
    timeopen: Moment = None
    timeclose: Moment = None
    grademethod: int = 1
    introfiles: list[object] = []


class Quizzes(BaseModel):
    quizzes: list[Quiz]


class Attempt(BaseModel):
    id: int
    state: str
    timefinish: Moment = None
    sumgrades: float | None = None


class Attempts(BaseModel):
    attempts: list[Attempt]


class Option(BaseModel):
    name: str
    value: int


class ReviewOptions(BaseModel):
    alloptions: list[Option]


class Question(BaseModel):
    slot: int
    number: int | None = None
    state: str = ""
    html: str


class Review(BaseModel):
    questions: list[Question]


class Forum(BaseModel):
    id: int
    cmid: int
    type: str
    numdiscussions: int = 1


class Discussion(BaseModel):
    discussion: int
    timemodified: int
    numreplies: int


class Discussions(BaseModel):
    discussions: list[Discussion]


class Author(BaseModel):
    id: int | None = None


class Post(BaseModel):
    id: int
    author: Author
    message: str
    hasparent: bool
    timecreated: Moment
    isdeleted: bool
    isprivatereply: bool


class Posts(BaseModel):
    posts: list[Post]


class Status(BaseModel):
    cmid: int
    state: int
    timecompleted: Moment


class Statuses(BaseModel):
    statuses: list[Status]
