"""A model server on loopback with a quota and faults on demand, for both protocols.

As its own process (`python -m seo_pipeline_tests.support.model_server --help`) it prints its URL,
and lists its calls at `GET /calls`.
"""

import argparse
import hashlib
import json
import math
import random
import socket
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROTOCOLS = {"/v1/chat/completions": "openai", "/v1/messages": "anthropic"}
_ANTHROPIC_FINISH = {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}
_PROSE = (
    "river market bridge harbour orchard valley museum square garden station meadow castle quiet "
    "busy old green narrow sunny local famous visitors walk past near beyond toward with and the"
)


@dataclass
class Fault:
    """`body` is JSON data, text or bytes. OpenAI's `finish` names work for both protocols.

    `text` replaces the default reply, and `usage` adds to the reply's counts or replaces them.
    `hang` holds the response until it is set. `drop` closes the connection without one.
    A 400 with no `body` blames the prompt, so that it fails its page at once.
    """

    status: int = 200
    body: object = None
    headers: dict = field(default_factory=dict)
    finish: str = "stop"
    hang: threading.Event | None = None
    drop: bool = False
    text: str | None = None
    usage: dict = field(default_factory=dict)


@dataclass
class Call:
    """Logged on arrival. `time` is `time.time()`; `answered` stays None while it is in flight."""

    prompt: str
    time: float
    request: dict = field(repr=False)
    headers: dict = field(repr=False)
    status: int | None = None
    tokens: int = 0
    answered: float | None = None

    @property
    def system(self):
        first = self.request["messages"][0]
        return first["content"] if first["role"] == "system" else self.request.get("system")

    @property
    def schema(self):
        openai = self.request.get("response_format", {}).get("json_schema")
        return (openai or self.request.get("output_config", {}).get("format", {})).get("schema")


def count_tokens(text):
    return math.ceil(len(text) / 4)


def default_reply(prompt, max_tokens):
    """Markdown that depends only on its arguments, and takes 30 to 60% of `max_tokens`."""
    digest = hashlib.sha256(prompt.encode()).hexdigest()
    chance = random.Random(digest)
    length = int(min(max_tokens, 1000) * 4 * chance.uniform(0.3, 0.6))
    name = "".join(chr(ord("a") + int(digit, 16)) for digit in digest[:8])
    words = " ".join(chance.choices(_PROSE.split(), k=length))
    return f"**{name.title()}** {words}"[:length].rsplit(" ", 1)[0] + "."


def default_value(schema, seed):
    """Data that conforms to a JSON schema, and depends only on its arguments."""
    if "enum" in schema:
        return schema["enum"][0]
    match schema["type"]:
        case "object":
            fields = schema["properties"].items()
            return {name: default_value(field, f"{seed}.{name}") for name, field in fields}
        case "array":
            count = random.Random(seed).randint(2, 3)
            return [default_value(schema["items"], f"{seed}.{index}") for index in range(count)]
        case "string":
            return default_reply(seed, 25).replace("*", "")
    return {"integer": 1, "number": 1, "boolean": True}[schema["type"]]


class _Bucket:
    """Holds one second's allowance. A larger call needs it full, and leaves it in debt."""

    def __init__(self, per_minute):
        self.per_minute, self.rate = per_minute, per_minute / 60
        self.size = math.ceil(self.rate)
        self._full_at = 0.0

    def remaining(self, now):
        return self.size - max(0, self._full_at - now) * self.rate

    def wait(self, cost, now):
        return max(0, min(cost, self.size) - self.remaining(now)) / self.rate

    def take(self, cost, now):
        self._full_at = max(self._full_at, now) + cost / self.rate


class _Sliding(_Bucket):
    """No second holds more than its allowance. A larger call has the window to itself."""

    def __init__(self, per_minute):
        super().__init__(per_minute)
        self._taken = deque()

    def remaining(self, now):
        while self._taken and self._taken[0][0] <= now:
            self._taken.popleft()
        return self.size - sum(cost for _, cost in self._taken)

    def wait(self, cost, now):
        short, free_at = min(cost, self.size) - self.remaining(now), now
        for expiry, taken in self._taken:
            if short <= 0:
                break
            short, free_at = short - taken, expiry
        return free_at - now

    def take(self, cost, now):
        self._taken.append((now + max(cost, self.size) / self.rate, cost))


WINDOWS = {"bucket": _Bucket, "sliding": _Sliding}


