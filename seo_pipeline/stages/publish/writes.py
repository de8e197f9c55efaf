"""Translates a write between the ledger's records and the destination's terms."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.destinations import capabilities_of, protocol
from seo_pipeline.destinations.protocol import Document, Held, Location, Outcome, Refused
from seo_pipeline.domain.failures import Failure, FailureClass
from seo_pipeline.domain.files import PAGE, Entry, File
from seo_pipeline.domain.pages import Page
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import drift, objects
from seo_pipeline.ledger.outputs.objects import FileState, StoredFile


class Intent(NamedTuple):
    id: int
    files: Sequence[File]
    known: dict[str, StoredFile]
    """The ledger has these records of what is at the files' paths now."""


class Written(NamedTuple):
    intent_id: int
    confirmed: list[Entry]
    partial: list[Entry]
    """These may have been written, but were not confirmed."""
    failures: dict[str, Failure]
    skipped: set[str]
    """These paths were not written, since they link to files that were not."""


def locations_of(
    config: SiteConfig, files: Sequence[StoredFile], planned: Mapping[int, Page]
) -> list[Location]:
    """Say where the destination keeps these files. `planned` holds their pages by id."""
    by_identity, locations = capabilities_of(config).by_identity, []
    for file in files:
        page = planned.get(file.page_id) if by_identity and file.kind == PAGE else None
        identity = _identity(config.name, page) if page else None
        locations.append(Location(file.path, file.receipt, identity))
    return locations


def _identity(site: str, page: Page) -> str:
    return f"{site}:{page.name}"


def match_posts(
    tx: Transaction, entries: Sequence[Entry], at_paths: dict[str, StoredFile]
) -> dict[str, StoredFile]:
    """Give posts their identities, and find their records by page, as a post may have moved."""
    posts = [entry for entry in entries if entry.kind == PAGE]
    planned = pages.by_id(tx, [entry.page_id for entry in posts])
    records = objects.of_pages(tx, planned, PAGE)
    written = {post.page_id: post for post in records if post.state != FileState.GONE}
    known = {path: file for path, file in at_paths.items() if file.kind != PAGE}
    for entry in posts:
        entry.identity = _identity(tx.site.name, planned[entry.page_id])
        known.pop(entry.path, None)
        if entry.page_id in written:
            known[entry.path] = written[entry.page_id]
    return known


def document_of(file: File, known: Mapping[str, StoredFile]) -> Document:
    entry, body, after = file
    path, expected = entry.path, known[entry.path].digest if entry.path in known else None
    known_as = entry.receipt, entry.identity
    return Document(path, body, entry.digest, expected, entry.overwrite, *known_as, after)


def is_present(entry: Entry, known: Mapping[str, StoredFile]) -> bool:
    expected = entry.path, entry.page_id, entry.kind, entry.digest, FileState.PRESENT
    return entry.path in known and known[entry.path][:5] == expected


def sort_outcomes(intent: Intent, outcomes: Sequence[Outcome]) -> Written:
    written = Written(intent.id, [], [], {}, set())
    for (entry, _, _), outcome in zip(intent.files, outcomes, strict=True):
        if isinstance(outcome, Held) and outcome.digest == entry.digest:
            entry.receipt = outcome.receipt
            written.confirmed.append(entry)
        elif outcome is protocol.SKIPPED:
            written.skipped.add(entry.path)
        else:
            written.failures[entry.path] = _failure(entry.path, outcome)
            if isinstance(outcome, Held) or (isinstance(outcome, Refused) and outcome.partial):
                written.partial.append(entry)
    return written


def _failure(path: str, outcome: Outcome) -> Failure:
    if isinstance(outcome, Refused):
        kind = FailureClass.TRANSIENT if outcome.transient else FailureClass.TERMINAL
        if outcome.retry_after is not None:
            kind = FailureClass.THROTTLED
        errors = {"destination": f"{path}: {outcome.cause}"}
        return Failure(kind, errors, outcome.retry_after, outcome.request_id)
    if isinstance(outcome, Held):
        kind, cause = FailureClass.TRANSIENT, "what was read back is not what was written"
    elif outcome.edited:
        kind, cause = FailureClass.NEEDS_REVIEW, drift.CONFLICT.message
    else:
        kind, cause = FailureClass.TERMINAL, "a file that is not ours is there, and was left alone"
    return Failure(kind, {"destination": f"{path}: {cause}"})
