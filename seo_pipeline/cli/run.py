"""Commands that plan sites and bring them up to date."""

import sys
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from functools import partial
from importlib import import_module
from typing import TypeVar, cast

import typer
from typer import Option

from seo_pipeline.cli import options
from seo_pipeline.cli.output import (
    Exit,
    complain,
    counted,
    plural,
    report_sites,
    say,
    show_causes,
    show_notices,
)
from seo_pipeline.cli.progress import show_progress
from seo_pipeline.cli.status import show_gaps, show_hold, show_missing_messages, show_site
from seo_pipeline.config.project import Site
from seo_pipeline.domain.errors import InputError, NeedsDecision
from seo_pipeline.domain.garbage import loading_for_good
from seo_pipeline.domain.jobs import Stage
from seo_pipeline.launcher.background import in_background
from seo_pipeline.operations import run_log, runs
from seo_pipeline.operations.locales.locale_status import PlannedLocale
from seo_pipeline.operations.plans import plan_preview
from seo_pipeline.operations.plans.plan_preview import PlanReport
from seo_pipeline.operations.redo import Redo
from seo_pipeline.operations.reports import RunOutcome
from seo_pipeline.operations.signals import words
from seo_pipeline.operations.status.report import ExplainedStatus
from seo_pipeline.operations.workspace import Workspace

T = TypeVar("T")

_REDO = f"Also for unchanged pages: {', '.join(Redo)}."
_UNTIL = options.with_choices("Stop after this stage.", Stage)


def _for_each_site(
    workspace: Workspace, one_site: bool, action: Callable[[Site], T]
) -> tuple[dict[str, T], list[InputError]]:
    """One site's bad input stops no other. If it stops them all, it is raised."""
    results = {}
    errors = [] if one_site else list(workspace.project.broken.values())
    for site in workspace.sites:
        try:
            results[site.config.name] = action(site)
        except InputError as error:
            errors.append(error)
    for problem in errors[0 if results else 1 :]:
        complain(problem)
    if not results:
        raise errors[0]
    return results, errors


def _exit(held: Iterable[object], faults: Sequence[object]) -> typer.Exit:
    if any(held) or any(isinstance(fault, NeedsDecision) for fault in faults):
        return typer.Exit(Exit.HELD)
    return typer.Exit(Exit.FAILURES if any(faults) else Exit.DONE)


class RunReport(ExplainedStatus, RunOutcome):
    plan: PlanReport


def _changes(plan: PlanReport) -> str:
    redirects = f"{plural(plan['redirects'], 'redirect')} to write or drop" * bool(
        plan["redirects"]
    )
    changes = ", ".join(filter(None, [counted(plan_preview.changes(plan)), redirects]))
    return words.with_rule_counts(changes, plan["search"])


def plan(
    shared: options.Shared, limit: int = Option(20, min=0, metavar="N", help="Pages of each kind.")
) -> None:
    """Show what a run would add, change, move and remove. Changes nothing.

    It also shows the pages that would be renamed, redirected or failed, those whose URL has a
    suffix, each locale's counts, what search rules would do and why, and the model calls and their
    cost, with each reply at its longest. It exits 3 if the change guard would hold the plan.

    Each cause of bad rows is given once, with a count, the first three rows and the setting that
    mends it. A `notice:` says how a source was read, and does not change the exit code.

    With `--json`, each site has:

    - `causes`: each one's `cause`, `counts`, `examples`, `more` and `remedy`.
    - `notices`.
    - `locales`, by code: `pages` that the plan asks for; `untranslated`, with the `causes` of the
      first 50; `fallbacks`, the empty cells by column that show in the default language;
      `missing_messages` in its `.po` file; and `fates`, the pages that it adds, changes, moves or
      removes.
    """
    with shared.open() as workspace:
        preview = partial(plan_preview.preview, workspace, limit=limit)
        sites, errors = _for_each_site(workspace, bool(shared.site), preview)
    report_sites(sites, shared.json, _show_plan, errors=list(map(str, errors)))
    raise _exit((summary["held_because"] for summary in sites.values()), errors)


