"""A real aiosmtpd server on loopback, which keeps what it is sent.

with MailServer() as server:    # settings in server.environment
    server.fail(451)            # a reply code to the mail's body, or a kind named in LoopbackServer
    server.block("ada@example.edu")
    server.received("ada@example.edu")[0].links["Got it"]
"""

import asyncio
import base64
import email
import email.policy
import html
import re
from dataclasses import dataclass
from functools import cached_property

from aiosmtpd.smtp import SMTP, AuthResult

from tests.support.loopback import LoopbackServer

SENDER = "Made-up University <headway@example.edu>"


@dataclass
class Mail:
    to: str
    raw: bytes
    encrypted: bool

    @cached_property
    def parsed(self):
        return email.message_from_bytes(self.raw, policy=email.policy.default)

    @property
    def text(self):
        return self.parsed.get_body("plain").get_content().replace("\r\n", "\n")

    @property
    def html(self):
        return self.parsed.get_body("html").get_content()

    @property
    def links(self):
        """The HTML part's links, by their labels."""
        found = re.findall(r'<a href="([^"]+)"[^>]*>(.*?)</a>', self.html)
        return {html.unescape(label): html.unescape(url) for url, label in found}


class MailServer(LoopbackServer):
    """`starttls` and `tls` are a server's SSL context, and `login` the (user, password) that it demands.

    `bearer` is a user and the set of their valid access tokens, for a login by XOAUTH2.
    """

    def __init__(self, *, starttls=None, tls=None, login=None, bearer=None):
        super().__init__()
        self.starttls, self.tls, self.login = starttls, tls, login
        self.bearer = bearer
        self.sender_reply = self.body_reply = None
        """Set one to refuse every MAIL command, or every mail's body, with that line."""
        self.recipient_reply = None
        """Set it to refuse every recipient with that line."""
        self.connections = 0

    @property
    def environment(self):
        return {"HEADWAY_SMTP_URL": f"smtp://127.0.0.1:{self.port}", "HEADWAY_SMTP_FROM": SENDER}

    async def start(self, listener):
        def connect():
            return SMTP(
                self,
                hostname="mail.example.edu",
                tls_context=self.starttls,
                authenticator=self._authenticate,
                auth_require_tls=False,
                loop=self.loop,
            )

        return await self.loop.create_server(connect, sock=listener, ssl=self.tls)

    def _authenticate(self, server, session, envelope, mechanism, given):
        return AuthResult(
            success=(given.login.decode(), given.password.decode()) == self.login, handled=False
        )

    async def auth_XOAUTH2(self, server, arguments):
        user, tokens = self.bearer or ("", ())
        if base64.b64decode(arguments[1]).decode() in [
            f"user={user}\1auth=Bearer {each}\1\1" for each in tokens
        ]:
            return AuthResult(success=True)
        await server.challenge_auth('{"status":"401"}')
        return AuthResult(success=False, handled=False)

    async def handle_MAIL(self, server, session, envelope, address, options):
        if self.sender_reply:
            return self.sender_reply
        envelope.mail_from = address
        return "250 OK"

    async def handle_EHLO(self, server, session, envelope, hostname, responses):
        session.host_name = hostname
        self.connections += 1
        self._transports.append(server.transport)
        return responses

    async def handle_RCPT(self, server, session, envelope, address, options):
        if (self.login or self.bearer) and not session.authenticated:
            return "550 5.7.1 Relaying denied"
        if address.lower() in self.blocked:
            return f"550 5.1.1 <{address}>: no such mailbox"
        if self.recipient_reply:
            return self.recipient_reply
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.body_reply:
            return self.body_reply
        fault = self.fault_for(envelope.rcpt_tos[0].lower())
        if isinstance(fault, int):
            return f"{fault} Made-up trouble"
        if fault != "reset_before":
            encrypted = server.transport.get_extra_info("ssl_object") is not None
            self.messages += [Mail(to.lower(), envelope.content, encrypted) for to in envelope.rcpt_tos]
        if fault:
            if fault != "withhold":
                server.transport.abort()
            # aiosmtpd cancels this when the connection ends.
            await asyncio.Event().wait()
        await asyncio.sleep(self.latency)
        return "250 OK"
