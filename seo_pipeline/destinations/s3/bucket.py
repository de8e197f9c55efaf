"""The requests that a site makes of its bucket, by paths within the site.

boto3's own retries are off: the ledger repeats writes, and reads and removals are repeated here.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from seo_pipeline.content.urls import file_name
from seo_pipeline.destinations.protocol import DestinationError, Location
from seo_pipeline.destinations.s3.headers import REDIRECT
from seo_pipeline.destinations.s3.settings import S3Settings
from seo_pipeline.domain.clock import Clock
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.request_retries import with_retries
from seo_pipeline.domain.s3_client import S3Fault, connect, translating

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

T = TypeVar("T")

CONNECTIONS = 16

_OPTIONS: dict[str, Any] = {
    "max_pool_connections": CONNECTIONS,
    "read_timeout": 30,
    # Many servers lack the newer checksums, and every write is read back.
    "request_checksum_calculation": "when_required",
    "response_checksum_validation": "when_required",
}
_LONGEST_KEY = 1024
_PROBE = "/seo-pipeline/preflight"
_NO_SUCH_ETAG = f'"{"0" * 32}"'


class S3Object(NamedTuple):
    body: bytes
    etag: str
    headers: Mapping[str, str | None]


class Bucket:
    """`get`, `put` and `delete` raise `S3Fault`, and the other requests `DestinationError`."""

    def __init__(self, settings: S3Settings, clock: Clock) -> None:
        self._settings, self._clock = settings, clock
        self._prefix = f"{settings.prefix.strip('/')}/".lstrip("/")
        server = f" at {settings.endpoint_url}" if settings.endpoint_url else ""
        self.name = f"s3://{settings.bucket}/{self._prefix}{server}"
        self._client: S3Client | None = None
        self._takes_redirects = True

    def key(self, path: str) -> str | None:
        """Return None for a path that could lead out of the prefix, or that S3 cannot hold."""
        name = file_name(path)
        if path[:1] == "/" and "\0" not in name and {"", ".", ".."}.isdisjoint(name.split("/")):
            with suppress(UnicodeError):
                if len((key := self._prefix + name).encode()) <= _LONGEST_KEY:
                    return key
        return None

    def preflight(self) -> bool:
        """Test the rights to list and to write, and tell whether writes can be conditional."""
        self._list(MaxKeys=1)  # without that right, S3 answers 403 for a key that is merely absent
        with self.failing_to("write to"):
            return with_retries(self._probe, self._clock)

    def listing(self) -> Iterator[Location]:
        following: dict[str, str] = {}
        while True:
            page = self._list(**following)
            for entry in page.get("Contents", ()):
                if not entry["Key"].endswith("/"):  # a console's stand-in for a folder
                    path = f"/{entry['Key'].removeprefix(self._prefix)}"
                    yield Location(re.sub(r"(?<=/)index\.html\Z", "", path), entry.get("ETag"))
            if not page.get("IsTruncated"):
                return
            following["ContinuationToken"] = page["NextContinuationToken"]

    def get(self, path: str) -> S3Object | None:
        if (key := self.key(path)) is None:
            return None
        try:
            reply = self._call("get_object", Key=key)
            headers = {name: reply.get(name) for name in ("ContentType", "CacheControl")}
            with translating():
                return S3Object(reply["Body"].read(), reply["ETag"], headers)
        except S3Fault as fault:
            if fault.is_absence:
                return None
            raise

    def get_all(
        self, locations: Sequence[Location], keep: Callable[[S3Object], T]
    ) -> list[T | None]:
        """Read them side by side, and hold in memory only what `keep` makes of each."""

        def fetch(location: Location) -> T | None:
            found = with_retries(partial(self.get, location.path), self._clock)
            return keep(found) if found else None

        with self.failing_to("read"):
            if len(locations) <= 1:
                return list(map(fetch, locations))
            with self.pool() as pool:
                return list(pool.map(fetch, locations))

    def put(self, path: str, body: bytes, options: Mapping[str, str]) -> None:
        """Where the redirect header is not implemented, the page's meta refresh must do."""
        put = partial(self._call, "put_object", Key=self.key(path), Body=body)
        if REDIRECT in options and self._takes_redirects:
            try:
                put(**options)
                return
            except S3Fault as fault:
                if not fault.is_unsupported:
                    raise
                self._takes_redirects = False
        put(**{name: value for name, value in options.items() if name != REDIRECT})

    def delete(self, path: str, etag: str | None) -> None:
        """A key that no longer has this `etag` stays, if the server can tell."""
        condition = {"IfMatch": etag} if etag else {}
        request = partial(self._call, "delete_object", Key=self.key(path), **condition)
        try:
            with_retries(request, self._clock)
        except S3Fault as fault:
            if fault.is_unsupported and etag:
                self.delete(path, None)
            elif not fault.is_unmet_condition:
                raise

    def pool(self) -> ThreadPoolExecutor:
        self._connect()  # a client can be shared by threads, but not made by several
        return ThreadPoolExecutor(CONNECTIONS)

    @contextmanager
    def failing_to(self, action: str) -> Iterator[None]:
        """Report any fault as one of the whole destination."""
        try:
            yield
        except S3Fault as fault:
            raise DestinationError(f"cannot {action} {self.name}: {fault}") from None

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            client.close()

    def _probe(self) -> bool:
        """A write that cannot meet its condition tests the right to write, and changes nothing."""
        try:
            self.put(_PROBE, b"", {"IfMatch": _NO_SUCH_ETAG})
        except S3Fault as fault:
            if fault.is_unmet_condition or fault.is_unsupported:
                return fault.is_unmet_condition
            raise
        self.delete(_PROBE, None)
        return False

    def _list(self, **options: Any) -> Any:
        request = partial(self._call, "list_objects_v2", Prefix=self._prefix, **options)
        with self.failing_to("list"):
            return with_retries(request, self._clock)

    def _call(self, operation: str, **options: Any) -> Any:
        with translating():
            return getattr(self._connect(), operation)(Bucket=self._settings.bucket, **options)

    def _connect(self) -> "S3Client":
        if self._client is None:
            place = self._settings.endpoint_url, self._settings.region
            try:
                self._client = connect(*place, retries={"total_max_attempts": 1}, **_OPTIONS)
            except ValueError as error:
                raise InputError(f"destination: {error}") from None
        return self._client
