import io
import logging
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from bot.channels.channel import UnreachableError
from bot.channels.registry import open_channels, read_config
from bot.channels.telegram import transport as telegram
from bot.channels.telegram.bot_name import bot_username, remember_username
from bot.letter import Attachment, Button, Letter
from bot.outbox.delivery import deliver_due
from bot.runtime.bootstrap import new_runtime
from bot.store.messages import Attempt
from bot.store.people import Address
from engine.errors import InputError
from tests.support.cohort import Cohort, chat_of
from tests.support.telegram import FakeTelegram

YES = [[Button("Yes", "yes")]]


def joined(runtime, server, size=1):
    cohort = Cohort(runtime, size)
    return cohort, *(server.user(chat_of(student), started=True) for student in cohort.students)


async def deliver(runtime, paced=False):
    async with open_channels(runtime) as channels:
        await deliver_due(runtime, channels, paced=paced)


def picture():
    Image.new("RGB", (8, 8)).save(buffer := io.BytesIO(), "png")
    return Attachment("trend.png", buffer.getvalue())


async def test_text_arrives_as_typed_with_no_link_preview(online, server):
    cohort, ada = joined(online, server)
    text = "Hi <3 & {{7*7}} <b>*_x_*</b> &amp; 你好 https://example.org"
    cohort.reply(cohort.students[0], Letter(text, YES))
    await deliver(online)
    assert (ada.last.text, ada.last.buttons[0].data) == (text, "yes")
    assert server.requests[-1].parameters["link_preview_options"] == {"is_disabled": True}
    assert cohort.rows()[0].remote_id == str(ada.last.id)


@pytest.mark.parametrize(
    ("fault", "state", "copies", "blocked"),
    [
        (403, "failed", 0, True),
        (400, "failed", 0, True),
        (502, "unknown", 0, False),
        ("reset_before", "unknown", 0, False),
        ("reset_after", "unknown", 1, False),
        ("withhold", "unknown", 1, False),
    ],
)
async def test_a_fault_is_recorded_for_what_it_is_and_nothing_is_resent(
    online, server, monkeypatch, caplog, fault, state, copies, blocked
):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setattr(telegram, "READ_SECONDS", 2 if fault == "withhold" else 10)
    cohort, ada, bo = joined(online, server, 2)
    cohort.queue_week()
    server.fail(fault, chat=ada.id)
    await deliver(online)
    assert cohort.states() == [state, "sent"]
    assert (len(ada.messages), len(bo.messages)) == (copies, 1)
    assert bool(cohort.address(cohort.students[0]).blocked_at) == blocked
    written = caplog.text + str(cohort.rows(Attempt))
    assert server.token.partition(":")[2] not in written
    assert "feedback" not in written


async def test_an_outage_loses_nothing(online, server):
    cohort, ada = joined(online, server)
    cohort.queue_week()
    async with open_channels(online) as channels:
        with server.outage():
            with pytest.raises(UnreachableError, match="Can't reach Telegram"):
                await deliver_due(online, channels, paced=False)
            with pytest.raises(UnreachableError):
                await channels["telegram"].send(
                    cohort.address(cohort.students[0]), *cohort.rows(), Letter("x")
                )
        await deliver_due(online, channels, paced=False)
    assert len(ada.messages) == 1


async def test_retry_after_holds_back_every_send(online, server):
    cohort, *people = joined(online, server, 12)
    cohort.queue_week()
    server.fail(429, chat=people[0].id, retry_after=1)
    await deliver(online, paced=True)
    assert [len(person.messages) for person in people] == [1] * 12
    refused = next(request for request in server.requests if request.status == 429)
    early = [each for each in server.messages if each.arrived < refused.arrived + 1]
    # Those that set off together with the refused one cannot be called back.
    assert len(early) <= 8
    assert people[0].last not in early


async def test_pacing_draws_no_429_overall_or_in_one_chat(online, monkeypatch):
    with FakeTelegram(latency=0.05, rate_limits=True) as strict:
        monkeypatch.setenv("HEADWAY_TELEGRAM_API_URL", strict.url)
        runtime = new_runtime(read_config(), online.clock)
        cohort, ada, *_ = joined(runtime, strict, 60)
        cohort.queue_week()
        for text in ("one", "two"):
            cohort.reply(cohort.students[0], text)
        await deliver(runtime, paced=True)
    assert (strict.rate_limited, len(strict.messages)) == (0, 62)
    assert [message.text for message in ada.messages][:2] == ["one", "two"]


