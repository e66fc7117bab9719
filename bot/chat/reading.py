"""Reading an update: who spoke, and which workflow they asked for."""

import re
from dataclasses import dataclass

from telegram import Chat, ChatMember, Message, Update

from bot.chat import conversation
from bot.chat.actions import press
from bot.chat.files import Upload
from bot.letter import Letter
from bot.phrases import say
from bot.replies.reader import Reader
from bot.store.people import Person
from bot.store.work import Work
from bot.workflows.courses.uploads import begin_upload
from bot.workflows.joining.invitations import address_of
from bot.workflows.joining.subscription import set_blocked

COMMAND = re.compile(r"/(\w+)(?:@\w+)?(?:\s+(.*))?", re.DOTALL)


@dataclass(frozen=True)
class Speaker:
    id: int
    name: str
    language: str
    """That of their Telegram app: used only while no course speaks for them."""


def speaker_of(update: Update) -> Speaker | None:
    """None unless a person is acting in their own chat with the bot. Groups and edits are never answered."""
    user, chat = update.effective_user, update.effective_chat
    if user is None or chat is None or user.is_bot or chat.type != Chat.PRIVATE or chat.id != user.id:
        return None
    if not (update.message or update.callback_query or update.my_chat_member):
        return None
    return Speaker(user.id, user.full_name, "zh" if (user.language_code or "").startswith("zh") else "en")


def respond(work: Work, update: Update, speaker: Speaker) -> list[Letter] | Upload:
    """The replies; or, for a file, the upload that it begins."""
    address = address_of(work, "telegram", str(speaker.id))
    member = update.my_chat_member
    set_blocked(work, address, bool(member and member.new_chat_member.status == ChatMember.BANNED))
    language = work.session.get_one(Person, address.person_id).language or speaker.language
    if update.callback_query:
        return press(work, address, update.callback_query.data or "", language)
    if (message := update.message) is None:
        return []
    if message.document and (actor := conversation.uploader(work, address)):
        return [actor] if isinstance(actor, Letter) else Upload(Reader.of(actor), begin_upload(actor))
    text = (message.text or message.caption or "").replace("\0", "").strip()
    if message.forward_origin:
        return [Letter(say(None, "account.forwarded", language))]
    if message.text is None:
        return conversation.attachment(work, address, text, _quoted_actions(message), language)
    if not (command := COMMAND.fullmatch(text)):
        return conversation.line(work, address, text, _quoted_actions(message), language)
    name, argument = command[1].lower(), command[2] or ""
    if name == "start" and argument:
        return conversation.start(work, address, argument, speaker.name, language)
    return conversation.command(work, address, name, argument, language)


def _quoted_actions(message: Message) -> list[str]:
    keyboard = message.reply_to_message and message.reply_to_message.reply_markup
    return (
        [str(button.callback_data) for row in keyboard.inline_keyboard for button in row] if keyboard else []
    )
