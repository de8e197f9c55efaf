"""Reports of past deploys and of the next one, and releasing held deploys."""

from typing import TypedDict

from seo_pipeline.ledger.control import controls
from seo_pipeline.ledger.outputs import deploys
from seo_pipeline.ledger.outputs.deploys import Deploy
from seo_pipeline.operations.formats import optional_timestamp, timestamp
from seo_pipeline.operations.reports import RunOutcome
from seo_pipeline.operations.workspace import Transaction, Worker
from seo_pipeline.stages.deploy.deployer import due_at, waits_for


class DeployReport(TypedDict):
    id: str
    status: str
    started_at: str
    finished_at: str | None
    run_id: str | None
    error: str | None
    retry_at: str | None
    pages: int
    added: int
    changed: int
    removed: int


class DeployOutcome(RunOutcome):
    deploys: list[DeployReport]


def describe_deploy(deploy: Deploy) -> DeployReport:
    return {
        "id": deploy.id,
        "status": deploy.status,
        "started_at": timestamp(deploy.started_at),
        "finished_at": optional_timestamp(deploy.finished_at),
        "run_id": deploy.run_id,
        "error": deploy.progress.error,
        "retry_at": optional_timestamp(deploy.due_at) if deploy.progress.error else None,
        **deploy.summary,  # type: ignore[typeddict-item]  # the stored counts
    }


def recent_deploys(tx: Transaction, limit: int) -> list[DeployReport]:
    """List deploys, newest first."""
    return [describe_deploy(deploy) for deploy in deploys.recent(tx, limit)]


def next_deploy(tx: Transaction) -> str:
    """Say when the deploy sensor will start the next deploy, as things stand."""
    if reason := waits_for(tx):
        return f"not yet: {reason}"
    if (due := due_at(tx)) is None:
        return "none is due"
    return "due now" if due <= tx.now else f"due at {tx.site.local_time(due):%Y-%m-%d %H:%M:%S %Z}"


def end_hold(worker: Worker) -> None:
    with worker.write() as tx:
        controls.release_deploys(tx)


def outcome_of(worker: Worker, runs: RunOutcome) -> DeployOutcome:
    """Add to some runs the deploys that they began or resumed, oldest first."""
    with worker.read() as tx:
        resumed_and_new = reversed(recent_deploys(tx, 2))
        theirs = [deploy for deploy in resumed_and_new if deploy["run_id"] in runs["run_ids"]]
        return {"deploys": theirs, **runs, "stopped": runs["stopped"] or waits_for(tx)}
