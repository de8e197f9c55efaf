"""A site's audit as an asset, with its check."""

from collections.abc import Iterator

import dagster as dg
from pydantic import Field

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.orchestration import freshness, metadata, names
from seo_pipeline.orchestration.metadata import Metadata
from seo_pipeline.orchestration.resources import ProjectResource
from seo_pipeline.stages.audit.auditor import audit

_CHECK = "no_findings"
_CHECK_DESCRIPTION = "Fails if the last audit found something missing, altered or out of place."
_EXAMPLES = 50
AUDIT_DESCRIPTION = "The destination and the sitemaps, compared with the ledger."
NOT_RUN = "The site has not been run yet, so there is nothing to audit."


class AuditConfig(dg.Config):
    repair: bool = Field(False, description="Queue the fixes, for the next deploy to carry out.")
    sample: int = Field(0, description="Also fetch this many pages from base_url.")
    rate: float | None = Field(None, description="Reads a second at the destination.")


def audit_check_key(site: str) -> dg.AssetCheckKey:
    return dg.AssetCheckKey(names.audit_key(site), _CHECK)


def audit_asset(site_config: SiteConfig) -> dg.AssetsDefinition:
    site = site_config.name

    def step(
        context: dg.AssetExecutionContext, config: AuditConfig, seo_project: ProjectResource
    ) -> Iterator[dg.MaterializeResult[None]]:
        with seo_project.open(site) as workspace:
            if not workspace.planned_sites():
                raise dg.Failure(NOT_RUN, allow_retries=False)
            worker = workspace.worker(workspace.sites[0], context.run.run_id)
            result = audit(worker, repair=config.repair, sample=config.sample, rate=config.rate)
        summary = f"Checked {result.checked:,}; findings left to mend: {result.unresolved:,}."
        said: Metadata = {"summary": summary, "unresolved": result.unresolved}
        if findings := result.findings[:_EXAMPLES]:
            rows = [list(finding.values()) for finding in findings]
            said["findings"] = metadata.table(list(findings[0]), rows)
            said["by_kind"] = ", ".join(f"{n:,} {kind}" for kind, n in result.counts.items())
        check = dg.AssetCheckResult(
            check_name=_CHECK,
            passed=not result.unresolved,
            severity=dg.AssetCheckSeverity.ERROR,
            description=summary,
            metadata=said,
        )
        counts = {"checked": result.checked, "sampled": result.sampled, "queued": result.queued}
        yield dg.MaterializeResult(metadata=said | counts, check_results=[check])

    key = names.audit_key(site)
    made: dg.AssetsDefinition = dg.asset(
        key=key,
        deps=[names.asset_key(site, Stage.DEPLOY)],
        description=AUDIT_DESCRIPTION,
        freshness_policy=freshness.on_schedule(site_config.schedules.audit),
        group_name=names.group(site),
        check_specs=[dg.AssetCheckSpec(_CHECK, asset=key, description=_CHECK_DESCRIPTION)],
        op_tags={names.QUEUE_TAG: names.queue(Stage.DEPLOY)},
    )(step)
    return made
