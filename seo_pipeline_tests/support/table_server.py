"""A loopback web server for one table, with the faults that real ones have."""

from contextlib import suppress
from hashlib import md5
from http.server import BaseHTTPRequestHandler

from seo_pipeline_tests.support.loopback_server import LoopbackServer

SECRET = "s3cret-1a2b"


class TableServer(LoopbackServer):
    """It sends `body` and `headers`, with `status`. `script` may answer in its place."""

    def __init__(self, body=b""):
        self.body, self.status, self.headers, self.script = body, 200, {}, None
        self.has_etag = True
        self.answers = []
        table = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                with suppress(ConnectionError):
                    (table.script or table.answer)(self)

            def log_message(self, *args):
                pass

        super().__init__(Handler)
        self.url = f"{self.origin}/d/{SECRET}/export?format=csv&key={SECRET}"

    def answer(self, request):
        headers = {"Content-Length": len(self.body), **self.headers}
        if self.has_etag:
            headers["ETag"] = f'"{md5(self.body).hexdigest()}"'
        conditions = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
        same = any(
            headers.get(name, 0) == request.headers[asked] for name, asked in conditions.items()
        )
        self.answers.append(304 if same and self.status == 200 else self.status)
        request.send_response_only(self.answers[-1])
        for name, value in headers.items():
            request.send_header(name, value)
        request.end_headers()
        if self.answers[-1] != 304:
            request.wfile.write(self.body)
