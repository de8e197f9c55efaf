"""The commands `rollback`, `unpublish` and `release`."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import typer
from typer import Argument, Option

from seo_pipeline.cli import options
from seo_pipeline.cli.last_plan import open_despite_errors
from seo_pipeline.cli.output import Exit, complain, counted, plural, report_sites, say
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.pages import Page
from seo_pipeline.operations import rollback as operations
from seo_pipeline.operations.reports import Decided
from seo_pipeline.operations.rollback import TargetRevisions
from seo_pipeline.operations.workspace import Transaction, Worker


def rollback(
    shared: options.Deciding,
    pages: options.Pages = None,
    deploy: str | None = Option(None, metavar="ID", help="Undo this deploy's pages."),
    to: str | None = Option(
        None, metavar="TIME", help="Undo all since 2031-04-30T09:00, or since 2h ago as 2h."
    ),
    locale: options.Locale = None,
) -> None:
    """Restore earlier revisions and deploy them, at once and even while paused."""
    if sum(map(bool, (pages, deploy, to))) != 1:
        raise InputError("give one of these: pages, --deploy ID or --to TIME")
    options.refuse_locale_with(pages, locale)

    def targets(tx: Transaction, named: list[Page]) -> TargetRevisions | None:
        if to:
            return operations.in_locale(tx, operations.as_of(tx, to), code)
        if deploy:
            before = operations.before_deploy(tx, deploy)
            return before and operations.in_locale(tx, before, code)
        return {page.id: operations.previous_revision(tx, page)[page.id] for page in named}

    cause = f"rollback to {to}" if to else f"rollback of deploy {deploy}" if deploy else "rollback"
    with open_despite_errors(shared) as workspace:
        code = workspace.find_locale(locale)
        _restore(workspace.select(pages, shared.person), targets, cause, shared.json)


def unpublish(
    shared: options.Deciding,
    pages: Annotated[list[str], Argument(metavar="PAGE...")],
    with_children: bool = Option(
        False, "--with-children", help="Take down the pages under it too."
    ),
) -> None:
    """Take pages down and deploy, at once and even while paused."""
    targets = partial(operations.taken_down, with_children=with_children)
    with open_despite_errors(shared) as workspace:
        _restore(workspace.select(pages, shared.person), targets, "unpublish", shared.json)


def _restore(
    selection: list[tuple[Worker, list[Page]]],
    targets: Callable[[Transaction, list[Page]], TargetRevisions | None],
    cause: str,
    as_json: bool,
) -> None:
    work = []
    for worker, named in selection:  # all are read first, so that bad input changes nothing
        with worker.read() as tx:
            if (revisions := targets(tx, named)) is not None:
                work.append((worker, revisions))
    if not work:
        raise InputError(f"nothing matches this {cause}; `deploys list` shows past deploys")
    sites = {worker.site_name: operations.restore(worker, own, cause) for worker, own in work}
    report_sites(sites, as_json, _show_restored)
    if any(site.skipped or site.unfinished or site.error for site in sites.values()):
        raise typer.Exit(Exit.FAILURES)


def _show_restored(name: str, site: operations.Restored) -> None:
    done = counted({"restored": site.restored, "taken down": site.taken_down})
    say(f"{name}: {done or 'nothing changed'}", "bold")
    for deploy in site.deploys:
        say(f"  deploy {deploy['id']} {deploy['status']}")
    if done:
        say("  They stay so until their inputs change, or `seo-pipeline release`.")
    for reason, n in site.skipped.items():
        complain(f"{plural(n, 'page')} not changed: {reason}")
    for job in site.unfinished:
        complain(f"{job['page']} {job['reason']}")
    if site.error:
        complain(site.error)


def release(
    shared: options.Deciding,
    pages: options.Pages = None,
    everything: bool = Option(
        False, "--all", help="Every pinned page. Name those that a rule made noindex."
    ),
    locale: options.Locale = None,
) -> None:
    """Let pinned pages follow their rows again, and lift a `noindex` that a search rule set."""
    if bool(pages) == everything:
        raise InputError("name the pages, or give --all")
    options.refuse_locale_with(pages, locale)
    with shared.open() as workspace:
        code = workspace.find_locale(locale)
        sites = {
            worker.site_name: operations.release(worker, [page.id for page in named] or None, code)
            for worker, named in workspace.select(pages, shared.person)
        }
    report_sites(sites, shared.json, _show_released)


def _show_released(name: str, decided: Decided) -> None:
    say(f"{name}: {plural(decided.done, 'page')} released for the next run")
    for reason, n in decided.skipped.items():
        say(f"  {n:,} left alone: {reason}", "yellow")
