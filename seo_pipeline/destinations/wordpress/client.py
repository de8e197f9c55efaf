"""Requests to WordPress: paced, batched, and with failures that hold no password."""

import os
import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from html import unescape
from typing import Any, NamedTuple
from urllib.parse import urlencode

import httpx2
import orjson

from seo_pipeline.destinations.protocol import DestinationError, Refused
from seo_pipeline.destinations.wordpress.settings import WordPressSettings
from seo_pipeline.domain.calls import reason_of
from seo_pipeline.domain.clock import Clock
from seo_pipeline.domain.request_retries import RequestFailed, with_retries
from seo_pipeline.domain.retry_after import seconds_to_wait

WRITES_PER_BATCH = 25
"""WordPress's own limit."""

_TIMEOUT = httpx2.Timeout(120, connect=10)
_DEFAULT_RETRY_AFTER = 10.0
# Firewalls block the batch route, and a batch can be too large where one post is not.
_BATCH_TURNED_AWAY = {400, 403, 404, 405, 406, 413, 501}

_pacing = threading.Lock()
_last_request: dict[str, float] = {}


class Failed(DestinationError, RequestFailed):
    """A request or one write of a batch failed. With no `status`, no usable answer came."""

    def __init__(
        self, cause: str, status: int = 0, code: str = "", retry_after: float | None = None
    ) -> None:
        super().__init__(cause)
        self.status, self.code, self.retry_after = status, code, retry_after
        self.transient = status in (0, 408, 425, 429) or (status >= 500 and status != 501)

    def refusal(self, *, partial: bool = False) -> Refused:
        return Refused(str(self), self.transient, partial, self.retry_after)


class Write(NamedTuple):
    method: str
    route: str
    body: Mapping[str, Any]


