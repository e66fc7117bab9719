"""Every page and form of the console. What is not in this table is not served."""

from bot.web.console.pages import account, study, week

ROUTES = (
    *account.ROUTES,
    *week.ROUTES,
    *study.ROUTES,
    account.NOT_FOUND,  # Last, as it matches any path.
)