class ModelServer:
    """A call is charged its real tokens on arrival; a refused one is only logged.

    `script(prompt, call_number)` gives None, a reply's text or a Fault. It sees each call that
    has the right key, before the quota does, and may block. Calls are numbered from 1.
    """

    def __init__(
        self,
        rpm=None,
        tpm=None,
        latency=(0, 0),
        window="bucket",
        headers=True,
        retry_after=True,
        key=None,
    ):
        self.latency, self.headers, self.retry_after, self.key = latency, headers, retry_after, key
        self.script = None
        self.calls = []
        self.in_flight = self.peak_concurrency = 0
        quotas = {"requests": rpm, "tokens": tpm}
        self._limits = {kind: WINDOWS[window](limit) for kind, limit in quotas.items() if limit}
        self._lock = threading.Lock()
        self._closing = threading.Event()

    def __enter__(self):
        self._http = _Listener(self)
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def answer(self, protocol, request, headers):
        """The response to one call, as a Fault with every part filled in."""
        call = Call(request["messages"][-1]["content"], time.time(), request, headers)
        with self._lock:
            self.calls.append(call)
            number = len(self.calls)
            self.in_flight += 1
            self.peak_concurrency = max(self.peak_concurrency, self.in_flight)
        try:
            response = self._decide(protocol, call, number)
            call.status = response.status
            if response.status == 200:
                self._closing.wait(random.uniform(*self.latency))
            while response.hang and not response.hang.wait(0.05) and not self._closing.is_set():
                pass
            id_header = "x-request-id" if protocol == "openai" else "request-id"
            response.headers = {id_header: f"req_{number}"} | response.headers
            return response
        finally:
            with self._lock:
                self.in_flight -= 1
                call.answered = time.time()

    def _decide(self, protocol, call, number):
        key = call.headers.get("x-api-key") or call.headers.get("authorization", "")
        key = key.removeprefix("Bearer ")
        if self.key is not None and key != self.key:
            return Fault(401, _error("authentication_error", f"Incorrect API key: {key}"))
        scripted = self.script(call.prompt, number) if self.script else None
        fault = Fault(**vars(scripted)) if isinstance(scripted, Fault) else Fault(text=scripted)
        if fault.status != 200 or fault.body is not None:
            if fault.body is None:
                said = "The prompt is too long" if fault.status == 400 else "A scripted fault"
                fault.body = _error("api_error", said)
            return fault
        most = call.request.get("max_tokens") or call.request["max_completion_tokens"]
        if isinstance(fault.text, str):
            text = fault.text
        elif call.schema:
            text = json.dumps(default_value(call.schema, call.prompt))
        else:
            text = default_reply(call.prompt, most)
        usage = count_tokens((call.system or "") + call.prompt), count_tokens(text)
        wait, headers = self._admit(protocol, {"requests": 1, "tokens": sum(usage)})
        if wait:
            return Fault(429, _error("rate_limit_error", "Rate limit reached"), headers)
        call.tokens = sum(usage)
        fault.body = _reply(protocol, text, fault.finish, *usage)
        fault.body["usage"] |= fault.usage
        fault.headers = headers | fault.headers
        return fault

    def _admit(self, protocol, costs):
        headers = {}
        with self._lock:
            now = time.monotonic()
            limits = self._limits.items()
            wait = max((limit.wait(costs[kind], now) for kind, limit in limits), default=0)
            for kind, limit in limits:
                if not wait:
                    limit.take(costs[kind], now)
                if self.headers:
                    headers |= _quota_headers(protocol, kind, limit, now)
        if wait and self.retry_after:
            headers["retry-after"] = math.ceil(wait)
            if protocol == "openai":
                headers["retry-after-ms"] = math.ceil(wait * 1000)
        return wait, headers


def _quota_headers(protocol, kind, limit, now):
    facts = {"limit": limit.per_minute, "remaining": max(0, int(limit.remaining(now)))}
    reset = limit.wait(limit.size, now)
    if protocol == "openai":
        facts["reset"] = f"{math.ceil(reset * 1000)}ms"
        return {f"x-ratelimit-{fact}-{kind}": value for fact, value in facts.items()}
    facts["reset"] = datetime.fromtimestamp(time.time() + reset, UTC).isoformat()
    return {f"anthropic-ratelimit-{kind}-{fact}": value for fact, value in facts.items()}


def _error(kind, message):
    return {"type": "error", "error": {"type": kind, "message": message}}


def _reply(protocol, text, finish, input_tokens, output_tokens):
    if protocol == "openai":
        message = {"role": "assistant", "content": text}
        return {
            "object": "chat.completion",
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {"prompt_tokens": input_tokens, "completion_tokens": output_tokens},
        }
    return {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "text", "text": text}],
        "stop_reason": _ANTHROPIC_FINISH.get(finish, finish),
        "usage": {"input_tokens": input_tokens, "output_tokens": output_tokens},
    }


class _Listener(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, model):
        self.model = model
        self.connections = set()
        super().__init__(("127.0.0.1", 0), _Handler)

    def process_request(self, request, client_address):
        self.connections.add(request)
        super().process_request(request, client_address)

    def close_request(self, request):
        self.connections.discard(request)
        super().close_request(request)

    def server_close(self):
        """Kept-alive connections would otherwise go on being served."""
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        super().server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        length = int(self.headers.get("content-length", 0))
        content = self.rfile.read(length)
        if len(content) < length:
            raise ConnectionResetError("the client died while sending")
        if self.path not in PROTOCOLS:
            return self._send(Fault(404, _error("not_found_error", "No such path")))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self._send(self.server.model.answer(PROTOCOLS[self.path], json.loads(content), headers))

    def do_GET(self):
        if self.path != "/calls":
            return self._send(Fault(404, _error("not_found_error", "No such path")))
        shown = ("prompt", "time", "status", "tokens", "answered")
        calls = [{name: getattr(call, name) for name in shown} for call in self.server.model.calls]
        self._send(Fault(body=calls))

    def _send(self, response):
        if response.drop:
            self.close_connection = True
            return
        body = response.body
        if not isinstance(body, bytes):
            body = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response_only(response.status)
        usual = {"content-type": "application/json", "content-length": len(body)}
        for name, value in (usual | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rpm", type=int)
    parser.add_argument("--tpm", type=int)
    parser.add_argument("--latency", type=float, nargs=2, default=(0, 0), metavar=("MIN", "MAX"))
    parser.add_argument("--window", choices=WINDOWS, default="bucket")
    parser.add_argument("--no-headers", dest="headers", action="store_false")
    parser.add_argument("--no-retry-after", dest="retry_after", action="store_false")
    parser.add_argument("--key")
    with ModelServer(**vars(parser.parse_args())) as server, suppress(KeyboardInterrupt):
        print(server.url, flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
