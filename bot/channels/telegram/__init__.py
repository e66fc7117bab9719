"""Telegram: a bot that people talk to. An address is a user's id."""

from bot.channels.description import ChatDescription
from bot.channels.telegram.settings import TelegramSettings

TEXT_UNITS = 4096
TELEGRAM = ChatDescription(
    name="telegram",
    title="Telegram",
    settings=TelegramSettings,
    needs=("telegram_token",),
    transport="bot.channels.telegram.transport:TelegramChannel",
    longest_text=TEXT_UNITS,
    listener="bot.channels.telegram.listener:TelegramListener",
    link_origin="https://t.me/",
    link_maker="bot.channels.telegram.bot_name:invitation_link",
)
