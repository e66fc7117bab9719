"""The e-mail channel, on aiosmtplib."""

import contextlib
import ssl
from email.headerregistry import Address as Mailbox
from email.utils import parseaddr
from urllib.parse import unquote, urlsplit

from aiosmtplib import SMTP, SMTPAuthenticationError, SMTPException, SMTPResponseException

from bot.channels.channel import (
    BlockedError,
    Channel,
    MisconfiguredError,
    NotSentError,
    Pace,
    SendError,
    UnknownOutcomeError,
    UnreachableError,
)
from bot.channels.email import clean_mailbox
from bot.channels.email.compose import compose
from bot.channels.email.oauth import AccessTokens, uses_oauth
from bot.channels.email.server_replies import (
    CHECK_SENDER,
    account_fault,
    body_refusal,
    codes,
    login_advice,
    recipient_refusal,
)
from bot.channels.email.settings import EmailSettings
from bot.channels.envelope import Envelopes
from bot.channels.trust import trusted_authorities
from bot.config import on_loopback
from bot.letter import Letter
from bot.store.messages import Message
from bot.store.people import Address
from bot.store.work import Runtime

CONNECT_SECONDS, READ_SECONDS = 10.0, 45.0
CONNECTIONS = 3
"""The most that Microsoft 365 allows."""
MICROSOFT_HOSTS = (".office365.com", ".office365.us", ".outlook.com", ".outlook.cn")
GMAIL_HOSTS = ("smtp.gmail.com", "smtp.googlemail.com")


class EmailChannel(Channel):
    def __init__(self, runtime: Runtime) -> None:
        config = EmailSettings.within(runtime.config)
        assert config.smtp_url and config.smtp_from
        url = config.smtp_url.get_secret_value()
        name, sender = parseaddr(config.smtp_from)
        self._server, self._local = urlsplit(url), on_loopback(url)
        self._sender = Mailbox(name, addr_spec=sender)
        self._certificates = None
        if not (self._local and self._server.scheme == "smtp"):
            self._certificates = trusted_authorities(config)
            self._certificates.load_default_certs()
        self._tokens = AccessTokens(config) if uses_oauth(config) else None
        self._envelopes = Envelopes(runtime)
        self._clock = runtime.clock
        self._idle: list[SMTP] = []
        self.pace = Pace(per_second=_mails_a_minute(config, url) / 60, in_flight=CONNECTIONS)

    async def check(self) -> None:
        """Begins a mail to the sender's own address, and drops it: a sender may be refused no earlier."""
        await self.close()
        self._idle.append(client := await self._begin())
        # A connection that has broken meanwhile is replaced at the next send.
        with contextlib.suppress(SMTPException, OSError):
            try:
                await client.rcpt(self._sender.addr_spec)
            except SMTPResponseException as reply:
                if fault := account_fault(reply):
                    await self.close()
                    raise fault from None
            await client.rset()

    async def close(self) -> None:
        while self._idle:
            with contextlib.closing(self._idle.pop()) as client, contextlib.suppress(SMTPException, OSError):
                await client.quit(timeout=1)

    async def send(self, address: Address, message: Message, letter: Letter) -> None:
        if clean_mailbox(address.handle) != address.handle:
            raise BlockedError("That is not one e-mail address.")
        envelope = await self._envelopes.around(address, message, letter)
        mail = compose(self._sender, address.handle, message, letter, envelope, self._clock())
        client = await self._begin()
        try:
            await _hand_over(client, address.handle, mail)
        except BaseException:
            client.close()
            raise
        self._idle.append(client)

    async def _begin(self) -> SMTP:
        """A connection on which the server has accepted the sender."""
        while True:
            # A server drops an idle connection, or a much used one, when it likes.
            reused = bool(self._idle)
            client = self._idle.pop() if reused else await self._connect()
            try:
                await client.mail(self._sender.addr_spec, timeout=CONNECT_SECONDS)
            except (SMTPException, OSError) as error:
                client.close()
                if not reused:
                    raise _no_session(error, CHECK_SENDER) from None
            else:
                return client

    async def _connect(self) -> SMTP:
        server = self._server
        tls = server.scheme == "smtps"
        client = SMTP(
            hostname=server.hostname,
            port=server.port,
            local_hostname=self._sender.domain,
            use_tls=tls,
            # Demanded, not merely accepted: anyone on the way could strike out the server's offer.
            start_tls=not (tls or self._local),
            tls_context=self._certificates,
            timeout=CONNECT_SECONDS,
        )
        try:
            await client.connect()
            await self._log_in(client)
        except BaseException as error:
            client.close()
            if isinstance(error, SMTPException | OSError | ValueError):
                raise _no_session(error, "Check HEADWAY_SMTP_URL.") from None
            raise
        return client

    async def _log_in(self, client: SMTP) -> None:
        user = unquote(self._server.username or "")
        try:
            if self._tokens:
                await _log_in_by_token(client, user or self._sender.addr_spec, self._tokens)
            elif user:
                await client.login(user, unquote(self._server.password or ""))
        except SMTPAuthenticationError as reply:
            if reply.code < 500:
                raise
            what, advice = (
                ("token", self._tokens.advice) if self._tokens else ("password", login_advice(reply))
            )
            raise MisconfiguredError(
                f"The mail server refuses the user or {what} ({codes(reply)}). {advice}"
            ) from None


