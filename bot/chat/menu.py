"""Telegram's command menu, from the same table as the commands."""

from telegram import Bot, BotCommandScopeChat

from bot.chat.conversation import default_menu
from bot.store.work import Runtime
from engine.course.settings import LANGUAGES


async def publish_menu(_: Runtime, bot: Bot) -> None:
    """What everyone sees until they have a menu of their own."""
    for language in LANGUAGES:
        lines = default_menu(language)
        await bot.set_my_commands(list(lines.items()), language_code=None if language == "en" else language)


async def publish_own_menu(bot: Bot, chat_id: int, lines: dict[str, str]) -> None:
    await bot.set_my_commands(list(lines.items()), scope=BotCommandScopeChat(chat_id))
