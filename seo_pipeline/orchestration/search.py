"""A site's search figures as an asset. Nothing depends on it, so its failure holds up no page."""

from collections.abc import Iterator, Sequence
from datetime import datetime

import dagster as dg

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.domain.search import WINDOW
from seo_pipeline.operations.signals import trends
from seo_pipeline.operations.signals.search_sync import SyncReport, sync_site
from seo_pipeline.orchestration import freshness, metadata, names
from seo_pipeline.orchestration.metadata import Metadata
from seo_pipeline.orchestration.resources import ProjectResource
from seo_pipeline.orchestration.search_plot import plot
from seo_pipeline.orchestration.upstream import asset_of

SEARCH_DESCRIPTION = "What search engines have crawled, indexed, shown and sent, by page and day."
NOTHING_TO_SYNC = "The site has not been run yet, so search figures have no pages to go to."

_LONGEST_WAIT, _MOST_WAITS = 1800, 4
"""A quota that takes longer, or more waits, is left for the schedule's next turn."""


def search_assets(config: SiteConfig) -> Iterator[dg.AssetsDefinition]:
    """Only a site with a source of figures has this asset."""
    if not config.search.has_sources:
        return
    site = config.name

    def step(
        context: dg.AssetExecutionContext, seo_project: ProjectResource
    ) -> dg.MaterializeResult[None]:
        with seo_project.open(site) as workspace:
            if not workspace.planned_sites():
                raise dg.Failure(NOTHING_TO_SYNC, allow_retries=False)
            worker = workspace.worker(workspace.sites[0], context.run.run_id)
            report = sync_site(worker)
            with worker.read() as tx:
                said, now = _described(report, trends.of_site(tx)), tx.now
        wait = _quota_wait(report, now)
        if wait is not None and wait <= _LONGEST_WAIT and context.retry_number < _MOST_WAITS:
            context.log.warning(f"A quota is spent. The sync goes on in {wait:.0f} s.")
            raise dg.RetryRequested(_MOST_WAITS, wait)
        if report.errors:
            raise dg.Failure("; ".join(report.errors), said, allow_retries=False)
        return dg.MaterializeResult(metadata=said)

    yield dg.asset(
        key=names.search_key(site),
        deps=upstream_of(config),
        description=SEARCH_DESCRIPTION,
        freshness_policy=freshness.on_schedule(config.schedules.search),
        group_name=names.group(site),
        op_tags={names.QUEUE_TAG: names.queue(Stage.DEPLOY)},
    )(step)


def upstream_of(config: SiteConfig) -> list[dg.AssetKey]:
    """The deploy is not among them, or each one would mark the figures as unsynced."""
    source = config.search.source
    return [key] if source and (key := asset_of(source)) else []


def _quota_wait(report: SyncReport, now: float) -> float | None:
    times = (outcome["resumes_at"] for outcome in report.sources.values() if outcome["resumes_at"])
    return min((max(0, datetime.fromisoformat(at).timestamp() - now) for at in times), default=None)


def _described(report: SyncReport, points: Sequence[trends.Point]) -> Metadata:
    said: Metadata = {"summary": "There are no clicks or impressions yet."}
    if points:
        latest = points[-WINDOW:]
        clicks = round(sum(point.clicks or 0 for point in latest))
        seen = sum(point.impressions or 0 for point in latest)
        positions = sum((point.position or 0) * (point.impressions or 0) for point in latest)
        period = f"From {latest[0].day} to {latest[-1].day}"
        said = {
            "summary": f"{period}: {clicks:,} clicks and {seen:,.0f} impressions.",
            "plot": plot(points),
            "clicks": clicks,
            "impressions": round(seen),
            "position": round(positions / seen, 2),
            "days_behind": report.days_behind,
            "unmatched_urls": report.unmatched_urls,
        }
    notes = []
    for source, outcome in report.sources.items():
        said |= {f"{source}_{name}": n for name, n in outcome["counts"].items()}
        notes += [[source, note] for note in outcome["notes"]]
        if outcome["resumes_at"]:
            said["summary"] += f" The {source}'s quota is spent, so the next sync goes on."
    return said | ({"notes": metadata.table(["source", "note"], notes)} if notes else {})
