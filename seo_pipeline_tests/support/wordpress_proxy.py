"""A proxy on loopback before a test WordPress, for the faults that it cannot give on demand."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import httpx2

DROP_REPLY = "drop the reply"
DROP_REQUEST = "drop the request"


class Request(NamedTuple):
    method: str
    path: str
    headers: dict
    body: bytes


class Proxy:
    """`on_write(number)` and `on_read(number)` may give a drop, or a status and headers.

    `after_write(number)` runs once WordPress has saved, and before the client hears of it.
    """

    def __init__(self, upstream):
        self.reads, self.writes = [], []
        self.on_read = self.on_write = self.after_write = lambda number: None
        self._upstream = httpx2.Client(base_url=upstream, timeout=120, trust_env=False)
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                names = [name for name in ("Authorization", "Content-Type") if name in self.headers]
                headers = {name: self.headers[name] for name in names}
                request = Request(self.command, self.path, headers, body)
                if answer := proxy._answer(request):
                    status, headers, body = answer
                    self.send_response(status)
                    for name, value in {**headers, "Content-Length": len(body)}.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(body)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def forward(self, request):
        return self._upstream.request(
            request.method, request.path, headers=request.headers, content=request.body
        )

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        self._upstream.close()

    def _answer(self, request):
        is_write = request.method != "GET"
        seen = self.writes if is_write else self.reads
        seen.append(request)
        number = len(seen)
        fault = (self.on_write if is_write else self.on_read)(number)
        if fault == DROP_REQUEST:
            return None
        if isinstance(fault, tuple):
            return *fault, b""
        response = self.forward(request)
        if is_write:
            fault = self.after_write(number) or fault
        if fault == DROP_REPLY:
            return None
        kept = {name: value for name, value in response.headers.items() if name.startswith("x-wp")}
        return response.status_code, kept, response.content
