"""`seo-pipeline jobs`: the queue."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from seo_pipeline.cli import options
from seo_pipeline.cli.output import complain, exit_if_refused, plural, report, say
from seo_pipeline.cli.status import show_history
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.failures import FailureClass
from seo_pipeline.domain.jobs import Status
from seo_pipeline.ledger.history import job_records
from seo_pipeline.ledger.history.job_records import JobFilter
from seo_pipeline.operations import queue
from seo_pipeline.operations.workspace import Workspace, open_workspace
from seo_pipeline.stages.worker import Worker

app = typer.Typer(help="Read, retry and cancel jobs.", no_args_is_help=True)

Statuses = Annotated[
    list[Status] | None,
    typer.Option("--status", metavar="S", help=f"May be repeated: {', '.join(Status)}."),
]
ErrorClass = Annotated[
    FailureClass | None, typer.Option(metavar="C", help=f"One of {', '.join(FailureClass)}.")
]


@app.command("list")
def list_jobs(
    status: Statuses = None,
    error_class: ErrorClass = None,
    limit: Annotated[int, typer.Option(min=0, help="Jobs to list for each site.")] = 100,
    project: options.Project = None,
    site: options.Site = None,
    json: options.Json = False,
) -> None:
    """List each page's latest job, next first; by default those that have not succeeded."""
    sites = {}
    with open_workspace(project, site) as workspace:
        for one in workspace.planned_sites():
            with workspace.ledger.read(one.config.name) as tx:
                which = JobFilter(status or (), error_class)
                sites[one.config.name] = queue.list_jobs(tx, which, limit)
    report({"sites": sites}, json, _show_list)


def _show_list(document: dict[str, Any]) -> None:
    for name, site in document["sites"].items():
        say(f"{name}: {plural(site['total'], 'job')}", "bold")
        if site["jobs"]:
            say(f"  {'job':>7}  {'status':<16} {'lane':<10} priority  page", "dim")
        for job in site["jobs"]:
            place = f"{job['status']:<16} {job['lane']:<10} {job['priority']:>8}"
            say(f"  {job['job']:>7}  {place}  {job['page']}  {job['reason']}")
        if more := site["total"] - len(site["jobs"]):
            say(f"  and {more:,} more; raise --limit to list them", "dim")
        for grouping, counts in site["failures"].items():
            if counts:
                groups = ", ".join(f"{n:,} {group}" for group, n in counts.items())
                say(f"  failures by {grouping}: {groups}")


@app.command()
def show(
    job: Annotated[str, typer.Argument(metavar="PAGE|ID", help="A page, or a job's number.")],
    project: options.Project = None,
    site: options.Site = None,
    json: options.Json = False,
) -> None:
    """Show a job's full record: its input, errors, attempts, and whether a retry is safe."""
    with open_workspace(project, site) as workspace:
        report(_find_job(workspace, job), json, _show_job)


def _find_job(workspace: Workspace, text: str) -> dict[str, Any]:
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        site, page = workspace.find_page(text)
        with workspace.ledger.read(site.config.name) as tx:
            return queue.show_job(tx, job_records.latest_record(tx, page.id))
    for site in workspace.planned_sites():
        with workspace.ledger.read(site.config.name) as tx:
            if record := job_records.record_by_id(tx, int(text)):
                return queue.show_job(tx, record)
    raise InputError(f"there is no job {text}")


def _show_job(job: dict[str, Any]) -> None:
    say(f"job {job['job']}, {job['site']}:{job['page']}: {job['reason']}", "bold")
    for name, value in job.items():
        if value not in (None, {}) and name not in ("job", "site", "page", "reason", "attempt_log"):
            shown = (
                "; ".join(f"{k}: {v}" for k, v in value.items())
                if isinstance(value, dict)
                else value
            )
            say(f"  {name.replace('_', ' '):<20} {shown}")
    show_history(job["attempt_log"])


def _deciding(
    verb: str, decide: Callable[[Worker, JobFilter], queue.Decided]
) -> Callable[..., None]:
    def command(
        pages: options.Pages = None,
        status: Statuses = None,
        error_class: ErrorClass = None,
        project: options.Project = None,
        site: options.Site = None,
        by: options.By = None,
        json: options.Json = False,
    ) -> None:
        if not (pages or status or error_class):
            raise InputError("name the jobs: by page, by --status or by --error-class")
        which = JobFilter(status or (), error_class)
        sites = _on_each_site(project, site, pages or [], which, options.person(by), decide)

        def show(_document: object) -> None:
            for name, decided in sites.items():
                say(f"{name}: {plural(decided['done'], 'job')} {verb}")
                for reason, n in decided["skipped"].items():
                    complain(f"{n:,} refused: {reason}")

        report({"sites": sites}, json, show)
        exit_if_refused(sites.values())

    return command


def _on_each_site(
    project: Path | None,
    site: str | None,
    pages: list[str],
    which: JobFilter,
    by: str,
    decide: Callable[[Worker, JobFilter], queue.Decided],
) -> dict[str, Any]:
    with open_workspace(project, site) as workspace:
        named = workspace.find_pages(pages)
        sites = {}
        for one in workspace.planned_sites():
            name = one.config.name
            if name in named or not pages:
                page_ids = [page.id for page in named[name]] if pages else None
                decided = decide(workspace.worker(one, by=by), replace(which, page_ids=page_ids))
                sites[name] = vars(decided)
        return sites


app.command("retry", help="Queue failed, dead-lettered or canceled jobs again.")(
    _deciding("retried", queue.retry)
)
app.command("cancel", help="Stop jobs, or set failures aside. Published pages stay as they are.")(
    _deciding("canceled", queue.cancel)
)
