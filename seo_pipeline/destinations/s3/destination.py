"""A site as the keys of an S3 bucket.

A write or a removal names the ETag that it replaces, and that ETag is always learned before
`proceed` is called. So a writer that stalls and loses its lease changes no key that its successor
has changed.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from seo_pipeline.content.stamp import is_stamped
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
from seo_pipeline.destinations.s3.bucket import CONNECTIONS, Bucket, S3Object
from seo_pipeline.destinations.s3.headers import headers_of
from seo_pipeline.destinations.s3.order import Order
from seo_pipeline.destinations.s3.settings import S3Settings
from seo_pipeline.domain.batches import chunks
from seo_pipeline.domain.clock import Clock
from seo_pipeline.domain.digests import digest
from seo_pipeline.domain.s3_client import S3Fault

_REMOVALS_PER_ROUND = 64
_MOST_MISSES = 4
"""A write may find this often that its key has changed since it was read."""
_KEEPS_CHANGING = Refused("something else keeps changing the key", transient=True)
_UNCONDITIONAL = (
    "this S3 server has no conditional writes, so a stalled writer could replace a newer page "
    "until the next deploy or `audit --repair`"
)


class _Write(NamedTuple):
    replaces: str | None
    """The ETag that the key must have, or None where it must be free."""


_Step = _Write | Outcome | None
"""What is next for a document: a write, nothing more, or with None a look at its key."""


class S3Destination(Destination):
    keeps_order = True
    # Eight chains are as fast as all connections writing each page twice. Each chain of a batch
    # has six pages written again, so the batches are large.
    chains = 10
    batch_size = 2000

    def __init__(self, settings: S3Settings, clock: Clock) -> None:
        self._bucket = Bucket(settings, clock)
        self._caching = settings.cache_control
        self._proceed: Callable[[], None] | None = None
        self._conditional: bool | None = None

    def check(self) -> list[str]:
        self._conditional = self._bucket.preflight()
        return [] if self._conditional else [_UNCONDITIONAL]

    def fence(self, epoch: int, proceed: Callable[[], None] = lambda: None) -> None:
        self._proceed = proceed

    def put(self, documents: Sequence[Document]) -> list[Outcome]:
        proceed = self._prepare()
        with self._bucket.failing_to("write to"), self._bucket.pool() as pool:
            return self._put_in_order(documents, proceed, pool)

    def inspect(self, locations: Sequence[Location]) -> list[Held | None]:
        return self._bucket.get_all(locations, _held)

    def read(self, locations: Sequence[Location]) -> list[bytes | None]:
        return self._bucket.get_all(locations, lambda found: found.body)

    def listing(self) -> Iterator[Location]:
        return self._bucket.listing()

    def remove(self, locations: Sequence[Location]) -> None:
        """A key that someone has since filled with a file of their own is left alone."""
        proceed = self._prepare()
        for batch in chunks(locations, _REMOVALS_PER_ROUND):
            contents = self._bucket.get_all(batch, lambda found: found)
            proceed()
            with self._bucket.failing_to("remove from"):
                for location, found in zip(batch, contents, strict=True):
                    if found and (found.etag == location.receipt or is_stamped(found.body)):
                        etag = found.etag if self._conditional else None
                        self._bucket.delete(location.path, etag)

    def close(self) -> None:
        self._proceed = None
        self._bucket.close()

    def _prepare(self) -> Callable[[], None]:
        if self._proceed is None:
            raise DestinationError(f"cannot change {self._bucket.name} without holding an epoch")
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
            for place in order.take(CONNECTIONS - len(running) if unsent is SKIPPED else 0):
                if isinstance(steps[place], _Write):
                    if not allowed:
                        proceed()
                        allowed = CONNECTIONS
                    allowed -= 1
                running[pool.submit(self._advance, documents[place], steps[place])] = place
            if not running:
                return [step if isinstance(step, Outcome) else unsent for step in steps]
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                place = running.pop(future)
                step = steps[place] = future.result()
                if step is None:
                    misses[place] += 1
                    if misses[place] == _MOST_MISSES:
                        steps[place] = _KEEPS_CHANGING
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
        if self._bucket.key(document.path) is None:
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
            found = self._bucket.get(document.path)
        except S3Fault as fault:
            return _refusal(fault, partial=False)
        if found is None:
            return _Write(None)
        if found.body == document.body:
            wanted = headers_of(document, self._caching)
            differs = any(wanted.get(name) != value for name, value in found.headers.items())
            # A key that the ledger has never had keeps the headers that its owner gave it.
            is_outdated = differs and document.expected is not None
            return _Write(found.etag) if is_outdated else _held(found)
        if document.overwrite or digest(found.body) == document.expected:
            return _Write(found.etag)
        return Conflict(ours=is_stamped(found.body))

    def _write(self, document: Document, write: _Write) -> Outcome | None:
        """Return None if the key does not hold what the write was to replace."""
        options = headers_of(document, self._caching)
        if self._conditional:
            options |= {"IfMatch": write.replaces} if write.replaces else {"IfNoneMatch": "*"}
        unanswered = None
        try:
            self._bucket.put(document.path, document.body, options)
        except S3Fault as fault:
            if fault.is_unmet_condition:
                return None
            if not fault.may_have_landed:
                return _refusal(fault, partial=False)
            unanswered = fault
        try:
            found = self._bucket.get(document.path)
        except S3Fault as fault:
            return _refusal(fault, partial=True)
        if unanswered and not (found and found.body == document.body):
            return _refusal(unanswered, partial=True)  # it may yet arrive
        return _held(found) if found else Refused("it was not there when read back", True, True)


def _held(found: S3Object) -> Held:
    return Held(digest(found.body), found.etag)


def _refusal(fault: S3Fault, *, partial: bool) -> Refused:
    """Return it as one document's outcome. A fault of the whole bucket is raised instead."""
    if fault.of_the_bucket:
        raise fault
    transient = fault.transient or partial
    return Refused(fault.cause, transient, partial, fault.retry_after, fault.request_id)
