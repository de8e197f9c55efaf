"""The command `run`: which pages it covers, what it queues first, and when it has failed."""

from seo_pipeline.config.project import Site
from seo_pipeline.domain.jobs import BROKEN
from seo_pipeline.ledger.control import budgets, controls
from seo_pipeline.ledger.control.controls import Cause
from seo_pipeline.ledger.queue import backlog
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.operations.locales import locale_choice
from seo_pipeline.operations.plans.plan_preview import PlanReport, describe_plan
from seo_pipeline.operations.redo import Redo, redo
from seo_pipeline.operations.retention import prune_if_due
from seo_pipeline.operations.run_log import recording_failure
from seo_pipeline.operations.stale_sections import refresh
from seo_pipeline.operations.status.report import ExplainedStatus, explained, site_status
from seo_pipeline.operations.workspace import Transaction, Workspace
from seo_pipeline.stages import alerts
from seo_pipeline.stages.maintenance import maintain
from seo_pipeline.stages.plan import planner
from seo_pipeline.stages.worker import Worker


def plan_site(workspace: Workspace, site: Site) -> PlanReport:
    with recording_failure(worker := workspace.worker(site)):
        return describe_plan(planner.plan(worker).summary)


def scopes(
    workspace: Workspace, partitions: list[str], pages: list[str], locales: list[str]
) -> dict[str, Scope]:
    """Return each site's scope. A site with none of what is named has none."""
    if locales:
        by_site = workspace.read_each(lambda tx: _of_locales(tx, locales))
        return {site: scope for site, scope in by_site.items() if scope}
    if partitions:
        found = workspace.find_partitions(partitions)
        return {site: Scope(frozenset(ids)) for site, ids in found.items()}
    if pages:
        named = workspace.find_pages(pages)
        return {site: Scope.of_pages(page.id for page in found) for site, found in named.items()}
    return dict.fromkeys(workspace.site_names, Scope())


def _of_locales(tx: Transaction, locales: list[str]) -> Scope | None:
    if set(map(str.lower, locales)).isdisjoint(map(str.lower, locale_choice.codes(tx))):
        return None
    return Scope(frozenset().union(*(locale_choice.partition_ids(tx, code) for code in locales)))


def prepare(worker: Worker, scope: Scope, limit: int | None, again: Redo | None) -> Scope:
    """Queue the work that no plan brings, and return what the run is to cover."""
    with worker.write() as tx:
        budgets.try_again(tx)
    if scope == Scope():
        refresh(worker)
    if again:
        redo(worker, scope, again, limit)
    if not limit:
        return scope
    maintain(worker)
    with worker.read() as tx:
        return backlog.best_pages(tx, scope, limit)


def finish(worker: Worker) -> tuple[ExplainedStatus, bool]:
    """Return the site's status, and whether it has failures. Review and waiting are normal."""
    alerts.deliver(worker)
    prune_if_due(worker)
    with worker.read() as tx:
        status, control = site_status(tx), controls.current(tx)
    jobs, models = status["jobs"], status["models"].values()
    out_of_order = any(model["stopped"] and not model["stopped_for_spend"] for model in models)
    return explained(worker, status), bool(
        status["source_problems"]
        or (out_of_order and jobs.get("pending"))
        or (status["control"] and control and control.cause != Cause.PERSON)
        or any(jobs.get(bad) for bad in BROKEN)
    )
