"""`seo-pipeline review`: the same decisions as the console's."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from seo_pipeline.cli import options
from seo_pipeline.cli.output import plural, report, report_decisions, report_sites, say, warn
from seo_pipeline.config.environments import chosen_environment
from seo_pipeline.config.text import read_text
from seo_pipeline.domain.errors import InputError
from seo_pipeline.operations import review
from seo_pipeline.operations.reports import Decided
from seo_pipeline.operations.workspace import Worker

app = options.App(help="Read and decide on the pages that wait for a person.", no_args_is_help=True)

Check = Annotated[str | None, Option(metavar="NAME", help="The pages that this check flagged.")]
Revision = Annotated[
    int | None, Option(metavar="N", help="The revision you saw. A newer one is refused.")
]


@app.command("list")
def list_pages(
    shared: options.Shared,
    check: Check = None,
    live: bool = Option(False, "--live", help="Findings on published pages instead."),
    limit: int = Option(100, min=0, help="How many to list for each site."),
) -> None:
    """List the pages in review, with their counts by cause."""
    listing = review.live_findings if live else review.listing
    with shared.open() as workspace:
        sites = workspace.read_each(lambda tx: review.queue(tx, listing(tx, check, limit=limit)))
    report_sites(sites, shared.json, _show_list)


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
def show(shared: options.Shared, page: options.Page) -> None:
    """Show a page's newest revision, its findings, its row, and a diff against what is live."""
    with shared.open() as workspace:
        report(workspace.read_page(page, review.show), shared.json, _show_page)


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
    shared: options.Deciding,
    pages: options.Pages = None,
    check: Check = None,
    revision: Revision = None,
    reason: str = Option("", metavar="TEXT", help="Recorded with it."),
) -> None:
    """Let these revisions be published."""
    chosen = _Selection(shared, pages or [], check, revision)
    chosen.decide("approved", lambda worker, targets: review.approve(worker, targets, reason))


@app.command()
def reject(
    shared: options.Deciding,
    reason: Annotated[str, Option(metavar="TEXT", help="Why.")],
    pages: options.Pages = None,
    check: Check = None,
    revision: Revision = None,
) -> None:
    """Refuse these revisions. Whatever is published stays."""
    chosen = _Selection(shared, pages or [], check, revision)
    chosen.decide("rejected", lambda worker, targets: review.reject(worker, targets, reason))


@app.command()
def regenerate(
    shared: options.Deciding,
    pages: options.Pages = None,
    check: Check = None,
    revision: Revision = None,
    note: str = Option("", metavar="TEXT", help="Added to the models' prompts."),
) -> None:
    """Drop any edit, and have these pages and their sections written again."""
    chosen = _Selection(shared, pages or [], check, revision)
    chosen.decide("queued", lambda worker, targets: review.regenerate(worker, targets, note))


@app.command()
def edit(
    shared: options.Deciding,
    page: options.Page,
    title: str | None = Option(None, metavar="TEXT"),
    description: str | None = Option(None, metavar="TEXT"),
    body: str | None = Option(None, metavar="HTML", help="With its <h1>."),
    body_file: Path | None = Option(None, metavar="FILE", help="Read --body here."),
    section: list[str] | None = Option(
        None, metavar="NAME=MARKDOWN", help="Or a field, as seo.title=TEXT. May be repeated."
    ),
    revision: Revision = None,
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
    chosen = _Selection(shared, [page], None, revision)
    chosen.decide("edited", lambda worker, seen: review.edit(worker, min(seen), revision, fields))
    if environment := chosen_environment():
        warn(f"the edit stays in {environment}; make it in production too if it belongs there")


@dataclass
class _Selection:
    shared: options.Deciding
    pages: list[str]
    check: str | None
    revision: int | None

    def decide(self, verb: str, act: Callable[[Worker, review.Targets], Decided]) -> None:
        if bool(self.pages) == bool(self.check):
            raise InputError("name the pages, or give --check NAME")
        if self.revision is not None and len(self.pages) != 1:
            raise InputError("--revision goes with one page")
        sites = {}
        with self.shared.open() as workspace:
            for worker, named in workspace.select(self.pages, self.shared.person):
                targets: review.Targets = {page.id: self.revision for page in named}
                if self.check:
                    with worker.read() as tx:
                        targets = review.flagged_by(tx, self.check)
                sites[worker.site_name] = act(worker, targets)
        report_decisions(
            sites, self.shared.json, lambda n: f"{n:,} {verb}" if n else f"none {verb}"
        )
