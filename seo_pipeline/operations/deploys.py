"""Deploying on a person's word, and the record of past deploys."""

from typing import Any

from seo_pipeline.ledger.control import controls
from seo_pipeline.ledger.outputs import deploys
from seo_pipeline.operations.status import describe_deploy
from seo_pipeline.operations.workspace import Workspace
from seo_pipeline.stages.worker import Worker


def end_hold(worker: Worker) -> None:
    with worker.write() as tx:
        controls.release_deploys(tx)


def list_deploys(workspace: Workspace, limit: int) -> dict[str, Any]:
    """Each site's deploys, newest first."""
    sites: dict[str, Any] = {site.config.name: {"deploys": []} for site in workspace.sites}
    for site in workspace.planned_sites():
        with workspace.ledger.read(site.config.name) as tx:
            sites[site.config.name]["deploys"] = [
                describe_deploy(deploy) for deploy in deploys.recent(tx, limit)
            ]
    return {"sites": sites}


def carried_out_by(worker: Worker, run_ids: list[str]) -> list[dict[str, Any]]:
    """The deploys that these Dagster runs began or resumed, oldest first."""
    with worker.read() as tx:
        one_resumed_one_new = deploys.recent(tx, 2)
    return [describe_deploy(one) for one in reversed(one_resumed_one_new) if one.run_id in run_ids]
