"""A site's audit as an asset, with its check."""

from collections.abc import Iterator

import dagster as dg
from pydantic import Field

from seo_pipeline.domain.jobs import Stage
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.resources import ProjectResource
from seo_pipeline.stages.audit.auditor import audit

_CHECK = "no_findings"
_EXAMPLES = 50
NOT_RUN = "The site has not been run yet, so there is nothing to audit."


class AuditConfig(dg.Config):
    repair: bool = Field(False, description="Queue the fixes, for the next deploy to carry out.")
    sample: int = Field(0, description="Also fetch this many pages from base_url.")
    rate: float | None = Field(None, description="Reads a second at the destination.")


def audit_asset(site: str) -> dg.AssetsDefinition:
    def step(
        context: dg.AssetExecutionContext, config: AuditConfig, seo_project: ProjectResource
    ) -> Iterator[dg.MaterializeResult[None]]:
        with seo_project.open(site) as workspace:
            if not workspace.planned_sites():
                raise dg.Failure(NOT_RUN, allow_retries=False)
            worker = workspace.worker(workspace.sites[0], context.run.run_id)
            result = audit(worker, repair=config.repair, sample=config.sample, rate=config.rate)
        check = dg.AssetCheckResult(
            check_name=_CHECK,
            passed=not result.unresolved,
            severity=dg.AssetCheckSeverity.ERROR,
            metadata={"counts": result.counts, "findings": result.findings[:_EXAMPLES]},
        )
        yield dg.MaterializeResult(metadata=result.summary, check_results=[check])

    key = names.audit_key(site)
    made: dg.AssetsDefinition = dg.asset(
        key=key,
        deps=[names.asset_key(site, Stage.DEPLOY)],
        description="The destination and the sitemaps, compared with the ledger.",
        group_name=names.identifier(site, "site"),
        check_specs=[dg.AssetCheckSpec(_CHECK, asset=key)],
        op_tags={names.QUEUE_TAG: names.queue(Stage.DEPLOY)},
    )(step)
    return made
