"""What each model has cost, and whether it is stopped."""

from typing import TypedDict

from seo_pipeline.ledger.control import budgets
from seo_pipeline.ledger.db import counters
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.operations.formats import optional_timestamp


class ModelStatus(TypedDict):
    calls: int
    requests: int
    throttled: int
    input_tokens: int
    output_tokens: int
    cost: float
    spent_today: float
    max_spend_per_day: float | None
    share_of_limit: float
    stopped: str | None
    stopped_for_spend: bool
    tries_again_at: str | None


def model_status(tx: Transaction) -> dict[str, ModelStatus]:
    """Totals are this site's own. The day's spend and the pace are the whole project's."""
    if not tx.site.config.models:
        return {}
    totals, today = counters.of_site(tx), str(tx.site.local_time(tx.now).date())
    return {
        name: {
            "calls": round(totals.get(f"model_calls:{name}", 0)),
            "requests": round(totals.get(f"model_requests:{name}", 0)),
            "throttled": round(totals.get(f"model_throttled:{name}", 0)),
            "input_tokens": round(totals.get(f"model_input_tokens:{name}", 0)),
            "output_tokens": round(totals.get(f"model_output_tokens:{name}", 0)),
            "cost": round(totals.get(f"model_cost:{name}", 0), 6),
            "spent_today": round(budget.spent_today, 6) if budget.day >= today else 0,
            "max_spend_per_day": tx.site.config.models[name].max_spend_per_day,
            "share_of_limit": round(budget.current_share(tx.now), 3),
            "stopped": budget.stopped,
            "stopped_for_spend": bool(budget.stopped and budget.stopped_for_spend),
            "tries_again_at": optional_timestamp(
                (budget.retry_at if budget.stopped else 0) or None
            ),
        }
        for name, budget in budgets.read(tx, tx.site.config.models).items()
    }
