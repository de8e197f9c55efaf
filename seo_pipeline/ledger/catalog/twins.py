"""The index of near-duplicate pages ("twins"): revisions' signatures, and their buckets."""

import struct
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import orjson
import sqlalchemy as sa

from seo_pipeline.content.checks.signatures import Signature
from seo_pipeline.domain.jobs import OPEN, Stage
from seo_pipeline.domain.pages import page_name, split_type
from seo_pipeline.ledger.db.schema import buckets, jobs, pages, publications, signatures
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue.jobs import LATEST


@dataclass(slots=True, eq=False)
class TwinEntry:
    revision_id: int
    page_id: int
    signature: Signature
    yields_to: dict[str, list[int]]
    """This maps each check to the pages that it found this one to be a twin of."""
    name: str = ""
    published: bool = False
    passed: bool = False
    """It is on its way to be published."""
    counts: bool = False
    """It is published or is its page's open latest, and a row still makes the page."""
    outdated: bool = False
    locale: str | None = None
    """This is None in the default language."""


def _entry(row: Sequence[Any]) -> TwinEntry:
    revision_id, page_id, title, description, sketch, bands, yields_to = row[:7]
    signature = Signature(title, description, bytes(sketch), _unpacked(bands))
    return TwinEntry(revision_id, page_id, signature, orjson.loads(yields_to))


def _packed(bands: list[int]) -> bytes:
    return struct.pack(f"<x{len(bands)}i", *bands)


def _unpacked(stored: bytes) -> list[int]:
    """Earlier releases stored JSON, which never starts with the zero byte that these do."""
    if stored[0]:
        return list(orjson.loads(stored))
    return list(struct.unpack(f"<x{len(stored) // 4}i", stored))


def of_pages(tx: Transaction, page_ids: Collection[int]) -> list[TwinEntry]:
    query = sa.select(signatures).where(tx.among(signatures.c.page_id, page_ids))
    return [_entry(row) for row in tx.rows(query)]


def published_revisions(tx: Transaction, page_ids: Collection[int]) -> dict[int, int]:
    query = sa.select(publications.c.page_id, publications.c.revision_id).where(
        tx.among(publications.c.page_id, page_ids), tx.at_target(publications)
    )
    return dict(tx.rows(query))


def members(tx: Transaction, keys: Collection[int]) -> dict[int, list[int]]:
    """Return the revision ids in each of these buckets that is not empty."""
    found = defaultdict(list)
    for key, revision_id in tx.rows(sa.select(buckets).where(tx.among(buckets.c.key, keys))):
        found[key].append(revision_id)
    return found


def load(tx: Transaction, revision_ids: Collection[int]) -> dict[int, TwinEntry]:
    """Load the entries of those revisions that are this site's, each with its current state."""
    if not revision_ids:
        return {}
    of_page = publications.c.page_id == pages.c.id, tx.at_target(publications)
    query = (
        sa.select(signatures, pages.c.site_id, pages.c.type, pages.c.key, pages.c.removed)
        .add_columns(jobs.c.status, jobs.c.stage, jobs.c.revision_id.label("latest"))
        .add_columns(publications.c.revision_id.label("live"))
        .select_from(LATEST)
        .join(signatures, signatures.c.page_id == pages.c.id)
        .outerjoin(publications, sa.and_(*of_page))
        .where(tx.among(signatures.c.revision_id, revision_ids))
    )
    found = {}
    for row in tx.rows(query):
        if row.site_id == tx.site.id:  # in SQL, it would tempt a scan of the site's pages
            entry = found[row.revision_id] = _entry(row)
            is_open = row.latest == row.revision_id and row.status in OPEN
            entry.name = page_name(row.type, row.key)
            entry.locale = split_type(row.type)[1]
            entry.published = row.live == row.revision_id
            entry.passed = is_open and row.stage == Stage.PUBLISH
            entry.counts = (entry.published or is_open) and not row.removed
            entry.outdated = row.revision_id not in (row.latest, row.live)
    return found


def add(tx: Transaction, entries: Sequence[TwinEntry], places: list[tuple[int, int]]) -> None:
    """Store the entries, and the (bucket key, revision id) pairs in `places`."""
    rows = []
    for entry in entries:
        documents = _packed(entry.signature.bands), orjson.dumps(entry.yields_to)
        rows.append((entry.revision_id, entry.page_id, *entry.signature[:3], *documents))
    tx.insert(signatures, signatures.c.keys(), sorted(rows))
    tx.insert(buckets, buckets.c.keys(), sorted(places, key=itemgetter(0)))


def drop(tx: Transaction, entries: Collection[TwinEntry]) -> None:
    if not entries:
        return
    revision_ids = [entry.revision_id for entry in entries]
    keys = {key for entry in entries for key in entry.signature.keys}
    # Without the `+ 0`, SQLite seeks every pair of a key and a revision.
    theirs = tx.among(buckets.c.key, keys), tx.among(buckets.c.revision_id + 0, revision_ids)
    tx.execute(buckets.delete().where(*theirs))
    tx.delete(signatures.c.revision_id, revision_ids)