def _show_plan(name: str, summary: plan_preview.PlanPreview) -> None:
    say(f"{name}: {_changes(summary)}", "bold")
    for fate, total in plan_preview.changes(summary).items():
        for page in (listed := summary["pages"][fate]):
            ends = page.get("from"), page.get("url", page["path"]), page.get("to")
            route = " -> ".join(filter(None, ends))
            if "was" in page:
                route += f"  was {page['was']}{', and keeps its URL' * (fate == 'renamed')}"
            say(f"  {fate:<8} {page['page']}  {route}".rstrip())
        if total > len(listed):
            say(f"  {fate:<8} and {total - len(listed):,} more", "dim")
    for page in (listed := summary["pages"]["suffixed"]):
        taken = f"{page['wanted']} belongs to {page['taken_by'] or 'an earlier page'}"
        say(f"  suffixed {page['page']}  {page['path']}  {taken}", "yellow")
    if summary["suffixed"] > len(listed):
        say(f"  suffixed and {summary['suffixed'] - len(listed):,} more", "dim")
    _show_verdicts(summary)
    _show_locales(summary)
    for model, bill in summary["models"].items():
        say(
            f"  model {model}: {plural(bill['calls'], 'call')}, about {bill['input_tokens']:,} "
            f"tokens in and at most {bill['output_tokens']:,} out, costing up to "
            f"{bill['cost']:.4f}, in about {timedelta(seconds=bill['seconds'])}"
        )
    if summary["already_queued"]:
        say(f"  {plural(summary['already_queued'], 'page')} queued from earlier plans")
    show_notices(summary["notices"])
    show_causes(summary["causes"])
    for warning in summary["warnings"]:
        say(f"  warning: {warning}", "yellow")
    for reason in summary["held_because"]:
        say(f"  `run` would hold this plan for `confirm`: {reason}", "yellow")


def _show_verdicts(summary: plan_preview.PlanPreview) -> None:
    for rule, total in summary["search"].items():
        for own in (listed := [own for own in summary["verdicts"] if own["rule"] == rule]):
            value = f"{own['priority']:,} " if "priority" in own else ""
            why = words.why_fired(own["expression"], own["figures"])
            say(f"  {rule:<8} {own['page']}  {own['path']}  {value}by {why}")
        if total > len(listed):
            say(f"  {rule:<8} and {total - len(listed):,} more", "dim")


def _show_locales(summary: plan_preview.PlanPreview) -> None:
    for code, own in summary["locales"].items():
        counts = counted({**own["fates"], "untranslated": own["untranslated"]})
        say(f"  locale {code}: {plural(own['pages'], 'page')}{counts and '; '}{counts}")
        listed = [page for page in summary["pages"]["untranslated"] if page["locale"] == code]
        show_gaps(
            {page["page"]: page["cause"] for page in listed}, own["untranslated"], own["fallbacks"]
        )
        show_missing_messages(code, cast(PlannedLocale, own)["missing_messages"])


def confirm(shared: options.Deciding, reason: options.Reason = "") -> None:
    """Let a held plan go, or start afresh where a run stopped.

    The next run carries the plan out, and the change guard's count for the day starts again. If the
    files now give another change than the one held, it confirms nothing and plans afresh. Restoring
    the files also clears the hold, at the next run.

    After a run has stopped at a destination that this ledger does not own, it starts afresh there:
    URLs may pass to other pages, and dates and redirects are lost. `ledger restore` or `adopt`
    keeps them.
    """
    with shared.open() as workspace:
        sites = plan_preview.confirm(workspace, shared.person, reason=reason)
    report_sites(sites, shared.json, _show_confirmed)
    if not (sites or shared.json):
        say("No plan is held. `seo-pipeline run` makes one, and says if it is held.")
    raise _exit((summary["held_because"] for summary in sites.values()), ())


def _show_confirmed(name: str, summary: plan_preview.Confirmation) -> None:
    if summary["released"]:
        say(f"{name}: released {_changes(summary)}. The next run carries it out.")
    else:
        say(f"{name}: nothing released, as its files changed after the plan was held.")
    if summary["held_because"]:
        show_hold(summary)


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
                say(f"{name}: planned {_changes(plans[name])}{held}")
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
    raise _exit((status["held"] for status in sites.values()), failures)


def _plan_sites(
    workspace: Workspace, one_site: bool
) -> tuple[dict[str, PlanReport], list[InputError]]:
    def plan_each() -> tuple[dict[str, PlanReport], list[InputError]]:
        with workspace.ledger:
            return _for_each_site(workspace, one_site, partial(runs.plan_site, workspace))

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
