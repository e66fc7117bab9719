"""A strict stand-in for WeCom's application messages, on loopback.

    with FakeWeCom() as server:    # settings in server.environment
        server.fail(45009)         # an errcode, an HTTP status (403, 502), or a kind named in LoopbackServer
        server.block("ada")        # errcode 81013
        server.fail("unlicenseduser")    # or "invaliduser": refused inside a reply of success
        server.expire_tokens()
        server.received("ada")[0].links["Got it"]

What WeCom forgives but no sender should do (text that it would cut, several recipients, `@all`, over 30
messages a minute to one member, markup other than links) is noted in `breaches`, and fails the test.
"""

import asyncio
import json
import re
import secrets
import time
from collections import defaultdict
from dataclasses import dataclass

from tests.support.loopback import HttpServer

CORP, AGENT, SECRET = "wwmadeup00000000", 1000002, "made-up-wecom-secret"
ANCHOR = re.compile(r'<a href="([^"]+)">([^<]*)</a>')
FIELDS = {
    "touser",
    "agentid",
    "msgtype",
    "text",
    "safe",
    "enable_duplicate_check",
    "duplicate_check_interval",
}


@dataclass
class Note:
    to: str
    content: str

    @property
    def text(self):
        return ANCHOR.sub(r"\2", self.content)

    @property
    def links(self):
        return {label: url for url, label in ANCHOR.findall(self.content)}


class FakeWeCom(HttpServer):
    def __init__(self, token_life=7200):
        super().__init__()
        self.token_life = token_life
        self.tokens_issued = self.wrong_secrets = 0
        self.application_error = None
        """Set it to an errcode that every call but that for a token then meets."""
        self.breaches = []
        self.repeats = []
        """What the duplicate check dropped."""
        self._valid = set()
        self._seen = {}
        self._arrivals = defaultdict(list)

    def __exit__(self, *failure):
        super().__exit__(*failure)
        assert not self.breaches

    @property
    def environment(self):
        return {
            "HEADWAY_WECOM_API_URL": f"http://127.0.0.1:{self.port}",
            "HEADWAY_WECOM_CORP_ID": CORP,
            "HEADWAY_WECOM_AGENT_ID": str(AGENT),
            "HEADWAY_WECOM_SECRET": SECRET,
        }

    def expire_tokens(self):
        self._valid.clear()

    async def answer(self, connection):
        path, fields = await connection.read()
        fault = None
        if path == "/cgi-bin/gettoken":
            reply = self._token(fields)
        elif path not in ("/cgi-bin/message/send", "/cgi-bin/agent/get"):
            reply = {"errcode": 404, "errmsg": "no such API"}
        elif fields.pop("access_token", None) not in self._valid:
            reply = {"errcode": 42001, "errmsg": "access_token expired"}
        elif self.application_error:
            reply = {"errcode": self.application_error, "errmsg": "made-up trouble"}
        elif path == "/cgi-bin/agent/get":
            reply = {"errcode": 0, "close": 0} if fields == {"agentid": str(AGENT)} else {"errcode": 301002}
        else:
            fault = self.fault_for(str(fields.get("touser")).lower())
            reply = self._send(fields, fault)
        if fault == "withhold":
            await connection.stay_silent()
        if fault in ("withhold", "reset_before", "reset_after"):
            return False
        await asyncio.sleep(self.latency)
        connection.write(*((fault, b"<html>A proxy</html>") if fault in (403, 502) else (200, reply)))
        return True

    def _token(self, fields):
        if fields != {"corpid": CORP, "corpsecret": SECRET}:
            self.wrong_secrets += 1
            return {"errcode": 40001, "errmsg": "invalid credential"}
        self.tokens_issued += 1
        self._valid.add(token := f"made-up-access-{secrets.token_hex(8)}")
        return {"errcode": 0, "errmsg": "ok", "access_token": token, "expires_in": self.token_life}

    def _send(self, fields, fault):
        if fields.get("agentid") != AGENT:
            return {"errcode": 40056, "errmsg": "invalid agentid"}
        if fields.keys() - FIELDS or fields.get("msgtype") != "text" or not fields["text"]["content"]:
            return {"errcode": 40058, "errmsg": "invalid request parameter"}
        note, now = Note(fields["touser"].lower(), fields["text"]["content"]), time.monotonic()
        if note.to in self.blocked:
            return {"errcode": 81013, "errmsg": "user & party & tag all invalid", "invaliduser": note.to}
        if fault in ("invaliduser", "unlicenseduser"):
            return {"errcode": 0, "errmsg": "ok", fault: note.to, "msgid": secrets.token_hex(8)}
        if fault not in (None, "reset_after", "withhold"):
            return {"errcode": fault, "errmsg": "made-up trouble"}
        self._inspect(note, fields, now)
        request = json.dumps(fields)
        repeated = now - self._seen.get(request, -float("inf")) < fields.get("duplicate_check_interval", 1800)
        if repeated and fields.get("enable_duplicate_check"):
            self.repeats.append(note)
        else:
            self._seen[request] = now
            self._arrivals[note.to].append(now)
            self.messages.append(note)
        return {"errcode": 0, "errmsg": "ok", "invaliduser": "", "msgid": secrets.token_hex(8)}

    def _inspect(self, note, fields, now):
        rules = {
            "text beyond 2,048 bytes": len(note.content.encode()) > 2048,
            "more than one recipient": "|" in note.to or note.to == "@all",
            "markup that is no link of ours": re.search(r"<\s*/?\s*a\b", note.text, re.IGNORECASE),
            "a duplicate check of over four hours": fields.get("duplicate_check_interval", 0) > 4 * 3600,
            "over 30 a minute to one member": sum(now - at < 60 for at in self._arrivals[note.to]) >= 30,
        }
        self.breaches += [rule for rule, broken in rules.items() if broken]
