"""The command `explain`."""

from shlex import quote
from textwrap import indent

from seo_pipeline.cli import options
from seo_pipeline.cli.output import report, say, say_lines, show_findings
from seo_pipeline.operations.pages.explain import PageReport
from seo_pipeline.operations.pages.history_words import narrate
from seo_pipeline.operations.pages.readable_urls import readable_url
from seo_pipeline.operations.phrases import place_of
from seo_pipeline.operations.signals import words
from seo_pipeline.operations.status.page_status import DOUBT, PageStatus, page_status


def explain(shared: options.Shared, page: options.Page) -> None:
    """Show why a page is where it is, and its history.

    It gives the newest revision's findings, the page's alternates, its search figures and those
    that fired a rule, and each step from source row to deploy, with Dagster's run ids. It says why
    a row has no page in a locale. It warns while the last plan has failed or is held.

    With `--json`, the page has its `type`, its `locale` and those `doubts`, and its URLs
    are percent-encoded.
    """
    with shared.open() as workspace:
        report(workspace.read_page(page, page_status), shared.json, _show_page)


def _show_page(page: PageStatus) -> None:
    say(f"{page['site']}:{page['page']}: {page['reason']}", "bold")
    for need in page["doubts"]:
        say(f"  {DOUBT} {need['what']}", "yellow")
    if page["title"]:
        say(f"  titled {page['title']}")
    if page["published"]:
        say(f"  {page['state']}{',' * (',' in page['state'])} at {readable_url(page['url'] or '')}")
    if page["planned_url"] and page["planned_url"] != page["url"]:
        say(f"  planned for {readable_url(page['planned_url'])}")
    if page["pinned"]:
        say("  pinned until its inputs change, or `seo-pipeline release`")
    if source := page["source"]:
        say(f"  from {place_of(source)}")
    say(f"  in partition {page['partition']}")
    for other in page["versions"]:
        if other["page"] != page["page"] or other["state"].startswith("untranslated"):
            say(f"  in {other['locale']}: {other['page']}, {other['state']}")
    if page["findings"]:
        say("  findings on its newest revision:")
        show_findings(page["findings"])
    _show_search(page)
    for step in narrate(page["history"]):
        say(f"  {step.at[:19]}  {step.headline}" + (f" (run {step.run_id})" if step.run_id else ""))
        texts = (f"the editor's {field}: {text}" for field, text in step.texts.items())
        for note in (*step.notes, *texts):
            say_lines(indent(note, " " * 25))


def _show_search(page: PageReport) -> None:
    own = page["search"]
    if ending := page["search_ending"]:
        for label, suffix in ((f"in the 28 days to {ending}", ""), ("in the 28 before", "_before")):
            clicks, seen, at = (own[n + suffix] for n in ("clicks", "impressions", "position"))
            say(f"  search, {label}: {words.traffic(clicks, seen, at)}")
    if any(value is not None for value in own.values()):
        own = own | {"last_crawled": own["last_crawled"] and own["last_crawled"][:19]}
        rest = ("indexed", "last_crawled", "days_live", "queries")
        say("  search: " + ", ".join(f"{n.replace('_', ' ')} {words.figure(own[n])}" for n in rest))
    if kept_out := page["kept_out"]:
        until = f"until its content changes, or `seo-pipeline release {quote(page['page'])}`"
        say(f"  a rule keeps it noindex since {kept_out['since'][:10]}, {until}", "yellow")
