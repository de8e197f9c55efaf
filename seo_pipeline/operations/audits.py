"""The command `audit`, over each of a project's sites."""

from dataclasses import dataclass

from seo_pipeline.destinations.protocol import DestinationError
from seo_pipeline.operations.workspace import Workspace
from seo_pipeline.stages.audit import auditor


@dataclass
class AuditReport(auditor.Audit):
    planned: bool = False
    error: str | None = None


def audit(
    workspace: Workspace, by: str, *, repair: bool, sample: int, rate: float | None
) -> dict[str, AuditReport]:
    """A destination that cannot be read is its site's `error`, and stops no other site."""
    sites = {name: AuditReport() for name in workspace.site_names}
    for worker in workspace.workers(by):
        try:
            result = auditor.audit(worker, repair=repair, sample=sample, rate=rate)
            sites[worker.site_name] = AuditReport(**vars(result), planned=True)
        except DestinationError as error:
            sites[worker.site_name] = AuditReport(planned=True, error=str(error))
    return sites
