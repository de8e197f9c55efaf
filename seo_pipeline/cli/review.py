"""`seo-pipeline review`: the same decisions as the console's."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from seo_pipeline.cli import options
from seo_pipeline.cli.command_group import App
from seo_pipeline.cli.output import (
    report,
    report_decisions,
    report_sites,
    say,
    say_lines,
    show_findings,
    warn,
)
from seo_pipeline.config.environments import chosen_environment
from seo_pipeline.config.text import read_text
from seo_pipeline.domain.errors import InputError
from seo_pipeline.domain.wording import plural
from seo_pipeline.operations import review
from seo_pipeline.operations.workspace import Worker

app = App(help="Read and decide on the pages that wait for a person.")

Check = Annotated[str | None, Option(metavar="NAME", help="The pages that this check flagged.")]
Revision = Annotated[
    int | None, Option(metavar="N", help="The revision you saw. A newer one is refused.")
]


@app.command("list")
def list_pages(
    shared: options.Shared,
    check: Check = None,
    locale: options.Locale = None,
    live: bool = Option(False, "--live", help="Findings on published pages instead."),
    limit: int = Option(100, min=0, callback=options.capped, metavar="N", help="For each site."),
) -> None:
    """List the pages in review, with their counts by cause.

    With `--json`, each page has its `type` and `locale`.
    """
    listing = review.live_findings if live else review.listing
    with shared.open() as workspace:
        code = workspace.find_locale(locale)
        sites = workspace.read_each(
            lambda tx: review.queue(tx, listing(tx, check, limit=limit, locale=code), code)
        )
    report_sites(sites, shared.json, _show_live if live else _show_list)


def _show_list(name: str, site: review.ReviewQueue) -> None:
    say(f"{name}: {plural(site['total'], 'page')} in review", "bold")
    for check, n in site["causes"].items():
        say(f"  {n:>7,}  {check}")
    _show_each(site)


def _show_live(name: str, site: review.ReviewQueue) -> None:
    say(f"{name}: showing {plural(len(site['pages']), 'published page')} with findings", "bold")
    _show_each(site)


def _show_each(site: review.ReviewQueue) -> None:
    for page in site["pages"]:
        say(f"  {page['page']}  {page.get('title', '')}".rstrip(), "bold")
        show_findings(page["findings"])


@app.command()
def show(shared: options.Shared, page: options.Page) -> None:
    """Show a page's newest revision, findings and row, and its diff.

    The diff is against what is live. It also shows any edited text that new facts set aside.
    """
    with shared.open() as workspace:
        name, found = workspace.find_page(page)
        worker = workspace.worker(workspace.project.sites[name])
        with worker.read() as tx:
            report(review.show(tx, found, worker), shared.json, _show_page)


def _show_page(page: review.RevisionReport) -> None:
    revision = f"revision {page['revision']}" if page["revision"] else "not drafted yet"
    say(f"{page['site']}:{page['page']}, {revision}: {page['status']}", "bold")
    if page["next_step"]:
        say(f"  Next, {page['next_step']}")
    show_findings(page["findings"])
    for column, value in (page["rows"][0] if page["rows"] else {}).items():
        say(f"  {column}: {'' if value is None else value}", "dim")
    if page["diff"]:
        _show_diff(page["diff"])
    elif content := page["content"]:
        say(f"title: {content['title']}")
        say(f"description: {content['description']}")
        say_lines(content["body"])
    if (edit := page["edit"]) and edit["set_aside"]:
        say("New facts set this edited text aside. `review edit PAGE --keep` keeps it.", "bold")
        for name, text in edit["set_aside"].items():
            say_lines(f"{name}: {text}")


def _show_diff(lines: list[str]) -> None:
    for line in lines:
        say(line, {"+": "green", "-": "red"}.get(line[:1], ""))


@app.command()
def approve(
    shared: options.Deciding,
    pages: options.Pages = None,
    check: Check = None,
    locale: options.Locale = None,
    revision: Revision = None,
    reason: options.Reason = "",
    all_causes: bool = Option(
        False, "--all-causes", help="With `--check`, include pages that other checks flagged too."
    ),
) -> None:
    """Let these revisions be published.

    A decision is recorded at once, also while paused, and the next run carries it out. It holds
    until the page's content changes. An approval also holds in the site's other environments. A
    second approval changes nothing and is no error.

    It exits 1 if some of the pages were refused, and 2 if all were.
    """

    def act(worker: Worker, targets: review.Targets) -> review.Reviewed:
        if check and not all_causes:
            return review.approve_cause(worker, targets, check, reason)
        return review.approve(worker, targets, reason)

    _Selection(shared, pages or [], check, locale, revision).decide("approved", act)


@app.command()
def reject(
    shared: options.Deciding,
    reason: options.Reason,
    pages: options.Pages = None,
    check: Check = None,
    locale: options.Locale = None,
    revision: Revision = None,
) -> None:
    """Refuse these revisions. Whatever is published stays.

    The job is canceled. The page comes back when its content changes, other than by its lists'
    members, or on `review edit` or `review regenerate`. A rejection holds only in the environment
    where it was given.
    """
    chosen = _Selection(shared, pages or [], check, locale, revision)
    chosen.decide("rejected", lambda worker, targets: review.reject(worker, targets, reason))


@app.command()
def regenerate(
    shared: options.Deciding,
    pages: options.Pages = None,
    check: Check = None,
    locale: options.Locale = None,
    revision: Revision = None,
    note: str = Option("", metavar="TEXT", help="Added to the models' prompts."),
) -> None:
    """Drop any edit, and have sections written again.

    The new text replaces the stored text for every environment. A pinned page must be released
    first.
    """
    chosen = _Selection(shared, pages or [], check, locale, revision)
    chosen.decide("queued", lambda worker, targets: review.regenerate(worker, targets, note))


@app.command()
def edit(
    shared: options.Deciding,
    page: options.Page,
    title: str | None = Option(None, metavar="TEXT", help="The new title."),
    description: str | None = Option(None, metavar="TEXT", help="The new description."),
    body: str | None = Option(None, metavar="HTML", help="The new body, with its `<h1>`."),
    body_file: Path | None = Option(None, metavar="FILE", help="The same, from a file."),
    section: list[str] | None = Option(None, metavar="NAME=MARKDOWN", help="A section or field."),
    keep: bool = Option(False, "--keep", help="Keep edited text that new facts set aside."),
    dry_run: bool = Option(False, "--dry-run", help="Only show the result."),
    revision: Revision = None,
) -> None:
    """Replace parts of a page. The next run may publish the result.

    It runs the checks first, and says whether the result will be published or wait for review. A
    pinned page must be released first. An edit stays in its environment.

    `--section` may be repeated. It takes a section as Markdown, or one field, as in
    `faq.0.answer=TEXT`. No model writes an edited section again until its facts change.

    The edit outlasts a change of template. When the page's facts change, the page returns to review
    as `outdated_edit`, and the edited one stays live.
    """
    if body_file and body is not None:
        raise InputError("give --body or --body-file, not both")
    body = read_text(body_file) if body_file else body
    given = {"title": title, "description": description, "body": body}
    fields = {name: text for name, text in given.items() if text is not None}
    for assignment in section or ():
        name, equals, text = assignment.partition("=")
        if not equals:
            raise InputError("write --section as NAME=MARKDOWN")
        fields[f"sections.{name}"] = text
    if not (fields or keep):
        raise InputError("give --title, --description, --body, --body-file, --section or --keep")
    with shared.open() as workspace:
        ((worker, (found,)),) = workspace.select([page], shared.person)
        change = review.Change(found.id, fields, revision, keeps_set_aside=keep)
        edited = review.try_edit(worker, change)[0] if dry_run else review.save(worker, change)
    if dry_run:
        edited.done = 0
    _report({worker.site_name: edited}, shared.json, "edited")
    if not shared.json:
        _show_diff(edited.diff[2:] if dry_run else [])
        show_findings(edited.findings)
        say(f"{'If it is saved' if dry_run else 'Next'}, {edited.next_step}")
    if (environment := chosen_environment()) and not dry_run:
        warn(f"the edit stays in {environment}; make it in production too if it belongs there")


def _report(sites: Mapping[str, review.Reviewed], as_json: bool, verb: str) -> None:
    for site in () if as_json else sites.values():
        for reason, n in site.notes.items():
            warn(f"{plural(n, 'page')} left alone: {reason}")
    report_decisions(dict(sites), as_json, lambda n: f"{n:,} {verb}" if n else f"none {verb}")


@dataclass
class _Selection:
    shared: options.Deciding
    pages: list[str]
    check: str | None
    locale: str | None
    revision: int | None

    def decide(self, verb: str, act: Callable[[Worker, review.Targets], review.Reviewed]) -> None:
        if bool(self.pages) == bool(self.check):
            raise InputError("name the pages, or give --check NAME")
        if self.revision is not None and len(self.pages) != 1:
            raise InputError("--revision goes with one page")
        options.refuse_locale_with(self.pages, self.locale)
        sites = {}
        with self.shared.open() as workspace:
            code = workspace.find_locale(self.locale)
            for worker, named in workspace.select(self.pages, self.shared.person):
                targets: review.Targets = {page.id: self.revision for page in named}
                if self.check:
                    with worker.read() as tx:
                        targets = review.flagged_by(tx, self.check, locale=code)
                sites[worker.site_name] = act(worker, targets)
        _report(sites, self.shared.json, verb)
