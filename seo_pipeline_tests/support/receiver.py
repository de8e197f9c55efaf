"""A loopback HTTP server that records what is posted to it, and serves a folder."""

import json
from contextlib import suppress
from http.server import SimpleHTTPRequestHandler
from typing import NamedTuple

from seo_pipeline_tests.support.loopback_server import LoopbackServer


class Call(NamedTuple):
    path: str
    key: str | None
    body: dict


class Receiver(LoopbackServer):
    """`answers[path]` lists what comes next: a status, (status, headers[, body]) or a function."""

    def __init__(self, folder):
        self.folder = folder
        self.calls = []
        self.answers = {}
        receiver = self

        class Handler(SimpleHTTPRequestHandler):
            def __init__(self, *args):
                super().__init__(*args, directory=receiver.folder)

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                receiver.calls.append(Call(self.path, self.headers["Idempotency-Key"], body))
                answer = (receiver.answers.get(self.path) or [200]).pop(0)
                answer = (answer() or 200) if callable(answer) else answer
                status, headers, *text = answer if isinstance(answer, tuple) else (answer, {})
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                with suppress(ConnectionError):  # the caller may have gone already
                    self.end_headers()
                    self.wfile.write((text[0] if text else f"about {self.path}").encode())

            def log_message(self, *args):
                pass

        super().__init__(Handler)
        self.url = self.origin

    def at(self, path):
        return [call for call in self.calls if call.path == path]