async def test_a_long_reply_goes_in_parts_and_a_retry_repeats_none(online, server, monkeypatch):
    cohort, ada = joined(online, server)
    text = "\n".join(f"Line {number} 😀" for number in range(800))
    cohort.reply(cohort.students[0], Letter(text, YES))
    send = telegram.TelegramChannel.send

    async def spoil_the_second(self, *arguments):
        if len(ada.messages) == 1 and not any(request.fault for request in server.requests):
            server.fail(429, retry_after=1)
        return await send(self, *arguments)

    monkeypatch.setattr(telegram.TelegramChannel, "send", spoil_the_second)
    await deliver(online)
    assert "\n".join(message.text for message in ada.messages) == text
    assert [len(message.buttons) for message in ada.messages] == [0, 0, 1]


@given(st.text("a😀 \n", max_size=200), st.integers(2, 40))
def test_pieces_fit_and_lose_nothing_but_blanks(text, limit):
    pieces = list(telegram._pieces(text, limit))
    assert all(piece.strip() and len(piece.encode("utf-16-le")) <= 2 * limit for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())


async def test_attachments_go_as_pictures_or_files_and_lose_no_text(online, server):
    cohort, ada = joined(online, server)
    cohort.reply(cohort.students[0], Letter("Short", YES, picture()))
    cohort.reply(cohort.students[0], Letter("😀" * 600, YES, Attachment("list.csv", b"a,b")))
    await deliver(online)
    photo, document, words = ada.messages
    assert (photo.text, photo.photo, len(photo.buttons)) == ("Short", picture().content, 1)
    assert (document.filename, document.document) == ("list.csv", b"a,b")
    assert (words.text, len(words.buttons)) == ("😀" * 600, 1)


async def test_an_edit_rewrites_in_place_or_else_is_sent_anew(online, server):
    cohort, ada = joined(online, server)
    student = cohort.students[0]
    cohort.reply(student, Letter("Before", YES))
    cohort.reply(student, Letter("Chart", attachment=picture()))
    await deliver(online)
    text, photo = ada.messages
    for _ in range(2):
        cohort.reply(student, "After", replaces=str(text.id))
    cohort.reply(student, "Instead", replaces=str(photo.id))
    await deliver(online)
    assert [(each.text, each.buttons) for each in ada.messages] == [
        ("After", []),
        ("Chart", []),
        ("Instead", []),
    ]
    assert set(cohort.states()) == {"sent"}


async def test_a_message_that_telegram_refuses_fails_without_blocking_the_chat(online, server):
    cohort, ada = joined(online, server)
    cohort.reply(cohort.students[0], Letter("Bad", [[Button("Too long", "x" * 65)]]))
    cohort.reply(cohort.students[0], "Good")
    await deliver(online)
    assert (cohort.states(), ada.last.text) == (["failed", "sent"], "Good")


def test_the_bots_name_is_asked_once_and_then_needs_no_library(online, server):
    assert bot_username(online) == server.username
    script = (
        "import sys; from bot.channels.registry import read_config\n"
        "from bot.runtime.bootstrap import new_runtime\n"
        "from bot.channels.telegram.bot_name import bot_username\n"
        "print(bot_username(new_runtime(read_config())), 'telegram' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.split() == [server.username, "False"]
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "token", ["123456:wrong-but-secret", "wrong-but-secret", "123456:wrong-but-secret/ x"]
)
def test_a_wrong_token_is_named_but_never_quoted(server, monkeypatch, token):
    monkeypatch.setenv("HEADWAY_TELEGRAM_TOKEN", token)
    with pytest.raises(InputError, match="HEADWAY_TELEGRAM_TOKEN") as caught:
        bot_username(new_runtime(read_config()))
    assert "wrong-but-secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("status", "body"), [(400, "{}"), (404, "{}"), (502, "{}"), (200, "{}"), (200, "[]")]
)
def test_a_web_server_that_is_not_telegram_cannot_make_us_quote_the_token(monkeypatch, caplog, status, body):
    class Echo(BaseHTTPRequestHandler):
        def do_POST(self):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body.format(self.path).encode())

    with HTTPServer(("127.0.0.1", 0), Echo) as echo:
        threading.Thread(target=echo.handle_request, daemon=True).start()
        monkeypatch.setenv("HEADWAY_TELEGRAM_API_URL", f"http://127.0.0.1:{echo.server_port}")
        monkeypatch.setenv("HEADWAY_TELEGRAM_TOKEN", "1:hush")
        with pytest.raises(InputError) as caught:
            bot_username(new_runtime(read_config()))
    assert "hush" not in f"{caught.value} {caplog.text}"


def test_blocks_met_with_another_bots_token_do_not_outlast_it(online, server, monkeypatch):
    cohort, _ = joined(online, server)
    monkeypatch.setenv("HEADWAY_TELEGRAM_TOKEN", "1:another-bot")
    mistaken = new_runtime(read_config())
    remember_username(mistaken, "another_bot")
    cohort.change(Address, cohort.address(cohort.students[0]).id, blocked_at=online.clock())
    remember_username(mistaken, "another_bot")
    assert cohort.address(cohort.students[0]).blocked_at
    bot_username(online)
    assert not cohort.address(cohort.students[0]).blocked_at
