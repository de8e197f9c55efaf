"""Syncing a project's search figures, and saying what they now come to."""

from dataclasses import asdict, dataclass, field
from datetime import date
from typing import Any

from seo_pipeline.config.environments import chosen_environment
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.search import day_of
from seo_pipeline.ledger.control.leases import LeaseLost
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.ledger.signals import traffic
from seo_pipeline.operations.formats import optional_timestamp
from seo_pipeline.operations.workspace import Workspace
from seo_pipeline.stages.search.sync import sync
from seo_pipeline.stages.worker import Worker

NOT_RUN = "the site has not been run yet, so figures have no pages to go to; run it first"
_NO_SOURCE = "there is no source of figures; set `console`, `source` or `logs` under `search`"


@dataclass
class SyncReport:
    sources: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Each is an `Outcome`, with its time as text."""
    first_day: date | None = None
    last_day: date | None = None
    days_behind: int | None = None
    unmatched_urls: int = 0
    error: str | None = None
    """This is a fault of no one source."""
    is_bad_input: bool = False

    @property
    def errors(self) -> list[str]:
        own = [
            f"{name}: {outcome['error']}"
            for name, outcome in self.sources.items()
            if outcome["error"]
        ]
        return [self.error, *own] if self.error else own


def sync_sites(workspace: Workspace, by: str) -> dict[str, SyncReport]:
    """Leave out the sites that have no source. One that fails stops no other."""
    sites = [site for site in workspace.sites if site.config.search.has_sources]
    if not sites and chosen_environment():
        raise InputError("an environment does not inherit `search`; sync production's figures")
    if not sites:
        raise InputError(_NO_SOURCE, workspace.sites[0].file if len(workspace.sites) == 1 else None)
    return {site.config.name: sync_site(workspace.worker(site, by=by)) for site in sites}


def sync_site(worker: Worker) -> SyncReport:
    if worker.site_name not in worker.ledger.site_names():
        return SyncReport(error=NOT_RUN, is_bad_input=True)
    report = SyncReport()
    try:
        for name, outcome in sync(worker).sources.items():
            resumes_at = optional_timestamp(outcome.resumes_at)
            report.sources[name] = asdict(outcome) | {"resumes_at": resumes_at}
            report.is_bad_input |= outcome.is_bad_input
    except LeaseLost as error:
        report.error = f"{error}; the next sync goes on from what this one stored"
    with worker.read() as tx:
        _add_figures(tx, report)
    return report


def _add_figures(tx: Transaction, report: SyncReport) -> None:
    if days := [day for day, stored in traffic.days(tx).items() if stored.urls]:
        report.first_day, report.last_day = days[0], days[-1]
        report.days_behind = (day_of(tx.now) - days[-1]).days
    report.unmatched_urls = traffic.count_unmatched(tx)
