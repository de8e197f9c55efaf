"""The commands under `jobs`."""

from collections.abc import Callable
from typing import Annotated

from typer import Argument, Option

from seo_pipeline.cli import options
from seo_pipeline.cli.command_group import App
from seo_pipeline.cli.output import report, report_decisions, report_sites, say
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.failures import FailureClass
from seo_pipeline.domain.jobs import Status
from seo_pipeline.domain.wording import plural
from seo_pipeline.operations import queue
from seo_pipeline.operations.queue import JobFilter
from seo_pipeline.operations.reports import Decided, HistoryEntry
from seo_pipeline.operations.workspace import Worker

app = App(help="Read, retry and cancel jobs.")


Statuses = Annotated[
    list[Status] | None,
    Option(
        "--status",
        metavar="STATUS",
        help=options.with_choices("Only jobs with this status.", Status),
    ),
]
ErrorClass = Annotated[
    FailureClass | None,
    Option(
        metavar="CLASS", help=options.with_choices("Only failures of this class.", FailureClass)
    ),
]


@app.command("list")
def list_jobs(
    shared: options.Shared,
    status: Statuses = None,
    error_class: ErrorClass = None,
    locale: options.Locale = None,
    limit: int = Option(100, min=0, callback=options.capped, metavar="N", help="For each site."),
) -> None:
    """List each page's latest job, by default unless it succeeded.

    Jobs in hand come first, then eligible ones by priority, then pending ones by when they are due.
    Failures are grouped by class, template, source and worker. With `--json`, each job has its
    page's `type` and `locale`.
    """
    which = JobFilter(status or (), error_class)
    with shared.open() as workspace:
        code = workspace.find_locale(locale)
        sites = workspace.read_each(
            lambda tx: queue.list_jobs(tx, queue.jobs_of_locale(tx, which, code), limit)
        )
    report_sites(sites, shared.json, _show_list)


def _show_list(name: str, site: queue.JobList) -> None:
    say(f"{name}: {plural(site['total'], 'job')}", "bold")
    if site["jobs"]:
        say(f"  {'job':>7}  {'status':<16} {'lane':<10} priority  page", "dim")
    for job in site["jobs"]:
        place = f"{job['status']:<16} {job['lane']:<10} {job['priority']:>8}"
        say(f"  {job['job']:>7}  {place}  {job['page']}  {job['reason']}")
    if more := site["total"] - len(site["jobs"]):
        say(f"  and {more:,} more; raise --limit to list them", "dim")
    for grouping, counts in site["failures"].items():
        if groups := ", ".join(f"{n:,} {group}" for group, n in counts.items()):
            say(f"  failures by {grouping}: {groups}")


@app.command()
def show(
    shared: options.Shared,
    job: Annotated[str, Argument(metavar="PAGE|ID", help="A page, or a job's number.")],
) -> None:
    """Show a job's input, errors and attempts, and whether a retry is safe.

    The record has the payload's hash, the source's version, errors by field, the last good step,
    the external request's id, the worker, the lease with its expiry and whether it is alive, and
    the earliest next try.
    """
    with shared.open() as workspace:
        report(queue.find_job(workspace, job), shared.json, _show_job)


def _show_job(job: queue.JobReport) -> None:
    say(f"job {job['job']}, {job['site']}:{job['page']}: {job['reason']}", "bold")
    for name, value in job.items():
        if value not in (None, {}) and name not in ("job", "site", "page", "reason", "attempt_log"):
            if isinstance(value, dict):
                value = "; ".join(f"{key}: {part}" for key, part in value.items())
            say(f"  {name.replace('_', ' '):<20} {value}")
    _show_attempts(job["attempt_log"])


def _show_attempts(steps: list[HistoryEntry]) -> None:
    for step in steps:
        facts = {"job": step["job"], "revision": step["revision"], **step["detail"]}
        facts |= {"by": step["by"], "run": step["run_id"]}
        said = ", ".join(f"{name} {value}" for name, value in facts.items() if value)
        say(f"  {step['at'][:19]}  {step['event']:<12} {said}")


def _decision(verb: str, decide: Callable[[Worker, JobFilter], Decided]) -> Callable[..., None]:
    def command(
        shared: options.Deciding,
        pages: options.Pages = None,
        status: Statuses = None,
        error_class: ErrorClass = None,
        locale: options.Locale = None,
    ) -> None:
        options.refuse_locale_with(pages, locale)
        if not (pages or status or error_class):
            raise InputError("name the jobs: by page, by --status or by --error-class")
        sites = {}
        with shared.open() as workspace:
            code = workspace.find_locale(locale)
            for worker, named in workspace.select(pages, shared.person):
                page_ids = [page.id for page in named] or None
                which = JobFilter(status or (), error_class, page_ids=page_ids)
                with worker.read() as tx:
                    which = queue.jobs_of_locale(tx, which, code)
                sites[worker.site_name] = decide(worker, which)
        report_decisions(sites, shared.json, lambda n: f"{plural(n, 'job')} {verb}")

    return command


_RETRY = """Queue failed, dead-lettered or canceled jobs again.

A new job starts from the last good step. For a job that waits to be tried again, this cuts the
backoff short. A job whose row is at fault cannot be retried: mend the row.

It exits 1 if some of the jobs were refused, and 2 if all were.
"""
_CANCEL = """Stop jobs, or set failures aside.

Published pages stay as they are. `run` no longer exits 1 for a failure that is set aside.

It exits 1 if some of the jobs were refused, and 2 if all were.
"""
app.command("retry", help=_RETRY)(_decision("retried", queue.retry))
app.command("cancel", help=_CANCEL)(_decision("canceled", queue.cancel))
