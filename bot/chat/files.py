"""Fetching a file that staff sent, and having it checked and filed."""

import logging
from functools import partial

from telegram import Bot, Message
from telegram.constants import FileSizeLimit
from telegram.error import TelegramError

from bot.letter import Letter
from bot.runtime.worker import Worker
from bot.store.disk import lacks_room
from bot.workflows.access import Asker
from bot.workflows.courses.uploads import file_upload
from engine.errors import InputError

log = logging.getLogger(__name__)


async def receive_file(asker: Asker, message: Message | None, bot: Bot, worker: Worker) -> list[Letter]:
    assert message is not None and message.document is not None
    document = message.document
    if (document.file_size or 0) > FileSizeLimit.FILESIZE_DOWNLOAD:
        raise asker.refusal("staff.file_too_large")
    try:
        content = await (await bot.get_file(document.file_id)).download_as_bytearray(read_timeout=60)
    except TelegramError:
        # The library's own words may hold the token.
        raise asker.refusal("staff.file_not_fetched") from None
    name = document.file_name or "upload"
    try:
        report = await worker.run(
            partial(file_upload, asker.course.folder, name, bytes(content), asker.work.now)
        )
    except InputError as problem:
        raise asker.refusal("staff.file_refused", problem=str(problem)) from None
    except OSError as error:
        if not lacks_room(error):
            raise
        log.exception("A file for %s could not be saved.", asker.course.code)
        raise asker.refusal("staff.file_no_room") from None
    return [Letter(asker.say("staff.filed", report=report))]
