"""Whether a rule keeps a page out of search."""

from typing import Any, TypedDict

import orjson

from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.signals import firings
from seo_pipeline.operations.formats import timestamp


class KeptOut(TypedDict):
    since: str
    figures: dict[str, Any]
    """The rule fired on these."""


def kept_out(tx: Transaction, page_id: int) -> KeptOut | None:
    firing = firings.of_rule(tx, firings.NOINDEX, [page_id]).get(page_id)
    if firing is None or firing.ended_at is not None:
        return None
    return {"since": timestamp(firing.at), "figures": orjson.loads(firing.figures)}
