"""The WeCom channel: an application's text messages, with signed links for buttons."""

import asyncio
import contextlib
import hashlib
import logging
import re
from datetime import datetime, timedelta
from time import monotonic
from typing import Any

import httpx
from sqlalchemy.exc import SQLAlchemyError

from bot.channels.channel import (
    BlockedError,
    Channel,
    DeclinedError,
    DoubtfulBlockError,
    MisconfiguredError,
    Pace,
    RejectedError,
    SendError,
    ShutOutError,
    UnknownOutcomeError,
    UnreachableError,
    WaitError,
)
from bot.channels.envelope import Anchor, Envelope, Envelopes
from bot.channels.trust import trusted_authorities
from bot.channels.wecom import TEXT_BYTES, clean_member_id
from bot.channels.wecom.settings import WeComSettings
from bot.letter import Letter
from bot.store.database import fact, set_fact
from bot.store.messages import Message, Purpose
from bot.store.people import Address
from bot.store.work import Runtime
from engine.errors import InputError

# Below this level they log each URL, which holds the secret or the token.
for library in ("httpx", "httpcore"):
    logging.getLogger(library).setLevel(logging.WARNING)

TEXT_BYTES_KEPT = 600
"""However many buttons a message has, this much of it shows in the chat."""
READ_SECONDS, RATE_SECONDS, TOKEN_MARGIN_SECONDS = 10.0, 60.0, 300
DUPLICATE_SECONDS = 4 * 3600
BUSY, NOBODY = -1, 81013
STALE_TOKEN, TOO_FAST = (40001, 40014, 42001), (45009, 45033)
BAD_MESSAGE = (44004, 45002)
WRONG_CREDENTIALS = (40001, 40013, 40091)
SETTINGS = {
    40001: "HEADWAY_WECOM_SECRET",
    40091: "HEADWAY_WECOM_SECRET",
    40013: "HEADWAY_WECOM_CORP_ID",
    40056: "HEADWAY_WECOM_AGENT_ID",
    301002: "HEADWAY_WECOM_AGENT_ID",
    60020: "that this server's address is among the application's trusted IPs",
    50003: "that the application is enabled in the admin console",
    48002: "that HEADWAY_WECOM_SECRET is the secret of an application that may send messages",
}
DISABLED = 50003


class WrongSecrets:
    """WeCom bans a server that keeps offering a wrong secret, so one that it refused rests for an hour.

    The refusal is kept in the database, for a restart or another command. A changed secret is tried at once.
    """

    REST = timedelta(hours=1)

    def __init__(self, runtime: Runtime, credentials: object) -> None:
        self._runtime = runtime
        self._name = f"wecom_refused:{hashlib.sha256(repr(credentials).encode()).hexdigest()[:16]}"
        self._refusal = ""

    def recent_refusal(self) -> int | None:
        """The error code, if the credentials were refused within the hour."""
        if not self._runtime.config.database_is_unmade:
            with contextlib.suppress(SQLAlchemyError, InputError), self._runtime.reading() as work:
                self._refusal = max(self._refusal, fact(work.session, self._name) or "")
        at, _, code = self._refusal.partition(" ")
        return (
            int(code) if at and abs(self._runtime.clock() - datetime.fromisoformat(at)) < self.REST else None
        )

    def note(self, code: int) -> None:
        self._refusal = f"{self._runtime.clock().isoformat()} {code}"
        if not self._runtime.config.database_is_unmade:
            with contextlib.suppress(SQLAlchemyError, InputError), self._runtime.work() as work:
                set_fact(work.session, self._name, self._refusal)


