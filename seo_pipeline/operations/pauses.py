"""Pause and resume. A pause is reported as done only once no write can still land."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, TypedDict

from seo_pipeline.destinations.protocol import DestinationError
from seo_pipeline.domain.digests import digest_of
from seo_pipeline.domain.errors import InputError, Superseded
from seo_pipeline.domain.events import EventKind
from seo_pipeline.domain.jobs import LEASED, Status
from seo_pipeline.ledger.control import budgets, controls, leases
from seo_pipeline.ledger.control.controls import WHOLE_PROJECT, Cause, Control, Mode
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.history import job_records
from seo_pipeline.ledger.history.job_records import JobFilter
from seo_pipeline.ledger.outputs import objects
from seo_pipeline.ledger.queue import counts
from seo_pipeline.operations.last_plan import with_last_plans
from seo_pipeline.operations.phrases import canary_note, summarize
from seo_pipeline.operations.reports import JobSummary
from seo_pipeline.operations.workspace import Workspace
from seo_pipeline.policy import backpressure
from seo_pipeline.policy.canary import holds_deploys
from seo_pipeline.stages import alerts
from seo_pipeline.stages.maintenance import maintain
from seo_pipeline.stages.publish.session import fence_site
from seo_pipeline.stages.worker import POLL, Worker

DEFAULT_RAMP = 300.0
DEFAULT_TIMEOUT = 60.0

_ACKNOWLEDGE_WITHIN = 10.0
"""Seconds after which a publisher that has not stopped is taken to be stalled, and is fenced."""
_MOST_LISTED = 50


class PausedSite(TypedDict):
    mode: Mode
    in_flight: list[str]


class PauseReport(TypedDict):
    sites: dict[str, PausedSite]
    notes: list[str]


class ResumedSite(TypedDict, total=False):
    problems: list[str]
    half_planned: bool
    interrupted: list[JobSummary]
    interrupted_total: int
    was: Mode
    mode: Mode
    canary: str


def control_mark(tx: Transaction, site: str) -> str:
    """Return a text that stands for the pause that a site is under. It is empty if none."""
    control = controls.strictest(controls.stored(tx), site)
    if control and controls.mode_under(control, tx.now) in (Mode.PAUSED, Mode.DEPLOYS_PAUSED):
        return digest_of([control.mode, control.at, control.by, control.reason])
    return ""


def _require_shown(tx: Transaction, sites: Iterable[str], shown: str | None) -> None:
    """Nobody lifts or writes over a pause that they have not seen."""
    if shown is not None and any(control_mark(tx, site) != shown for site in sites):
        raise Superseded("the site was paused or resumed after this screen was shown")


def pause(
    workspace: Workspace,
    by: str,
    reason: str,
    *,
    whole_project: bool,
    only_deploy: bool = False,
    drain: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
    run_id: str | None = None,
    shown: str | None = None,
) -> PauseReport:
    """Commit the pause, then wait until it holds. It does where nothing is `in_flight`."""
    deadline = workspace.ledger.clock.monotonic() + timeout
    mode = Mode.DEPLOYS_PAUSED if only_deploy else Mode.PAUSED
    if whole_project:  # work goes on from the ledger, also for a site whose file does not load
        workspace = with_last_plans(workspace.project, workspace.ledger, None)
    names = [site.config.name for site in (*workspace.sites, *workspace.folderless)]
    with workspace.ledger.write() as tx:
        _require_shown(tx, names, shown)
        stored = controls.stored(tx)
        for scope in [WHOLE_PROJECT] if whole_project else names:
            if scope not in stored or stored[scope].mode.strictness <= mode.strictness:
                controls.save(tx, Control(scope, mode, by, tx.now, reason))
            elif stored[scope].cause == Cause.BREAKER:  # now a person's, so no plan lifts it
                controls.save(tx, Control(scope, stored[scope].mode, by, tx.now, reason))
        sites = {name: PausedSite(mode=mode, in_flight=[]) for name in names}
    placed = workspace.workers(by, run_id)
    workers = placed + [workspace.worker(site, run_id, by) for site in workspace.folderless]
    for worker in workers:
        with worker.write() as tx:  # once this has had the site's lock, every write sees the pause
            tx.events.add(EventKind.PAUSED, detail={"by": by, "reason": reason, "mode": mode})
            sites[worker.site_name]["mode"] = controls.mode(tx)
    for worker in workers:
        in_flight = _wait(worker, _calls_in_flight, deadline)  # a hook cannot be fenced
        if not (in_flight or only_deploy):
            fenced = worker in placed
            in_flight = _stop_publisher(worker) if fenced else _await_publisher(worker, deadline)
            if drain and not in_flight:
                in_flight = _wait(worker, _jobs_in_flight, deadline)
        sites[worker.site_name]["in_flight"] = in_flight
    for worker in placed:
        alerts.deliver(worker)
    note = "pages are still written to the destination, and are public at once where it is served"
    return {"sites": sites, "notes": [note] if only_deploy else []}


def _wait(worker: Worker, in_flight: Callable[[Worker], list[str]], deadline: float) -> list[str]:
    while (found := in_flight(worker)) and worker.clock.monotonic() < deadline:
        worker.clock.sleep(POLL)
    return found


def _site_lease(worker: Worker) -> Any:
    with worker.read() as tx:
        return leases.live(tx).get(leases.of_site_writer(worker.site_name))


def _calls_in_flight(worker: Worker) -> list[str]:
    lease = _site_lease(worker)
    return [f"{lease.activity}, by worker {lease.token}"] if lease and lease.activity else []


def _may_be_writing(worker: Worker) -> bool:
    with worker.read() as tx:
        return objects.any_unconfirmed(tx) or objects.any_obsolete(tx)


def _writes_in_flight(worker: Worker) -> list[str]:
    lease = _site_lease(worker)
    return [f"a write, by worker {lease.token}"] if lease and _may_be_writing(worker) else []


def _stop_publisher(worker: Worker) -> list[str]:
    """Keep any write that was intended before the pause from landing, or else say why not."""
    if _wait(worker, _writes_in_flight, worker.clock.monotonic() + _ACKNOWLEDGE_WITHIN):
        with worker.write() as tx:
            leases.revoke(tx, leases.of_site_writer(worker.site_name))
    try:
        if _may_be_writing(worker):
            with fence_site(worker, while_paused=True):
                pass
    except (DestinationError, InputError) as error:  # the other sites must still be stopped
        return [f"a write that could not be fenced: {error}"]
    return []


def _await_publisher(worker: Worker, deadline: float) -> list[str]:
    """Without the site's folder its destination cannot be opened, so nothing can be fenced."""
    if writes := _wait(worker, _writes_in_flight, deadline):
        return writes
    with worker.read() as tx:
        in_doubt = objects.any_unconfirmed(tx)
    return ["a write that cannot be fenced until a site.yaml names the site"] if in_doubt else []


