"""`seo-pipeline review`: the same decisions as the console's."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from seo_pipeline.cli import options
from seo_pipeline.cli.output import complain, counted, exit_if_refused, plural, report, say
from seo_pipeline.config.text import read_text
from seo_pipeline.domain.errors import InputError
from seo_pipeline.ledger.catalog import reviews
from seo_pipeline.ledger.queue import counts
from seo_pipeline.operations import review
from seo_pipeline.operations.queue import Decided
from seo_pipeline.operations.workspace import open_workspace
from seo_pipeline.stages.worker import Worker

app = typer.Typer(help="Read and decide on the pages that wait for a person.", no_args_is_help=True)

Check = Annotated[
    str | None, typer.Option(metavar="NAME", help="The pages that this check flagged.")
]
Revision = Annotated[
    int | None, typer.Option(metavar="N", help="The revision you saw. A newer one is refused.")
]


@app.command("list")
def list_pages(
    check: Check = None,
    live: Annotated[
        bool, typer.Option("--live", help="Findings on published pages instead.")
    ] = False,
    limit: Annotated[int, typer.Option(min=0, help="How many to list for each site.")] = 100,
    project: options.Project = None,
    site: options.Site = None,
    json: options.Json = False,
) -> None:
    """List the pages in review, with their counts by cause."""
    sites: dict[str, Any] = {}
    with open_workspace(project, site) as workspace:
        for one in workspace.planned_sites():
            with workspace.ledger.read(one.config.name) as tx:
                sites[one.config.name] = {
                    "total": counts.by_status(counts.of_site(tx))["ready_for_review"],
                    "causes": reviews.causes(tx),
                    "pages": (review.published_findings if live else review.listing)(
                        tx, check, limit=limit
                    ),
                }
    report({"sites": sites}, json, _show_list)


def _show_list(document: dict[str, Any]) -> None:
    for name, site in document["sites"].items():
        say(f"{name}: {plural(site['total'], 'page')} in review", "bold")
        for check, n in site["causes"].items():
            say(f"  {n:>7,}  {check}")
        for page in site["pages"]:
            say(f"  {page['page']}", "bold")
            _show_findings(page["findings"])


def _show_findings(findings: list[dict[str, str]]) -> None:
    for one in findings:
        style = "dim" if one["severity"] == "note" else "yellow"
        say(f"    {one['check']} ({one['severity']}), {one['field']}: {one['message']}", style)


@app.command()
def show(
    page: options.Page,
    project: options.Project = None,
    site: options.Site = None,
    json: options.Json = False,
) -> None:
    """Show a page's newest revision, its findings, its row, and a diff against what is live."""
    with open_workspace(project, site) as workspace:
        its_site, found = workspace.find_page(page)
        with workspace.ledger.read(its_site.config.name) as tx:
            report(review.show(tx, found), json, _show_page)


def _show_page(page: dict[str, Any]) -> None:
    say(f"{page['site']}:{page['page']}, revision {page['revision']}: {page['status']}", "bold")
    _show_findings(page["findings"])
    for column, value in (page["rows"][0] if page["rows"] else {}).items():
        say(f"  {column}: {'' if value is None else value}", "dim")
    if page["diff"]:
        for line in page["diff"]:
            say(line, {"+": "green", "-": "red"}.get(line[:1], ""))
    elif content := page["content"]:
        say(f"title: {content['title']}\ndescription: {content['description']}\n{content['body']}")


@app.command()
def approve(
    pages: options.Pages = None,
    check: Check = None,
    revision: Revision = None,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Recorded with it.")] = "",
    project: options.Project = None,
    site: options.Site = None,
    by: options.By = None,
    json: options.Json = False,
) -> None:
    """Let these revisions be published."""
    chosen = _Chosen(project, site, by, pages or [], check, revision)
    chosen.decide("approved", json, lambda worker, targets: review.approve(worker, targets, reason))


@app.command()
def reject(
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why.")],
    pages: options.Pages = None,
    check: Check = None,
    revision: Revision = None,
    project: options.Project = None,
    site: options.Site = None,
    by: options.By = None,
    json: options.Json = False,
) -> None:
    """Refuse these revisions. Whatever is published stays."""
    chosen = _Chosen(project, site, by, pages or [], check, revision)
    chosen.decide("rejected", json, lambda worker, targets: review.reject(worker, targets, reason))


@app.command()
def regenerate(
    pages: options.Pages = None,
    check: Check = None,
    revision: Revision = None,
    note: Annotated[str, typer.Option(metavar="TEXT", help="Added to the models' prompts.")] = "",
    project: options.Project = None,
    site: options.Site = None,
    by: options.By = None,
    json: options.Json = False,
) -> None:
    """Drop any edit, and have these pages and their sections written again."""
    chosen = _Chosen(project, site, by, pages or [], check, revision)
    chosen.decide("queued", json, lambda worker, targets: review.regenerate(worker, targets, note))


@app.command()
def edit(
    page: options.Page,
    title: Annotated[str | None, typer.Option(metavar="TEXT")] = None,
    description: Annotated[str | None, typer.Option(metavar="TEXT")] = None,
    body: Annotated[str | None, typer.Option(metavar="HTML", help="With its <h1>.")] = None,
    body_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Read --body here.")
    ] = None,
    section: Annotated[
        list[str] | None, typer.Option(metavar="NAME=MARKDOWN", help="May be repeated.")
    ] = None,
    revision: Revision = None,
    project: options.Project = None,
    site: options.Site = None,
    by: options.By = None,
    json: options.Json = False,
) -> None:
    """Replace parts of a page. The next run validates the result again."""
    given = {
        "title": title,
        "description": description,
        "body": read_text(body_file) if body_file else body,
    }
    fields = {name: text for name, text in given.items() if text is not None}
    for assignment in section or ():
        name, equals, text = assignment.partition("=")
        if not equals:
            raise InputError("write --section as NAME=MARKDOWN")
        fields[f"sections.{name}"] = text
    if not fields:
        raise InputError("give --title, --description, --body, --body-file or --section")
    _Chosen(project, site, by, [page], None, revision).decide(
        "edited",
        json,
        lambda worker, targets: review.edit(worker, *next(iter(targets.items())), fields),
    )


@dataclass
class _Chosen:
    project: Path | None
    site: str | None
    by: str | None
    pages: list[str]
    check: str | None
    revision: int | None

    def decide(
        self, verb: str, as_json: bool, act: Callable[[Worker, review.Targets], Decided]
    ) -> None:
        if bool(self.pages) == bool(self.check):
            raise InputError("name the pages, or give --check NAME")
        if self.revision is not None and len(self.pages) != 1:
            raise InputError("--revision goes with one page")
        sites = {}
        with open_workspace(self.project, self.site) as workspace:
            named = workspace.find_pages(self.pages)
            for site in workspace.planned_sites():
                worker = workspace.worker(site, by=options.person(self.by))
                targets: review.Targets = {
                    one.id: self.revision for one in named.get(site.config.name, ())
                }
                if self.check:
                    with worker.read() as tx:
                        targets = review.flagged_by(tx, self.check)
                if targets or self.check:
                    sites[site.config.name] = vars(act(worker, targets))

        def show(_document: object) -> None:
            for name, decided in sites.items():
                say(f"{name}: {counted({verb: decided['done']}) or f'none {verb}'}")
                for reason, n in decided["skipped"].items():
                    complain(f"{n:,} refused: {reason}")

        report({"sites": sites}, as_json, show)
        exit_if_refused(sites.values())
