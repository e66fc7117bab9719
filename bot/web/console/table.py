"""Every page and form of the console. What is not in this table is not served."""

from bot.web.console.pages import account, course, inbox, marks, students, study, week, write

ROUTES = (
    *account.ROUTES,
    *week.ROUTES,
    *marks.ROUTES,
    *students.ROUTES,
    *inbox.ROUTES,
    *write.ROUTES,
    *course.ROUTES,
    *study.ROUTES,
    account.NOT_FOUND,  # Last, as it matches any path.
)
