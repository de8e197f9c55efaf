"""A site's assets: its sources, the four partitioned stages, and the deploy."""

import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import dagster as dg

from seo_pipeline.config.project import Site
from seo_pipeline.config.sources import Source
from seo_pipeline.domain.clock import SYSTEM_CLOCK
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.ledger.catalog import pages
from seo_pipeline.ledger.history import events
from seo_pipeline.ledger.queue.scope import Scope
from seo_pipeline.operations import progress
from seo_pipeline.operations.deploys import describe_deploy
from seo_pipeline.operations.redo import Redo, redo
from seo_pipeline.operations.workspace import Workspace
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.resources import ProjectResource, Selection
from seo_pipeline.orchestration.upstream import asset_of
from seo_pipeline.policy.gate import Paused
from seo_pipeline.stages.deploy.deployer import deploy
from seo_pipeline.stages.runner import PARTITIONED_STAGES, run_stage, unblock
from seo_pipeline.stages.worker import Worker

T = TypeVar("T")

PARTITIONS_PER_BACKFILL_RUN = 50

_PAUSE_POLL = 1.0
_REDOS_REMEMBERED = 10_000

_DESCRIPTIONS = {
    Stage.DRAFT: "Each page's content, rendered from its row into an immutable revision.",
    Stage.VALIDATE: "Revisions that passed the checks.",
    Stage.PUBLISH: "Pages written to the destination and read back.",
    Stage.SITEMAP: "Sitemap shards that name only confirmed pages.",
    Stage.DEPLOY: "The completed site, released as one batch.",
}


def source_specs(site: Site) -> list[dg.AssetSpec]:
    """Sources that share a label share a spec, below all the assets that fill them."""
    name = site.config.name
    by_key: dict[str, list[Source]] = {}
    for page_type in site.config.page_types.values():
        key = re.sub(r"\W+", "_", page_type.source.label, flags=re.ASCII)
        by_key.setdefault(key, []).append(page_type.source)
    return [
        dg.AssetSpec(
            [name, "sources", key],
            deps=list(dict.fromkeys(filter(None, map(asset_of, sources)))),
            description=", ".join(dict.fromkeys(source.label for source in sources)),
            group_name=names.identifier(name, "site"),
        )
        for key, sources in by_key.items()
    ]


def stage_assets(site: Site) -> list[dg.AssetsDefinition]:
    upstream = [spec.key for spec in source_specs(site)]
    made = []
    for stage in PARTITIONED_STAGES:
        made.append(_partitioned_asset(site.config.name, stage, upstream))
        upstream = [made[-1].key]
    return [*made, _deploy_asset(site.config.name, upstream)]


def _shared(site: str, stage: Stage, upstream: list[dg.AssetKey]) -> dict[str, Any]:
    return {
        "key": names.asset_key(site, stage),
        "deps": upstream,
        "description": _DESCRIPTIONS[stage],
        "group_name": names.identifier(site, "site"),
        "op_tags": {names.STAGE_TAG: stage.value, names.QUEUE_TAG: names.queue(stage)},
        "output_required": False,  # a paused step ends without output
    }


def _partitioned_asset(site: str, stage: Stage, upstream: list[dg.AssetKey]) -> dg.AssetsDefinition:
    def step(
        context: dg.AssetExecutionContext, seo_project: ProjectResource, seo_selection: Selection
    ) -> Iterator[dg.MaterializeResult[None] | dg.AssetObservation]:
        keys = list(context.partition_keys)
        started = SYSTEM_CLOCK.monotonic()
        try:
            with seo_project.open(site) as workspace:
                worker = workspace.worker(workspace.sites[0], context.run.run_id)
                whole, scope = _scopes(workspace, worker, keys, seo_selection)
                if seo_selection.redo:
                    _redo_once(context, worker, keys, scope, seo_selection.redo)
                taken = _wait_out_pauses(context, worker, lambda: run_stage(worker, stage, scope))
                with worker.read() as tx:
                    reports = progress.partition_reports(tx, set(keys), worker.spent)
                    so_far = PARTITIONED_STAGES[: PARTITIONED_STAGES.index(stage) + 1]
                    left = scope != whole and progress.busy_partitions(tx, so_far, whole)
        except Paused as pause:
            context.log.info(f"Ended without output: {pause}")
            return
        seconds = round(SYSTEM_CLOCK.monotonic() - started, 2)
        of_step = {"taken_by_step": taken, "step_seconds": seconds}
        if left and names.STARTED_BY_TAG in context.run.tags:
            # `run --page` or `--limit` did a part of these partitions, so they are not green yet.
            for key, report in reports.items():
                metadata = report | of_step
                yield dg.AssetObservation(context.asset_key, partition=key, metadata=metadata)
            return
        for key, report in reports.items():
            context.add_asset_metadata(report, partition_key=key)
        yield dg.MaterializeResult(metadata=of_step)

    made: dg.AssetsDefinition = dg.asset(
        partitions_def=names.partitions(site),
        backfill_policy=dg.BackfillPolicy.multi_run(PARTITIONS_PER_BACKFILL_RUN),
        **_shared(site, stage, upstream),
    )(step)
    return made


