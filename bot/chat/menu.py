"""Telegram's command menu, from the same table as the commands."""

from telegram import Bot, BotCommandScopeChat

from bot.chat.actions import ACTIONS
from bot.chat.conversation import common_menu, describe
from bot.store.people import STUDENT
from bot.store.work import Runtime
from engine.course.settings import LANGUAGES


async def publish_menu(_: Runtime, bot: Bot) -> None:
    """What everyone sees until they have a menu of their own."""
    for language in LANGUAGES:
        lines = {
            action.name: describe(action, language)
            for action in ACTIONS
            if action.command and action.role == STUDENT and not (action.studies_only or action.listed)
        }
        lines |= common_menu(language, several_courses=False)
        await bot.set_my_commands(list(lines.items()), language_code=None if language == "en" else language)


async def publish_own_menu(bot: Bot, chat_id: int, lines: dict[str, str]) -> None:
    await bot.set_my_commands(list(lines.items()), scope=BotCommandScopeChat(chat_id))
