"""Reading an update from Telegram: who did what."""

import json
from contextlib import suppress

from telegram import Bot, BotCommandScopeChat, CallbackQuery, Chat, ChatMember, Document, Message, Update
from telegram.constants import CallbackQueryLimit, FileSizeLimit
from telegram.error import TelegramError

from bot.channels.incoming import File, Heard, Menu, Post, Press
from bot.channels.telegram import TELEGRAM


def parse_update(bot: Bot, payload: str) -> Heard | None:
    """Groups and edits are never answered."""
    update = Update.de_json(json.loads(payload), bot)
    user, chat = update.effective_user, update.effective_chat
    query, message, member = update.callback_query, update.message, update.my_chat_member
    if user is None or chat is None or user.is_bot or chat.type != Chat.PRIVATE or chat.id != user.id:
        return None
    if not (query or message or member):
        return None

    async def show_menu(menu: Menu) -> None:
        with suppress(TelegramError):
            await bot.set_my_commands(list(menu.items()), scope=BotCommandScopeChat(user.id))

    language = "zh" if (user.language_code or "").startswith("zh") else "en"
    blocked = bool(member and member.new_chat_member.status == ChatMember.BANNED)
    content = _press(query) if query else _post(message) if message else None
    return Heard(TELEGRAM.name, str(user.id), user.full_name, language, blocked, content, show_menu)


def _press(query: CallbackQuery) -> Press:
    async def acknowledge(toast: str | None) -> None:
        # The press is stored by now, so an answer that comes too late for Telegram loses nothing.
        with suppress(TelegramError):
            await query.answer(toast)

    remote_id = str(query.message.message_id) if query.message else None
    return Press(
        query.data or "", remote_id, CallbackQueryLimit.ANSWER_CALLBACK_QUERY_TEXT_LENGTH, acknowledge
    )


def _post(message: Message) -> Post:
    keyboard = message.reply_to_message and message.reply_to_message.reply_markup
    rows = keyboard.inline_keyboard if keyboard else ()
    return Post(
        (message.text or message.caption or "").replace("\0", "").strip(),
        is_caption=message.text is None,
        forwarded=bool(message.forward_origin),
        quoted=[str(button.callback_data) for row in rows for button in row],
        file=_file(message.document) if message.document else None,
    )


def _file(document: Document) -> File:
    async def fetch() -> bytes | None:
        with suppress(TelegramError):  # Its words may hold the token.
            return bytes(await (await document.get_file()).download_as_bytearray(read_timeout=60))
        return None

    too_large = (document.file_size or 0) > FileSizeLimit.FILESIZE_DOWNLOAD
    return File(document.file_name or "upload", too_large, fetch)
