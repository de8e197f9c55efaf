"""Runs a stage by its name, for the code that decides when stages run."""

from contextlib import suppress

from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.policy import gate
from seo_pipeline.policy.gate import Paused
from seo_pipeline.stages.carry import CarryingDrafter
from seo_pipeline.stages.draft.drafter import Drafter
from seo_pipeline.stages.loop import work
from seo_pipeline.stages.publish.publisher import Publisher
from seo_pipeline.stages.sitemap import update_sitemaps
from seo_pipeline.stages.validate.validator import Validator
from seo_pipeline.stages.worker import Until, Worker

PARTITIONED_STAGES = (Stage.DRAFT, Stage.VALIDATE, Stage.PUBLISH, Stage.SITEMAP)

_HANDLERS = {handler.stage: handler for handler in (Drafter, Validator, Publisher)}


def run_stage(worker: Worker, stage: Stage, scope: Scope) -> int:
    """Do a scope's work at one partitioned stage. Returns how many jobs or shards it took."""
    if stage == Stage.SITEMAP:
        return update_sitemaps(worker, scope)
    return work(worker, _HANDLERS[stage], scope)


def draft_and_validate(worker: Worker, scope: Scope) -> int:
    """Do a scope's drafts, and validate each batch as it is made."""
    return work(worker, CarryingDrafter, scope)


def publish_until(worker: Worker, scope: Scope, is_dismissed: Until) -> None:
    """Publish a scope's pages as they pass their checks. Raises `Paused`."""
    work(worker, Publisher, scope, until=is_dismissed)


def unblock(worker: Worker) -> None:
    """Work on the pages that the gate lets through, while the caller's own pages wait for them.

    The caller may hold the only place in the queue, or the only worker, that a canary could use.
    """
    with worker.read() as tx:
        page_ids = gate.ask(tx, worker.actor, Stage.PUBLISH).publish_only
    if page_ids is not None:
        with suppress(Paused):
            for stage in (Stage.DRAFT, Stage.VALIDATE) if page_ids else ():
                run_stage(worker, stage, Scope.of_pages(page_ids))
            run_stage(worker, Stage.PUBLISH, Scope())
