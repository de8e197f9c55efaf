"""A site as the keys of an S3 bucket.

A write or a removal names the ETag that it replaces, and that ETag is always learned before
`proceed` is called. So a writer that stalls and loses its lease changes no key that its successor
has changed.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from pydantic import Field

from seo_pipeline.config.destinations import URL_PATTERN, Capabilities, FileSettings
from seo_pipeline.config.values import Text, added_later
from seo_pipeline.content.stamp import is_stamped
from seo_pipeline.content.urls import file_name
from seo_pipeline.destinations.protocol import (
    SKIPPED,
    Conflict,
    Destination,
    DestinationError,
    Document,
    Held,
    Location,
    Outcome,
    Refused,
)
from seo_pipeline.destinations.s3_client import Fault, connect, translating
from seo_pipeline.destinations.s3_headers import REDIRECT, CacheControl, headers_of
from seo_pipeline.destinations.s3_order import Order
from seo_pipeline.domain.clock import Clock
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.failures import backoff

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

T = TypeVar("T")
R = TypeVar("R")

_CONNECTIONS = 16
_ROUND = 64  # removals between two calls of `proceed`
_TRIES = 4  # at a read or a removal, which no job would try again
_LONGEST_WAIT = 10.0
_LONGEST_KEY = 1024
_PROBE = "/seo-pipeline/preflight"
_NO_SUCH_ETAG = f'"{"0" * 32}"'
_RESTLESS = Refused("something else keeps changing the key", transient=True)
_UNCONDITIONAL = (
    "this S3 server has no conditional writes, so a stalled writer could replace a newer page "
    "until the next deploy or `audit --repair`"
)


class _Found(NamedTuple):
    body: bytes
    etag: str
    headers: Mapping[str, str | None]

    @property
    def as_stored(self) -> Held:
        return Held(digest(self.body), self.etag)


class _Write(NamedTuple):
    replaces: str | None
    """The ETag that the key must have, or None where it must be free."""


_Step = _Write | Outcome | None
"""What is next for a document: a write, nothing more, or with None a look at its key."""


class S3Settings(FileSettings):
    capabilities = Capabilities(bare_paths=True)

    kind: Literal["s3"]
    """A bucket. It needs the extra `s3`.

    Credentials come from boto3's usual sources. They need `s3:ListBucket`, and `s3:GetObject`,
    `s3:PutObject` and `s3:DeleteObject` under the prefix. No ACL is set, so the bucket's policy
    decides what is public.
    """
    bucket: Text
    """An existing bucket's name."""
    prefix: str = ""
    """The folder of keys that holds the site.

    With `atlas`, `/a/b/` is the key `atlas/a/b/index.html`.
    """
    endpoint_url: str | None = Field(None, pattern=URL_PATTERN)
    """Any S3-compatible server. Default: AWS.

    It is addressed by path.
    """
    region: str | None = None
    """The bucket's region. Default: boto3's."""
    cache_control: CacheControl = added_later(CacheControl())
    """One `Cache-Control` value, or a mapping.

    A new value goes out with each key's next write. To give it to all keys now, delete
    `seo-pipeline/style.css` under the prefix and `run`. No `lastmod` moves. The release marker is
    always `no-store`.
    """

    def identity(self) -> str:
        return f"s3:{(self.endpoint_url or '').rstrip('/')}/{self.bucket}/{self.prefix.strip('/')}"

    def open(self, site_directory: Path, clock: Clock) -> Destination:
        if not find_spec("boto3"):
            raise InputError("destination: s3 needs boto3; install it, or the extra `s3`")
        return S3Destination(self, clock)


