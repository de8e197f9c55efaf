"""Decides when a site is due for a deploy, and releases all that has changed as one batch."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count

from seo_pipeline.destinations import marker
from seo_pipeline.domain.calls import CallFailed
from seo_pipeline.domain.files import PAGE, PAGE_KINDS, RELEASE
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.domain.pages import Change
from seo_pipeline.domain.wording import listed
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.outputs import deploys, dirty, failed_writes, objects
from seo_pipeline.ledger.outputs.deploys import Deploy
from seo_pipeline.ledger.queue import eligibility
from seo_pipeline.policy import gate, retries
from seo_pipeline.policy.gate import Actor, Paused
from seo_pipeline.stages.deploy.announcements import announce, publish_key
from seo_pipeline.stages.deploy.completion import complete
from seo_pipeline.stages.deploy.confined import complete_only
from seo_pipeline.stages.deploy.outside_calls import Caller, settings_of
from seo_pipeline.stages.publish.compute import layout_version
from seo_pipeline.stages.publish.session import run_with_writer
from seo_pipeline.stages.publish.site_writer import SiteWriter
from seo_pipeline.stages.worker import Worker

_GROUP = "the rest of a `publish_with` group"
_MARKER_INTERVAL = 5.0
_PROBLEMS_NAMED = 5


@dataclass
class Deployed:
    deploys: list[Deploy] = field(default_factory=list)
    """These are the deploys that were worked on, oldest first. Only the last can have failed."""
    errors: list[str] = field(default_factory=list)
    """These describe the outside calls that failed."""
    problems: list[str] = field(default_factory=list)
    """These describe the files that could not be written."""
    waits_for: str | None = None
    still_public: list[str] = field(default_factory=list)
    """These pages were to be removed, but one of those files may link to them."""

    @property
    def failure(self) -> str | None:
        causes = list(dict.fromkeys(self.problems))
        files = [f"could not write {cause}" for cause in causes[:_PROBLEMS_NAMED]]
        if len(causes) > len(files):
            files.append(f"and {len(causes) - len(files):,} more files")
        if self.still_public:
            files.append(f"still public until that is mended: {listed(self.still_public)}")
        return "; ".join([*self.errors, *files]) or None


def is_needed(tx: Transaction) -> bool:
    """Return whether a deploy has anything to do."""
    pending = deploys.waiting(tx).requests or deploys.unfinished(tx) or deploys.unannounced(tx)
    return bool(pending) or _is_incomplete(tx)


def _is_incomplete(tx: Transaction) -> bool:
    return any(dirty.causes(tx, layout_version(tx.site.snapshot)))


def is_due(tx: Transaction) -> bool:
    """Return whether a deploy should start now, without being asked for."""
    due = None if tx.site.half_planned else due_at(tx)
    return due is not None and due <= tx.now and waits_for(tx) is None


def waits_for(tx: Transaction) -> str | None:
    """Return why the site may not be deployed now, or None if it may."""
    if reason := gate.ask(tx, Actor.PIPELINE, Stage.DEPLOY, started=True).reason:
        return reason
    return f"the deploy waits for {_GROUP}" if _splits_a_group(tx) else None


def due_at(tx: Transaction) -> float | None:
    """Return when the next deploy falls due, as things stand. None means that none will."""
    holder = leases.live(tx).get(leases.of_site_writer(tx.site.name))
    last = next(iter(deploys.recent(tx, 1)), None)
    if last and holder and last.due_at and holder.run_id == last.run_id:
        return None  # it is under way
    if last and last.status != deploys.SUCCEEDED:
        return last.due_at or 0
    times = _times_of_changes(tx, being_written=holder is not None)
    if last:
        rested = (last.finished_at or last.started_at) + tx.site.config.deploy.min_interval
        times = [max(time, rested) for time in times]
    if unannounced := deploys.unannounced(tx):
        times.append(max(deploy.due_at or 0 for deploy in unannounced))
    return min(times, default=None)


def _times_of_changes(tx: Transaction, *, being_written: bool) -> list[float]:
    """Return the times at which what has changed asks for a deploy."""
    settings, waiting, times = tx.site.config.deploy, deploys.waiting(tx), []
    if waiting.since is not None:
        times.append(
            waiting.since + (settings.max_wait if waiting.pages < settings.batch_size else 0)
        )
    # A site is also incomplete in the middle of any publish, and before its first.
    if waiting.pages or being_written or dirty.written_layout(tx) is None:
        return times
    if tried := failed_writes.last_tried(tx):  # it stays incomplete for as long as the cause does
        return [*times, tried + tx.site.config.queue.backoff.max]
    return [*times, 0] if _is_incomplete(tx) else times


def deploy(worker: Worker, own: Sequence[Change] = ()) -> Deployed:
    """Run the deploy stage. It keeps the site's lease throughout, so no publish overlaps it.

    Under a pause, a person's deploy writes only what their `own` changes need.
    """
    return run_with_writer(worker, Stage.DEPLOY, partial(release, own=own))


def release(writer: SiteWriter, own: Sequence[Change] = ()) -> Deployed:
    """Finish the last deploy if it was cut short, then deploy what is newer. Raises `Paused`."""
    with writer.write() as tx:
        decision = writer.require_running(tx, Stage.DEPLOY)
        if decision.keeps_pages_together and _splits_a_group(tx):
            return Deployed(waits_for=_GROUP)
    if not settings_of(writer).confirm_live:
        writer.store_set(RELEASE, [])
    if writer.is_confined:
        complete_only(writer, own)
    else:
        complete(writer)
    with writer.write() as tx:
        if not writer.is_confined:  # which has not tried the files that failed before
            failed_writes.keep_only(tx, writer.problems)
        resumed = deploys.unfinished(tx)
        kept = objects.obsolete(tx) if writer.outdated else []
    still_public = sorted(file.path for file in kept if file.kind == PAGE)
    result = Deployed(problems=writer.problems, still_public=still_public)
    if resumed:
        _write_marker(writer, resumed.id)
        _run_deploy(Caller(writer, resumed), result)
    if not result.errors and (new := _begin(writer)):
        _run_deploy(Caller(writer, new), result)
    result.errors += announce(writer)
    return result


def _begin(writer: SiteWriter) -> Deploy | None:
    with writer.read() as tx:
        writer.require_running(tx, Stage.DEPLOY)
        if not deploys.waiting(tx).requests:
            return None
    deploy_id = deploys.new_id()
    _write_marker(writer, deploy_id)  # first, so that it needs no deploy but this one
    with writer.write() as tx:
        return deploys.begin(tx, deploy_id, writer.config.base_url)


def _write_marker(writer: SiteWriter, deploy_id: str) -> None:
    if settings_of(writer).confirm_live:
        writer.store_set(RELEASE, [(marker.PATH, marker.body(deploy_id))])


def _run_deploy(caller: Caller, result: Deployed) -> None:
    writer, deploy = caller.writer, caller.deploy
    result.deploys.append(deploy)
    with writer.write() as tx:
        deploy.status, deploy.due_at = deploys.RUNNING, tx.now
        deploys.save(tx, deploy)
    try:
        _go_live(caller)
    except Paused:
        with writer.write() as tx:
            deploy.status = deploys.PAUSED
            deploys.save(tx, deploy)
        raise
    except CallFailed as error:
        result.errors.append(str(error))
        with writer.write() as tx:
            retries.postpone_deploy(tx, deploy, error.retry_after or 0)
            deploys.fail(tx, deploy, str(error))
    else:
        with writer.write() as tx:
            deploys.succeed(tx, deploy)


def _go_live(caller: Caller) -> None:
    deploy, progress = caller.deploy, caller.deploy.progress
    # An old sitemap may name pages that have gone, and without its marker nothing is confirmed.
    failed = (path for path, kind in caller.writer.failed.items() if kind not in PAGE_KINDS)
    if any(path.startswith("/sitemap") or path == marker.PATH for path in failed):
        raise CallFailed(f"deploy {deploy.id} ran no hook, as the site is not complete")
    if caller.settings.confirm_live and progress.never_appeared:
        caller.sleep(0)
        if _marker_error(caller) is None:
            return
        # The host took the call and then lost the build, so it must be asked again.
        progress.hooks_done, progress.never_appeared = {}, False
    publish_key(caller)
    caller.run_hooks("deploy")
    if caller.settings.confirm_live:
        _await_marker(caller)


def _marker_error(caller: Caller) -> CallFailed | None:
    try:
        marker.verify(caller.writer.address, caller.deploy.id)
    except CallFailed as error:
        return error
    return None


def _await_marker(caller: Caller) -> None:
    rules = caller.writer.config.queue
    deadline = caller.clock.monotonic() + rules.backoff.max
    wait = 0.0
    for attempt in count(1):
        caller.sleep(wait)
        if (error := _marker_error(caller)) is None:
            return
        if attempt >= rules.max_attempts and caller.clock.monotonic() >= deadline:
            caller.deploy.progress.never_appeared = True
            url = caller.writer.address.absolute(marker.PATH)
            raise CallFailed(f"deploy {caller.deploy.id} did not appear at {url}: {error}")
        retry_after = min(error.retry_after or 0, deadline - caller.clock.monotonic())
        wait = max(min(rules.backoff.after(attempt), _MARKER_INTERVAL), retry_after)


def _splits_a_group(tx: Transaction) -> bool:
    if not eligibility.has_groups(tx):
        return False
    waiting = {page_id for page_id, _, _ in deploys.changes_of(tx, None).pages}
    return eligibility.group_half_published(tx, waiting)
