"""The plan that waits for a person, as they read it, and confirming exactly that one."""

from dataclasses import dataclass

from seo_pipeline.domain.events import EventKind
from seo_pipeline.ledger.catalog import plans
from seo_pipeline.operations.formats import timestamp
from seo_pipeline.operations.plans.plan_preview import PlanReport, describe_plan
from seo_pipeline.operations.workspace import Transaction, Workspace
from seo_pipeline.stages.plan import planner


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


def describe(tx: Transaction) -> HeldPlan | None:
    if not (mark := plans.hold_mark(tx)):
        return None
    stopped = tx.site.plan_error if tx.site.stranger else None
    if held := plans.held(tx):
        summary = held.summary
        return HeldPlan(mark, stopped, timestamp(held.at), describe_plan(summary), summary.at_stake)
    return HeldPlan(mark, stopped, None, None, {})


class Confirmation(PlanReport):
    released: bool


def confirm(
    workspace: Workspace,
    by: str,
    run_id: str | None = None,
    *,
    reason: str = "",
    shown: str | None = None,
) -> dict[str, Confirmation]:
    """Release each plan that waits for a person, and report by site what came of it.

    `shown` is the mark of the plan that the person read. If another is held, or none, this
    raises `Superseded`.
    """
    registered, sites = workspace.ledger.site_names(planned=False), {}
    for site in (site for site in workspace.sites if site.config.name in registered):
        worker = workspace.worker(site, run_id, by)
        with worker.read() as tx:
            waits = plans.hold_mark(tx)
        if waits or shown is not None:
            planned = planner.plan(worker, confirm_as=by, shown=shown)
            if planned.confirmed:
                with worker.write() as tx:
                    tx.events.add(EventKind.CONFIRMED, detail={"by": by, "reason": reason})
            report = describe_plan(planned.summary)
            sites[worker.site_name] = Confirmation(released=planned.confirmed, **report)
    return sites
