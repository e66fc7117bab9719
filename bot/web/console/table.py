"""Every page and form of the console. What is not in this table is not served."""

from bot.web.console.pages import account, study, week, write

ROUTES = (
    *account.ROUTES,
    *week.ROUTES,
    *write.ROUTES,
    *study.ROUTES,
    account.NOT_FOUND,  # Last, as it matches any path.
)
