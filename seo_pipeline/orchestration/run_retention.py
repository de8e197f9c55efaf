"""Deleting the pipeline's own old runs from Dagster. The ledger keeps each page's trail."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import dagster as dg

from seo_pipeline.config.project import Project
from seo_pipeline.domain.jobs import LINEAGE, Stage
from seo_pipeline.orchestration import checks, compat, names
from seo_pipeline.orchestration.audit import audit_check_key
from seo_pipeline.orchestration.compat import storage
from seo_pipeline.orchestration.heartbeat import is_ours
from seo_pipeline.orchestration.site_runs import ENDED, belongs_to

IDLE_POLLS_KEPT = 3600.0
"""Seconds for which a poll that found nothing is kept."""

_RUNS_AT_ONCE = 500


def prune_runs(
    instance: dg.DagsterInstance, project: Project, now: float, stopping: Callable[[], bool]
) -> int:
    """Delete runs that are past their site's `queue.retention`, and return how many."""
    kept = {name: site.config.queue.retention for name, site in project.sites.items()}
    polls = {names.FOUND_NOTHING_TAG: "true"}
    candidates = {
        record.dagster_run.run_id: record
        for tags, age in ((None, min(kept.values())), (polls, IDLE_POLLS_KEPT))
        for record in _ended_before(instance, now - age, tags)
    }
    old = [record.dagster_run for record in candidates.values() if _has_expired(record, kept, now)]
    if not old:
        return 0
    assets = [key for key in instance.get_asset_keys() if key.path[0] in kept]
    own_checks = [key for site in kept for key in (*checks.keys_of(site), audit_check_key(site))]
    in_view, backfills = (
        storage.runs_in_view(instance, assets, own_checks),
        compat.open_backfills(instance),
    )
    for site in kept:
        lineage = [names.asset_key(site, stage) for stage in (*LINEAGE, Stage.DEPLOY)]
        for edge in pairwise(lineage):
            in_view |= storage.runs_compared_with(instance, *edge)
    in_view.update(_last_plan_runs(instance, project))
    deleted = 0
    for run in old:
        if stopping():
            break
        if run.run_id not in in_view and run.tags.get(names.BACKFILL_TAG) not in backfills:
            storage.delete_run(instance, run.run_id)
            deleted += 1
    return deleted


def _ended_before(
    instance: dg.DagsterInstance, moment: float, tags: dict[str, str] | None
) -> Iterator[dg.RunRecord]:
    # PostgreSQL gives these times in its own zone, so this is generous and `end_time` decides.
    before = datetime.fromtimestamp(moment, UTC) + timedelta(hours=14)
    which, cursor = dg.RunsFilter(statuses=ENDED, tags=tags, created_before=before), None
    while records := instance.get_run_records(which, _RUNS_AT_ONCE, cursor=cursor):
        yield from (record for record in records if (record.end_time or 0) < moment)
        cursor = records[-1].dagster_run.run_id


def _has_expired(record: dg.RunRecord, kept: dict[str, float], now: float) -> bool:
    run = record.dagster_run
    if not is_ours(run, set(kept)):
        return False
    # A run of the whole project, such as a pause, is kept for as long as any site asks.
    term = max([kept[site] for site in kept if belongs_to(run, site)] or kept.values())
    if names.FOUND_NOTHING_TAG in run.tags:
        term = min(term, IDLE_POLLS_KEPT)
    return now - (record.end_time or record.create_timestamp.timestamp()) > term


def _last_plan_runs(instance: dg.DagsterInstance, project: Project) -> Iterator[str]:
    """The plan sensor judges by these."""
    for site in project.sites:
        which = dg.RunsFilter(tags={names.SITE_TAG: site, names.TASK_TAG: "plan"})
        yield from instance.get_run_ids(which, limit=1)