class S3Destination(Destination):
    keeps_order = True
    # Eight chains are as fast as all connections writing each page twice. Each chain of a batch
    # has six pages written again, so the batches are large.
    chains = 10
    batch_size = 2000

    def __init__(self, settings: S3Settings, clock: Clock) -> None:
        self._settings, self._clock = settings, clock
        self._bucket = self._settings.bucket
        self._prefix = f"{self._settings.prefix.strip('/')}/".lstrip("/")
        self._client: S3Client | None = None
        self._proceed: Callable[[], None] | None = None
        self._conditional: bool | None = None
        self._takes_redirects = True

    def check(self) -> list[str]:
        # Without the right to list, S3 answers 403 for a key that is merely absent.
        with self._blaming_the_bucket("list"):
            self._with_retries(lambda: self._list(MaxKeys=1))
        with self._blaming_the_bucket("write to"):
            self._conditional = self._with_retries(self._probe)
        return [] if self._conditional else [_UNCONDITIONAL]

    def fence(self, epoch: int, proceed: Callable[[], None] = lambda: None) -> None:
        self._proceed = proceed

    def put(self, documents: Sequence[Document]) -> list[Outcome]:
        proceed = self._prepare()
        with self._blaming_the_bucket("write to"), self._pool() as pool:
            return self._put_in_order(documents, proceed, pool)

    def inspect(self, locations: Sequence[Location]) -> list[Held | None]:
        return self._fetch(locations, lambda found: found.as_stored)

    def read(self, locations: Sequence[Location]) -> list[bytes | None]:
        return self._fetch(locations, lambda found: found.body)

    def listing(self) -> Iterator[Location]:
        following: dict[str, str] = {}
        while True:
            with self._blaming_the_bucket("list"):
                page = self._with_retries(lambda: self._list(**following))
            for entry in page.get("Contents", ()):
                if not entry["Key"].endswith("/"):  # a console's stand-in for a folder
                    path = f"/{entry['Key'].removeprefix(self._prefix)}"
                    yield Location(re.sub(r"(?<=/)index\.html\Z", "", path), entry.get("ETag"))
            if not page.get("IsTruncated"):
                return
            following["ContinuationToken"] = page["NextContinuationToken"]

    def remove(self, locations: Sequence[Location]) -> None:
        """A key that someone has since filled with a file of their own is left alone."""
        proceed = self._prepare()
        for start in range(0, len(locations), _ROUND):
            batch = locations[start : start + _ROUND]
            contents = self._fetch(batch, lambda found: found)
            proceed()
            with self._blaming_the_bucket("remove from"):
                for location, found in zip(batch, contents, strict=True):
                    if found and (found.etag == location.receipt or is_stamped(found.body)):
                        self._delete(location.path, found.etag if self._conditional else None)

    def close(self) -> None:
        client, self._client, self._proceed = self._client, None, None
        if client:
            client.close()

    def _prepare(self) -> Callable[[], None]:
        if self._proceed is None:
            raise DestinationError(f"cannot change {self._name} without holding an epoch")
        if self._conditional is None:
            self.check()
        return self._proceed

    def _put_in_order(
        self, documents: Sequence[Document], proceed: Callable[[], None], pool: ThreadPoolExecutor
    ) -> list[Outcome]:
        """First trust the ledger's receipts, then look at the keys for which they were wrong."""
        order = Order(documents)
        steps: list[_Step] = list(map(self._assume, documents))
        running: dict[Future[_Step], int] = {}
        misses: Counter[int] = Counter()
        unsent, allowed = SKIPPED, 0
        while True:
            for place in order.take(_CONNECTIONS - len(running) if unsent is SKIPPED else 0):
                if isinstance(steps[place], _Write):
                    if not allowed:
                        proceed()
                        allowed = _CONNECTIONS
                    allowed -= 1
                running[pool.submit(self._advance, documents[place], steps[place])] = place
            if not running:
                return [step if isinstance(step, Outcome) else unsent for step in steps]
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                place = running.pop(future)
                step = steps[place] = future.result()
                if step is None:
                    misses[place] += 1
                    if misses[place] == _TRIES:
                        steps[place] = _RESTLESS
                    else:
                        order.offer(place)
                elif isinstance(step, _Write):
                    allowed = 0  # its ETag was learned after the last `proceed`
                    order.offer(place)
                elif isinstance(step, Held) and step.digest == documents[place].digest:
                    order.stored(place)
                elif isinstance(step, Refused) and step.retry_after is not None:
                    unsent = Refused(step.cause, transient=True, retry_after=step.retry_after)

    def _advance(self, document: Document, step: _Step) -> _Step:
        if isinstance(step, _Write):
            return self._write(document, step)
        return step or self._decide(document)

    def _assume(self, document: Document) -> _Write | Refused | None:
        if self._key(document.path) is None:
            return Refused(f"cannot store {document.path!r}: no key in the site can have that name")
        if not self._conditional or document.overwrite:
            return None
        if document.expected is None:
            return _Write(None)
        if document.receipt and document.expected not in ("", document.digest):
            return _Write(document.receipt)
        return None

    def _decide(self, document: Document) -> _Write | Outcome:
        try:
            found = self._get(document.path)
        except Fault as fault:
            return fault.refusal(partial=False)
        if found is None:
            return _Write(None)
        if found.body == document.body:
            wanted = headers_of(document, self._settings.cache_control)
            differs = any(wanted.get(name) != value for name, value in found.headers.items())
            # A key that the ledger has never had keeps the headers that its owner gave it.
            is_outdated = differs and document.expected is not None
            return _Write(found.etag) if is_outdated else found.as_stored
        if document.overwrite or digest(found.body) == document.expected:
            return _Write(found.etag)
        return Conflict(ours=is_stamped(found.body))

    def _write(self, document: Document, write: _Write) -> Outcome | None:
        """Return None if the key does not hold what the write was to replace."""
        options = headers_of(document, self._settings.cache_control)
        if self._conditional:
            options |= {"IfMatch": write.replaces} if write.replaces else {"IfNoneMatch": "*"}
        unanswered = None
        try:
            self._put_object(document, options)
        except Fault as fault:
            if fault.is_unmet_condition:
                return None
            if not fault.may_have_landed:
                return fault.refusal(partial=False)
            unanswered = fault
        try:
            found = self._get(document.path)
        except Fault as fault:
            return fault.refusal(partial=True)
        if unanswered and not (found and found.body == document.body):
            return unanswered.refusal(partial=True)  # it may yet arrive
        return found.as_stored if found else Refused("it was not there when read back", True, True)

    def _put_object(self, document: Document, options: dict[str, str]) -> None:
        """Where the redirect header is not implemented, the page's meta refresh must do."""
        put = partial(self._call, "put_object", Key=self._key(document.path), Body=document.body)
        if REDIRECT in options and self._takes_redirects:
            try:
                put(**options)
                return
            except Fault as fault:
                if not fault.is_unsupported:
                    raise
                self._takes_redirects = False
        put(**{name: value for name, value in options.items() if name != REDIRECT})

    def _get(self, path: str) -> _Found | None:
        if (key := self._key(path)) is None:
            return None
        try:
            with translating():
                reply = self._connect().get_object(Bucket=self._bucket, Key=key)
                headers = {
                    "ContentType": reply.get("ContentType"),
                    "CacheControl": reply.get("CacheControl"),
                }
                return _Found(reply["Body"].read(), reply["ETag"], headers)
        except Fault as fault:
            if fault.is_absence:
                return None
            raise

    def _fetch(self, locations: Sequence[Location], take: Callable[[_Found], T]) -> list[T | None]:
        def fetch(location: Location) -> T | None:
            found = self._with_retries(lambda: self._get(location.path))
            return take(found) if found else None

        with self._blaming_the_bucket("read"):
            return self._each(fetch, locations)

    def _delete(self, path: str, etag: str | None) -> None:
        condition = {"IfMatch": etag} if etag else {}
        try:
            key = self._key(path)
            self._with_retries(lambda: self._call("delete_object", Key=key, **condition))
        except Fault as fault:
            if fault.is_unsupported and etag:
                self._delete(path, None)
            elif not fault.is_unmet_condition:
                raise

    def _probe(self) -> bool:
        """A write that cannot meet its condition tests the right to write, and changes nothing."""
        try:
            self._call("put_object", Key=self._key(_PROBE), Body=b"", IfMatch=_NO_SUCH_ETAG)
        except Fault as fault:
            if fault.is_unmet_condition or fault.is_unsupported:
                return fault.is_unmet_condition
            raise
        self._delete(_PROBE, None)
        return False

    def _list(self, **options: Any) -> Any:
        return self._call("list_objects_v2", Prefix=self._prefix, **options)

    def _call(self, operation: str, **options: Any) -> Any:
        with translating():
            return getattr(self._connect(), operation)(Bucket=self._bucket, **options)

    def _each(self, action: Callable[[T], R], items: Sequence[T]) -> list[R]:
        if len(items) <= 1:
            return list(map(action, items))
        with self._pool() as pool:
            return list(pool.map(action, items))

    def _pool(self) -> ThreadPoolExecutor:
        self._connect()  # a client can be shared by threads, but not made by several
        return ThreadPoolExecutor(_CONNECTIONS)

    def _connect(self) -> "S3Client":
        if self._client is None:
            self._client = connect(self._settings.endpoint_url, self._settings.region, _CONNECTIONS)
        return self._client

    def _key(self, path: str) -> str | None:
        """Return None for a path that could lead out of the prefix, or that S3 cannot hold."""
        name = file_name(path)
        if path[:1] == "/" and "\0" not in name and {"", ".", ".."}.isdisjoint(name.split("/")):
            with suppress(UnicodeError):
                if len((key := self._prefix + name).encode()) <= _LONGEST_KEY:
                    return key
        return None

    @property
    def _name(self) -> str:
        endpoint = self._settings.endpoint_url
        return f"s3://{self._bucket}/{self._prefix}" + (f" at {endpoint}" if endpoint else "")

    @contextmanager
    def _blaming_the_bucket(self, action: str) -> Iterator[None]:
        try:
            yield
        except Fault as fault:
            raise DestinationError(f"cannot {action} {self._name}: {fault}") from None

    def _with_retries(self, request: Callable[[], T]) -> T:
        for attempt in range(1, _TRIES):
            try:
                return request()
            except Fault as fault:
                if not fault.is_transient:
                    raise
                self._clock.sleep(min(fault.retry_after or backoff(attempt, 0.1, 1), _LONGEST_WAIT))
        return request()
