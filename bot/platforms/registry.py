"""The fetcher for each platform."""

from functools import partial

from bot.platforms.canvas import oauth
from bot.platforms.canvas.api import CanvasApi
from bot.platforms.canvas.fetcher import Canvas
from bot.platforms.connections import Connection
from bot.platforms.errors import PlatformError, Trouble
from bot.platforms.fetching import Fetcher
from bot.platforms.moodle.api import MoodleApi
from bot.platforms.moodle.fetcher import Moodle
from bot.platforms.site import Site


def fetcher_for(site: Site, connection: Connection, key: oauth.DeveloperKey | None = None) -> Fetcher:
    address, token = connection.address, connection.token.get_secret_value()
    if address.platform == "Moodle":
        return Moodle(MoodleApi(site, address, token))
    if not connection.oauth:
        return Canvas(CanvasApi(site, address, token))
    if key is None or key.origin != address.origin:
        raise PlatformError(Trouble.NO_DEVELOPER_KEY)
    return Canvas(CanvasApi(site, address, "", partial(oauth.access_token, site, key, token)))
