"""The command `search report`."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any

from rich.cells import cell_len
from typer import Option

from seo_pipeline.cli import options
from seo_pipeline.cli.output import exit_on_errors, plain, report_sites, say
from seo_pipeline.operations.signals import words
from seo_pipeline.operations.signals.funnel import Funnel
from seo_pipeline.operations.signals.lists import PageList, UrlList
from seo_pipeline.operations.signals.report import Period, SearchReport, of_sites
from seo_pipeline.operations.signals.words import figure

_COLUMNS = ("live", "crawled", "indexed", "seen", "clicked", "unknown", "clicks", "impressions")


def report(
    shared: options.Shared,
    page_type: options.PageType = "",
    locale: options.Locale = None,
    limit: int = Option(10, min=0, max=10**9, metavar="N", help="Rows to show of each list."),
) -> None:
    """Show what was crawled, indexed, seen and clicked, and the pages and URLs to look at."""
    with shared.open() as workspace:
        sites = of_sites(workspace, page_type, locale, limit)
        errors = [] if shared.site else workspace.load_errors()
        not_run = [name for name in workspace.site_names if name not in sites]
    report_sites(sites, shared.json, partial(_show, limit=limit), errors=errors)
    for name in () if shared.json else not_run:
        say(f"{name}: not run yet, so it has no search figures", "bold")
        say(f"  First `seo-pipeline run`. {words.HOW_TO_GET_FIGURES}.")
    exit_on_errors(errors, shared.json, failed=False)


def _show(name: str, site: SearchReport, limit: int) -> None:
    say(f"{name}: {'search' if site['has_figures'] else 'no search figures yet'}", "bold")
    if sync := site["last_sync"]:
        say(f"  last sync: {sync['at'][:19]}", "yellow" if sync["is_overdue"] else "")
        for source, error in sync["errors"].items():
            say(f"  search.{source} failed: {error}", "red")
        if sync["resumes_at"]:
            say(f"  a quota is spent until {sync['resumes_at'][:19]}", "yellow")
    if not site["has_figures"]:
        return say(f"  {words.HOW_TO_GET_FIGURES}.")
    if site["is_stale"]:
        say("  these figures are stale, so no rule is judged on them", "yellow")
    _show_period("latest", site["period"])
    _show_period("before", site["period_before"])
    _show_funnels(site, limit)
    if site["period"]:
        _show_pages("falling", site["falling"], "clicks {clicks_before} -> {clicks}")
        close = "position {position}, impressions {impressions}"
        _show_pages("close to page one", site["close_to_page_one"], close)
        _show_pages("never seen", site["never_seen"], "days live {days_live}")
    if site["kept_out"]["total"]:
        heading = "kept out of search by a rule, until `seo-pipeline release PAGE`"
        _show_pages(heading, site["kept_out"], "impressions {impressions}")
    _show_urls("URLs that match no page, and may need a redirect", site["unmatched"])
    if site["other_hosts"]["total"]:
        _show_urls("URLs outside this site, which count in no total", site["other_hosts"])


def _show_period(label: str, period: Period | None) -> None:
    if period is None:
        return say(f"  {label}: traffic is {words.UNKNOWN}")
    sources = " and ".join(words.SOURCES[name] for name in period["sources"])
    say(f"  {label}: {period['first']} to {period['last']}, {period['days']} days from {sources}")
    say(f"    {words.traffic(period['clicks'], period['impressions'], period['position'])}")
    if n := period["partial_days"]:
        say(f"    {n} of its days may leave pages out, so the true totals may be higher", "dim")


def _show_funnels(site: SearchReport, limit: int) -> None:
    groups = {"all pages": site} | _named("type", site["by_type"].items())
    if len(site["by_locale"]) > 1:
        groups |= _named("locale", site["by_locale"].items())
    groups |= _named("partition", islice(site["by_partition"].items(), limit))
    say()
    _show_table([["", *_COLUMNS], *([name, *_cells(own)] for name, own in groups.items())])
    _show_rest(len(site["by_partition"]) - limit, "smaller partitions")
    if site["crawled"] is not None and not site["has_logs"]:
        say("  With no logs, a crawl is known only of the pages that were inspected.", "dim")
    if site["unknown"] and site["seen"] is not None:
        say("  The traffic of `unknown` pages is not known, and they are in no list.", "dim")


def _named(kind: str, groups: Iterable[tuple[str, Funnel]]) -> dict[str, Any]:
    return {f"{kind} {name}": own for name, own in groups}


def _cells(funnel: Mapping[str, Any]) -> Iterable[str]:
    of_inspected = f" of {funnel['inspected']:,} inspected" * bool(funnel["inspected"])
    return (figure(funnel[name]) + of_inspected * (name == "indexed") for name in _COLUMNS)


def _show_table(rows: Sequence[Sequence[str]]) -> None:
    """Rich would cut the cells to the terminal's width."""
    rows = [list(map(plain, row)) for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        numbers = (gap + cell for gap, cell in zip(gaps[1:], row[1:], strict=True))
        say("  ".join(["", row[0] + gaps[0], *numbers]))


def _show_pages(heading: str, listed: PageList, facts: str) -> None:
    say(f"\n  {heading}: {listed['total']:,}", "bold")
    for page in listed["pages"]:
        told = facts.format_map({name: figure(value) for name, value in page["search"].items()})
        say(f"    {page['page']}  {page['url']}  {told}")
    _show_rest(listed["total"] - len(listed["pages"]), "more")


def _show_urls(heading: str, listed: UrlList) -> None:
    say(f"\n  {heading}: {listed['total']:,}", "bold")
    for own in listed["urls"]:
        facts = f"clicks {figure(own['clicks'])}, impressions {figure(own['impressions'])}"
        facts += f", impressions before {figure(own['impressions_before'])}" * (
            not own["impressions"] and bool(own["impressions_before"])
        )
        say(f"    {own['url']}  {facts}" + f", a crawler got {own['status']}" * bool(own["status"]))
    _show_rest(listed["total"] - len(listed["urls"]), "more")


def _show_rest(n: int, what: str) -> None:
    if n > 0:
        say(f"    and {n:,} {what}; --limit shows them", "dim")
