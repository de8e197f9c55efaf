"""What each page is found and filtered by, its text index, and the pages that an audit missed."""

from collections import defaultdict
from typing import Any

import orjson
import sqlalchemy as sa
from alembic import op

from seo_pipeline.ledger.db import text_index
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.search.listings import Listing, checks_text, listing_of

revision = "0007"
down_revision = "0006"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_CHUNK = 2000
_PAGES = sa.text(
    """SELECT p.id, p.site_id, p.type, p.key, p.removed, p.path, p.title, b.title AS live_title,
        r.content, coalesce(r.id, b.revision_id) AS revision_id
    FROM seo_pages p JOIN seo_sites s ON s.id = p.site_id
    LEFT JOIN seo_publications b ON b.page_id = p.id AND b.target_id = s.target_id
    LEFT JOIN seo_jobs j ON j.page_id = p.id AND j.generation = p.generation
    LEFT JOIN seo_revisions r ON r.id <> coalesce(b.revision_id, 0) AND r.id = coalesce(
        j.revision_id, b.revision_id, (SELECT max(id) FROM seo_revisions WHERE page_id = p.id))
    WHERE p.id > :first AND p.id <= :last"""
)
_PATHS = sa.text(
    """SELECT page_id, path FROM seo_objects
    WHERE page_id > :first AND page_id <= :last AND kind IN ('page', 'redirect')
    AND target_id + 0 IN (SELECT target_id FROM seo_sites)"""
)
_FINDINGS = sa.table("seo_findings", sa.column("revision_id", _ID), sa.column("check", sa.Text))


def upgrade() -> None:
    listings = op.create_table(
        "seo_listings",
        sa.Column("page_id", _ID, nullable=False, autoincrement=False),
        sa.Column("site_id", _ID, nullable=False),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("removed", sa.Boolean, nullable=False),
        sa.Column("checks", sa.Text, nullable=False),
        sa.Column("title", sa.Text),
        sa.Column("folded_title", sa.Text, nullable=False),
        sa.Column("folded_key", sa.Text, nullable=False),
        sa.Column("folded_paths", sa.Text, nullable=False),
        sa.Column("words", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("page_id"),
    )
    op.create_table(
        "seo_missing_pages",
        sa.Column("page_id", _ID, nullable=False, autoincrement=False),
        sa.Column("site_id", _ID, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("page_id"),
    )
    tx = Transaction(op.get_bind(), 0)
    for first in range(0, tx.scalar(sa.text("SELECT max(id) FROM seo_pages")) or 0, _CHUNK):
        tx.insert(listings, ["site_id", *Listing._fields], _listings(tx, first, first + _CHUNK))
    op.create_index("seo_listings_groups", "seo_listings", ["site_id", "type", "removed", "checks"])
    text_index.create(tx.connection)
    text_index.rebuild(tx.connection)


def _listings(tx: Transaction, first: int, last: int) -> list[tuple[Any, ...]]:
    pages = tx.rows(_PAGES.bindparams(first=first, last=last))
    paths, checks = defaultdict(list), defaultdict(list)
    for page_id, path in sorted(tx.rows(_PATHS.bindparams(first=first, last=last))):
        paths[page_id].append(path)
    newest = tx.among(_FINDINGS.c.revision_id, {page.revision_id for page in pages} - {None})
    for revision_id, check in tx.rows(sa.select(_FINDINGS).where(newest)):
        checks[revision_id].append(check)
    rows = []
    for page in pages:
        drafted = orjson.loads(page.content).get("title") if page.content else None
        titles = drafted or page.live_title or page.title, page.live_title
        names = page.id, page.type, page.key, bool(page.removed)
        found = checks_text(checks[page.revision_id])
        rows.append(
            (page.site_id, *listing_of(*names, [page.path, *paths[page.id]], titles, found))
        )
    return rows
