"""A run's heartbeat is a lease in the ledger. The reaper ends our runs that have lost theirs.

Dagster leaves a run STARTED when its process is killed along with the daemon, and such a run would
keep its place under the caps for good.
"""

import math
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import dagster as dg

from seo_pipeline.config.project import Project
from seo_pipeline.domain.errors import LedgerUnavailable
from seo_pipeline.domain.jobs import PLAN, Stage
from seo_pipeline.ledger.control import leases
from seo_pipeline.ledger.control.leases import Lease
from seo_pipeline.ledger.database import Ledger
from seo_pipeline.ledger.lease_keeper import LeaseKeeper
from seo_pipeline.orchestration import names

_TERM = 60.0
_PREFIX = "run:"
_Status = dg.DagsterRunStatus
_UNDER_WAY = [_Status.NOT_STARTED, _Status.STARTING, _Status.STARTED, _Status.CANCELING]


def open_ledger(directory: Path) -> Ledger:
    """Open it without reading `site.yaml`, which may be broken just now."""
    return Ledger.open(Project(directory, {}))


def lease_name(run_id: str, holder: str) -> str:
    return f"{_PREFIX}{run_id}:{holder}"


class Pulse:
    """A run's lease that its holder renews between other work, with no thread or connection."""

    def __init__(self, ledger: Ledger, run_id: str, holder: str) -> None:
        self._ledger, self._run_id, self._holder = ledger, run_id, holder
        self._lease: Lease | None = None
        self._due = 0.0

    def beat(self) -> None:
        if (now := self._ledger.clock.monotonic()) < self._due:
            return
        with (
            suppress(LedgerUnavailable),
            self._ledger,
            self._ledger.write(run_id=self._run_id) as tx,
        ):
            if not (self._lease and leases.renew(tx, self._lease)):
                leases.reap(tx)
                self._lease = leases.take(tx, lease_name(self._run_id, self._holder), _TERM)
            self._due = now + _TERM / 4

    def close(self) -> None:
        self._due = math.inf
        if self._lease:
            with suppress(LedgerUnavailable), self._ledger, self._ledger.write() as tx:
                leases.release(tx, self._lease)


@contextmanager
def run_lease(ledger: Ledger, run_id: str) -> Iterator[None]:
    keeper = LeaseKeeper(ledger)
    # A name for each holder, since an executor may give each step a process of its own.
    lease = keeper.take([lease_name(run_id, secrets.token_hex(4))], _TERM, run_id)
    assert lease
    try:
        yield
    finally:
        with suppress(LedgerUnavailable):
            keeper.release(lease)


@contextmanager
def heartbeat(instance: dg.DagsterInstance, directory: Path, run_id: str) -> Iterator[None]:
    """The tag tells a lost heartbeat from one that has not begun, or is between steps."""
    with open_ledger(directory) as ledger, run_lease(ledger, run_id):
        ledger.close()  # gives its connection back until the lease is released
        instance.add_run_tags(run_id, {names.HEARTBEAT_TAG: "on"})
        try:
            yield
        finally:
            instance.add_run_tags(run_id, {names.HEARTBEAT_TAG: "off"})


def beating(ledger: Ledger) -> set[str]:
    """Return the ids of the runs that have a heartbeat."""
    with ledger.read() as tx:
        return {row.run_id for name, row in leases.live(tx).items() if name.startswith(_PREFIX)}


def reap(instance: dg.DagsterInstance, ledger: Ledger, *, none_starting: bool = False) -> list[str]:
    """End our runs whose process is gone, and return their ids.

    `none_starting` says that nothing can be about to start a run, so none is given time to.
    """
    runs = instance.get_runs(dg.RunsFilter(statuses=_UNDER_WAY))
    if not runs:
        return []
    alive = beating(ledger)
    sites = set(ledger.site_names(planned=False))
    ended = []
    for run in runs:
        if run.run_id in alive or not is_ours(run, sites):
            continue
        tags = run.tags
        had_heartbeat = tags.get(names.HEARTBEAT_TAG) == "on" or names.STARTED_BY_TAG in tags
        if not (had_heartbeat or none_starting or _is_silent(instance, run, ledger.clock.time())):
            continue
        # It may have finished, and let its lease go, since it was read.
        now = instance.get_run_by_id(run.run_id)
        if now is None or (now.status, now.tags) != (run.status, run.tags):
            continue
        cause = "Its process is gone: the run's heartbeat has lapsed. The ledger keeps its work."
        if run.status == dg.DagsterRunStatus.CANCELING:
            instance.report_run_canceled(run, cause)
        else:
            instance.report_run_failed(run, cause)
        ended.append(run.run_id)
    return ended


def _is_silent(instance: dg.DagsterInstance, run: dg.DagsterRun, now: float) -> bool:
    """Judge by its last event, since a run's timestamps are off by a PostgreSQL server's zone."""
    grace = max(instance.run_monitoring_start_timeout_seconds, _TERM)
    last = instance.get_records_for_run(run.run_id, limit=1, ascending=False).records
    return bool(last) and now - last[0].timestamp > grace


def is_ours(run: dg.DagsterRun, sites: set[str]) -> bool:
    """A run that also has another team's assets is not ours to end."""
    assets = {names.asset_key(site, stage) for site in sites for stage in (PLAN, *Stage)}
    assets.update(map(names.audit_key, sites), map(names.search_key, sites))
    chosen = {check.asset_key for check in run.asset_check_selection or ()}
    chosen.update(run.asset_selection or ())
    tagged = run.tags.get(names.SITE_TAG) in sites or names.CONTROL_TAG in run.tags
    return tagged or bool(chosen and chosen <= assets)
