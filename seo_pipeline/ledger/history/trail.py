"""Which revision of a page was published when. Retention never prunes this."""

from collections.abc import Collection
from typing import NamedTuple

import orjson
import sqlalchemy as sa

from seo_pipeline.ledger.db.schema import deploy_requests, events
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history.retention import TRAIL


class Step(NamedTuple):
    at: float
    revision_id: int | None
    """This is None if the page was taken down."""


def of_pages(tx: Transaction, page_ids: Collection[int]) -> dict[int, list[Step]]:
    """Return each page's trail at the current destination, oldest first."""
    query = (
        sa.select(events.c.page_id, events.c.at, events.c.revision_id)
        .join(deploy_requests, deploy_requests.c.id == events.c.request_id)
        .where(tx.among(events.c.page_id, page_ids), events.c.page_id.is_not(None))
        .where(events.c.kind.in_(TRAIL), tx.at_target(deploy_requests))
    )
    found: dict[int, list[Step]] = {}
    for page_id, *step in tx.rows(query.order_by(events.c.id)):
        found.setdefault(page_id, []).append(Step(*step))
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
