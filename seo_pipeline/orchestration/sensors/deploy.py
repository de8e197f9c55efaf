"""The deploy sensor: it batches published pages into deploys."""

import dagster as dg

from seo_pipeline.domain.jobs import PAGE_STAGES, Stage
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import deploys
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.operations import progress
from seo_pipeline.operations.deploys import next_deploy
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.sensors.tick import Outcomes, Tick
from seo_pipeline.policy import gate
from seo_pipeline.policy.gate import Actor
from seo_pipeline.stages import alerts
from seo_pipeline.stages.deploy import deployer
from seo_pipeline.stages.runner import PARTITIONED_STAGES


def start_deploys(tick: Tick) -> Outcomes:
    """Deploys waiting pages by size, age and minimum interval, and sends alerts."""
    if not tick.has_plan:
        yield "The site has no plan yet."
        return
    with tick.worker.read() as tx:
        if alerts.any_due(tx) and not tick.runs.has("alerts"):
            yield tick.start("alerts")
        gate.require(tx, Actor.PIPELINE, Stage.DEPLOY)
        is_due = deployer.is_due(tx)
        if not is_due:
            tick.memory.pop("tries", None)
            yield from _not_due(tick, tx)
            return
    runs = tick.runs
    with tick.worker.read() as tx:
        if runs.at(Stage.DEPLOY):
            yield "A deploy is under way."
        elif why := _reason_not_to_deploy(tick, tx):
            tick.memory.pop("tries", None)
            yield why
        else:
            # A run can succeed and leave the deploy still due, as when it waits for a group.
            recent = deploys.recent(tx, 2)
            done = [past.id for past in recent if past.status == deploys.SUCCEEDED][:1]
            tries = tick.memory.get("tries", 0) if tick.memory.get("after") == done else 0
            found = tick.start("deploy", {names.PRIORITY_TAG: str(names.UPKEEP_PRIORITY)}, tries)
            tick.memory.update(after=done, tries=tries + isinstance(found, dg.RunRequest))
            yield found


def _not_due(tick: Tick, tx: Transaction) -> Outcomes:
    """Give the time of the next deploy, and put it on the asset when it is new."""
    when, pages = next_deploy(tx), deploys.waiting(tx).pages
    said = f"Pages that wait for a deploy: {pages:,}. Next deploy: {when}."
    if tick.memory.get("next") != when and (pages or deploys.unfinished(tx)):
        key = names.asset_key(tx.site.name, Stage.DEPLOY)
        yield dg.AssetObservation(key, said, metadata={"next_deploy": when, "pages_waiting": pages})
    tick.memory["next"] = when
    yield said


def _reason_not_to_deploy(tick: Tick, tx: Transaction) -> str | None:
    waiting = deploys.waiting(tx)
    if not deployer.is_due(tx):
        return "The deploy that was due has been made."
    if waiting.requests or deploys.unfinished(tx):
        return None
    # Only links, layout or site files are behind.
    if tick.worker.site.config.automation == "manual":
        return "automation is manual, and no published page waits."
    if tick.runs.at(*PARTITIONED_STAGES) or progress.busy_partitions(tx, PAGE_STAGES, Scope()):
        return "Pages are still on their way."
    return None
