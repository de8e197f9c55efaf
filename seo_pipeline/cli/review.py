"""`seo-pipeline review`: the same decisions as the console's."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from seo_pipeline.cli import options
from seo_pipeline.cli.output import plural, report, report_decisions, report_sites, say
from seo_pipeline.config.text import read_text
from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations import review
from seo_pipeline.operations.reports import Decided
from seo_pipeline.operations.workspace import Worker, open_workspace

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
    listing = review.live_findings if live else review.listing
    with open_workspace(project, site) as workspace:
        sites = workspace.read_each(lambda tx: review.queue(tx, listing(tx, check, limit=limit)))
    report_sites(sites, json, _show_list)


def _show_list(name: str, site: review.ReviewQueue) -> None:
    say(f"{name}: {plural(site['total'], 'page')} in review", "bold")
    for check, n in site["causes"].items():
        say(f"  {n:>7,}  {check}")
    for page in site["pages"]:
        say(f"  {page['page']}", "bold")
        _show_findings(page["findings"])


def _show_findings(findings: list[dict[str, str]]) -> None:
    for finding in findings:
        style = "dim" if finding["severity"] == "note" else "yellow"
        say("    {check} ({severity}), {field}: {message}".format_map(finding), style)


@app.command()
def show(
    page: options.Page,
    project: options.Project = None,
    site: options.Site = None,
    json: options.Json = False,
) -> None:
    """Show a page's newest revision, its findings, its row, and a diff against what is live."""
    with open_workspace(project, site) as workspace:
        report(workspace.read_page(page, review.show), json, _show_page)


def _show_page(page: review.RevisionReport) -> None:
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
    chosen = _Selection(project, site, by, pages or [], check, revision)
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
    chosen = _Selection(project, site, by, pages or [], check, revision)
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
    chosen = _Selection(project, site, by, pages or [], check, revision)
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
    body = read_text(body_file) if body_file else body
    given = {"title": title, "description": description, "body": body}
    fields = {name: text for name, text in given.items() if text is not None}
    for assignment in section or ():
        name, equals, text = assignment.partition("=")
        if not equals:
            raise InputError("write --section as NAME=MARKDOWN")
        fields[f"sections.{name}"] = text
    if not fields:
        raise InputError("give --title, --description, --body, --body-file or --section")
    chosen = _Selection(project, site, by, [page], None, revision)
    chosen.decide(
        "edited", json, lambda worker, seen: review.edit(worker, min(seen), revision, fields)
    )


@dataclass
class _Selection:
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
            for worker, named in workspace.select(self.pages, options.person(self.by)):
                targets: review.Targets = {page.id: self.revision for page in named}
                if self.check:
                    with worker.read() as tx:
                        targets = review.flagged_by(tx, self.check)
                sites[worker.site_name] = act(worker, targets)
        report_decisions(sites, as_json, lambda n: f"{n:,} {verb}" if n else f"none {verb}")
