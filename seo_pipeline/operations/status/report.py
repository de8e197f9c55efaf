"""A site's state at a glance. It reads tallies, so its cost does not grow with the site."""

from datetime import timedelta
from typing import Any, Literal, TypedDict

from seo_pipeline.domain.faults import Cause
from seo_pipeline.domain.jobs import PAGE_STAGES, Status, Wait
from seo_pipeline.ledger.catalog import plans
from seo_pipeline.ledger.control import alerts, controls, pressure
from seo_pipeline.ledger.control.controls import Mode
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history import events
from seo_pipeline.ledger.outputs import audits, failed_writes, publications
from seo_pipeline.ledger.queue import claims, counts, flow
from seo_pipeline.operations import faults, review
from seo_pipeline.operations.deploys import DeployReport, recent_deploys
from seo_pipeline.operations.formats import timestamp
from seo_pipeline.operations.locales.locale_status import LocaleStatus, locale_status
from seo_pipeline.operations.plans.plan_preview import PlanReport, describe_plan
from seo_pipeline.operations.progress import examples, plan_error, runnable_by_stage, stranger
from seo_pipeline.operations.reports import EXAMPLES, NEEDS_ATTENTION, JobSummary
from seo_pipeline.operations.status import needs
from seo_pipeline.operations.status.controls import (
    ControlReport,
    Decision,
    control_report,
    decisions,
)
from seo_pipeline.operations.status.latest import latest
from seo_pipeline.operations.status.metrics import numbers
from seo_pipeline.operations.status.models import model_status
from seo_pipeline.operations.status.needs import Facts, Need
from seo_pipeline.operations.workspace import Worker, Workspace
from seo_pipeline.policy import backpressure

# A page that waits for another counts under what stops that one. A date or a row is no brake.
_BRAKES = (Wait.MODEL, Wait.DAILY_LIMIT, Wait.RETRY)

CHART_DAYS = 30


class PublishedOn(TypedDict):
    day: str
    published: int
    """This many pages were published when the day ended."""
    change: int


class BackpressureReport(TypedDict):
    speed: float
    strain: str | None
    backed_up: dict[str, str]
    changes: list[dict[str, Any]]


class UnplannedStatus(TypedDict):
    mode: Mode
    planned: Literal[False]
    needs_decision: str | None
    published: int
    jobs: dict[str, int]
    needs: list[Need]


class SiteStatus(Facts):
    control: ControlReport | None
    backpressure: BackpressureReport
    planned: Literal[True]
    half_planned: bool
    needs_decision: str | None
    published: int
    jobs: dict[str, int]
    locales: dict[str, LocaleStatus]
    stages: dict[str, dict[str, int]]
    bottleneck: str | None
    held: PlanReport | None
    search_rules: dict[str, int]
    """This counts the pages that each rule acted on in the current plan."""
    warnings: list[str]
    notices: list[str]
    examples: list[JobSummary]
    awaiting_deploy: int
    last_deploy: DeployReport | None
    last_audit: dict[str, Any] | None
    needs: list[Need]
    published_by_day: list[PublishedOn]
    decisions: list[Decision]


class ExplainedStatus(SiteStatus):
    causes: list[Cause]


def explained(worker: Worker, status: SiteStatus) -> ExplainedStatus:
    """Add why rows and pages do not go out, which takes reading their jobs."""
    with worker.read() as tx:
        plan = plans.by_id(tx, tx.site.plan_id)
        return {
            **status,
            "causes": faults.of_site(tx, plan.summary if plan else None, NEEDS_ATTENTION),
        }


def explained_project(workspace: Workspace) -> dict[str, ExplainedStatus | UnplannedStatus]:
    workers = {worker.site_name: worker for worker in workspace.workers()}
    return {
        name: explained(workers[name], site) if site["planned"] is True else site
        for name, site in project_status(workspace).items()
    }


def project_status(workspace: Workspace) -> dict[str, SiteStatus | UnplannedStatus]:
    planned = workspace.ledger.site_names()
    return {
        worker.site_name: status_of(worker) if worker.site_name in planned else _unplanned(worker)
        for worker in map(workspace.worker, workspace.sites)
    }


def _unplanned(worker: Worker) -> UnplannedStatus:
    error, is_stranger = plan_error(worker), bool(stranger(worker))
    with worker.ledger.read() as tx:
        mode = controls.mode_of(tx, worker.site_name)
    return UnplannedStatus(
        mode=mode,
        planned=False,
        needs_decision=error if is_stranger else None,
        published=0,
        jobs={},
        needs=[needs.of_unread_input(error, is_stranger=is_stranger)] if error else [],
    )