class WeComChannel(Channel):
    # Beyond 30 a minute to one member, WeCom drops messages and reports success.
    pace = Pace(per_second=20, address_gap=2.1, in_flight=10)

    def __init__(self, runtime: Runtime) -> None:
        self._config = config = WeComSettings.within(runtime.config)
        assert config.wecom_secret
        self._envelopes = Envelopes(runtime)
        self._client = httpx.AsyncClient(
            base_url=f"{config.wecom_api_url}/cgi-bin",
            timeout=READ_SECONDS,
            verify=trusted_authorities(config),
        )
        self._credentials = {
            "corpid": config.wecom_corp_id,
            "corpsecret": config.wecom_secret.get_secret_value(),
        }
        self._wrong_secrets = WrongSecrets(runtime, (config.wecom_api_url, self._credentials))
        self._token, self._good_until = "", 0.0
        self._fetching = asyncio.Lock()

    async def check(self) -> None:
        """A token is given out even for a wrong agent id or an untrusted address, so ask about the agent."""
        query = {"access_token": await self._access_token(), "agentid": self._config.wecom_agent_id}
        try:
            agent = await self._call("agent/get", query)
        except (UnknownOutcomeError, ShutOutError):
            return  # A proxy may pass on only the calls that sending needs.
        code = DISABLED if agent.get("close") else agent["errcode"]
        if code in SETTINGS and code not in STALE_TOKEN:
            raise _refusal(code)

    async def close(self) -> None:
        await self._client.aclose()

    async def send(self, address: Address, message: Message, letter: Letter) -> str | None:
        if clean_member_id(address.handle) != address.handle:
            raise BlockedError("That is not the id of one WeCom member.")
        envelope = await self._envelopes.around(address, message, letter)
        body = {
            "touser": address.handle,
            "agentid": self._config.wecom_agent_id,
            "msgtype": "text",
            "text": {"content": fitted(letter.text, envelope)},
            "safe": 1,
            "enable_duplicate_check": 1,
            "duplicate_check_interval": DUPLICATE_SECONDS,
        }
        token = await self._access_token()
        reply = await self._call("message/send", {"access_token": token}, body)
        if reply["errcode"] in STALE_TOKEN:
            reply = await self._call("message/send", {"access_token": await self._access_token(token)}, body)
        if reply["errcode"] not in (0, NOBODY):
            raise _refusal(reply["errcode"])
        if reply["errcode"] or reply.get("invaliduser") or reply.get("unlicenseduser"):
            # An invitation may well go to many wrong ids. All others go to members who were reached before.
            kind = BlockedError if message.purpose == Purpose.INVITATION else DoubtfulBlockError
            raise kind("WeCom has no such member within the application's visible range and licences.")
        return reply.get("msgid")

    async def _access_token(self, stale: str = "") -> str:
        """One fetch serves all the sends that wait for it."""
        async with self._fetching:
            if self._token == stale or monotonic() >= self._good_until:
                reply = await self._fetch_token()
                self._token = reply["access_token"]
                self._good_until = monotonic() + reply.get("expires_in", 0) - TOKEN_MARGIN_SECONDS
            return self._token

    async def _fetch_token(self) -> dict[str, Any]:
        code = await asyncio.to_thread(self._wrong_secrets.recent_refusal)
        if code is None:
            try:
                reply = await self._call("gettoken", self._credentials)
            except UnknownOutcomeError as error:
                raise UnreachableError(str(error)) from None
            if not (code := reply["errcode"]) and "access_token" in reply:
                return reply
            if code in WRONG_CREDENTIALS:
                await asyncio.to_thread(self._wrong_secrets.note, code)
        refusal = _refusal(code)
        if code in WRONG_CREDENTIALS:
            raise MisconfiguredError(f"{refusal} To avoid a ban, the same one is tried only once an hour.")
        raise refusal if isinstance(refusal, WaitError | UnreachableError) else UnreachableError(refusal)

    async def _call(self, method: str, query: dict[str, Any], body: object = None) -> dict[str, Any]:
        """The library's errors may quote the URL, so only their kind is passed on."""
        try:
            response = await self._client.request("POST" if body else "GET", method, params=query, json=body)
            if response.is_client_error or response.is_redirect:
                raise ShutOutError(
                    f"Something on the way to WeCom, such as a proxy, answers {response.status_code}. "
                    "Check the network, and HEADWAY_WECOM_API_URL if it is set."
                )
            reply = dict(response.raise_for_status().json())
            return reply | {"errcode": int(reply["errcode"])}
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError) as error:
            raise UnreachableError(
                f"Can't reach WeCom ({type(error).__name__}). Check the network."
            ) from None
        except (httpx.HTTPError, ValueError, TypeError, KeyError) as error:
            raise UnknownOutcomeError(f"WeCom gave no clear answer ({type(error).__name__}).") from None


def _refusal(code: int) -> SendError:
    said = f"WeCom answered with error {code}."
    if code in SETTINGS:
        return MisconfiguredError(f"{said} Check {SETTINGS[code]}.")
    if code in TOO_FAST:
        return WaitError(RATE_SECONDS, f"{said} The application has reached a limit on its sending.")
    if code in STALE_TOKEN:
        return UnreachableError(said)
    return RejectedError(said) if code in BAD_MESSAGE else DeclinedError(said, final=code != BUSY)


def fitted(text: str, envelope: Envelope) -> str:
    """The message within the limit. WeCom would cut off its end, where the links are, without a word."""
    text = _plain(text)
    for extra in (envelope.own_page, None):
        links = _links(*envelope.buttons, extra, envelope.options)
        if len((text + links).encode()) <= TEXT_BYTES:
            return text + links
    links = _links(envelope.read, *envelope.buttons, envelope.options)
    if len(links.encode()) > TEXT_BYTES - TEXT_BYTES_KEPT:
        links = _links(envelope.read, envelope.options)
    room = TEXT_BYTES - len(f"…{links}".encode())
    kept = text.encode()[:room].decode(errors="ignore")
    return f"{kept.rstrip()}{'…' if kept != text else ''}{links}"


def _links(*anchors: Anchor | None) -> str:
    labelled = ((re.sub("[<>]", "", label), url) for label, url in filter(None, anchors))
    return "\n" + "".join(f'\n<a href="{url}">{label}</a>' for label, url in labelled)


def _plain(text: str) -> str:
    """WeCom reads <a> in any text and has no escape for it, so a bracket that could open a tag is widened."""
    return re.sub(r"<(?=\s*/?\s*[A-Za-z])", "＜", text)
