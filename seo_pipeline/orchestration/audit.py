"""A site's audit as an asset, with its check and its job."""

from collections.abc import Iterator
from typing import Any

from dagster import (
    AssetCheckResult,
    AssetCheckSeverity,
    AssetCheckSpec,
    AssetExecutionContext,
    AssetsDefinition,
    AssetSelection,
    Config,
    Failure,
    MaterializeResult,
    asset,
    define_asset_job,
    in_process_executor,
)
from pydantic import Field

from seo_pipeline.domain.jobs import Stage
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.resources import ProjectResource
from seo_pipeline.stages.audit.auditor import audit

_CHECK = "no_findings"
_EXAMPLES = 50
NOT_RUN = "The site has not been run yet, so there is nothing to audit."


class AuditConfig(Config):
    repair: bool = Field(False, description="Queue the fixes, for the next deploy to carry out.")
    sample: int = Field(0, description="Also fetch this many pages from base_url.")
    rate: float | None = Field(None, description="Reads a second at the destination.")


def audit_asset(site: str) -> AssetsDefinition:
    def step(
        context: AssetExecutionContext, config: AuditConfig, seo_project: ProjectResource
    ) -> Iterator[MaterializeResult[None]]:
        with seo_project.open(site) as workspace:
            if not workspace.planned_sites():
                raise Failure(NOT_RUN, allow_retries=False)
            worker = workspace.worker(workspace.sites[0], context.run.run_id)
            result = audit(worker, repair=config.repair, sample=config.sample, rate=config.rate)
        check = AssetCheckResult(
            check_name=_CHECK,
            passed=not result.unresolved,
            severity=AssetCheckSeverity.ERROR,
            metadata={"counts": result.counts, "findings": result.findings[:_EXAMPLES]},
        )
        yield MaterializeResult(metadata=result.summary, check_results=[check])

    key = names.audit_key(site)
    made: AssetsDefinition = asset(
        key=key,
        deps=[names.asset_key(site, Stage.DEPLOY)],
        description="The destination and the sitemaps, compared with the ledger.",
        group_name=names.identifier(site, "site"),
        check_specs=[AssetCheckSpec(_CHECK, asset=key)],
        op_tags={names.QUEUE_TAG: names.queue(Stage.DEPLOY)},
    )(step)
    return made


def audit_job(site: str) -> Any:
    return define_asset_job(
        names.identifier(site, "audit"),
        AssetSelection.assets(names.audit_key(site)),
        tags={names.SITE_TAG: site, names.TASK_TAG: "audit"},
        executor_def=in_process_executor,
    )