def status_of(worker: Worker) -> SiteStatus:
    """Report what the ledger knows of a site, and whether its settings load."""
    with worker.read() as tx:
        status = site_status(tx)
    status["needs"][:0] = needs.of_settings(worker.site)
    return status


def navigation(tx: Transaction) -> dict[str, object]:
    """Return what the console shows on every screen of a site."""
    return {
        "mode": controls.mode(tx),
        "in_review": review.total(tx),
        "doubts": needs.doubts(tx),
        "has_locales": bool(tx.site.config.locales),
    }


def _backpressure(tx: Transaction) -> BackpressureReport:
    state = pressure.current(tx)
    changes = events.of_site(tx, backpressure.EVENTS, EXAMPLES)
    return {
        "speed": backpressure.speed(tx),
        "strain": state.strain,
        "backed_up": state.backed_up,
        "changes": [{"at": timestamp(row.at), "event": row.kind, **row.detail} for row in changes],
    }


def _last_audit(tx: Transaction) -> dict[str, Any] | None:
    last = audits.last(tx)
    return {"at": timestamp(last.at), "run_id": last.run_id, **last.detail} if last else None


def site_status(tx: Transaction) -> SiteStatus:
    tally = counts.of_site(tx)
    jobs = counts.by_status(tally)
    held, plan = plans.held(tx), plans.by_id(tx, tx.site.plan_id)
    facts: Facts = {
        "mode": controls.mode(tx),
        "latest": latest(tx),
        "numbers": numbers(tx),
        "waiting_for": dict(flow.waits(tx)),
        "models": model_status(tx),
        "source_problems": plan.summary.problems if plan else [],
        "jobs_of_a_newer_version": claims.too_new(tx) if jobs[Status.ELIGIBLE] else 0,
        "files_not_written": failed_writes.causes(tx, EXAMPLES),
        "undelivered_alerts": alerts.errors(tx),
    }
    published = facts["numbers"]["published"]
    return {
        **facts,
        "control": control_report(tx),
        "backpressure": _backpressure(tx),
        "planned": True,
        "half_planned": tx.site.half_planned,
        "needs_decision": tx.site.plan_error if tx.site.stranger else None,
        "published": published,
        "jobs": dict(jobs),
        "locales": locale_status(tx),
        "stages": {
            stage: {status: n for (at, status), n in tally.items() if at == stage}
            for stage in PAGE_STAGES
        },
        "bottleneck": _bottleneck(tx, facts),
        "held": describe_plan(held.summary) if held else None,
        "search_rules": plan.summary.search if plan else {},
        "warnings": plan.summary.warnings if plan else [],
        "notices": plan.summary.notices if plan else [],
        "examples": examples(tx, [status for status in NEEDS_ATTENTION if jobs[status]]),
        "awaiting_deploy": facts["numbers"]["awaiting_deploy"],
        "last_deploy": next(iter(recent_deploys(tx, 1)), None),
        "last_audit": _last_audit(tx),
        "needs": needs.needs(tx, facts),
        "published_by_day": _published_by_day(tx, published),
        "decisions": decisions(tx),
    }


def _published_by_day(tx: Transaction, total: int) -> list[PublishedOn]:
    """Work back from today's count, but not past the first change on record."""
    changes = publications.count_changes(tx)
    today = tx.site.local_time(tx.now).date()
    first, days = min([str(today), *changes]), []
    for day in (str(today - timedelta(back)) for back in range(CHART_DAYS)):
        if day >= first:
            days.append(PublishedOn(day=day, published=total, change=int(changes.get(day, 0))))
            total -= days[-1]["change"]
    return days[::-1]


def _bottleneck(tx: Transaction, facts: Facts) -> str | None:
    """Name the place where most pages wait for the pipeline or for a person."""
    waiting = runnable_by_stage(tx)
    waiting["review"] = facts["numbers"]["depth"][Status.READY_FOR_REVIEW]
    waiting["deploy"] = facts["numbers"]["awaiting_deploy"]
    waiting |= {wait: facts["waiting_for"].get(wait, 0) for wait in _BRAKES}
    return max(waiting, key=waiting.__getitem__) if any(waiting.values()) else None
