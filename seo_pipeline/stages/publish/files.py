"""A file on its way to a destination, in the ledger's terms and in the destination's."""

from collections.abc import Sequence
from typing import NamedTuple

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.destinations import capabilities_of
from seo_pipeline.destinations.protocol import Conflict, Document, Held, Location, Outcome
from seo_pipeline.domain.failures import Failure, FailureClass
from seo_pipeline.domain.files import PAGE, Entry, File
from seo_pipeline.domain.pages import Page
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import drift, objects
from seo_pipeline.ledger.outputs.objects import Object, State


class Intent(NamedTuple):
    id: int
    files: Sequence[File]
    known: dict[str, Object]


class Written(NamedTuple):
    intent_id: int
    confirmed: list[Entry]
    partial: list[Entry]
    """Written, perhaps, and not confirmed."""
    failures: dict[str, Failure]
    """By path."""
    skipped: set[str]
    """Not written, since they link to files that were not."""


def identity_of(site: str, page: Page) -> str:
    return f"{site}:{page.name}"


def location_of(config: SiteConfig, written: Object, page: Page | None) -> Location:
    is_post = written.kind == PAGE and capabilities_of(config).by_identity
    identity = identity_of(config.name, page) if page and is_post else None
    return Location(written.path, written.receipt, identity)


def posts_of(
    tx: Transaction, entries: Sequence[Entry], at_paths: dict[str, Object]
) -> dict[str, Object]:
    """A post is known by its page, and goes with it to a new path."""
    posts = [entry for entry in entries if entry.kind == PAGE]
    planned = pages.by_id(tx, [entry.page_id for entry in posts])
    written = {
        one.page_id: one for one in objects.of_pages(tx, planned, PAGE) if one.state != State.GONE
    }
    known = {path: one for path, one in at_paths.items() if one.kind != PAGE}
    for entry in posts:
        entry.identity = identity_of(tx.site.name, planned[entry.page_id])
        known.pop(entry.path, None)
        if entry.page_id in written:
            known[entry.path] = written[entry.page_id]
    return known


def document_of(file: File, known: Object | None) -> Document:
    entry, expected = file.entry, known.digest if known else None
    return Document(
        entry.path,
        file.body,
        entry.digest,
        expected,
        entry.overwrite,
        entry.receipt,
        entry.identity,
        file.after,
    )


def already_holds(known: Object | None, file: File) -> bool:
    entry = file.entry
    return known is not None and known[:5] == (
        entry.path,
        entry.page_id,
        entry.kind,
        entry.digest,
        State.PRESENT,
    )


def failure_for(path: str, outcome: Outcome) -> Failure:
    match outcome:
        case Conflict(edited=True):
            return Failure(
                FailureClass.NEEDS_REVIEW, {"destination": f"{path}: {drift.CONFLICT.message}"}
            )
        case Conflict():
            cause = "a file that is not ours is there, and was left alone"
            return Failure(FailureClass.TERMINAL, {"destination": f"{path}: {cause}"})
        case Held():
            cause = "what was read back is not what was written"
            return Failure(FailureClass.TRANSIENT, {"destination": f"{path}: {cause}"})
    kind = FailureClass.TRANSIENT if outcome.transient else FailureClass.TERMINAL
    if outcome.retry_after is not None:
        kind = FailureClass.THROTTLED
    return Failure(
        kind, {"destination": f"{path}: {outcome.cause}"}, outcome.retry_after, outcome.request_id
    )