def _scopes(
    workspace: Workspace, worker: Worker, keys: list[str], selection: Selection
) -> tuple[Scope, Scope]:
    """Return the run's partitions, and the part of them that it was asked for."""
    with worker.read() as tx:
        ids = {partition.key: partition.id for partition in pages.all_partitions(tx)}
    whole = Scope(frozenset(ids[key] for key in keys if key in ids))
    if selection.pages:
        named = workspace.find_pages(selection.pages)[worker.site_name]
        inside = [page.id for page in named if page.partition_id in (whole.partition_ids or ())]
        return whole, Scope.of_pages(inside)
    if len(whole.partition_ids or ()) == len(ids):
        return Scope(), Scope()
    return whole, whole


def _redo_once(
    context: dg.AssetExecutionContext, worker: Worker, keys: list[str], scope: Scope, what: str
) -> None:
    """Whichever step of a run or backfill comes to a partition first queues its work."""
    if what not in set(Redo):
        raise InputError(f"redo must be one of {', '.join(Redo)}, not {what!r}")
    asker = context.run.tags.get(names.BACKFILL_TAG, context.run.run_id)
    with worker.read() as tx:
        earlier = events.of_site(tx, [EventKind.REDO], _REDOS_REMEMBERED)
        details = (event.detail for event in earlier)
        done = (detail["partitions"] for detail in details if detail.get("asker") == asker)
        left = set(keys).difference(*done)
        ids = frozenset(part.id for part in pages.all_partitions(tx) if part.key in left)
        named = pages.by_id(tx, scope.page_ids).values()
    if not left:
        return
    if scope.partition_ids == frozenset():
        part = Scope.of_pages(page.id for page in named if page.partition_id in ids)
    else:
        part = Scope(ids)
    queued = redo(worker, part, Redo(what))
    with worker.write() as tx:
        detail = {"what": what, "pages": queued, "asker": asker, "partitions": sorted(left)}
        tx.events.add(EventKind.REDO, detail=detail)


def _wait_out_pauses(
    context: dg.AssetExecutionContext, worker: Worker, action: Callable[[], T]
) -> T:
    """A backfill's step waits out a pause, since Dagster fails a backfill that gives no output."""
    said = None
    while True:
        try:
            return action()
        except Paused as pause:
            if names.BACKFILL_TAG not in context.run.tags:
                raise
            if said != str(pause):
                said = str(pause)
                context.log.info(f"Waiting: {said}")
        worker.clock.sleep(_PAUSE_POLL)
        unblock(worker)


def _deploy_asset(site: str, upstream: list[dg.AssetKey]) -> dg.AssetsDefinition:
    def step(
        context: dg.AssetExecutionContext, seo_project: ProjectResource
    ) -> Iterator[dg.MaterializeResult[None]]:
        try:
            with seo_project.open(site) as workspace:
                worker = workspace.worker(workspace.sites[0], context.run.run_id)
                result = _wait_out_pauses(context, worker, lambda: deploy(worker))
        except Paused as pause:
            context.log.info(f"Ended without output: {pause}")
            return
        last = describe_deploy(result.deploys[-1]) if result.deploys else {"changed": 0}
        metadata: dict[str, Any] = dict(last)
        if result.failure:
            metadata["files_not_written"] = len(set(result.problems))
            raise dg.Failure(result.failure, metadata, allow_retries=False)
        if result.waits_for:
            context.log.info(f"Ended without output: the deploy waits for {result.waits_for}")
            return
        yield dg.MaterializeResult(metadata=metadata)

    made: dg.AssetsDefinition = dg.asset(**_shared(site, Stage.DEPLOY, upstream))(step)
    return made
