"""Records as Dagster metadata: words, counts that plot, tables, and links to the console."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote, urlencode

import dagster as dg

from seo_pipeline.config.services import console_url
from seo_pipeline.domain import faults
from seo_pipeline.domain.plain_text import plain
from seo_pipeline.operations.records.deploys import DeployRecord
from seo_pipeline.operations.records.page_lines import MOST_LINES, PageLine
from seo_pipeline.operations.records.partitions import PartitionRecord
from seo_pipeline.orchestration import names

Metadata = dict[str, Any]

_RUNS_LINKED = 20


def table(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> dg.TableMetadataValue:
    records = [dg.TableRecord(dict(zip(columns, map(plain, row), strict=True))) for row in rows]
    return dg.MetadataValue.table(records, dg.TableSchema([dg.TableColumn(c) for c in columns]))


def cause_table(causes: Sequence[faults.Cause]) -> dg.TableMetadataValue:
    return table(["problem"], [[faults.in_a_line(cause)] for cause in causes[:MOST_LINES]])


def console_url_of(run: dg.DagsterRun) -> str:
    """A Celery worker may lack the variable that its run's process had."""
    return run.tags.get(names.CONSOLE_TAG) or console_url()


class Console:
    """Links to a site's screens in the console."""

    def __init__(self, url: str, site: str) -> None:
        self._pages = f"{url}/sites/{quote(site)}/pages"

    def page(self, page_id: int) -> str:
        return f"{self._pages}/{page_id}"

    def listing(self, **query: str | None) -> dg.UrlMetadataValue:
        given = urlencode({name: value for name, value in query.items() if value})
        return dg.MetadataValue.url(f"{self._pages}?{given}")


def page_table(lines: Sequence[PageLine], console: Console, *, runs: bool = False) -> Metadata:
    if not lines:
        return {}
    columns = ["page", "outcome", "changed", "url", "revision", *(["run"] * runs), "console"]
    rows = [
        [
            *(line.page, line.outcome, line.changed, line.url or "", line.revision or ""),
            *([line.run_id or "a command"] * runs),
            console.page(line.page_id),
        ]
        for line in lines
    ]
    return {"page_table": table(columns, rows)}


def of_partition(record: PartitionRecord, console: Console) -> Metadata:
    span = record.span
    events = f"{span.first}-{span.last}"
    return {
        "summary": record.summary,
        **page_table(record.lines, console),
        "whole_list": console.listing(
            partition=record.partition.key, events=events, run=span.run_id
        ),
        **{f"run_{name}": n for name, n in record.done.items()},
        "pages": sum(record.statuses.values()),
        **record.statuses,
        "plan": record.plan_id,
        "source_version": record.source_version,
        "templates_version": record.templates_version,
    }


def of_deploy(report: Mapping[str, Any], record: DeployRecord, console: Console) -> Metadata:
    runs = [run_id for run_id in record.runs if run_id]
    counted = [(run_id or "a command", n) for run_id, n in record.runs.items()]
    return {
        **page_table(record.lines, console, runs=True),
        "whole_list": console.listing(deploy=report["id"]),
        **{
            f"carries_run_{place}": dg.MetadataValue.dagster_run(run_id)
            for place, run_id in enumerate(runs[:_RUNS_LINKED], 1)
        },
        **({"runs": table(["run", "pages"], counted)} if len(runs) > _RUNS_LINKED else {}),
        **{name: value for name, value in report.items() if value is not None},
    }
