"""The settings of the Telegram bot."""

import re

from pydantic import Field, SecretStr

from bot.config import Config
from engine.errors import InputError


class TelegramSettings(Config):
    telegram_token: SecretStr | None = Field(None, description="The bot's token, from BotFather.")
    telegram_api_url: str = Field(
        "https://api.telegram.org", description="The origin of a self-hosted Bot API server or proxy."
    )


def telegram_token(config: Config) -> str:
    if (secret := TelegramSettings.within(config).telegram_token) is None:
        raise InputError(
            "HEADWAY_TELEGRAM_TOKEN is not set. Ask @BotFather on Telegram for a bot, "
            "and put its token in the environment or in .env."
        )
    token = secret.get_secret_value().strip()
    if not re.fullmatch(r"\d+:[\w-]+", token, re.ASCII):
        raise InputError(
            "HEADWAY_TELEGRAM_TOKEN is not a bot's token, which is a number, a colon and a run of letters. "
            "Copy it again from BotFather."
        )
    return token
