"""A site's jobs. Those of one stage carry its tag, which `dagster.yaml` caps.

Materialize, asset backfills, `run` and the later steps of a run of several stages escape the tags,
so every step also takes one of the stage's slots in the ledger.
"""

from collections.abc import Callable
from typing import Any

import dagster as dg

from seo_pipeline.config.site import SiteConfig
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.orchestration import names
from seo_pipeline.orchestration.assets import DESCRIPTIONS, HOW_TO_REDO
from seo_pipeline.orchestration.audit import AUDIT_DESCRIPTION
from seo_pipeline.orchestration.search import SEARCH_DESCRIPTION
from seo_pipeline.stages.runner import PARTITIONED_STAGES


def one_op_job(name: str, action: Callable[..., None], tags: dict[str, str]) -> dg.JobDefinition:
    """It executes in its run's own process, so it never waits for a worker."""
    step = dg.op(name=f"{name}_op")(action)

    @dg.job(name=name, description=action.__doc__, tags=tags, executor_def=dg.in_process_executor)
    def made() -> None:
        step()

    return made


def control_job(name: str, action: Callable[..., None]) -> dg.JobDefinition:
    """Make a job of the whole project, which goes ahead of all others in the run queue."""
    tags = {names.CONTROL_TAG: name, names.PRIORITY_TAG: str(names.CONTROL_PRIORITY)}
    return one_op_job(f"seo_{name}", action, tags)


def asset_jobs(config: SiteConfig, executor: dg.ExecutorDefinition) -> list[Any]:
    site = config.name

    def job(name: str, keys: list[dg.AssetKey], tags: dict[str, str], **options: Any) -> Any:
        options = {"executor_def": executor, "tags": {names.SITE_TAG: site, **tags}, **options}
        selection = dg.AssetSelection.assets(*keys)
        return dg.define_asset_job(names.identifier(site, name), selection, **options)

    keys = {stage: names.asset_key(site, stage) for stage in Stage}
    tasks = {"audit": (names.audit_key(site), AUDIT_DESCRIPTION)}
    if config.search.has_sources:
        tasks["search"] = names.search_key(site), SEARCH_DESCRIPTION
    in_process = dg.in_process_executor
    return [
        *(
            job(s, [key], {names.STAGE_TAG: s.value}, description=_described(s))
            for s, key in keys.items()
        ),
        job(
            "pages",
            [keys[stage] for stage in PARTITIONED_STAGES],
            {},
            description=f"Takes partitions from draft to sitemap in one run. {HOW_TO_REDO}",
        ),
        *(
            job(task, [key], {names.TASK_TAG: task}, description=said, executor_def=in_process)
            for task, (key, said) in tasks.items()
        ),
    ]


def _described(stage: Stage) -> str:
    how = f" {HOW_TO_REDO}" if stage in PARTITIONED_STAGES else ""
    return f"Runs the {stage} stage alone. {DESCRIPTIONS[stage]}{how}"