def _jobs_in_flight(worker: Worker) -> list[str]:
    maintain(worker)
    with worker.read() as tx:
        tally = counts.of_site(tx)
    return [f"{n} jobs in {stage}" for (stage, status), n in tally.items() if status in LEASED]


def resume(
    workspace: Workspace,
    by: str,
    reason: str = "",
    *,
    whole_project: bool,
    ramp: float = DEFAULT_RAMP,
    canary: int = 0,
    hold_deploys: bool = False,
    run_id: str | None = None,
    shown: str | None = None,
) -> dict[str, dict[str, ResumedSite]]:
    """Restart each site that passes its checks. One with `problems` stays paused."""
    workers = workspace.workers(by, run_id)
    reports = {name: ResumedSite(problems=[], interrupted=[]) for name in workspace.site_names}
    reports |= {worker.site_name: _check(worker) for worker in workers}
    passed = {name for name, report in reports.items() if not report["problems"]}
    others = {*workspace.project.sites, *workspace.ledger.site_names()} - passed
    with workspace.ledger.write() as tx:
        _require_shown(tx, reports, shown)
        stored = controls.stored(tx)
        was = {name: controls.mode_of(tx, name) for name in reports}
        if everywhere := stored.get(WHOLE_PROJECT):
            controls.lift(tx, WHOLE_PROJECT)
            for name in others:
                stays = name in reports or not whole_project
                top = controls.strictest(stored, name)
                if stays and top and (top is everywhere or top.cause == Cause.BREAKER):
                    controls.save(tx, replace(everywhere, scope=name, mode=top.mode))
        for name in passed:
            # A site that was running at full speed is not slowed by a resume.
            if was[name] != Mode.ACTIVE or canary or hold_deploys:
                until = tx.now + ramp if was[name] in (Mode.PAUSED, Mode.RAMPING) else None
                ramping = Control(
                    name, Mode.RAMPING, by, tx.now, reason, until, hold_deploys, canary
                )
                controls.save(tx, ramping)
        for name, report in reports.items():
            report["was"], report["mode"] = was[name], controls.mode_of(tx, name)
    settings = {"ramp": ramp, "canary": canary, "hold_deploys": hold_deploys}
    for worker in (worker for worker in workers if worker.site_name in passed):
        with worker.write() as tx:
            backpressure.reset(tx)
            budgets.try_again(tx)
            if (control := controls.own(tx)) and control.canary:
                has_pages = holds_deploys(tx, control)
                reports[worker.site_name]["canary"] = canary_note(control.canary, has_pages)
            tx.events.add(EventKind.RESUMED, detail={"by": by, "reason": reason, **settings})
    return {"sites": reports}


def _check(worker: Worker) -> ResumedSite:
    """Rescue stale reservations, reconcile with the destination, and list what was cut short."""
    problems = []
    maintain(worker)
    try:
        with fence_site(worker, while_paused=True) as writer:
            writer.destination.check()
    except DestinationError as error:
        problems.append(str(error))
    with worker.read() as tx:
        which = JobFilter([Status.ELIGIBLE], interrupted=True)
        records = job_records.records(tx, which, _MOST_LISTED)
        return {
            "problems": problems,
            "half_planned": tx.site.half_planned,
            "interrupted": [summarize(record, Mode.ACTIVE, tx.site.config) for record in records],
            "interrupted_total": job_records.count(tx, which),
        }
