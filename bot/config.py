"""Settings that are secrets or belong to the machine: from the environment, or .env."""

import re
from email.utils import getaddresses
from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from engine.errors import InputError

MAILBOX = re.compile(
    r"(?!.*=\?)[\w!#$%&'*+/=?^`{|}~-]+(\.[\w!#$%&'*+/=?^`{|}~-]+)*@[\w-]+(\.[\w-]+)*", re.ASCII
)
"""One plain address. "=?" would open an encoded word, which a header reads as other text."""


def on_loopback(url: str) -> bool:
    return bool(re.fullmatch(r"localhost|::1|127(\.\d+){3}", urlsplit(url).hostname or ""))


def _names_a_host(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.hostname) and parts.port != 0 and not re.search(r"[?#]|[^!-~]", url)
    except ValueError:
        return False


def _default_database() -> SecretStr:
    return SecretStr(f"sqlite:///{user_data_path('headway', appauthor=False) / 'headway.db'}")


class Config(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="HEADWAY_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
        str_strip_whitespace=True,
    )

    telegram_token: SecretStr | None = Field(None, description="The bot's token, from BotFather.")
    telegram_api_url: str = Field(
        "https://api.telegram.org", description="The origin of a self-hosted Bot API server or proxy."
    )
    database_url: SecretStr = Field(
        default_factory=_default_database,
        description="sqlite:///FILE or postgresql://... By default, a file in the user's data folder.",
    )
    public_url: str | None = Field(None, description="Where people's browsers reach this service.")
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
    smtp_oauth_token_url: str | None = Field(
        None, description="The token endpoint, if it is not Microsoft's or Google's usual one."
    )
    wecom_corp_id: str | None = Field(None, description="The WeCom organisation's id.")
    wecom_agent_id: int | None = Field(None, description="The WeCom application's id.")
    wecom_secret: SecretStr | None = Field(None, description="The WeCom application's secret.")
    wecom_api_url: str = Field("https://qyapi.weixin.qq.com", description="The origin of WeCom's API.")
    ssl_cert_file: Path | None = Field(
        None,
        validation_alias="SSL_CERT_FILE",
        description="The certificate of an authority to trust beside the public ones, in PEM form.",
    )

    @property
    def database_is_unmade(self) -> bool:
        """For commands that read the database if there is one, and never create it."""
        scheme, _, file = self.database_url.get_secret_value().partition(":///")
        return scheme == "sqlite" and not Path(file).exists()

    @field_validator("public_url", "wecom_api_url", "smtp_oauth_token_url")
    @classmethod
    def _private_on_the_way(cls, url: str | None) -> str | None:
        if url and not (
            _names_a_host(url)
            and (url.startswith("https://") or (url.startswith("http://") and on_loopback(url)))
        ):
            raise ValueError("write https://HOST, or http://localhost:PORT for a trial on this machine")
        return url and url.rstrip("/")

    @field_validator("smtp_url")
    @classmethod
    def _mail_server(cls, secret: SecretStr | None) -> SecretStr | None:
        url = secret.get_secret_value() if secret else None
        if url and not (re.fullmatch(r"smtps?://[^/]+/?", url) and _names_a_host(url)):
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


def read_config() -> Config:
    try:
        return Config()
    except ValidationError as error:
        # The value stays out of the message: it may be a secret.
        problem = error.errors()[0]
        reason = problem["msg"].removeprefix("Value error, ")
        raise InputError(f"HEADWAY_{str(problem['loc'][0]).upper()}: {reason}.") from None
