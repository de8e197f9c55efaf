"""The command `run`."""

import sys
from functools import partial
from importlib import import_module

import typer
from typer import Option

from seo_pipeline.cli import options
from seo_pipeline.cli.output import Exit, complain, report_sites, say, show_notices
from seo_pipeline.cli.plan import changes_in, exit_with, for_each_site
from seo_pipeline.cli.progress import show_progress
from seo_pipeline.cli.status import show_site
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.garbage import loading_for_good
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.launcher.background import in_background
from seo_pipeline.operations import run_log, runs
from seo_pipeline.operations.plans.plan_preview import PlanReport
from seo_pipeline.operations.redo import Redo
from seo_pipeline.operations.reports import RunOutcome
from seo_pipeline.operations.status.report import ExplainedStatus
from seo_pipeline.operations.workspace import Workspace

_REDO = f"Also for unchanged pages: {', '.join(Redo)}."
_UNTIL = options.with_choices("Stop after this stage.", Stage)


class RunReport(ExplainedStatus, RunOutcome):
    plan: PlanReport


def run(
    shared: options.Shared,
    partition: list[str] | None = Option(
        None, metavar="NAME", help="Only this one, such as `airport/EU`."
    ),
    page: list[str] | None = Option(None, "--page", metavar="PAGE", help="Only this page."),
    locale: list[str] | None = Option(
        None, "--locale", metavar="CODE", help="Only this locale's pages."
    ),
    limit: int | None = Option(None, min=1, metavar="N", help="Only each site's best N pages."),
    until: Stage = Option(Stage.DEPLOY, metavar="STAGE", help=_UNTIL),
    redo: Redo | None = Option(None, metavar="WHAT", help=_REDO),
) -> None:
    """Plan, publish and deploy once, as Dagster runs, with no server.

    The whole site is always planned, and what the options leave out waits for the next run.
    `--page`, `--partition` and `--locale` may each be repeated, but not combined. They take in the
    unpublished pages that those need. Several runs may go at once.

    Progress goes to standard error: bars on a terminal, and elsewhere a line every 10 seconds. It
    exits 1 for a failed page until the cause is gone, or `jobs cancel` sets it aside.

    - If the whole destination was deleted, it is rebuilt, with its redirects and dates.
    - If one page's file was deleted or edited, use `--redo publish --page PAGE`.
    - If a page failed on its row or template, correct that and run again.
    - If someone else's file is where a page goes, `adopt` it. Or move it, and use `jobs retry`.
    - If that file is `index.html`, `robots.txt` or `sitemap.xml`, you can also set `home`, `robots`
      or `sitemap` to `false`.

    With `--json`, each site has the fields of `status`, and `plan`, `run_ids`, `stopped` and
    `error`.
    """
    if partition and page:
        raise InputError("give --partition or --page, not both")
    if partition and locale:
        raise InputError("give --partition or --locale, not both")
    options.refuse_locale_with(page, locale)
    with shared.open(create=True) as workspace:
        codes = list(filter(None, map(workspace.find_locale, locale or ())))
        plans, errors = _plan_sites(workspace, bool(shared.site))
        from seo_pipeline.launcher.local_run import INTERRUPTED, LocalRuns, execute

        scopes = runs.scopes(workspace, partition or [], page or [], codes)
        sites, failures = {}, list[object](errors)
        for name in filter(scopes.__contains__, plans):
            if not shared.json:
                held = ", held" if plans[name]["held_because"] else ""
                say(f"{name}: planned {changes_in(plans[name])}{held}")
                show_notices(plans[name]["notices"])
            worker = workspace.worker(workspace.project.sites[name])
            scope = runs.prepare(worker, scopes[name], limit, redo)
            with show_progress(worker):
                outcome = execute(worker, partial(LocalRuns.catch_up, scope=scope, until=until))
            run_log.record_outcome(worker, outcome)
            if outcome["error"] == INTERRUPTED and not shared.json:
                complain(INTERRUPTED)
                raise typer.Exit(Exit.FAILURES)
            status, failed = runs.finish(worker)
            sites[name] = RunReport(plan=plans[name], **status, **outcome)
            failures.append(failed or bool(outcome["error"]))
            if outcome["error"] == INTERRUPTED:
                break
    report_sites(sites, shared.json, _show_run, errors=list(map(str, errors)))
    raise exit_with((status["held"] for status in sites.values()), failures)


def _plan_sites(
    workspace: Workspace, one_site: bool
) -> tuple[dict[str, PlanReport], list[InputError]]:
    def plan_each() -> tuple[dict[str, PlanReport], list[InputError]]:
        with workspace.ledger:
            return for_each_site(workspace, one_site, partial(runs.plan_site, workspace))

    @loading_for_good()
    def load_dagster() -> None:
        from seo_pipeline.launcher.instance import open_instance

        import_module("seo_pipeline.launcher.local_run")
        open_instance(workspace.project).dispose()

    if "dagster" in sys.modules:
        return plan_each()
    workspace.ledger.close()  # no connection may cross a fork; it opens new ones as it needs them
    return in_background(plan_each, load_dagster)


def _show_run(name: str, site: RunReport) -> None:
    show_site(name, site)
    if site["stopped"]:
        say(f"  stopped: {site['stopped']}", "yellow")
    if site["error"]:
        complain(site["error"])
