"""Which revision of a page was published when. Retention never prunes this."""

from collections.abc import Collection
from typing import NamedTuple

import orjson
import sqlalchemy as sa

from seo_pipeline.domain.events import EventKind
from seo_pipeline.ledger.db.expressions import events_of
from seo_pipeline.ledger.db.schema import deploy_requests, events
from seo_pipeline.ledger.db.transaction import Transaction

TRAIL = (EventKind.PUBLISHED, EventKind.UNPUBLISHED)


class TrailEntry(NamedTuple):
    at: float
    revision_id: int | None
    """This is None if the page was taken down."""


def of_pages(tx: Transaction, page_ids: Collection[int]) -> dict[int, list[TrailEntry]]:
    """Return each page's trail at the current destination, oldest first."""
    query = (
        sa.select(events.c.page_id, events.c.at, events.c.revision_id)
        .join(deploy_requests, deploy_requests.c.id == events.c.request_id)
        .where(events_of(tx, page_ids))
        .where(events.c.kind.in_(TRAIL), tx.at_target(deploy_requests))
    )
    found: dict[int, list[TrailEntry]] = {}
    for page_id, *entry in tx.rows(query.order_by(events.c.id)):
        found.setdefault(page_id, []).append(TrailEntry(*entry))
    return found


def revisions_at(tx: Transaction, moment: float) -> dict[int, int | None]:
    """Return the revision that was published at a moment, for each page that changed since."""
    later = tx.at_target(deploy_requests), deploy_requests.c.at > moment
    query = sa.select(deploy_requests.c.changes).where(*later, deploy_requests.c.pages > 0)
    before: dict[int, int | None] = {}
    for (stored,) in tx.stream(query.order_by(deploy_requests.c.id)):
        for page_id, revision_id, _ in orjson.loads(stored)["pages"]:
            before.setdefault(page_id, revision_id)
    return before
