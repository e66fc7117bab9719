"""Logging in to a mail server with OAuth2: as an application at Microsoft 365, or for one user at Gmail."""

import asyncio
import base64
import hashlib
import re
import secrets
from time import monotonic
from typing import Any
from urllib.parse import parse_qs, quote, urlencode, urlsplit

import httpx

from bot.channels.channel import MisconfiguredError, UnreachableError
from bot.channels.email.settings import EmailSettings
from bot.channels.trust import trusted_authorities
from bot.config import Config
from engine.errors import InputError

MICROSOFT_TOKENS = "https://login.microsoftonline.com/{tenant}/oauth2/v2.0/token"
MICROSOFT_SCOPE = "https://outlook.office365.com/.default"
GOOGLE_TOKENS = "https://oauth2.googleapis.com/token"
GOOGLE_CONSENT = "https://accounts.google.com/o/oauth2/v2/auth"
GOOGLE_SCOPE = "https://mail.google.com/"
REDIRECT = "http://127.0.0.1:9004"
"""Nothing listens there. The operator copies the address from a browser, which may be on another machine."""
READ_SECONDS, MARGIN_SECONDS = 10.0, 300
CLIENT = "HEADWAY_SMTP_OAUTH_CLIENT_ID and HEADWAY_SMTP_OAUTH_CLIENT_SECRET"


def uses_oauth(config: EmailSettings) -> bool:
    return any(value is not None for name, value in config if name.startswith("smtp_oauth_"))


class AccessTokens:
    """Keeps one token in memory, and renews it before it expires."""

    def __init__(self, config: EmailSettings) -> None:
        self._config = config
        self._token, self._good_until = "", 0.0
        self._fetching = asyncio.Lock()

    @property
    def advice(self) -> str:
        """For when the mail server refuses a token that is new."""
        if self._config.smtp_oauth_tenant:
            return "Check that the application has SMTP.SendAsApp and the mailbox, and that SMTP AUTH is on."
        return "Check that `headway mail-login` was answered as the user in HEADWAY_SMTP_URL."

    async def get(self, stale: str = "") -> str:
        async with self._fetching:
            if self._token == stale or monotonic() >= self._good_until:
                reply = await _ask_for_tokens(self._config, self._grant())
                self._token = reply["access_token"]
                self._good_until = monotonic() + reply["expires_in"] - MARGIN_SECONDS
            return self._token

    def _grant(self) -> dict[str, str]:
        tenant, refresh = self._config.smtp_oauth_tenant, self._config.smtp_oauth_refresh_token
        if tenant and not refresh:
            return {"grant_type": "client_credentials", "scope": MICROSOFT_SCOPE}
        if refresh and not tenant:
            return {"grant_type": "refresh_token", "refresh_token": refresh.get_secret_value()}
        raise MisconfiguredError(
            "OAuth2 needs one of two: HEADWAY_SMTP_OAUTH_TENANT for Microsoft 365, or "
            "HEADWAY_SMTP_OAUTH_REFRESH_TOKEN for Gmail, which `headway mail-login` prints."
        )


class GoogleConsent:
    """One asking of a Gmail user's permission, by the authorisation code flow with PKCE."""

    def __init__(self, config: Config) -> None:
        self._config = config = EmailSettings.within(config)
        if config.smtp_oauth_tenant:
            raise InputError("Microsoft 365 needs no login by hand. To try its settings, run: headway doctor")
        if not (config.smtp_oauth_client_id and config.smtp_oauth_client_secret):
            raise InputError(f"Set {CLIENT} first. docs/channels.md says where to get them.")
        self._state, self._verifier = secrets.token_urlsafe(16), secrets.token_urlsafe(48)

    @property
    def url(self) -> str:
        challenge = base64.urlsafe_b64encode(hashlib.sha256(self._verifier.encode()).digest())
        query = {
            "client_id": self._config.smtp_oauth_client_id,
            "redirect_uri": REDIRECT,
            "response_type": "code",
            "scope": GOOGLE_SCOPE,
            "access_type": "offline",
            "prompt": "consent",
            "state": self._state,
            "code_challenge": challenge.decode().rstrip("="),
            "code_challenge_method": "S256",
        }
        return f"{GOOGLE_CONSENT}?{urlencode(query)}"

    async def refresh_token(self, redirected_to: str) -> str:
        """From the address at which the browser ended up."""
        answer = parse_qs(redirected_to.strip().partition("?")[2].partition("#")[0])
        if answer.get("state") != [self._state]:
            raise InputError(
                f"That is not the answer to this login. Paste the whole address, from {REDIRECT}."
            )
        if "code" not in answer:
            raise InputError("Permission was not given. Run this again, and allow the access.")
        grant = {
            "grant_type": "authorization_code",
            "code": answer["code"][0],
            "code_verifier": self._verifier,
            "redirect_uri": REDIRECT,
        }
        try:
            return str((await _ask_for_tokens(self._config, grant))["refresh_token"])
        except UnreachableError as error:
            raise InputError(str(error)) from None
        except KeyError:
            raise InputError("Google gave no refresh token. Use a client of the type Desktop app.") from None


async def _ask_for_tokens(config: EmailSettings, grant: dict[str, str]) -> dict[str, Any]:
    if not (config.smtp_oauth_client_id and config.smtp_oauth_client_secret):
        raise MisconfiguredError(f"OAuth2 needs both {CLIENT}.")
    tenant = config.smtp_oauth_tenant
    usual = MICROSOFT_TOKENS.format(tenant=quote(tenant, safe="")) if tenant else GOOGLE_TOKENS
    url = config.smtp_oauth_token_url or usual
    host = urlsplit(url).hostname
    secret = config.smtp_oauth_client_secret.get_secret_value()
    form = {**grant, "client_id": config.smtp_oauth_client_id, "client_secret": secret}
    authorities = await asyncio.to_thread(trusted_authorities, config)
    try:
        async with httpx.AsyncClient(verify=authorities, timeout=READ_SECONDS) as client:
            response = await client.post(url, data=form)
        reply = dict(response.json())
        if response.status_code in (400, 401, 403):
            raise _refusal(config, reply)
        return reply | {"access_token": str(reply["access_token"]), "expires_in": int(reply["expires_in"])}
    except (httpx.HTTPError, ValueError, TypeError, KeyError) as error:
        raise UnreachableError(
            f"Can't get the mail login's token from {host} ({type(error).__name__}). Check the network."
        ) from None


def _refusal(config: EmailSettings, reply: dict[str, Any]) -> MisconfiguredError:
    """Only the codes are passed on, as a description may quote what was sent."""
    kind = reply["error"] if re.fullmatch("[a-z_]{1,30}", str(reply["error"])) else "error"
    said = " ".join([kind, *re.findall(r"^AADSTS\d+", str(reply.get("error_description")))])
    if config.smtp_oauth_tenant:
        advice = f"Check HEADWAY_SMTP_OAUTH_TENANT, {CLIENT}. The secret may have expired."
    elif kind == "invalid_grant":
        advice = "Get a new HEADWAY_SMTP_OAUTH_REFRESH_TOKEN with: headway mail-login"
    else:
        advice = f"Check {CLIENT}."
    return MisconfiguredError(f"The mail login was refused ({said}). {advice}")
