"""`rollback`, `unpublish` and `release`."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

from seo_pipeline.cli import options
from seo_pipeline.cli.last_plan import open_despite_errors
from seo_pipeline.cli.output import Exit, complain, counted, plural, report, say
from seo_pipeline.domain.errors import InputError
from seo_pipeline.ledger.db.transaction import Transaction
from seo_pipeline.operations import rollback as operations
from seo_pipeline.operations.workspace import Workspace, open_workspace


def rollback(
    pages: options.Pages = None,
    deploy: Annotated[
        str | None, typer.Option(metavar="ID", help="Undo this deploy's pages.")
    ] = None,
    to: Annotated[
        str | None,
        typer.Option(
            metavar="TIME", help="Undo all since 2031-04-30T09:00, or since 2h ago as 2h."
        ),
    ] = None,
    project: options.Project = None,
    site: options.Site = None,
    by: options.By = None,
    json: options.Json = False,
) -> None:
    """Restore earlier revisions and deploy them, at once and even while paused."""
    if sum(map(bool, (pages, deploy, to))) != 1:
        raise InputError("give one of these: pages, --deploy ID or --to TIME")
    with open_despite_errors(project, site) as workspace:
        named = workspace.find_pages(pages or [])

        def wanted(tx: Transaction) -> operations.TargetRevisions | None:
            if to:
                return operations.as_of(tx, to)
            if deploy:
                return operations.before_deploy(tx, deploy)
            found = [operations.previous_revision(tx, page) for page in named.get(tx.site.name, ())]
            return {page_id: one[page_id] for one in found for page_id in one} or None

        cause = (
            f"rollback to {to}" if to else f"rollback of deploy {deploy}" if deploy else "rollback"
        )
        _restore(workspace, wanted, cause, options.person(by), json)


def unpublish(
    pages: Annotated[list[str], typer.Argument(metavar="PAGE...")],
    with_children: Annotated[
        bool, typer.Option("--with-children", help="Take down the pages under it too.")
    ] = False,
    project: options.Project = None,
    site: options.Site = None,
    by: options.By = None,
    json: options.Json = False,
) -> None:
    """Take pages down and deploy, at once and even while paused."""
    with open_despite_errors(project, site) as workspace:
        named = workspace.find_pages(pages)

        def wanted(tx: Transaction) -> operations.TargetRevisions | None:
            chosen = named.get(tx.site.name)
            return (
                operations.taken_down(tx, chosen, with_children=with_children) if chosen else None
            )

        _restore(workspace, wanted, "unpublish", options.person(by), json)


def _restore(
    workspace: Workspace,
    wanted: Callable[[Transaction], operations.TargetRevisions | None],
    cause: str,
    by: str,
    as_json: bool,
) -> None:
    work = []
    for site in workspace.planned_sites():  # all are read first, so that bad input changes nothing
        worker = workspace.worker(site, by=by)
        with worker.read() as tx:
            if (revisions := wanted(tx)) is not None:
                work.append((worker, revisions))
    if not work:
        raise InputError(f"nothing matches this {cause}; `deploys list` shows past deploys")
    sites = {worker.site_name: vars(operations.restore(worker, own, cause)) for worker, own in work}
    report({"sites": sites}, as_json, _show_restored)
    if any(one["skipped"] or one["unfinished"] or one["error"] for one in sites.values()):
        raise typer.Exit(Exit.FAILURES)


def _show_restored(document: dict[str, Any]) -> None:
    for name, site in document["sites"].items():
        done = counted({key: site[key] for key in ("restored", "taken_down")})
        say(f"{name}: {done or 'nothing changed'}", "bold")
        for deploy in site["deploys"]:
            say(f"  deploy {deploy['id']} {deploy['status']}")
        if done:
            say("  They stay so until their inputs change, or `seo-pipeline release`.")
        for reason, n in site["skipped"].items():
            complain(f"{plural(n, 'page')} not changed: {reason}")
        for job in site["unfinished"]:
            complain(f"{job['page']} {job['reason']}")
        if site["error"]:
            complain(site["error"])


def release(
    pages: options.Pages = None,
    everything: Annotated[bool, typer.Option("--all", help="Every pinned page.")] = False,
    project: options.Project = None,
    site: options.Site = None,
    by: options.By = None,
    json: options.Json = False,
) -> None:
    """Let pages that were rolled back or unpublished follow their rows again."""
    if bool(pages) == everything:
        raise InputError("name the pages, or give --all")
    sites = {}
    with open_workspace(project, site) as workspace:
        named = workspace.find_pages(pages or [])
        for one in workspace.planned_sites():
            if everything or one.config.name in named:
                page_ids = None if everything else [page.id for page in named[one.config.name]]
                worker = workspace.worker(one, by=options.person(by))
                sites[one.config.name] = vars(operations.release(worker, page_ids))

    def show(_document: object) -> None:
        for name, decided in sites.items():
            say(f"{name}: {plural(decided['done'], 'page')} released for the next run")
            for reason, n in decided["skipped"].items():
                say(f"  {n:,} left alone: {reason}", "yellow")

    report({"sites": sites}, json, show)
