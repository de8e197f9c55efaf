"""The commands `rollback`, `unpublish` and `release`."""

from collections.abc import Callable
from functools import partial

import typer
from typer import Option

from seo_pipeline.cli import options
from seo_pipeline.cli.last_plan import open_despite_errors
from seo_pipeline.cli.output import Exit, complain, report_sites, say
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.pages import Page
from seo_pipeline.domain.wording import plural
from seo_pipeline.operations import rollback as operations
from seo_pipeline.operations.formats import counted
from seo_pipeline.operations.reports import Decided
from seo_pipeline.operations.rollback import TargetRevisions
from seo_pipeline.operations.workspace import Transaction, Worker


def rollback(
    shared: options.Deciding,
    pages: options.Pages = None,
    deploy: str | None = Option(None, metavar="ID", help="Undo this deploy."),
    to: str | None = Option(
        None, metavar="TIME", help="Undo all since `2031-04-30T09:00`, or `2h` ago."
    ),
    locale: options.Locale = None,
) -> None:
    """Restore earlier revisions and deploy them at once, even while paused.

    A named page goes one revision back, and one more each time, past any with the same content.
    `--deploy` and `--to` restore each page that changed, take down those that were added, and bring
    back those that were removed. A TIME is in the site's time zone. It calls no model, and works
    while `site.yaml` is broken. Its deploy also carries whatever was waiting for one.

    The pages are then pinned: runs, refreshes and `--redo` leave them alone until their row or
    template changes, or until `release`.

    A page that moved keeps its new URL, and the layout is not rolled back. A page is refused if its
    type has left `site.yaml`, or if another page has its URL. It exits 1 if a revision is gone,
    having been replaced longer ago than `queue.retention`, or if a live page cannot be written
    again, in which case nothing is removed.
    """
    if sum(map(bool, (pages, deploy, to))) != 1:
        raise InputError("give one of these: pages, --deploy ID or --to TIME")
    options.refuse_locale_with(pages, locale)

    def targets(tx: Transaction, named: list[Page]) -> TargetRevisions | None:
        if to:
            return operations.revisions_of_locale(tx, operations.as_of(tx, to), code)
        if deploy:
            before = operations.before_deploy(tx, deploy)
            return before and operations.revisions_of_locale(tx, before, code)
        return {page.id: operations.previous_revision(tx, page)[page.id] for page in named}

    cause = f"rollback to {to}" if to else f"rollback of deploy {deploy}" if deploy else "rollback"
    with open_despite_errors(shared) as workspace:
        code = workspace.find_locale(locale)
        _restore(workspace.select(pages, shared.person), targets, cause, shared.json)


def unpublish(
    shared: options.Deciding,
    pages: options.RequiredPages,
    with_children: bool = Option(False, "--with-children", help="And the pages under them."),
) -> None:
    """Take pages down and deploy at once, even while paused.

    A page with published children needs `--with-children`.

    The pages are then pinned: they stay down until their row or template changes, or until
    `release`. It works while `site.yaml` is broken. Its deploy also carries whatever was waiting
    for one.
    """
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
    everything: bool = Option(False, "--all", help="Every pinned page."),
    locale: options.Locale = None,
) -> None:
    """Unpin pages, and lift a `noindex` that a search rule set.

    The next run brings them up to date. `--all` lifts no rule's `noindex`: name those pages.
    """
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
