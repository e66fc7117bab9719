"""Settings that are secrets or belong to the machine: from the environment, or .env."""

import re
from pathlib import Path
from typing import Annotated, Self, cast
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import AfterValidator, Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


def on_loopback(url: str) -> bool:
    return bool(re.fullmatch(r"localhost|::1|127(\.\d+){3}", urlsplit(url).hostname or ""))


def names_a_host(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.hostname) and parts.port != 0 and not re.search(r"[?#]|[^!-~]", url)
    except ValueError:
        return False


def _private_on_the_way(url: str) -> str:
    if not (
        names_a_host(url) and url.startswith(("https://", "http://") if on_loopback(url) else "https://")
    ):
        raise ValueError("write https://HOST, or http://localhost:PORT for a trial on this machine")
    return url.rstrip("/")


PrivateUrl = Annotated[str, AfterValidator(_private_on_the_way)]


def _default_database() -> SecretStr:
    return SecretStr(f"sqlite:///{user_data_path('headway', appauthor=False) / 'headway.db'}")


class Config(BaseSettings):
    """Each channel adds its own in a subclass. `bot.channels.registry.read_config` reads them all."""

    model_config = SettingsConfigDict(
        env_prefix="HEADWAY_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
        str_strip_whitespace=True,
    )

    database_url: SecretStr = Field(
        default_factory=_default_database,
        description="sqlite:///FILE or postgresql://... By default, a file in the user's data folder.",
    )
    public_url: PrivateUrl | None = Field(None, description="Where people's browsers reach this service.")
    courses_folder: Path | None = Field(
        None,
        description="Where courses made in the console go. By default, courses/ beside a SQLite database.",
    )
    platform_token: SecretStr | None = Field(
        None, description="A Moodle or Canvas token for `headway connect`, in place of its prompt."
    )
    platform_sites: str = Field(
        "",
        description="The Moodle and Canvas sites that staff may connect to, separated by spaces or commas.",
    )
    canvas_url: PrivateUrl | None = Field(
        None, description="For Canvas's OAuth: the site that issued the key."
    )
    canvas_client_id: str | None = Field(None, description="That developer key's id.")
    canvas_client_secret: SecretStr | None = Field(None, description="That developer key's secret.")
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

    @classmethod
    def within(cls, config: "Config") -> Self:
        """One channel's settings, out of the whole."""
        return cast(Self, cls.model_construct(**dict(config)))
