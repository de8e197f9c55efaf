"""The plan that waits for a person, as they read it, and confirming exactly that one."""

from dataclasses import dataclass

from seo_pipeline.ledger.catalog import plans
from seo_pipeline.operations.formats import timestamp
from seo_pipeline.operations.plans.plan_preview import PlanReport, describe_plan
from seo_pipeline.operations.workspace import Transaction


@dataclass
class HeldPlan:
    mark: str
    """Confirming with this releases nothing but what is described here."""
    stopped: str | None
    """This says why planning stopped for a decision, apart from the change guard."""
    at: str | None
    plan: PlanReport | None
    pages: dict[str, list[plans.AtStake]]
    """These are the first published pages that it removes, moves or takes out of search."""


def held_plan(tx: Transaction) -> HeldPlan | None:
    if not (mark := plans.hold_mark(tx)):
        return None
    stopped = tx.site.plan_error if tx.site.stranger else None
    if held := plans.held(tx):
        summary = held.summary
        return HeldPlan(mark, stopped, timestamp(held.at), describe_plan(summary), summary.at_stake)
    return HeldPlan(mark, stopped, None, None, {})
