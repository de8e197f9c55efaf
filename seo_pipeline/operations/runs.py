"""The rules of one `run`: which pages it covers, what it queues first, and when it has failed."""

from collections.abc import Mapping, Sequence
from typing import Any

from seo_pipeline.domain.jobs import BROKEN
from seo_pipeline.ledger.control import budgets
from seo_pipeline.ledger.control.controls import Cause
from seo_pipeline.ledger.queue import backlog
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.operations.redo import Redo, redo
from seo_pipeline.operations.stale_sections import refresh
from seo_pipeline.operations.workspace import Workspace
from seo_pipeline.stages.maintenance import maintain
from seo_pipeline.stages.worker import Worker


def scopes(
    workspace: Workspace, sites: Sequence[str], partitions: Sequence[str], pages: Sequence[str]
) -> dict[str, Scope]:
    """By site. One that has none of the partitions or pages that were named is left out."""
    if partitions:
        found = workspace.find_partitions(partitions)
        return {name: Scope(frozenset(found[name])) for name in sites if name in found}
    if pages:
        named = workspace.find_pages(pages)
        return {
            name: Scope.of_pages(one.id for one in named[name]) for name in sites if name in named
        }
    return dict.fromkeys(sites, Scope())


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


def has_failures(status: Mapping[str, Any]) -> bool:
    """Of a site's status. Review, waiting and a person's pause are normal."""
    jobs, models = status["jobs"], status["models"].values()
    out_of_order = any(model["stopped"] and not model["stopped_for_spend"] for model in models)
    return bool(
        status["source_problems"]
        or (out_of_order and jobs.get("pending"))
        or (status["control"] or {}).get("cause", Cause.PERSON) != Cause.PERSON
        or any(jobs.get(bad) for bad in BROKEN)
    )
