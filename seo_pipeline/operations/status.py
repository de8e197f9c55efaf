"""A site's state at a glance. It reads tallies, so its cost does not grow with the site."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from seo_pipeline.domain.jobs import BROKEN, PAGE_STAGES, RUNNABLE, Status, Wait
from seo_pipeline.ledger.catalog import plans
from seo_pipeline.ledger.control import alerts, controls, pressure
from seo_pipeline.ledger.control.controls import Mode
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history import events, job_records
from seo_pipeline.ledger.outputs import audits, deploys, failed_writes, publications
from seo_pipeline.ledger.outputs.deploys import Deploy
from seo_pipeline.ledger.queue import claims, counts, flow
from seo_pipeline.ledger.queue.counts import Tally
from seo_pipeline.operations.metrics import numbers
from seo_pipeline.operations.phrases import brief, canary_note, timestamp
from seo_pipeline.operations.spend import model_status
from seo_pipeline.operations.workspace import Workspace
from seo_pipeline.policy import backpressure, canary

EXAMPLES = 5
"""How many pages a report names for each kind of trouble."""

# A page that waits for another is held by whatever holds that one, and a date or a row is no brake.
_BRAKES = (Wait.MODEL, Wait.DAILY_LIMIT, Wait.RETRY)


def project_status(workspace: Workspace) -> dict[str, Any]:
    with workspace.ledger.read() as tx:
        sites = {site.config.name: _never_run(tx, site.config.name) for site in workspace.sites}
    for site in workspace.planned_sites():
        with workspace.ledger.read(site.config.name) as tx:
            sites[site.config.name] = site_status(tx)
    return {"sites": sites, "errors": [str(error) for error in workspace.project.broken.values()]}


def _never_run(tx: Transaction, name: str) -> dict[str, Any]:
    mode = controls.mode_under(controls.strictest(controls.stored(tx), name), tx.now)
    return {"mode": mode, "planned": False, "published": 0, "jobs": {}}


def _control(tx: Transaction) -> dict[str, Any] | None:
    control = controls.current(tx)
    if control is None or controls.mode(tx) == Mode.ACTIVE:
        return None
    has_pages = canary.holds_deploys(tx, control)
    return {
        "by": control.by,
        "cause": control.cause,
        "at": timestamp(control.at),
        "reason": control.reason,
        "whole_project": control.scope == controls.WHOLE_PROJECT,
        "ramp_until": timestamp(control.ramp_until),
        "deploys_held": control.hold_deploys or has_pages,
        "canary": control.canary,
        "canary_note": canary_note(control.canary, has_pages) if control.canary else None,
    }


def _backpressure(tx: Transaction) -> dict[str, Any]:
    state = pressure.current(tx)
    changes = events.of_site(tx, backpressure.EVENTS, EXAMPLES)
    return {
        "speed": backpressure.speed(tx),
        "strain": state.strain,
        "backed_up": state.backed_up,
        "changes": [{"at": timestamp(one.at), "event": one.kind, **one.detail} for one in changes],
    }


def _last_audit(tx: Transaction) -> dict[str, Any] | None:
    last = audits.last(tx)
    return {"at": timestamp(last.at), "run_id": last.run_id, **last.detail} if last else None


def site_status(tx: Transaction) -> dict[str, Any]:
    tally, mode = counts.of_site(tx), controls.mode(tx)
    jobs = counts.by_status(tally)
    held, plan = plans.held(tx), plans.by_id(tx, tx.site.plan_id)
    waiting, pending = deploys.waiting(tx), flow.waits(tx)
    examples = [
        brief(record, mode)
        for status in (*sorted(BROKEN), Status.READY_FOR_REVIEW, Status.PENDING)
        if jobs[status]
        for record in job_records.records(tx, job_records.JobFilter([status]), EXAMPLES)
    ]
    return {
        "mode": mode,
        "control": _control(tx),
        "backpressure": _backpressure(tx),
        "planned": True,
        "half_planned": tx.site.half_planned,
        "published": publications.count(tx),
        "jobs": dict(jobs),
        "stages": {
            stage: {status: n for (at, status), n in tally.items() if at == stage}
            for stage in PAGE_STAGES
        },
        "waiting_for": pending,
        "bottleneck": bottleneck(tally, pending, waiting.pages),
        "held": asdict(held.summary) if held else None,
        "source_problems": plan.summary.problems if plan else [],
        "models": model_status(tx),
        "numbers": numbers(tx),
        "examples": examples,
        "jobs_of_a_newer_version": claims.too_new(tx) if jobs[Status.ELIGIBLE] else 0,
        "awaiting_deploy": waiting.pages,
        "last_deploy": next(map(describe_deploy, deploys.recent(tx, 1)), None),
        "last_audit": _last_audit(tx),
        "files_not_written": failed_writes.causes(tx, EXAMPLES),
        "undelivered_alerts": alerts.errors(tx),
    }


def runnable(tally: Tally, stage: str) -> int:
    return sum(tally[stage, status] for status in RUNNABLE)


def bottleneck(tally: Tally, pending: Mapping[str, int], awaiting_deploy: int) -> str | None:
    """The place where most pages wait for the pipeline or for a person."""
    waiting: dict[str, int] = {stage: runnable(tally, stage) for stage in PAGE_STAGES}
    waiting["review"] = counts.by_status(tally)[Status.READY_FOR_REVIEW]
    waiting["deploy"] = awaiting_deploy
    waiting |= {wait: pending.get(wait, 0) for wait in _BRAKES}
    return max(waiting, key=waiting.__getitem__) if any(waiting.values()) else None


def describe_deploy(deploy: Deploy) -> dict[str, Any]:
    return {
        "id": deploy.id,
        "status": deploy.status,
        "started_at": timestamp(deploy.started_at),
        "finished_at": timestamp(deploy.finished_at),
        "run_id": deploy.run_id,
        "error": deploy.progress.error,
        "retry_at": timestamp(deploy.due_at) if deploy.progress.error else None,
        **deploy.summary,
    }
