"""How recent a site's figures are, and what its last sync could not read."""

from typing import TypedDict

from seo_pipeline.domain.search import DAY, STALE_AFTER
from seo_pipeline.ledger.catalog import plans
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.signals import state
from seo_pipeline.operations.formats import optional_timestamp, timestamp


class LastSync(TypedDict):
    at: str
    is_overdue: bool
    errors: dict[str, str]
    """These are by the key of `search` that names the source."""
    resumes_at: str | None
    """A quota is spent until then."""


def last_sync(tx: Transaction) -> LastSync | None:
    if not (stored := state.load(tx, "last_sync")):
        return None
    sources, settings = stored["sources"], tx.site.config.search
    # The ledger's settings are its last plan's, and a sync reads those of the file.
    if (plan := plans.by_id(tx, tx.site.plan_id)) and plan.at > stored["at"]:
        sources = {
            name: outcome for name, outcome in sources.items() if getattr(settings, name, None)
        }
    resumes = (
        outcome["resumes_at"]
        for outcome in sources.values()
        if (outcome["resumes_at"] or 0) > tx.now
    )
    return {
        "at": timestamp(stored["at"]),
        "is_overdue": bool(sources) and tx.now - stored["at"] > STALE_AFTER * DAY,
        "errors": {name: outcome["error"] for name, outcome in sources.items() if outcome["error"]},
        "resumes_at": optional_timestamp(max(resumes, default=None)),
    }
