"""Translates a write between the ledger's records and the destination's terms."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from seo_pipeline.config.snapshot import Snapshot
from seo_pipeline.content.renderers.base import Renderer
from seo_pipeline.destinations import capabilities_of, protocol
from seo_pipeline.destinations.protocol import Document, Held, Location, Outcome, Refused
from seo_pipeline.domain.failures import Failure, FailureClass
from seo_pipeline.domain.files import DECLARED, LIST, PAGE, PLACED_KINDS, REDIRECT, Entry, File
from seo_pipeline.domain.pages import Page
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import adoptions, dirty, drift, objects
from seo_pipeline.ledger.outputs.adoptions import Adoption
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.ledger.outputs.objects import FileState, StoredFile
from seo_pipeline.stages.publish.compute import renderer_of

_NOT_OURS = "a file that is not ours is there, and was left alone; `adopt` takes it over"


class Intent(NamedTuple):
    id: int
    files: Sequence[File]
    known: dict[str, StoredFile]
    """The ledger has these records of what is at the files' paths now."""
    adopted: dict[str, Adoption]


class Written(NamedTuple):
    intent_id: int
    confirmed: list[Entry]
    partial: list[Entry]
    """These may have been written, but were not confirmed."""
    failures: dict[str, Failure]
    skipped: set[str]
    """These paths were not written, since they link to files that were not."""


def place_of(renderer: Renderer, file: Entry | StoredFile) -> str:
    return renderer.place_of(file.path) if file.kind in PLACED_KINDS else file.path


def locations_of(
    snapshot: Snapshot, files: Sequence[StoredFile], planned: Mapping[int, Page]
) -> list[Location]:
    """Say where the destination keeps these files. `planned` holds their pages by id."""
    config, renderer = snapshot.config, renderer_of(snapshot)
    by_identity, locations = capabilities_of(config).by_identity, []
    for file in files:
        page = planned.get(file.page_id) if by_identity and file.kind == PAGE else None
        identity = page.post_identity(config.name) if page else None
        locations.append(Location(place_of(renderer, file), file.receipt, identity))
    return locations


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
        entry.identity = planned[entry.page_id].post_identity(tx.site.name)
        known.pop(entry.path, None)
        if entry.page_id in written:
            known[entry.path] = written[entry.page_id]
    return known


def document_of(renderer: Renderer, file: File, intent: Intent) -> Document:
    entry, body, after = file
    found = intent.adopted.get(entry.path)
    adopted = found if found and found.digest else None
    there = adopted or intent.known.get(entry.path)
    return Document(
        place_of(renderer, entry),
        body,
        entry.digest,
        there.digest if there else None,
        entry.overwrite,
        entry.receipt,
        entry.identity,
        tuple(map(renderer.place_of, after)),
        renderer.media_type if entry.kind in PLACED_KINDS else None,
        adopts=adopted is not None,
    )


def adoptions_of(tx: Transaction, entries: Sequence[Entry]) -> dict[str, Adoption]:
    """Return what `adopt` has allowed these writes to replace, by their paths."""
    if not adoptions.any_open(tx):
        return {}
    found = adoptions.at(tx, [entry.path for entry in entries])
    if posts := {entry.page_id: entry.path for entry in entries if entry.identity}:
        # A post is taken over wherever it is now.
        names = {page.name: posts[page.id] for page in pages.by_id(tx, posts).values()}
        written = {posts[post.page_id] for post in objects.of_pages(tx, posts, PAGE)}
        own = {names[name]: post for name, post in adoptions.of_pages(tx, names).items()}
        found = {path: post for path, post in own.items() if path not in written} | found
    return found


def sharing_files(tx: Transaction, renderer: Renderer, paths: Iterable[str]) -> set[str]:
    """Select the paths whose file is that of a live page at another path, as `/a` and `/a.html`."""
    others = {
        path: [other for other in renderer.paths_at(renderer.place_of(path)) if other != path]
        for path in paths
    }
    for path, alike in others.items():
        alike += filter(None, [renderer.in_the_way_of(path)])
    found = objects.at(tx, {other for alike in others.values() for other in alike}).values()
    live = {
        file.path
        for file in found
        if file.state == FileState.PRESENT and file.kind not in (REDIRECT, DECLARED)
    }
    return {path for path, alike in others.items() if live.intersection(alike)}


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
        kind, cause = FailureClass.TERMINAL, _NOT_OURS
    return Failure(kind, {"destination": f"{path}: {cause}"})


def retire_lists(tx: Transaction, page_ids: Collection[int], files: Iterable[File]) -> None:
    """Mark for removal the list pages that a hub left behind when it shrank or moved."""
    kept = {file.entry.path for file in files}
    lists = objects.of_pages(tx, page_ids, LIST)
    present = {file.path for file in lists if file.state == FileState.PRESENT}
    dirty.mark(tx, Dirty.OBSOLETE, present - kept)
