"""The job that shows one page's history in Dagster."""

import dagster as dg
from pydantic import Field

from seo_pipeline.config.services import console_url
from seo_pipeline.domain.plain_text import plain
from seo_pipeline.operations.pages.history_words import Step, narrate
from seo_pipeline.operations.phrases import place_of
from seo_pipeline.operations.status.page_status import DOUBT, page_status
from seo_pipeline.orchestration import metadata
from seo_pipeline.orchestration.jobs import control_job
from seo_pipeline.orchestration.metadata import Console
from seo_pipeline.orchestration.resources import ProjectResource

_MOST_STEPS = 200


class ExplainConfig(dg.Config):
    page: str = Field(
        description="A page, as [site:]type/key[@locale], or any URL that it has had."
    )


def show(
    context: dg.OpExecutionContext, config: ExplainConfig, seo_project: ProjectResource
) -> None:
    """Shows one page's history, from its row to the deploy that made it live. Changes nothing."""
    with seo_project.open(despite_errors=True) as workspace:
        site, page = workspace.find_page(config.page)
        with workspace.ledger.read(site) as tx:
            report = page_status(tx, page)
    for need in report["doubts"]:
        context.log.warning(plain(f"{DOUBT} {need['what']}"))
    history = narrate(report["history"])[-_MOST_STEPS:]
    rows = [
        [step.at, step.event, step.headline, _notes(step), step.run_id or ""] for step in history
    ]
    for at, _, headline, notes, run_id in rows:
        facts = filter(None, (headline, notes, run_id and f"run {run_id}"))
        context.log.info(plain(f"{at} {page.name}: {'; '.join(facts)}"))
    url, source = report["url"] or report["planned_url"], report["source"]
    last_runs = {step.event: step.run_id for step in history if step.run_id}
    context.add_output_metadata(
        {
            "summary": f"{site}:{page.name} ({report['state']}): {report['reason']}",
            **({"url": dg.MetadataValue.url(url)} if url else {}),
            **({"source": place_of(source)} if source else {}),
            "partition": report["partition"],
            "history": metadata.table(["at", "event", "what", "detail", "run"], rows[::-1]),
            **{f"last_{e}_in": dg.MetadataValue.dagster_run(run) for e, run in last_runs.items()},
            "console": dg.MetadataValue.url(Console(console_url(), site).page(page.id)),
        }
    )


def _notes(step: Step) -> str:
    texts = (f"the editor's {field}: {text}" for field, text in step.texts.items())
    return "; ".join([*step.notes, *texts])


def explain_job() -> dg.JobDefinition:
    return control_job("explain", show)
