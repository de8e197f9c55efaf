"""One audit of one site, from the first read to its record in the ledger."""

from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from seo_pipeline.destinations import capabilities_of, open_destination
from seo_pipeline.domain.errors import InputError
from seo_pipeline.ledger.outputs import audits, dirty
from seo_pipeline.ledger.outputs.dirty import Dirty
from seo_pipeline.stages.audit import files, live, structure
from seo_pipeline.stages.audit.notes import AuditFinding, Kind
from seo_pipeline.stages.audit.survey import AuditContext
from seo_pipeline.stages.worker import Worker

LISTED_OF_EACH_KIND = 200


@dataclass
class Audit:
    checked: int = 0
    sampled: int = 0
    counts: dict[str, int] = field(default_factory=dict)
    queued: int = 0
    """Findings that a repair was queued for."""
    unresolved: int = 0
    findings: list[AuditFinding] = field(default_factory=list)
    """The first of each kind."""

    @property
    def summary(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "findings"}


def audit(
    worker: Worker, *, repair: bool = False, sample: int = 0, rate: float | None = None
) -> Audit:
    if sample < 0 or not (rate is None or 0 < rate < float("inf")):
        raise InputError("an audit's rate must be a number over 0, and its sample 0 or more")
    with worker.read() as tx:
        config, target_id = tx.site.config, tx.site.target_id
    rate = rate or capabilities_of(config).reads_per_second
    with closing(open_destination(config, worker.site.directory)) as destination:
        survey = AuditContext(worker, config, target_id, destination, rate)
        with closing(survey.notes):
            return _carry_out(survey, repair, sample)


def _carry_out(survey: AuditContext, repair: bool, sample: int) -> Audit:
    notes, result = survey.notes, Audit(checked=files.compare(survey))
    files.find_strays(survey)
    if survey.capabilities.site_files:
        structure.find_orphans(survey)
        structure.find_broken_links(survey)
        structure.find_redirect_chains(survey)
        structure.compare_sitemaps(survey)
    if sample:
        result.sampled = live.sample(survey, sample)
    if repair:
        for paths in notes.repairs():
            with survey.ledger(write=True) as tx:
                dirty.mark(tx, Dirty.SUSPECT, paths)
        result.queued = notes.repairable()
    result.counts = notes.counts()
    result.unresolved = sum(result.counts.values()) - result.queued
    result.findings = [one for kind in Kind for one in notes.findings(kind, LISTED_OF_EACH_KIND)]
    with survey.ledger(write=True) as tx:
        audits.record(tx, result.summary)
    return result
