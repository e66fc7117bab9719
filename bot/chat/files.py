"""Fetching a file that staff sent, and having it checked and filed."""

import logging
from functools import partial
from typing import NamedTuple

from telegram import Bot, Message
from telegram.constants import FileSizeLimit
from telegram.error import TelegramError

from bot.letter import Letter
from bot.replies.reader import Reader
from bot.runtime.worker import Worker
from bot.store.disk import lacks_room
from bot.workflows.courses.uploads import Filing
from engine.errors import InputError

log = logging.getLogger(__name__)


class Upload(NamedTuple):
    reader: Reader
    file: Filing


async def receive_file(upload: Upload, message: Message | None, bot: Bot, worker: Worker) -> list[Letter]:
    assert message is not None and message.document is not None
    document, reader = message.document, upload.reader
    if (document.file_size or 0) > FileSizeLimit.FILESIZE_DOWNLOAD:
        return [reader.letter("staff.file_too_large")]
    try:
        content = await (await bot.get_file(document.file_id)).download_as_bytearray(read_timeout=60)
    except TelegramError:
        # The library's own words may hold the token.
        return [reader.letter("staff.file_not_fetched")]
    name = document.file_name or "upload"
    try:
        report = await worker.run(partial(upload.file, name, bytes(content)))
    except InputError as problem:
        return [reader.letter("staff.file_refused", problem=str(problem))]
    except OSError as error:
        if not lacks_room(error):
            raise
        log.exception("A file for %s could not be saved.", reader.course.code)
        return [reader.letter("staff.file_no_room")]
    return [reader.letter("staff.filed", report=report)]
