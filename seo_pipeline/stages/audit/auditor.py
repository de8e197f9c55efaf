"""Runs one audit of one site, from the first read to its record in the ledger."""

from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from seo_pipeline.destinations.protocol import DestinationError
from seo_pipeline.domain.errors import InputError
from seo_pipeline.ledger.outputs import audits, dirty, missing_pages
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.stages.audit import files, live, structure
from seo_pipeline.stages.audit.context import AuditContext
from seo_pipeline.stages.audit.store import AuditFinding, Kind
from seo_pipeline.stages.worker import Worker

LISTED_OF_EACH_KIND = 200


@dataclass
class Audit:
    checked: int = 0
    sampled: int = 0
    counts: dict[str, int] = field(default_factory=dict)
    queued: int = 0
    """A repair was queued for this many findings."""
    unresolved: int = 0
    findings: list[AuditFinding] = field(default_factory=list)
    """These are the first findings of each kind."""

    @property
    def summary(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "findings"}


def audit(
    worker: Worker, *, repair: bool = False, sample: int = 0, rate: float | None = None
) -> Audit:
    if sample < 0 or not (rate is None or 0 < rate < float("inf")):
        raise InputError("an audit's rate must be a number over 0, and its sample 0 or more")
    try:
        context = AuditContext(worker, rate)
        with closing(context.destination), closing(context.store):
            return _run(context, repair, sample)
    except (DestinationError, InputError) as error:
        with worker.write() as tx:
            audits.record_failure(tx, str(error).encode(errors="replace").decode())
        raise


def _run(context: AuditContext, repair: bool, sample: int) -> Audit:
    store, result = context.store, Audit(checked=files.compare(context))
    files.find_strays(context)
    if context.capabilities.site_files:
        structure.find_orphans(context)
        structure.find_broken_links(context)
        structure.find_wrong_alternates(context)
        structure.find_redirect_chains(context)
        structure.compare_sitemaps(context)
    if sample:
        result.sampled = live.sample(context, sample)
    with context.ledger(write=True) as tx:
        untouched = audits.settled(tx, store.missing_pages())
        missing_pages.replace(tx, {file.page_id for file in untouched})
    if repair:
        for paths in store.repairs():
            with context.ledger(write=True) as tx:
                dirty.mark(tx, Dirty.SUSPECT, paths)
        result.queued = store.repairable()
    result.counts = store.counts()
    result.unresolved = sum(result.counts.values()) - result.queued
    for kind in Kind:
        result.findings += store.findings(kind, LISTED_OF_EACH_KIND)
    with context.ledger(write=True) as tx:
        audits.record(tx, result.summary)
    return result
