"""Invite, consent, message and acknowledgement, against a Bot API server that we did not write.

npm install --prefix FOLDER telegram-test-api@4.2.1
python -m benchmarks.other_server FOLDER

That server departs from the Bot API in a few fields, which a shim puts right on the way out.
"""

import argparse
import csv
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import httpx

from engine.folder.made_up import made_up_class, write_table
from tests.support.serving import Site, free_port, write_settings
from tests.support.telegram.waiting import wait_until

TOKEN, CHAT, WEEK = "666:made-up-token", 2**40, 4
SERVER = """
const Server = require("telegram-test-api"), express = require("express");
const json = express.response.json;
express.response.json = function (body) {
  if (this.req.path.startsWith("/bot") && body.ok) {
    const result = body.result ??= true;
    if (result.username) result.is_bot = true;
    if (result.date) result.date = Math.floor(result.date / 1000);
    for (const {callback_query: press} of Array.isArray(result) ? result : [])
      if (press) press.chat_instance = "1";
  }
  return json.call(this, body);
};
new Server({host: "127.0.0.1", port: Number(process.argv[1]), storeTimeout: 600}).start().then(console.log);
"""


class Student:
    """Talks through the server's own client routes."""

    def __init__(self, url: str) -> None:
        self._client = httpx.Client(base_url=url, trust_env=False)
        self._sender = {"from": {"id": CHAT, "first_name": "Ada", "is_bot": False}}
        self._place = {"chat": {"id": CHAT, "type": "private"}, "date": int(time.time())}
        self._unread: list[dict[str, Any]] = []

    def start(self, code: str) -> None:
        command = {"text": f"/start {code}", "entities": [{"offset": 0, "length": 6, "type": "bot_command"}]}
        self._client.post("/sendCommand", json={"botToken": TOKEN, **self._sender, **self._place, **command})

    def press_first_button(self, update: dict[str, Any]) -> None:
        data = update["message"]["reply_markup"]["inline_keyboard"][0][0]["callback_data"]
        message = {"message_id": update["messageId"], **self._place}
        press = {"botToken": TOKEN, **self._sender, "message": message, "data": data}
        self._client.post("/sendCallback", json=press)

    def read(self) -> dict[str, Any]:
        def arrived() -> list[dict[str, Any]]:
            reply = self._client.post("/getUpdates", json={"token": TOKEN, "chatId": CHAT})
            self._unread += reply.json()["result"]
            return self._unread

        update: dict[str, Any] = wait_until(arrived, 60, lambda: "no message came").pop(0)
        print(update["message"]["text"], end="\n---\n")
        return update


def walk_through(site: Site, student: Student) -> None:
    def first_row(command: str) -> dict[str, str]:
        return next(csv.DictReader(site.run(command, site.course, "--format", "csv").stdout.splitlines(True)))

    write_table(made_up_class(12, WEEK, seed=1), site.course)
    write_settings(site.course, WEEK)
    link = first_row("invite")["link"]
    site.serve().wait_for("receives by polling")
    student.start(link.partition("start=")[2])
    student.press_first_button(student.read())
    student.read()
    counts = site.run("send", site.course, "--force").stderr
    assert "1 sent" in counts, counts
    weekly = student.read()
    assert weekly["message"]["text"] == first_row("preview")["text"]
    student.press_first_button(weekly)
    wait_until(lambda: first_row("status")["acknowledged_at"], 60, lambda: "the press was not recorded")
    print("Passed:", first_row("status"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="where npm installed the server")
    modules = parser.parse_args().folder.resolve() / "node_modules"
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    environment = {**os.environ, "NODE_PATH": str(modules)}
    with (
        subprocess.Popen(["node", "-e", SERVER, str(port)], env=environment, stdout=subprocess.PIPE) as node,
        tempfile.TemporaryDirectory() as folder,
        Site(Path(folder), {"HEADWAY_TELEGRAM_API_URL": url, "HEADWAY_TELEGRAM_TOKEN": TOKEN}) as site,
    ):
        try:
            assert node.stdout and node.stdout.readline(), "the server did not start"
            walk_through(site, Student(url))
        finally:
            node.kill()


if __name__ == "__main__":
    main()