def _mails_a_minute(config: EmailSettings, url: str) -> int:
    host = urlsplit(url).hostname or ""
    if config.smtp_per_minute:
        return config.smtp_per_minute
    if host.endswith(MICROSOFT_HOSTS) or config.smtp_oauth_tenant:
        return 30
    if host in GMAIL_HOSTS:
        return 60
    return 12_000 if on_loopback(url) else 600


async def _log_in_by_token(client: SMTP, user: str, tokens: AccessTokens) -> None:
    token = await tokens.get()
    try:
        await client.auth_xoauth2(user, token)
    except SMTPAuthenticationError as refusal:
        # A token may be withdrawn before its time. A server that hangs up has still given its answer.
        fresh = await tokens.get(stale=token)
        try:
            await client.auth_xoauth2(user, fresh)
        except OSError:
            raise refusal from None


async def _hand_over(client: SMTP, to: str, mail: bytes) -> None:
    try:
        await client.rcpt(to)
    except SMTPResponseException as reply:
        raise recipient_refusal(reply) from None
    except (SMTPException, OSError) as error:
        raise NotSentError(f"The mail server hung up ({type(error).__name__}).") from None
    try:
        await client.data(mail, timeout=READ_SECONDS)
    except (SMTPException, OSError) as error:
        if isinstance(error, SMTPResponseException) and 400 <= error.code < 600:
            raise body_refusal(error) from None
        raise UnknownOutcomeError(f"The mail server gave no clear answer ({type(error).__name__}).") from None


def _no_session(error: Exception, advice: str) -> SendError:
    if isinstance(error, SMTPResponseException):
        if fault := account_fault(error):
            return fault
        if error.code < 500:
            return UnreachableError(f"The mail server answered {codes(error)}.")
        return MisconfiguredError(f"The mail server refuses us ({codes(error)}). {advice}")
    if isinstance(error.__cause__ or error, ssl.SSLCertVerificationError):
        return MisconfiguredError(
            "The mail server's certificate can't be verified. Check the host in HEADWAY_SMTP_URL. "
            "For your institution's own authority, set SSL_CERT_FILE to its certificate."
        )
    if not isinstance(error, OSError):
        return MisconfiguredError(
            "The mail server does not offer the encryption (STARTTLS) or the login that is needed. "
            "Check the port and user in HEADWAY_SMTP_URL."
        )
    return UnreachableError(
        f"Can't reach the mail server ({type(error).__name__}). Check the network and HEADWAY_SMTP_URL: "
        "port 587 goes with smtp://, and 465 with smtps://."
    )
