"""Serves a script over HTTP on loopback, from a thread of the test process."""

import contextlib
import itertools
import json
import threading
from collections.abc import Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness.script import Script
from harness.wires import WIRES
from harness.wires.openai_responses import Conversations


class Server(Script):
    """A scripted model provider."""

    def __init__(self) -> None:
        super().__init__()
        self._numbers = itertools.count(1)
        self._closing = threading.Event()
        self._errors: list[Exception] = []
        self._conversations = Conversations()
        respond = self._respond

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                # omp hangs up on a request that it aborts.
                with contextlib.suppress(ConnectionError):
                    respond(self)

            def log_message(self, format: str, *args: object) -> None:
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()

    def base_url(self, provider: str, api: str) -> str:
        """The address under which this provider speaks this API."""
        if api not in WIRES:
            raise ValueError(f"the scripted server speaks {sorted(WIRES)}, not {api!r}")
        return f"http://127.0.0.1:{self._http.server_port}/{api}/{provider}/v1"

    def close(self) -> None:
        """Stop, and raise what the test's own callables raised on the server's threads."""
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()
        if self._errors:
            raise ExceptionGroup("the script failed", self._errors)

    def _respond(self, http: BaseHTTPRequestHandler) -> None:
        length = int(http.headers["Content-Length"])
        payload = http.rfile.read(length)
        if len(payload) < length:
            return
        try:
            _, api, provider, *_ = http.path.split("/")
            wire = WIRES[api]
            headers = {name.lower(): value for name, value in http.headers.items()}
            body = json.loads(payload)
            request = wire.read(provider, headers, self._conversations.whole(body))
            step = self.answer(request)
        except Exception as error:
            self._errors.append(error)
            _send(http, 400, "text/plain", f"the script failed: {error!r}", {})
            return
        self._closing.wait(step.delay)
        if step.status == 200:
            number = next(self._numbers)
            self._conversations.keep(request, step, number)
            events = wire.stream(request, step, number)
            _send(http, 200, "text/event-stream", events, step.headers)
        else:
            _send(http, step.status, "application/json", json.dumps(wire.error(step)), step.headers)


def _send(
    http: BaseHTTPRequestHandler, status: int, media: str, text: str, headers: Mapping[str, str]
) -> None:
    body = text.encode()
    http.send_response(status)
    for name, value in {"Content-Type": media, "Content-Length": len(body), **headers}.items():
        http.send_header(name, str(value))
    http.end_headers()
    http.wfile.write(body)
