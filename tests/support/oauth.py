"""A stand-in for Microsoft's and Google's token endpoints, on loopback.

with TokenServer() as tokens, MailServer(bearer=("me@example.edu", tokens.valid)) as mail:
    ...    # settings in tokens.microsoft or tokens.google
"""

import base64
import hashlib
import secrets
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.loopback import HttpServer

CLIENT = {"client_id": "made-up-client", "client_secret": "made-up~client+secret"}
REFRESH_TOKEN = "1//made-up-refresh-token"
GRANTS = [
    {"grant_type": "client_credentials", "scope": "https://outlook.office365.com/.default"},
    {"grant_type": "refresh_token", "refresh_token": REFRESH_TOKEN},
]


class TokenServer(HttpServer):
    def __init__(self):
        super().__init__()
        self.valid = set()
        self.issued = 0
        self.token_life = 3599
        self._consents = {}

    @property
    def client(self):
        settings = {f"HEADWAY_SMTP_OAUTH_{name.upper()}": value for name, value in CLIENT.items()}
        return settings | {"HEADWAY_SMTP_OAUTH_TOKEN_URL": f"http://127.0.0.1:{self.port}/token"}

    @property
    def microsoft(self):
        return self.client | {"HEADWAY_SMTP_OAUTH_TENANT": "made-up-tenant"}

    @property
    def google(self):
        return self.client | {"HEADWAY_SMTP_OAUTH_REFRESH_TOKEN": REFRESH_TOKEN}

    def allow(self, consent_url):
        """The address that a browser is sent to when its user allows the access."""
        asked = dict(parse_qsl(urlsplit(consent_url).query))
        assert (asked["scope"], asked["code_challenge_method"]) == ("https://mail.google.com/", "S256")
        self._consents[code := f"4/{secrets.token_hex(8)}"] = (asked["code_challenge"], asked["redirect_uri"])
        return f"{asked['redirect_uri']}/?{urlencode({'state': asked['state'], 'code': code})}"

    async def answer(self, connection):
        connection.write(*self._reply((await connection.read())[1]))
        return True

    def _reply(self, form):
        if (client := {name: form.pop(name, None) for name in CLIENT}) != CLIENT:
            return 401, {"error": "invalid_client", "error_description": f"AADSTS7000215: not {client}"}
        more = {}
        if form["grant_type"] == "authorization_code":
            digest = hashlib.sha256(form["code_verifier"].encode()).digest()
            proof = (base64.urlsafe_b64encode(digest).decode().rstrip("="), form["redirect_uri"])
            if self._consents.pop(form["code"], None) == proof:
                more = {"refresh_token": REFRESH_TOKEN}
        if not (more or form in GRANTS):
            return 400, {"error": "invalid_grant", "error_description": "Token has been expired or revoked."}
        self.issued += 1
        self.valid.add(token := f"made-up-access-{secrets.token_hex(8)}")
        return 200, {"access_token": token, "expires_in": self.token_life, "token_type": "Bearer", **more}
