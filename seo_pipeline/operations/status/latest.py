"""A site's last plan, run, audit and deploy, each with its time and its result in words."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict

from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.wording import plural
from seo_pipeline.ledger.catalog import plans
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history import events, runs
from seo_pipeline.ledger.outputs import audits, deploys
from seo_pipeline.operations.formats import counted, timestamp
from seo_pipeline.operations.signals.words import with_rule_counts

Result = Literal["succeeded", "failed", "held", "stopped", "running", "cut_short", "findings"]


class Outcome(TypedDict):
    at: str
    result: Result
    summary: str
    run_id: str | None


class Latest(TypedDict):
    plan: Outcome | None
    run: Outcome | None
    audit: Outcome | None
    deploy: Outcome | None


def latest(tx: Transaction) -> Latest:
    return {"plan": _plan(tx), "run": _run(tx), "audit": last_audit(tx), "deploy": _deploy(tx)}


def _outcome(at: float, result: Result, summary: str, run_id: str | None = None) -> Outcome:
    return {"at": timestamp(at), "result": result, "summary": summary, "run_id": run_id}


def _plan(tx: Transaction) -> Outcome | None:
    plan = plans.latest(tx)
    if error := tx.site.plan_error:
        failures = events.of_site(tx, [EventKind.PLAN_FAILED], 1)
        at = failures[0].at if failures else plan.at if plan else tx.now
        result: Result = "stopped" if tx.site.stranger else "failed"
        return _outcome(at, result, error, failures[0].run_id if failures else None)
    if plan is None:
        return None
    changes = counted({fate: getattr(plan.summary, fate) for fate in plans.FATES})
    changes = with_rule_counts(changes, plan.summary.search)
    if plan.summary.held_because:
        return _outcome(plan.at, "held", changes)
    if tx.site.half_planned:
        return _outcome(plan.at, "running" if plans.is_being_made(tx) else "cut_short", changes)
    return _outcome(plan.at, "succeeded", changes)


def _run(tx: Transaction) -> Outcome | None:
    if (run := runs.last(tx)) is None:
        return None
    if run.error:
        return _outcome(run.at, "failed", run.error, run.run_id)
    if run.is_alive:
        return _outcome(run.at, "running", "", run.run_id)
    if run.is_open:
        return _outcome(run.at, "cut_short", "its process ended in mid-step", run.run_id)
    return _outcome(
        run.at, "stopped" if run.stopped else "succeeded", run.stopped or "", run.run_id
    )


def audit_summary(audit: Mapping[str, Any]) -> str:
    sampled = f" and {audit['sampled']:,} fetched live" if audit["sampled"] else ""
    queued = f"; repairs queued for {audit['queued']:,}" if audit["queued"] else ""
    found = counted(audit["counts"]) or "no findings"
    return f"{plural(audit['checked'], 'URL')} checked{sampled}: {found}{queued}"


def last_audit(tx: Transaction) -> Outcome | None:
    if (audit := audits.last_attempt(tx)) is None:
        return None
    if audit.kind == EventKind.AUDIT_FAILED:
        return _outcome(audit.at, "failed", audit.detail["cause"], audit.run_id)
    result: Result = "findings" if any(audit.detail["counts"].values()) else "succeeded"
    return _outcome(audit.at, result, audit_summary(audit.detail), audit.run_id)


def _deploy(tx: Transaction) -> Outcome | None:
    for deploy in deploys.recent(tx, 1):
        at, error = deploy.finished_at or deploy.started_at, deploy.progress.error
        carried = plural(deploy.summary["pages"], "page")
        if deploy.status == deploys.SUCCEEDED:
            told = f"; live, but not announced: {error}" if error else ""
            return _outcome(at, "failed" if error else "succeeded", carried + told, deploy.run_id)
        if deploy.status == deploys.FAILED:
            return _outcome(at, "failed", f"{carried}: {error}", deploy.run_id)
        if deploy.status == deploys.PAUSED:
            return _outcome(at, "stopped", f"{carried}, paused", deploy.run_id)
        result: Result = "running" if runs.any_under_way(tx) else "cut_short"
        return _outcome(at, result, carried, deploy.run_id)
    return None
