"""The commands `plan` and `confirm`."""

from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from functools import partial
from typing import TypeVar, cast

import typer
from typer import Option

from seo_pipeline.cli import options
from seo_pipeline.cli.output import Exit, complain, report_sites, say, show_causes, show_notices
from seo_pipeline.cli.status import show_missing_messages, show_untranslated
from seo_pipeline.config.project import Site
from seo_pipeline.domain.errors import InputError, NeedsDecision
from seo_pipeline.domain.wording import plural
from seo_pipeline.operations.formats import counted
from seo_pipeline.operations.locales.locale_status import PlannedLocale
from seo_pipeline.operations.plans import held_plan, plan_preview
from seo_pipeline.operations.plans.plan_preview import PlanReport
from seo_pipeline.operations.signals import words
from seo_pipeline.operations.workspace import Workspace

T = TypeVar("T")


def for_each_site(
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


def exit_with(held: Iterable[object], faults: Sequence[object]) -> typer.Exit:
    """Choose the exit code: a held plan outranks a failure."""
    if any(held) or any(isinstance(fault, NeedsDecision) for fault in faults):
        return typer.Exit(Exit.HELD)
    return typer.Exit(Exit.FAILURES if any(faults) else Exit.DONE)


def changes_in(plan: PlanReport) -> str:
    redirects = f"{plural(plan['redirects'], 'redirect')} to write or drop" * bool(
        plan["redirects"]
    )
    changes = ", ".join(filter(None, [counted(plan_preview.changes(plan)), redirects]))
    return words.with_rule_counts(changes, plan["search"])


def plan(
    shared: options.Shared,
    limit: int = Option(
        20, min=0, callback=options.capped, metavar="N", help="Pages of each kind."
    ),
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
        sites, errors = for_each_site(workspace, bool(shared.site), preview)
    report_sites(sites, shared.json, _show_plan, errors=list(map(str, errors)))
    raise exit_with((summary["held_because"] for summary in sites.values()), errors)


def _show_plan(name: str, summary: plan_preview.PlanPreview) -> None:
    say(f"{name}: {changes_in(summary)}", "bold")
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
        show_untranslated(
            {page["page"]: page["cause"] for page in listed}, own["untranslated"], own["fallbacks"]
        )
        show_missing_messages(code, cast(PlannedLocale, own)["missing_messages"])


def confirm(shared: options.Deciding, reason: options.Reason = "") -> None:
    """Let a held plan go, or start afresh where a run stopped.

    It confirms the plan that the change guard holds. The next run carries it out, and the change
    guard's count for the day starts again. If the files now give another change than the one held,
    it confirms nothing and plans afresh. Restoring the files also clears the hold, at the next run.

    After a run has stopped at a destination that this ledger does not own, it starts afresh there:
    URLs may pass to other pages, and dates and redirects are lost. `ledger restore` or `adopt`
    keeps them.
    """
    with shared.open() as workspace:
        sites = held_plan.confirm(workspace, shared.person, reason=reason)
    report_sites(sites, shared.json, _show_confirmed)
    if not (sites or shared.json):
        say("No plan is held. `seo-pipeline run` makes one, and says if it is held.")
    raise exit_with((summary["held_because"] for summary in sites.values()), ())


def _show_confirmed(name: str, summary: held_plan.Confirmation) -> None:
    if summary["released"]:
        say(f"{name}: released {changes_in(summary)}. The next run carries it out.")
    else:
        say(f"{name}: nothing released, as its files changed after the plan was held.")
    if summary["held_because"]:
        _show_hold(summary)


def _show_hold(summary: PlanReport) -> None:
    for reason in summary["held_because"]:
        say(f"  held by the change guard: {reason}", "yellow")
    say("  `seo-pipeline plan` lists the pages, and `seo-pipeline confirm` releases them.")
