"""This week: what needs staff, the draft's messages, and who got them."""

from bot.replies import digest
from bot.store.people import STAFF
from bot.web.console.results import Show
from bot.web.console.route import page
from bot.web.console.visit import Visit
from bot.workflows.views.digest import status


def this_week(visit: Visit) -> Show:
    return Show("week.html", text=digest.status(visit.reader, status(visit.actor)).text)


ROUTES = (page("/week", this_week, STAFF),)
