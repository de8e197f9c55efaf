"""The job that shows one page's history in Dagster."""

import re

import dagster as dg
from pydantic import Field

from seo_pipeline.config.services import console_url
from seo_pipeline.domain.plain_text import plain
from seo_pipeline.operations.pages.explain import explain
from seo_pipeline.operations.reports import HistoryEntry
from seo_pipeline.orchestration import metadata, names
from seo_pipeline.orchestration.jobs import one_op_job
from seo_pipeline.orchestration.metadata import Console
from seo_pipeline.orchestration.resources import ProjectResource

_MOST_STEPS = 200
_WORKER = re.compile(r".*:\d+:[0-9a-f]{8}")


class Question(dg.Config):
    page: str = Field(
        description="A page, as [site:]type/key[@locale], or any URL that it has had."
    )


def show(context: dg.OpExecutionContext, config: Question, seo_project: ProjectResource) -> None:
    """Shows one page's history, from its row to the deploy that made it live. Changes nothing."""
    with seo_project.open(to_pause=True) as workspace:
        site, page = workspace.find_page(config.page)
        with workspace.ledger.read(site) as tx:
            report = explain(tx, page)
    history = report["history"][-_MOST_STEPS:]
    rows = [
        [
            step["at"],
            step["event"],
            str(step["revision"] or ""),
            _detail(step),
            step["run_id"] or "",
        ]
        for step in history
    ]
    for at, event, revision, detail, run_id in rows:
        facts = revision and f"revision {revision}", detail, run_id and f"run {run_id}"
        context.log.info(plain(f"{at} {page.name} {event}: {'; '.join(filter(None, facts))}"))
    state = (
        "live" if report["live"] else "awaits a deploy" if report["published"] else "not published"
    )
    state = report["state"] if report["missing_at"] else state
    url, source = report["url"] or report["planned_url"], report["source"]
    last_runs = {step["event"]: step["run_id"] for step in history if step["run_id"]}
    context.add_output_metadata(
        {
            "summary": f"{site}:{page.name} ({state}): {report['reason']}",
            **({"url": dg.MetadataValue.url(url)} if url else {}),
            **({"source": f"{source['path']}, row {source['row']}"} if source else {}),
            "partition": report["partition"],
            "history": metadata.table(["at", "event", "revision", "detail", "run"], rows[::-1]),
            **{f"last_{e}_in": dg.MetadataValue.dagster_run(run) for e, run in last_runs.items()},
            "console": dg.MetadataValue.url(Console(console_url(), site).page(page.id)),
        }
    )


def _detail(step: HistoryEntry) -> str:
    parts = []
    for name, value in step["detail"].items():
        if isinstance(value, dict):
            parts += [f"{field}: {cause}" for field, cause in value.items()]
        elif value:
            text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
            parts.append(text if name == "cause" else f"{name.replace('_', ' ')} {text}")
    is_by_a_person = step["by"] and not _WORKER.fullmatch(step["by"])
    return "; ".join([*parts, *([f"by {step['by']}"] if is_by_a_person else [])])


def explain_job() -> dg.JobDefinition:
    return one_op_job(
        "seo_explain",
        show,
        {names.PRIORITY_TAG: str(names.CONTROL_PRIORITY), names.CONTROL_TAG: "explain"},
    )
