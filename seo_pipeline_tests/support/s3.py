"""A real S3 server (SeaweedFS) on loopback, and a proxy that spoils its replies on demand."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path

from seo_pipeline_tests.support.crawl import OWNER

BUCKET = "sites"
ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": "writer",
    "AWS_SECRET_ACCESS_KEY": "writer-secret",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "BOTO_CONFIG": os.devnull,
    "no_proxy": "127.0.0.1",
}
DROP = "drop"

_RIGHTS = {"writer": ["Admin", "Read", "Write", "List"], "reader": ["Read", "List"]}
_PARTS = ("master", "volume", "filer", "s3")


def use_test_credentials(monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)


def _free_ports(number):
    with ExitStack() as stack:
        listeners = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(number)
        ]
        return [listener.getsockname()[1] for listener in listeners]


class Seaweed:
    """Running from when it is made until `stop`. Needs `use_test_credentials` while it starts."""

    def __init__(self):
        import boto3
        from botocore.config import Config

        self._folder = Path(tempfile.mkdtemp(prefix="seo-pipeline-s3-"))
        self._numbers = count(1)
        identities = [
            {
                "name": name,
                "credentials": [{"accessKey": name, "secretKey": f"{name}-secret"}],
                "actions": actions,
            }
            for name, actions in _RIGHTS.items()
        ]
        (self._folder / "s3.json").write_text(json.dumps({"identities": identities}))
        flags = [f"{part}.port{kind}" for part in _PARTS for kind in ("", ".grpc")]
        ports = dict(zip(flags, _free_ports(len(flags)), strict=True))
        self.port = ports["s3.port"]
        self.url = f"http://127.0.0.1:{self.port}"
        command = [
            *("weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"),
            *("-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=40"),
            *("-s3", "-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0", "-s3.config=s3.json"),
            *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
            *(f"-{flag}={port}" for flag, port in ports.items()),
        ]
        self.client = boto3.Session().client(
            "s3", endpoint_url=self.url, config=Config(retries={"total_max_attempts": 1})
        )
        with (self._folder / "log").open("wb") as log:
            self._process = subprocess.Popen(
                command,
                cwd=self._folder,
                env={"PATH": os.environ["PATH"], "HOME": str(self._folder)},
                stdout=log,
                stderr=log,
            )
        try:
            self._await_writes()
        except BaseException:
            self.stop()
            raise

    def _await_writes(self):
        from botocore.exceptions import BotoCoreError, ClientError

        deadline = time.monotonic() + 180
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(BotoCoreError, ClientError):
                self.client.create_bucket(Bucket=BUCKET)
            # Many at once: for some seconds after its first write, others stall or fail.
            with suppress(BotoCoreError, ClientError), ThreadPoolExecutor(8) as pool:
                list(pool.map(lambda _: self.new_place().write("ready", b"x" * 4096), range(24)))
                return
            time.sleep(0.3)
        raise RuntimeError(f"weed did not start:\n{(self._folder / 'log').read_text()[-3000:]}")

    def new_place(self):
        return Place(self, f"site-{next(self._numbers)}")

    def stop(self):
        self._process.kill()  # it takes half a minute over SIGTERM
        self._process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)


class Place:
    """An empty prefix, as seen by a client that shares no code with the product."""

    def __init__(self, server, prefix):
        self.server, self.prefix, self._client = server, prefix, server.client
        self.settings = {"kind": "s3", "bucket": BUCKET, "prefix": prefix}
        self.settings["endpoint_url"] = server.url

    def write(self, name, body):
        self._client.put_object(Bucket=BUCKET, Key=f"{self.prefix}/{name}", Body=body)

    def get(self, name):
        return self._client.get_object(Bucket=BUCKET, Key=f"{self.prefix}/{name}")

    def delete(self, name):
        self._client.delete_object(Bucket=BUCKET, Key=f"{self.prefix}/{name}")

    def files(self):
        lister = self._client.get_paginator("list_objects_v2")
        pages = lister.paginate(Bucket=BUCKET, Prefix=f"{self.prefix}/")
        keys = [one["Key"] for page in pages for one in page.get("Contents", ())]
        names = [key.removeprefix(f"{self.prefix}/") for key in keys if not key.endswith("/")]
        return {name: self.get(name)["Body"].read() for name in names if name != OWNER}

    def download(self, folder):
        for name, body in self.files().items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(body)
        return folder


class Proxy(ThreadingHTTPServer):
    """`before(request)` may answer in the server's place, with (status, code, headers).

    It, or `after(request, status)`, may return `DROP` to close the connection unanswered.
    """

    request_queue_size = 128

    def __init__(self, server):
        super().__init__(("127.0.0.1", 0), _Forwarder)
        self.upstream = server.port
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.before = self.after = lambda *_: None
        self.changes = []
        """The method and path of each write or removal that the server carried out."""
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, request, client_address):
        """Clients are killed on purpose."""

    def close(self):
        self.shutdown()
        self.server_close()


class _Forwarder(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def forward(self):
        proxy = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        del self.headers["Expect"]
        verdict = proxy.before(self)
        if verdict is None:
            with closing(HTTPConnection("127.0.0.1", proxy.upstream)) as upstream:
                upstream.request(self.command, self.path, body, dict(self.headers))
                reply = upstream.getresponse()
                answer = reply.status, dict(reply.getheaders()), reply.read()
            if self.command in ("PUT", "DELETE") and reply.status < 300:
                proxy.changes.append((self.command, self.path))
            verdict = proxy.after(self, reply.status)
        elif verdict != DROP:
            status, code, headers = verdict
            answer = status, headers, f"<Error><Code>{code}</Code></Error>".encode()
        if verdict == DROP:
            self.close_connection = True
        else:
            self._answer(*answer)

    do_GET = do_PUT = do_DELETE = forward

    def _answer(self, status, headers, body):
        self.send_response_only(status)
        for name, value in headers.items():
            if name.lower() not in ("content-length", "transfer-encoding", "connection"):
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
