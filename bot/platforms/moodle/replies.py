"""The parts of Moodle's replies that Headway uses, under Moodle's own names."""

import html
from typing import Annotated

from pydantic import AfterValidator, AwareDatetime, BeforeValidator

from bot.platforms.site import Reply

Moment = Annotated[AwareDatetime | None, BeforeValidator(lambda seconds: seconds or None)]
"""Unix seconds, with 0 for none."""
Name = Annotated[str, BeforeValidator(lambda text: text or ""), AfterValidator(html.unescape)]


class Named(Reply):
    name: Name
    id: int = 0


class SiteInfo(Reply):
    functions: list[Named]


class Course(Reply):
    fullname: Name
    startdate: Moment = None
    enddate: Moment = None
    format: str = ""
    showgrades: bool = True
    enablecompletion: bool = False


class Courses(Reply):
    courses: list[Course]


class Date(Reply):
    timestamp: Moment
    dataid: str = ""


class Module(Reply):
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


class CourseSection(Reply):
    id: int
    section: int = 0
    visible: bool = True
    availabilityinfo: str = ""
    component: str | None = None
    modules: list[Module]


class ModuleSettings(Reply):
    scale: str = ""
    gradepass: str = ""


class ModuleDetails(Reply):
    cm: ModuleSettings


class Event(Reply):
    modulename: str | None = None
    instance: int | None = None
    eventtype: str
    timestart: Moment


class Events(Reply):
    events: list[Event]


class Role(Reply):
    shortname: str


class User(Reply):
    id: int
    fullname: Name
    firstname: Name = ""
    email: str = ""
    username: str = ""
    lastcourseaccess: Moment = None
    groups: list[Named] = []
    roles: list[Role] = []


class GradedUsers(Reply):
    users: list[User]


class Table(Reply):
    html: str


class ListedItem(Reply):
    id: int
    itemname: Name
    category: Name = ""


class ListedItems(Reply):
    gradeItems: list[ListedItem]


class Grade(Reply):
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


class StudentGrades(Reply):
    useridnumber: str | None = None
    gradeitems: list[Grade]


class Report(Reply):
    usergrades: list[StudentGrades]


class Assignment(Reply):
    id: int
    cmid: int
    duedate: Moment
    cutoffdate: Moment
    nosubmissions: bool
    introfiles: list[Reply] = []


class CourseAssignments(Reply):
    assignments: list[Assignment]


class Assignments(Reply):
    courses: list[CourseAssignments]


class Submission(Reply):
    userid: int
    status: str
    timemodified: Moment


class Flags(Reply):
    userid: int
    extensionduedate: Moment
    workflowstate: str | None = None


class AssignmentRows(Reply):
    assignmentid: int
    submissions: list[Submission] = []
    userflags: list[Flags] = []


class RowsByAssignment(Reply):
    assignments: list[AssignmentRows]


class Participant(Reply):
    id: int
    submitted: bool
    duedate: Moment = None


class Quiz(Reply):
    id: int
    coursemodule: int
    timeopen: Moment = None
    timeclose: Moment = None
    grademethod: int = 1
    introfiles: list[Reply] = []


class Quizzes(Reply):
    quizzes: list[Quiz]


class Attempt(Reply):
    id: int
    state: str
    timefinish: Moment = None
    sumgrades: float | None = None


class Attempts(Reply):
    attempts: list[Attempt]


class Option(Reply):
    name: str
    value: int


class ReviewOptions(Reply):
    alloptions: list[Option]


class Question(Reply):
    slot: int
    number: int | None = None
    state: str = ""
    html: str


class Review(Reply):
    questions: list[Question]


class Forum(Reply):
    id: int
    cmid: int
    type: str
    numdiscussions: int = 1


class Discussion(Reply):
    discussion: int
    timemodified: int
    numreplies: int


class Discussions(Reply):
    discussions: list[Discussion]


class Author(Reply):
    id: int | None = None


class Post(Reply):
    id: int
    author: Author
    message: str
    hasparent: bool
    timecreated: Moment
    isdeleted: bool
    isprivatereply: bool


class Posts(Reply):
    posts: list[Post]


class Status(Reply):
    cmid: int
    state: int
    timecompleted: Moment
    overrideby: int | None = None


class Statuses(Reply):
    statuses: list[Status]
