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
from seo_pipeline.ledger.db import counters
from seo_pipeline.ledger.db.expressions import published
from seo_pipeline.ledger.db.schema import buckets, jobs, pages, publications, signatures
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.queue.jobs import LATEST

_VERSION = "twin_index_version"


@dataclass(slots=True, eq=False)
class TwinEntry:
    revision_id: int
    page_id: int
    signature: Signature
    yields_to: dict[str, list[int]]
    """This maps each check to the pages that it found this one to be a twin of."""
    type: str = ""
    key: str = ""
    published: bool = False
    passed: bool = False
    """It is on its way to be published."""
    counts: bool = False
    """It is published or is its page's open latest, and a row still makes the page."""
    outdated: bool = False
    locale: str | None = None
    """This is None in the default language."""

    @property
    def name(self) -> str:
        return page_name(self.type, self.key)


def _entry(row: Sequence[Any]) -> TwinEntry:
    revision_id, page_id, title, description, sketch, bands, yields_to = row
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
    own = signatures.c.revision_id
    is_latest = jobs.c.revision_id.is_not_distinct_from(own)
    is_live = publications.c.revision_id.is_not_distinct_from(own)
    query = (
        sa.select(signatures, pages.c.type, pages.c.key, is_live, is_latest)
        .add_columns(sa.case((is_latest & jobs.c.status.in_(sorted(OPEN)), jobs.c.stage)))
        .add_columns(pages.c.removed)
        .select_from(LATEST)
        .join(signatures, signatures.c.page_id == pages.c.id)
        .outerjoin(publications, published(tx, pages.c.id))
        # The sum keeps the planner from a scan of the site's pages.
        .where(tx.among(own, revision_ids), pages.c.site_id + 0 == tx.site.id)
    )
    found = {}
    for *stored, page_type, key, live, latest, open_at, removed in tx.rows(query):
        entry = found[stored[0]] = _entry(stored)
        entry.type, entry.key, entry.locale = page_type, key, split_type(page_type)[1]
        entry.published, entry.passed = live, open_at == Stage.PUBLISH
        entry.counts = bool(live or open_at) and not removed
        entry.outdated = not (latest or live)
    return found


def version(tx: Transaction) -> float:
    """Return a number that rises with each call of `add`."""
    return counters.value(tx, _VERSION)


def add(tx: Transaction, entries: Sequence[TwinEntry], places: list[tuple[int, int]]) -> None:
    """Store the entries, and the (bucket key, revision id) pairs in `places`."""
    tx.metrics.add(_VERSION)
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