class Client:
    def __init__(self, settings: WordPressSettings, clock: Clock) -> None:
        self.settings, self.clock = settings, clock
        self.proceed: Callable[[], None] = lambda: None
        """This is called just before each write."""
        self.batches = True
        self._http: httpx2.Client | None = None

    @property
    def password(self) -> str:
        variable = self.settings.password_env
        if value := os.environ.get(variable, "").strip():
            return value
        remedy = "it must hold a WordPress application password"
        raise DestinationError(f"the environment variable {variable} is not set; {remedy}")

    def get(self, route: str, *, signed: bool = True, **query: object) -> Any:
        return self._read(route, query, signed)[0]

    def each(self, route: str, **query: object) -> Iterator[dict[str, Any]]:
        """Yield every item of a collection."""
        page = pages = 1
        while page <= pages:
            paging = {"per_page": 100, "page": page, "orderby": "id", "order": "asc"}
            items, headers = self._read(route, {**query, **paging}, True)
            yield from items
            page, pages = page + 1, int(headers.get("X-WP-TotalPages", 1))

    def post(self, route: str, body: Mapping[str, Any]) -> Any:
        return self._request("POST", route, {}, body)[0]

    def write(self, writes: Sequence[Write]) -> list[dict[str, Any] | Failed]:
        """Nothing is sent twice. Once WordPress struggles, the rest fail with the same cause."""
        results: list[dict[str, Any] | Failed] = []
        while rest := writes[len(results) :]:
            batch = rest[: WRITES_PER_BATCH if self.batches else 1]
            try:
                results += self._batch(batch) if len(batch) > 1 else [self._single(batch[0])]
            except Failed as failure:
                if failure.status == 401:
                    raise
                if len(batch) > 1 and failure.status in _BATCH_TURNED_AWAY:
                    self.batches = False
                elif failure.status == 500:  # one post can crash PHP: keep it from the others
                    self.batches = False
                    results += [failure] * len(batch)
                else:
                    results += [failure] * len(rest if failure.transient else batch)
        return results

    def close(self) -> None:
        if self._http:
            self._http.close()
            self._http = None

    def _single(self, write: Write) -> dict[str, Any]:
        # Many hosts let only GET and POST through.
        query = {"_fields": "id", "_method": write.method}
        return dict(self._request("POST", write.route, query, write.body)[0] or {})

    def _batch(self, writes: Sequence[Write]) -> list[dict[str, Any] | Failed]:
        requests = [
            {"method": method, "path": f"{route}?_fields=id", "body": body}
            for method, route, body in writes
        ]
        answers = self.post("/batch/v1", {"requests": requests}).get("responses", ())
        if len(answers) != len(writes):
            raise Failed("WordPress answered for only part of a batch")
        replies = ((answer["status"], answer["body"]) for answer in answers)
        return [
            dict(body or {}) if code < 300 else self._failure(code, body) for code, body in replies
        ]

    def _read(
        self, route: str, query: Mapping[str, object], signed: bool
    ) -> tuple[Any, httpx2.Headers]:
        return with_retries(lambda: self._request("GET", route, query, None, signed), self.clock)

    def _request(
        self,
        method: str,
        route: str,
        query: Mapping[str, object],
        body: Mapping[str, Any] | None,
        signed: bool = True,
    ) -> tuple[Any, httpx2.Headers]:
        site = self.settings.url.rstrip("/")
        credentials = (self.settings.username, self.password)
        headers = {"User-Agent": "seo-pipeline"}
        self._http = self._http or httpx2.Client(timeout=_TIMEOUT, headers=headers)
        self._pace(site)
        if method != "GET":
            self.proceed()
        try:
            response = self._http.request(
                method,
                f"{site}/?{urlencode({'rest_route': route, **query}, safe='/,')}",
                content=None if body is None else orjson.dumps(body),
                headers={} if body is None else {"Content-Type": "application/json"},
                auth=credentials if signed else None,
            )
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
            raise Failed(f"no answer from {site}: {reason_of(error)}") from None
        status = response.status_code
        if response.has_redirect_location:
            to = response.headers["Location"].partition("?")[0]
            cause = f"{site} redirects to {to}; set destination.url to the site's own address"
            raise Failed(self._redacted(cause), status)
        data = _json_in(response.content)
        if not response.is_success:
            failure = self._failure(status, data)
            if status in (429, 503):
                asked = response.headers.get("Retry-After", "")
                failure.retry_after = seconds_to_wait(asked, self.clock.time())
            if status == 429:
                failure.retry_after = failure.retry_after or _DEFAULT_RETRY_AFTER
            raise failure
        if data is None:
            raise Failed(f"{site} did not answer with JSON; is it WordPress, with its REST API on?")
        return data, response.headers

    def _pace(self, site: str) -> None:
        """A process's first request waits too, as another may just have handed the site over."""
        if rate := self.settings.requests_per_minute:
            with _pacing:
                now = self.clock.monotonic()
                _last_request[site] = due = max(now, _last_request.get(site, now) + 60 / rate)
            self.clock.sleep(due - now)

    def _failure(self, status: int, data: object) -> Failed:
        error = data if isinstance(data, dict) else {}
        said = unescape(re.sub(r"<[^>]*>", "", str(error.get("message", ""))))
        details = error.get("data")
        if isinstance(details, dict) and isinstance(details.get("params"), dict):
            said += ": " + " ".join(map(str, details["params"].values()))
        said = self._redacted(said)[:400] or httpx2.codes.get_reason_phrase(status)
        return Failed(f"WordPress answered HTTP {status}: {said}", status, error.get("code", ""))

    def _redacted(self, text: str) -> str:
        return text.replace(self.password, "***")


def _json_in(content: bytes) -> Any:
    """Plugins print notices and byte order marks before the answer, which has no line breaks."""
    for candidate in (content, content.rstrip().rpartition(b"\n")[2]):
        try:
            return orjson.loads(candidate.removeprefix(b"\xef\xbb\xbf"))
        except orjson.JSONDecodeError:
            continue
    return None
