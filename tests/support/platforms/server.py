"""What the two stand-ins share: an HTTP server in a thread, and faults to order."""

import contextlib
import json
import threading
import traceback
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from tests.support.platforms.course import biology


@dataclass
class Request:
    method: str
    path: str
    query: dict
    form: dict
    headers: object


@dataclass
class Response:
    body: object = ""
    """Text goes as it is, and anything else as JSON."""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Fault:
    kind: object
    times: float
    after: int


class PlatformServer:
    def __init__(self, course=None):
        self.course = course or biology()
        self.requests = []
        self.breaches = []
        self.denied = set()
        """The functions, or the ends of paths, that the teacher's role may not use."""
        self._faults = []
        self._closing = threading.Event()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler(self))
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self._thread = threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()
        assert not self.breaches

    def use_tls(self, context):
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.origin = self.origin.replace("http:", "https:")

    def fail(self, kind, times=1, after=0):
        """Answer `after` more requests properly, and the next `times` with this fault."""
        self._faults.append(Fault(kind, times, len(self.requests) + after))

    def heal(self):
        self._faults.clear()

    def answer(self, request):
        raise NotImplementedError

    def _respond(self, request):
        self.requests.append(request)
        for fault in self._faults:
            if fault.times > 0 and len(self.requests) > fault.after:
                fault.times -= 1
                if fault.kind == "hang":
                    self._closing.wait(30)
                if fault.kind in ("hang", "reset"):
                    return None
                return Response("Trouble", fault.kind) if isinstance(fault.kind, int) else fault.kind
        try:
            return self.answer(request)
        except Exception:
            self.breaches.append(traceback.format_exc())
            return Response("The stand-in refuses this", 400)


def _handler(server):
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def handle_request(self):
            url = urlsplit(self.path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            form = {name: values[-1] for name, values in parse_qs(body, True).items()}
            response = server._respond(
                Request(self.command, url.path, parse_qs(url.query), form, self.headers)
            )
            if response is None:
                self.close_connection = True
                return
            content = (
                response.body if isinstance(response.body, str) else json.dumps(response.body)
            ).encode()
            with contextlib.suppress(OSError):
                self.send_response(response.status)
                for name, value in {**response.headers, "Content-Length": len(content)}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

        do_GET = do_POST = do_PUT = do_DELETE = do_PATCH = handle_request

        def log_message(self, *_):
            pass

    return Handler
