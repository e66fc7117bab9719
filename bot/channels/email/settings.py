"""The settings of the mail server, and of logging in to it."""

import re
from email.utils import getaddresses

from pydantic import Field, SecretStr, field_validator

from bot.config import Config, PrivateUrl, names_a_host

MAILBOX = re.compile(
    r"(?!.*=\?)[\w!#$%&'*+/=?^`{|}~-]+(\.[\w!#$%&'*+/=?^`{|}~-]+)*@[\w-]+(\.[\w-]+)*", re.ASCII
)
"""One plain address. "=?" would open an encoded word, which a header reads as other text."""


class EmailSettings(Config):
    smtp_url: SecretStr | None = Field(None, description="The mail server: smtp://USER:PASSWORD@HOST:PORT.")
    smtp_from: str | None = Field(None, description="The sender of every mail.")
    smtp_per_minute: int | None = Field(
        None, gt=0, description="The most mails in a minute. By default, what suits the provider."
    )
    smtp_oauth_client_id: str | None = Field(None, description="For a mail login by OAuth2: the client's id.")
    smtp_oauth_client_secret: SecretStr | None = Field(None, description="That client's secret.")
    smtp_oauth_tenant: str | None = Field(
        None, description="For Microsoft 365: the directory's (tenant's) id."
    )
    smtp_oauth_refresh_token: SecretStr | None = Field(
        None, description="For Gmail: from `headway mail-login`."
    )
    smtp_oauth_token_url: PrivateUrl | None = Field(
        None, description="The token endpoint, if it is not Microsoft's or Google's usual one."
    )

    @field_validator("smtp_url")
    @classmethod
    def _mail_server(cls, secret: SecretStr | None) -> SecretStr | None:
        url = secret.get_secret_value() if secret else None
        if url and not (re.fullmatch(r"smtps?://[^/]+/?", url) and names_a_host(url)):
            raise ValueError(
                "write smtp://USER:PASSWORD@HOST:587 or smtps://USER:PASSWORD@HOST:465. "
                "In the password, write / as %2F, ? as %3F, # as %23, % as %25 and a space as %20"
            )
        return secret

    @field_validator("smtp_from")
    @classmethod
    def _one_sender(cls, sender: str | None) -> str | None:
        if sender:
            found = getaddresses([sender])
            if len(found) != 1 or not MAILBOX.fullmatch(found[0][1]) or len(sender.splitlines()) > 1:
                raise ValueError(
                    "write one address, as in Headway <headway@example.edu>. Quote a name with a comma"
                )
        return sender
