"""What a plan would do, for a person to read first."""

from dataclasses import asdict
from typing import Any

from seo_pipeline.config.project import Site
from seo_pipeline.domain.jobs import PAGE_STAGES
from seo_pipeline.ledger.catalog import plans
from seo_pipeline.ledger.queue import counts
from seo_pipeline.operations.spend import estimate
from seo_pipeline.operations.status import runnable
from seo_pipeline.operations.workspace import Workspace
from seo_pipeline.stages.plan import planner
from seo_pipeline.stages.plan.diff import fate


def preview(workspace: Workspace, site: Site, most: int) -> dict[str, Any]:
    """Counts, and at most `most` pages of each kind."""
    diff = planner.preview(workspace.ledger, workspace.project, site)
    listed: dict[str, list[dict[str, Any]]] = {name: [] for name in plans.FATES}
    for wanted in diff.changed:
        if len(of_its_kind := listed[fate(wanted)]) < most:
            entry: dict[str, Any] = {"page": wanted.name, "path": wanted.path}
            if wanted.known and fate(wanted) == "moved":
                entry["from"] = wanted.known.path
            if errors := wanted.errors or wanted.blocked:
                entry["errors"] = errors
            of_its_kind.append(entry)
    listed["removed"] = [{"page": page.name, "path": page.path} for page in diff.removed[:most]]
    queued = 0
    if site in workspace.planned_sites():
        with workspace.ledger.read(site.config.name) as tx:
            tally = counts.of_site(tx)
        queued = sum(runnable(tally, stage) for stage in PAGE_STAGES)
    return {
        **asdict(diff.summary),
        "already_queued": queued,
        "models": estimate(workspace.ledger, diff),
        "pages": listed,
    }


def confirm(workspace: Workspace, by: str, run_id: str | None = None) -> dict[str, Any]:
    """Release each plan that the guard holds. By site, what came of it."""
    sites = {}
    for site in workspace.planned_sites():
        worker = workspace.worker(site, run_id, by)
        with worker.read() as tx:
            held = plans.held(tx)
        if held:
            planned = planner.plan(worker, confirm_as=by)
            sites[worker.site_name] = {"released": planned.confirmed, **asdict(planned.summary)}
    return sites
